"""What the tools that build agents at run time have in common: `subagent`, `graph` and `swarm`."""
