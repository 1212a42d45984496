"""Reads the reply of a blocking SDK on a thread, and hangs up on it from the event loop."""
