"""Embedders, which turn text into vectors for search."""
