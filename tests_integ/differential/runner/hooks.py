"""The hooks that record every event, and those that act on one."""

from strands import hooks

from . import tools
from .trace import Planned, error_of, id_of, mark, message_of, result_of

AGENT_EVENTS = [
    *("BeforeInvocation", "MessageAdded", "BeforeModelCall", "AfterModelCall", "BeforeTools", "BeforeToolCall"),
    *("AfterToolCall", "AfterTools", "AfterInvocation"),
]
TEAM_EVENTS = ["BeforeMultiAgentInvocation", "BeforeNodeCall", "AfterNodeCall", "AfterMultiAgentInvocation"]


class Trigger:
    """Picks the one moment at which a step of a program acts: a tool call, a node, or the nth occurrence."""

    def __init__(self, who, spec, trace):
        self.action = spec["do"]
        self._who = who
        self._spec = spec
        self._trace = trace
        self._seen = 0
        self._acted = False

    def fires(self, subject):
        self._seen += 1
        where = _where(subject)
        if self.action in ("ask", "confirm") and self._acted and where == self._acted_on:
            return True  # A question is asked again on resume, to read its answer.
        if self._acted or self._spec["at"] != where.get("call", where.get("node", self._seen)):
            return False
        self._acted = True
        self._acted_on = where
        self._trace.add(self._who, "acts", on=self._spec["on"], do=self.action, **where)
        return True


def _where(subject):
    if hasattr(subject, "tool_use"):
        return {"call": id_of(subject.tool_use["toolUseId"]), "tool": subject.tool_use["name"]}
    if hasattr(subject, "node_id"):
        return {"node": subject.node_id}
    return {}


class ProgramHooks:
    """A hook provider. It outlives a restart, so that each hook acts once in the whole program."""

    def __init__(self, who, spec, trace):
        self._who = who
        self._trace = trace
        self._observed = [] if spec.get("unobserved") else TEAM_EVENTS if who == "team" else AGENT_EVENTS
        self._acting = [(hook, Trigger(who, hook, trace)) for hook in spec.get("hooks", [])]

    def register_hooks(self, registry, **kwargs):
        # Callbacks for "After" events run in reverse order. The recording one has to come first in both cases.
        for name in self._observed:
            if not name.startswith("After"):
                registry.add_callback(getattr(hooks, f"{name}Event"), self._record)
        for hook, trigger in self._acting:
            registry.add_callback(getattr(hooks, f"{hook['on']}Event"), _callback(hook, trigger))
        for name in self._observed:
            if name.startswith("After"):
                registry.add_callback(getattr(hooks, f"{name}Event"), self._record)

    def _record(self, event):
        name = type(event).__name__.removesuffix("Event")
        details = _where(event)
        if hasattr(event, "message"):
            details["message"] = message_of(event.message)
        if hasattr(event, "exception"):
            details["error"] = error_of(event.exception)
        if name == "AfterModelCall":
            details["stop"] = event.stop_response and event.stop_response.stop_reason
        if name == "AfterToolCall":
            details["result"] = result_of(event.result)
        if name == "AfterInvocation":
            details["stop"] = event.result and event.result.stop_reason
        self._trace.add(self._who, name, **details)


def _callback(hook, trigger):
    def act(event):
        if trigger.fires(event):
            _act(trigger.action, event)

    async def act_async(event):
        act(event)

    return act_async if hook.get("async") else act


def _deny(event, value):
    field = next(name for name in ("cancel_tool", "cancel_node", "cancel") if hasattr(event, name))
    setattr(event, field, value)


def _act(action, event):
    edit = {"text": mark("hook edit")}
    match action:
        case "raise":
            raise Planned(mark("hook error"))
        case "cancel":
            event.agent.cancel()
        case "cancel_later":
            event.agent.cancel(message=mark("stopped here"), after_current_tools=True)
        case "deny":
            _deny(event, True)
        case "deny_with_text":
            _deny(event, mark("not allowed"))
        case "ask":
            if event.interrupt("approve", reason="May it?") != "yes":
                _deny(event, mark("was refused"))
        case "retry":
            event.retry = True
        case "resume":
            event.resume = mark("go on")
        case "end_turn":
            event.end_turn = True
        case "end_turn_with_text":
            event.end_turn = mark("that is all")
        case "edit_prompt":
            event.messages = [{"role": "user", "content": [edit]}]
        case "edit_message":
            event.message["content"].append(edit)
        case "edit_history":
            for message in event.agent.messages[:1]:
                message["content"].append(edit)
        case "edit_system_prompt":
            event.agent.system_prompt = edit["text"]
        case "edit_reply":
            if event.stop_response:
                event.stop_response.message["content"].append(edit)
        case "edit_input":
            event.tool_use["input"]["amount"] = 100
        case "replace_call":
            event.tool_use = {**event.tool_use, "input": {"amount": 200}}
        case "swap_tool":
            event.selected_tool = tools.lookup
        case "replace_result":
            event.result = {**event.result, "status": "success", "content": [edit]}
        case "edit_result":
            event.result["content"].append(edit)
        case _:
            raise NotImplementedError(action)
