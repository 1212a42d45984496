"""The rows that go through the vendors' real SDKs, to a loopback server in another process."""
