"""One module for each framework, which runs in that framework's own environment.

Each has the same five functions:

    build(script, tools)        an agent with these plain functions as its tools
    ask(agent)                  its answer to a new conversation, through the async entry point
    ask_sync(agent)             the same through the sync entry point
    stream(agent)               the text deltas of that answer
    nest(team, folder)          an async context that gives `pause()` and `resume(paused)` for agents nested as `Team`
                                says. With a folder, `paused` is only a key to what is stored there.

Imports that only `nest` needs are made inside it, so that no side pays for them in a new process.
"""
