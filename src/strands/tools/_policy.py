"""What an approval policy says about a call: whether it needs approval, and from whom."""

from __future__ import annotations

import logging
import re
import threading
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.codec import copy_tree
from .._base.forks import after_fork
from .._base.settle import settled
from ..interrupt._doubts import Doubt, Remedy, weigh
from ..interrupt._rules import Rule, make_rule

if TYPE_CHECKING:
    from ..types.tools import AgentTool, ToolUse

logger = logging.getLogger("strands.approvals")

Condition = Callable[["ToolUse"], bool | Awaitable[bool]]
Approvers = Collection[str] | Callable[["ToolUse"], Collection[str] | None | Awaitable[Collection[str] | None]] | None
Quorum = int | Callable[["ToolUse"], int | Awaitable[int]]

_LEAST_LIKENESS = 0.8

# The inheritable policies whose tools are running now, each with the thread of its run.
_at_work: dict[object, tuple[int, list[Policy]]] = {}
after_fork(_at_work.clear)


@dataclass
class Seen:
    """What a policy has met so far: the patterns that have matched a tool, and the doubts that it has warned of."""

    patterns_in_use: set[str] = field(default_factory=set)
    reported: set[tuple[Doubt, str]] = field(default_factory=set)


class Policy:
    """The settings of one policy. `RequireApproval` documents and checks them.

    Args:
        tools: The names, or patterns of names, of the tools that it covers.
        when: A function of the call that tells whether to ask. With None, every covered call is asked about.
        strict: Refuse or ask wherever one yes might have another effect than was shown, and do not only log a warning.
    """

    approvers: Approvers = None
    quorum: Quorum = 1
    self_approval = True
    allow_edit = True
    allow_remember = False
    expires_in: float | None = None
    inherit = True

    def __init__(self, tools: tuple[str, ...], when: Condition | None, *, strict: bool) -> None:
        self.tools = tools
        self.when = when
        self.strict = strict
        self.seen = Seen()


class Demand(NamedTuple):
    """A policy that wants a person asked.

    Attributes:
        distance: How many callers up the policy belongs.
        slip: What looks mistyped in a strict policy, if that is why it asks.
    """

    policy: Policy
    distance: int
    slip: str | None = None


def policy_of(tool: AgentTool) -> Policy | None:
    """Give the policy that `needs_approval` stands for."""
    setting = vars(tool).get("needs_approval", getattr(type(tool), "needs_approval", False))
    if setting is False or setting is None:
        return None
    return Policy(("*",), None if setting is True else tool.needs_approval, strict=True)  # type: ignore[arg-type]


def names_tool(policy: Policy, name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in policy.tools)


async def demand_of(
    policy: Policy, distance: int, tool: AgentTool, call: ToolUse, names: Collection[str], agent: Any
) -> Demand | None:
    """Give the policy's demand, if it wants a person asked. `names` has every name under which the call is known."""
    if tool.tool_type == "structured_output" and tool.tool_name not in policy.tools:
        return None  # Giving the answer has no effect, so a pattern does not mean it.
    matching = {pattern for pattern in policy.tools if any(fnmatchcase(name, pattern) for name in names)}
    policy.seen.patterns_in_use |= matching
    slip = None if matching else _near_miss(policy, tool, agent)
    if not matching and slip is None:
        return None
    demand = Demand(policy, distance, slip)
    return demand if policy.when is None else await _under_condition(demand, policy.when, tool, call)


async def rule_for(policy: Policy, call: ToolUse) -> Rule:
    """Evaluate who may approve the call.

    Raises:
        ValueError: A function of the policy has given something that no people can satisfy.
    """
    approvers, quorum = [await _evaluated(setting, call) for setting in (policy.approvers, policy.quorum)]
    check_people(approvers, quorum)
    return make_rule(
        approvers=None if approvers is None else sorted(set(approvers)),
        quorum=quorum,
        self_approval=policy.self_approval,
        allow_edit=policy.allow_edit,
        allow_remember=policy.allow_remember,
        strict=policy.strict,
    )


def check_people(approvers: Any, quorum: Any) -> None:
    """Refuse a wrong list of approvers or a wrong quorum. A function passes, since it is checked when it is called."""
    if not (approvers is None or callable(approvers)):
        is_list = isinstance(approvers, Collection) and not isinstance(approvers, str)
        if not (is_list and approvers and all(isinstance(name, str) and name for name in approvers)):
            raise ValueError(f"approvers takes a list of names, such as ['ana', 'ben']; got {approvers!r}")
    if not callable(quorum):
        if type(quorum) is not int or quorum < 1:
            raise ValueError(f"quorum takes a number of people, from 1 up; got {quorum!r}")
        if isinstance(approvers, Collection) and quorum > len(set(approvers)):
            raise ValueError(f"A quorum of {quorum} can never be met by the approvers {sorted(set(approvers))}")


