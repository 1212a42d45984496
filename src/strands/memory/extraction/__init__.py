"""Saving conversations to memory stores, without the model having to ask."""
