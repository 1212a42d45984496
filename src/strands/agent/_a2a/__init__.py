"""The client side of A2A, and the wire forms that it shares with the server."""

TASK_STATE = "a2a_task_state"  # The key in a result's `state`.
