"""One module for each framework, with its own providers. Each has the same four functions:

    build_model(vendor)           the framework's model for that vendor, which finds the server in the environment
    build_agent(model, function)  an agent with this plain function as its tool
    ask(agent, prompt)            its answer to a new conversation, through a sync entry point
    ask_async(agent, prompt)      the same through an async entry point

Every request is streamed. A provider is imported inside `build_model`, so a new process pays for only one.
"""
