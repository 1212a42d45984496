"""Building blocks for custom conversation managers: pins, safe cuts and summaries."""