@contextmanager
def at_work(policies: list[Policy]) -> Iterator[None]:
    """Note that a tool is running under these policies, so that an agent on one of its raw threads can be noticed."""
    key = object()
    _at_work[key] = (threading.get_ident(), policies)
    try:
        yield
    finally:
        _at_work.pop(key, None)


def warn_if_out_of_reach(name: str, *, is_paused: bool) -> None:
    """An agent with no caller and no policy is about to run this tool, or has paused on its `needs_approval`."""
    fix = "A raw thread loses its caller. Start it with asyncio.to_thread or contextvars.copy_context().run"
    if is_paused:
        problem = f"{name!r} needs approval, but its question cannot reach the policy at work on another thread."
        fix += "."
    else:
        problem = f"{name!r} runs with no approval, while a policy that names it is at work on another thread."
        fix += ", or give the tool needs_approval=True."
    for thread, policies in _at_work.copy().values() if _at_work else ():
        for policy in policies if thread != threading.get_ident() else ():
            if names_tool(policy, name) and _is_news(policy, Doubt.OUT_OF_REACH, name):
                weigh(Doubt.OUT_OF_REACH, problem, fix)


def schema_of(tool: AgentTool) -> dict[str, Any]:
    schema = tool.tool_spec.get("inputSchema", {})
    return schema.get("json", schema)  # type: ignore[no-any-return]


async def _evaluated(setting: Any, call: ToolUse) -> Any:
    return await settled(setting(copy_tree(call))) if callable(setting) else setting


async def _under_condition(demand: Demand, when: Condition, tool: AgentTool, call: ToolUse) -> Demand | None:
    """Give the demand if the call meets the policy's condition, or if the condition cannot be trusted."""
    from ._call_fit import gets_converted

    try:
        verdict = await _evaluated(when, call)
        if type(verdict).__name__ not in ("bool", "bool_"):  # The second is NumPy's.
            problem = f"`when` gave {verdict!r:.40} for a call of {call['name']!r}, which is no bool."
            fix = "Return True or False."
            if weigh(Doubt.POLICY_SLIP, problem, fix, strict=demand.policy.strict) is Remedy.ASK:
                return demand._replace(slip=f"{problem} {fix}")
        return demand if verdict or gets_converted(tool, call["input"]) else None
    except Exception:
        logger.warning("`when` failed for a call of %r, so it needs approval", call["name"], exc_info=True)
        return demand


def _near_miss(policy: Policy, tool: AgentTool, agent: Any) -> str | None:
    """Say why to treat the tool as named, if a pattern that matches no tool looks meant for it."""
    name = tool.tool_name
    unused = [pattern for pattern in policy.tools if pattern not in policy.seen.patterns_in_use]
    slips = [pattern for pattern in unused if looks_like(name, pattern)]
    slips = [pattern for pattern in slips if not any(fnmatchcase(own, pattern) for own in agent.tool_registry.registry)]
    if not slips or not (policy.strict or _is_news(policy, Doubt.POLICY_SLIP, name)):
        return None
    kind = "only in case" if fnmatchcase(name.lower(), slips[0].lower()) else "only slightly"
    mismatch = f"{slips[0]!r} matches no tool, and differs from it {kind}."
    fix = "Correct the name in RequireApproval."
    remedy = weigh(Doubt.POLICY_SLIP, f"{name!r} runs with no approval: {mismatch}", fix, strict=policy.strict)
    return f"No policy names {name!r}, but {mismatch} {fix}" if remedy is Remedy.ASK else None


def looks_like(name: str, pattern: str) -> bool:
    """Tell whether one is likely a slip for the other."""
    from difflib import SequenceMatcher

    name, pattern = (re.sub(r"[-_. ]", "", text).lower() for text in (name, pattern))
    return fnmatchcase(name, pattern) or SequenceMatcher(None, name, pattern).ratio() >= _LEAST_LIKENESS


def _is_news(policy: Policy, doubt: Doubt, name: str) -> bool:
    reported = policy.seen.reported
    is_news = (doubt, name) not in reported
    reported.add((doubt, name))
    return is_news
