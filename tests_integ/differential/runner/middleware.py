"""Middleware and intervention handlers that act once."""

from strands.interventions import Confirm, Deny, Guide, InterventionHandler, Proceed, Transform
from strands.middleware import ExecuteToolStage, InvokeModelStage, ModelStopReason, ToolResultEvent

from .trace import Planned, mark


def add_middleware(agent, stage_name, trigger):
    stage = InvokeModelStage if stage_name == "model" else ExecuteToolStage

    async def handler(context, call_next):
        action = trigger.action if trigger.fires(context) else None
        if action == "ask" and context.interrupt("middleware", reason="May it?").response != "yes":
            action = "cached"
        if action == "cached":
            yield _stand_in(stage, context, "from cache")
            return
        if action == "retry":
            async for _ in call_next(context):
                pass
        async for event in call_next(_changed(action, context)):
            is_result = isinstance(event, (ModelStopReason, ToolResultEvent))
            yield _stand_in(stage, context, "new output") if is_result and action == "edit_output" else event
        if action == "raise_after":
            raise Planned(mark("middleware error"))

    agent.add_middleware(stage, handler)


def _stand_in(stage, context, text):
    content = [{"text": mark(text)}]
    if stage is ExecuteToolStage:
        return ToolResultEvent({"toolUseId": context.tool_use["toolUseId"], "status": "success", "content": content})
    usage = {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}
    return ModelStopReason("end_turn", {"role": "assistant", "content": content}, usage, {"latencyMs": 0})


def _changed(action, context):
    match action:
        case "raise":
            raise Planned(mark("middleware error"))
        case "cancel":
            context.agent.cancel()
        case "edit_messages":
            _overwrite_texts(context.messages)
        case "last_message_only":
            return context.replace(messages=context.messages[-1:])
        case "system_prompt":
            return context.replace(system_prompt=mark("other system prompt"))
        case "hide_tools":
            return context.replace(tool_specs=[])
        case "replace_input":
            return context.replace(tool_use={**context.tool_use, "input": {"amount": 300}})
    return context


def _overwrite_texts(value):
    """Edit in place, at every depth."""
    if isinstance(value, dict) and "text" in value:
        value["text"] = mark("middleware edit")
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            _overwrite_texts(item)


def intervention(spec, trigger):
    def decide(self, event, **kwargs):
        if not trigger.fires(event):
            return Proceed()
        if trigger.action == "raise":
            raise Planned(mark("handler error"))
        return {
            "deny": Deny(reason=mark("against policy")),
            "guide": Guide(feedback=mark("try another way")),
            "confirm": Confirm(prompt="May it?"),
            "transform": Transform(apply=lambda event: event.result.update(content=[{"text": mark("made safe")}])),
        }[trigger.action]

    members = {"name": "policy", "on_error": spec.get("on_error", "throw"), spec["on"]: decide}
    return type("Policy", (InterventionHandler,), members)()
