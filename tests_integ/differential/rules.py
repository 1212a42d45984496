"""The differences that are deliberate. Each rule names its row in the table of docs/compatibility.md.

A rule looks at one difference between two traces, and checks what both sides did there, so that it excuses nothing
else. Where it can, it lets the comparison go on.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from .difference import Difference, matches

# How many entries to pass over, on 1.70.0 and here. After DIVERGES the two runs have nothing left to compare.
BOTH = (1, 1)
ONLY_UPSTREAM = (1, 0)
ONLY_HERE = (0, 1)
DIVERGES = None


def _has(message, kind):
    return any(isinstance(block, dict) and kind in block for block in message)


def _ends_with(entry, kind):
    return any(_has(message, kind) for message in entry["messages"][-1:])


def _is_subsequence(short, long):
    rest = iter(long)
    return all(item in rest for item in short)


@dataclass
class Rule:
    name: str
    row: str
    skips: tuple[int, int] | None
    applies: Callable[[Difference], bool]


RULES = []


def rule(row, skips):
    def register(applies):
        RULES.append(Rule(applies.__name__, row, skips, applies))
        return applies

    return register


def _sort_results(value):
    return sorted(value, key=json.dumps) if isinstance(value, list) and _has(value, "result") else value


def _results_may_move(d):
    return d.happened("resume") or "bad name!" in json.dumps(d.program)


def _many_attempts(d):
    return sum(entry["what"] == "model" for entry in d.this_call) >= 10


def _closes_a_call(entry):
    message = entry.get("message", [])
    return entry["what"] == "MessageAdded" and _has(message, "result") and '"success"' not in json.dumps(message)


def _keeps_more(d):
    return d.keys == {"messages"} and _is_subsequence(d.upstream["messages"], d.ours["messages"])


def _next_stop(entries):
    """Give the stop reason of the invocation, if it ends with no more than one message added."""
    return next((entry["stop"] for entry in entries[:3] if matches(entry, ("AfterInvocation", "returned"))), None)


def _model_did(d, odd):
    return any(entry.get("reply", {}).get("odd") == odd for entry in d.this_call)


def _is_prompt(message):
    return message[0] == "user" and "<prompt p" in json.dumps(message)


@rule("Wording", BOTH)
def swarm_input_has_its_parts_in_another_order(d):
    def sort_parts(value):
        return sorted(re.findall("<.*?>", value)) if isinstance(value, str) and value.startswith("~") else value

    return d.program.get("team", {}).get("kind") == "swarm" and d.equal_after(sort_parts)


@rule("Across a pause", BOTH)
def results_keep_their_order_across_a_pause(d):
    return d.happened("resume") and d.equal_after(_sort_results)


@rule("Other events", BOTH)
def result_for_an_invalid_name_keeps_its_place(d):
    return "bad name!" in json.dumps(d.program) and d.equal_after(_sort_results)


@rule("A hook's in-place edit of a call", BOTH)
def history_keeps_the_call_as_the_model_made_it(d):
    edited = [entry["call"] for entry in d.before if matches(entry, "acts", do="edit_input")]

    def hide_input(value):
        return {**value, "input": None} if isinstance(value, dict) and value.get("call") in edited else value

    if edited and _results_may_move(d):
        return d.equal_after(lambda value: _sort_results(hide_input(value)))
    return d.equal_after(hide_input)


@rule("A hook's in-place edit of a call", DIVERGES)
def retry_starts_from_the_models_call(d):
    call = d.ours.get("call")
    edited = d.happened("acts", do=("edit_input", "replace_call"), call=call)
    again = d.resuming or d.happened("acts", do="retry", call=call)
    return d.keys == {"amount"} and edited and again


@rule("Tool arguments that are not JSON, are cut off, or hold `NaN` or `Infinity`", DIVERGES)
def unreadable_arguments_do_not_run(d):
    unreadable = [call["id"] for call in d.requested() if call.get("input") == "not_json"]
    if d.ours.get("call") in unreadable:
        return False
    return d.upstream.get("call") in unreadable or any(
        d.agent.get("unobserved") and call in json.dumps(d.ours) for call in unreadable
    )


@rule("Limits", BOTH)
def output_that_never_validates_has_a_bound(d):
    endless = "RecursionError" in str(d.upstream.get("error"))
    return endless and matches(d.ours, "raised", error="StructuredOutputException")


@rule("Limits", DIVERGES)
def history_of_an_output_that_never_validates_is_shorter(d):
    return d.last("raised").get("error") == "StructuredOutputException" and _many_attempts(d) and d.keys == {"messages"}


@rule("Limits", DIVERGES)
def attempts_at_an_output_end_at_the_bound(d):
    gives_up = any(entry.get("error") == "StructuredOutputException" for entry in d.ours_rest[:2])
    return gives_up and _many_attempts(d) and d.upstream["what"] == "BeforeModelCall"


@rule("A denial by a hook", BOTH)
def denied_invocation_has_its_result_in_the_last_event(d):
    denied = d.happened_in_call("acts", who=d.ours["who"], on=("BeforeInvocation", "before_invocation"))
    return denied and d.keys == {"stop"} and matches(d.upstream, "AfterInvocation", stop=None)


@rule("A denial by a hook", DIVERGES)
def denied_model_call_is_not_followed_by_a_forced_one(d):
    denied = matches(d.last("acts"), "acts", on=("BeforeModelCall", "before_model_call"))
    forces = d.upstream.get("message") == ["user", "~"] or d.upstream.get("forced")
    return denied and forces and matches(d.ours, ("AfterInvocation", "returned"), stop="end_turn")


@rule("A denial by a hook", DIVERGES)
def window_applies_after_a_denied_invocation(d):
    denied = d.happened_in_call("acts", on=("BeforeInvocation", "before_invocation"))
    shorter = d.keys == {"messages"} and _is_subsequence(d.ours["messages"], d.upstream["messages"])
    return denied and shorter and d.ours["what"] == "history" and d.agent.get("manager", {}).get("kind") == "window"


@rule("Events around a hook that raises or asks", ONLY_HERE)
def after_event_follows_a_before_hook_that_raised(d):
    pairs = {"AfterTools": "BeforeTools", "AfterNodeCall": "BeforeNodeCall"}
    return d.ours["what"] in pairs and matches(d.previous, "acts", on=pairs[d.ours["what"]], do="raise")


@rule("Events around a hook that raises or asks", ONLY_HERE)
def after_tools_event_follows_a_question_before_the_batch(d):
    asked = d.happened("acts", on="BeforeTools", do="ask") and matches(d.upstream, "AfterInvocation", stop="interrupt")
    return asked and matches(d.ours, "AfterTools", message=["user"])


@rule("Events around a hook that raises or asks", BOTH)
def error_on_the_first_reply_is_not_wrapped(d):
    errors = (d.upstream.get("error"), d.ours.get("error"))
    raised = d.happened_in_call("acts", on="MessageAdded", do="raise")
    return raised and errors == ("EventLoopException(Planned)", "Planned")


@rule("Events around a hook that raises or asks", ONLY_HERE)
def invocation_ends_with_its_event_when_the_denial_cannot_be_added(d):
    denied = d.happened_in_call("acts", on=("BeforeInvocation", "before_invocation"))
    raised = matches(d.previous, "acts", on="MessageAdded", do="raise")
    return denied and raised and d.kinds("raised", "AfterInvocation")


@rule("Events around a hook that raises or asks", DIVERGES)
def hook_acts_on_the_added_after_tools_event(d):
    stopped_before = d.happened("acts", on="BeforeTools", do=("ask", "raise"))
    return stopped_before and matches(d.ours, "acts", on="AfterTools")


@rule("Events around a hook that raises or asks", DIVERGES)
def error_after_a_denied_call_becomes_its_result(d):
    call = d.previous.get("call")
    raised = matches(d.previous, "acts", on="AfterToolCall", do="raise") and not d.happened("ran", call=call)
    return raised and matches(d.ours, "AfterToolCall", call=call, error="Planned")


@rule("A call that the history left open", ONLY_UPSTREAM)
def open_call_is_not_closed_before_the_invocation_begins(d):
    return _closes_a_call(d.upstream) and d.ours["what"] == "BeforeInvocation"


@rule("A call that the history left open", ONLY_HERE)
def open_call_is_closed_once_the_invocation_has_begun(d):
    own = [entry for entry in d.before if entry["who"] == d.ours["who"] and entry["what"] != "acts"]
    return _closes_a_call(d.ours) and own and own[-1]["what"] == "BeforeInvocation"


@rule("A call that the history left open", DIVERGES)
def hook_acts_on_the_closing_result_at_another_time(d):
    return matches(d.upstream, "acts", on="MessageAdded") and d.ours["what"] == "BeforeInvocation"


@rule("What is stored", ONLY_HERE)
def guidance_is_announced_so_that_sessions_store_it(d):
    return matches(d.ours, "MessageAdded", message=["user", "~<try another way>"])


@rule("What is stored", DIVERGES)
def restored_history_matches_the_live_one(d):
    if d.keys != {"messages"} or d.ours["what"] != "restored":
        return False
    live = next(entry["messages"] for entry in reversed(d.before) if matches(entry, "history", of=d.ours["of"]))
    keeps_guidance = d.happened("acts", do="guide") and _keeps_more(d)
    keeps_pin = d.agent.get("manager", {}).get("pin_first") and d.ours["messages"][:1] == live[:1]
    return d.ours["messages"] == live or keeps_guidance or keeps_pin


@rule("Trimming", DIVERGES)
def window_keeps_the_request_and_the_pins(d):
    manager = d.agent.get("manager", {})
    overflowed = any(entry.get("reply", {}).get("odd") == "overflow" for entry in d.before)
    if not (_keeps_more(d) and (manager.get("kind") == "window" or overflowed)):
        return False
    extra = [message for message in d.ours["messages"] if message not in d.upstream["messages"]]
    return manager.get("pin_first") or (extra and extra[0][0] == "user" and not _has(extra[0], "result"))


@rule("Trimming", DIVERGES)
def overflow_does_not_drop_the_request(d):
    overflowed = d.last("model").get("reply", {}).get("odd") == "overflow"
    gives_up = any("ContextWindowOverflow" in str(entry.get("error")) for entry in d.ours_rest[:3])
    request = next((entry["messages"] for entry in d.upstream_rest[:4] if entry["what"] == "model"), None)
    clears_all = d.agent.get("manager", {}).get("size") == 0 and d.upstream["what"] == "BeforeModelCall"
    drops_request = request is not None and not any(map(_is_prompt, request))
    return overflowed and gives_up and (clears_all or drops_request)


@rule("Trimming", DIVERGES)
def overflow_cuts_behind_the_pins(d):
    overflowed = d.last("model").get("reply", {}).get("odd") == "overflow"
    gives_up = any("ContextWindowOverflow" in str(entry.get("error")) for entry in d.upstream_rest[:2])
    return overflowed and gives_up and d.agent.get("manager", {}).get("pin_first")


@rule("Failures", BOTH)
def refused_node_raises_a_subclass_of_runtime_error(d):
    return matches(d.upstream, "raised", error="RuntimeError") and matches(d.ours, "raised", error="NodeCancelled")


@rule("Failures", BOTH)
def retry_of_a_restored_graph_can_complete(d):
    retried = d.program.get("session") and (d.happened("raised") or d.happened("returned", stop="failed"))
    return retried and d.keys == {"stop"} and (d.upstream["stop"], d.ours["stop"]) == ("failed", "completed")


@rule("A cancel and `end_turn` in one batch", DIVERGES)
def cancel_wins_over_end_turn(d):
    ends = d.happened_in_call("acts", do=("end_turn", "end_turn_with_text")) or d.agent.get("helper") == "delegate"
    ends = ends or (d.ours["who"] == "program" and d.program["agents"]["a"].get("helper") == "delegate")
    return ends and _next_stop(d.upstream_rest) == "end_turn" and _next_stop(d.ours_rest) == "cancelled"


@rule("A resume that fails, is cancelled or has used up a limit", DIVERGES)
def cancelled_resume_keeps_its_pause(d):
    cancelled = d.happened_in_call("ran", tool=("cancel", "cancel_later"))
    cancelled = cancelled or d.happened_in_call("acts", do=("cancel", "cancel_later"))
    cancelled = cancelled or _model_did(d, "cancel_midway")
    cancelled = cancelled or d.last("resume").get("turn", {}).get("cancel") in ("before", "signal")
    return d.resuming and cancelled


@rule("A resume that fails, is cancelled or has used up a limit", DIVERGES)
def hook_can_resume_a_pause_at_the_limit(d):
    limited = "limits" in d.last("prompt").get("turn", {})
    resumed = matches(d.previous, "acts", do="resume")
    return limited and resumed and matches(d.upstream, "returned", stop="interrupt")


@rule("A resume that fails, is cancelled or has used up a limit", DIVERGES)
def new_prompt_is_taken_after_a_cancelled_resume(d):
    refused = matches(d.upstream, "raised", error="TypeError")
    return refused and d.happened("resume") and d.last("returned").get("stop") == "cancelled"


@rule("A sub-agent with no budget left", DIVERGES)
def prompt_is_added_before_the_limit_stops_it(d):
    def stops_at_limit(entries):
        return str(_next_stop(entries)).startswith("limit_")

    adds_prompt = "<help me>" in json.dumps(d.ours) and "<help me>" not in json.dumps(d.upstream)
    at_limit = stops_at_limit(d.upstream_rest) or str(d.last("returned").get("stop")).startswith("limit_")
    return adds_prompt and at_limit


@rule("A sub-agent that raises", BOTH)
def after_tool_call_event_has_the_sub_agents_exception(d):
    return d.keys == {"error"} and matches(d.upstream, "AfterToolCall", tool="helper", error=None)


@rule("A pause with a stateful model", DIVERGES)
def paused_turn_stays_in_the_history(d):
    paused = d.last("returned").get("stop") == "interrupt"
    return paused and d.agent.get("stateful") and d.keys == {"messages"} and d.upstream["messages"] == []


@rule("A Swarm member after a pause before its node", DIVERGES)
def member_starts_each_turn_afresh(d):
    in_swarm = d.program.get("team", {}).get("kind") == "swarm"
    asked = d.happened("acts", on="BeforeNodeCall", do="ask", node=d.ours.get("of", d.ours["who"]))
    return in_swarm and asked and d.keys == {"messages"} and len(d.ours["messages"]) < len(d.upstream["messages"])


@rule("A hook after a tool raises", DIVERGES)
def results_of_a_failed_batch_are_kept(d):
    if not (d.happened_in_call("acts", do=("raise", "raise_after")) and d.happened_in_call("ran")):
        return False
    if d.keys == {"messages"}:
        return d.ours["messages"][:-1] == d.upstream["messages"] and _ends_with(d.ours, "result")
    return d.kinds("AfterInvocation", "MessageAdded") and _has(d.ours["message"], "result")


@rule("Redaction under middleware", DIVERGES)
def redaction_holds_when_middleware_drops_the_reply(d):
    hidden = "<input hidden>" in json.dumps(d.ours) and "<input hidden>" not in json.dumps(d.upstream)
    return hidden and d.happened("acts", on="model")


@rule("An earlier hook or steering handler asks too", DIVERGES)
def person_is_asked_only_after_the_earlier_question(d):
    return d.agent.get("human") and d.keys == {"state"} and d.last("returned").get("stop") == "interrupt"


@rule("One name asked twice", DIVERGES)
def two_hooks_share_a_question(d):
    askers = [hook["on"] for hook in d.agent.get("hooks", []) if hook["do"] == "ask"]
    refused = any(entry.get("error") == "EventLoopException(ValueError)" for entry in d.upstream_rest[:3])
    return len(askers) > len(set(askers)) and refused and _next_stop(d.ours_rest) == "interrupt"
