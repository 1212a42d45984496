"""The client side of A2A, and the wire forms that it shares with the server."""
