"""HTTP connections for the vendors' async SDKs that outlast the event loop of a sync call."""
