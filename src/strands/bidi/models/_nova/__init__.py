"""The wire protocol of Nova Sonic."""
