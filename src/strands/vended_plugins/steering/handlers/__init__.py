"""Ready-made steering handlers."""
