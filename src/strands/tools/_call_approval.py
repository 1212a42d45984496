"""The gate between a call's hooks and its tool: it asks for approval, and holds the call to what was approved."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NoReturn

from .._base.codec import copy_tree, dumps, same_value
from .._base.replay import unique_hex
from .._base.waiting import now
from ..interrupt._askable import deadline
from ..interrupt._decisions import approval, detail_of
from ..interrupt._doubts import Doubt, Remedy, weigh
from ..interrupt._inheritance import acting_for_caller
from ..interrupt._question import BEFORE_TOOL, Interrupt, Origin
from ..interrupt._rules import (
    Rule,
    allows_remembering,
    are_met,
    is_edit,
    is_strict,
    merged,
    setting,
    voters_in,
)
from ._policy import Demand, demand_of, policy_of, rule_for, schema_of

if TYPE_CHECKING:
    from ..interrupt._attempt import Attempt
    from ..types.tools import AgentTool, ToolResult, ToolUse

QUESTION_NAME = "approval"


class NotRun(Exception):
    """The gate has refused the call. The message is for the model."""


def approvals_of(attempt: Attempt, tool_name: str | None = None) -> list[Interrupt]:
    """Give the call's approval questions, oldest first: all of them, or those about one tool."""
    asked = (question for question in attempt.own_questions(BEFORE_TOOL) if question._origin.approval)
    return [question for question in asked if tool_name in (None, question._origin.reason["tool"])]


def take_edit(attempt: Attempt) -> dict[str, Any] | None:
    """Give the approver's edit of the call, if there is one. It is a new input, which the hooks have to judge anew."""
    record = attempt.record
    for question in approvals_of(attempt)[-1:]:
        if is_edit(question._origin, question.response) and (record.edit or {}).get("question") != question.id:
            edited = detail_of(question.response, "input")
            record.edit = {"question": question.id, "tool": question._origin.reason["tool"], "input": edited}
            outdated = [each for each in attempt.own_questions(BEFORE_TOOL) if not each._origin.approval]
            for each in outdated:
                attempt.run.report(each.id, "superseded")
            attempt.run.state.forget(record, outdated)
    return record.edit


class Gate:
    """Judges one attempt at a call, once its hooks are through. An approval binds even if its policy is gone.

    Attributes:
        tool_use: The call as it may run: with the input that was shown, or that an approver put in its place.
        approval: The question whose yes it runs on, if it needed one.
        is_strict: A strict policy covers the call, or had asked about it.
    """

    approval: Interrupt | None = None

    def __init__(self, attempt: Attempt, tool: AgentTool, tool_use: ToolUse, requested_name: str) -> None:
        self.tool_use = tool_use
        self.is_strict = any(policy.strict for policy, _ in attempt.policies)
        self._attempt = attempt
        self._tool = tool
        self._names = {requested_name, tool_use["name"]}
        self._input: Any = None

    async def admit(self) -> None:
        """Return if the call may run.

        Raises:
            InterruptException: It needs an approval that it does not have.
            NotRun: It is not to be asked about.
        """
        earlier = approvals_of(self._attempt, self._tool.tool_name)
        await (self._hold_to(earlier[-1]) if earlier else self._ask_if_needed())
        self._input = copy_tree(self.tool_use["input"])

    async def objection_to(self, tool: AgentTool, tool_use: ToolUse) -> str | None:
        """Check the call that is about to run, after any middleware."""
        record = self._attempt.record
        if self.approval is not None and record.spent_approval == self.approval.id and record.needs_new_permission:
            return "The call was not run again: it has run once, and one approval covers one run."
        if tool.tool_name == self._tool.tool_name and same_value(tool_use["input"], self._input):
            return None
        if self.approval is not None:
            return "The call was not run: middleware changed it after it was approved. Make such changes in a hook."
        if await self._demands(tool, tool_use, ()):
            return "The call was not run: it was changed into one that needs an approval which nobody gave."
        return None

    def report_start(self) -> None:
        """Put the input that runs into the record of answers."""
        if self.approval is not None:
            shown = self.approval._origin.reason["input"]
            edit = detail_of(self.approval.response, "input")
            self._attempt.run.report(self.approval.id, "started", ran_with=shown if edit is None else edit)

    def annotate(self, result: ToolResult) -> ToolResult:
        if self.approval is None or self._attempt.record.edit is None:
            return result
        note = f"The approver changed the input. The tool ran with: {dumps(self._input)}"
        return {**result, "content": [*result.get("content", ()), {"text": note}]}

    async def _ask_if_needed(self) -> None:
        demands = await self._demands(self._tool, self.tool_use, self._names)
        if not demands:
            return
        from ._call_fit import unfit_reason

        rules = await self._rules(demands)
        if (reason := unfit_reason(self._tool, self.tool_use["input"], strict=is_strict(rules))) is not None:
            raise NotRun(f"Error: the call was not run, and nobody was asked to approve it: {reason}")
        origin = self._origin(demands, rules)
        if not self._use_remembered(origin):
            self._ask(origin, next((demand.slip for demand in demands if demand.slip), None))

    async def _hold_to(self, question: Interrupt) -> None:
        """Let the call run on an earlier yes, unless something has cast doubt on it."""
        from ._call_fit import change_of_meaning

        if question.response is None:
            self._attempt.pause_on(question)
        asked = question._origin
        from_hooks = self.tool_use["input"]
        edit = detail_of(question.response, "input")
        approved = asked.reason["input"] if edit is None else edit
        is_changed_by_hooks = not same_value(from_hooks, approved)
        if is_changed_by_hooks:  # Otherwise the hooks' input stays, since it may hold richer values than were stored.
            self.tool_use = {**self.tool_use, "input": copy_tree(approved)}
        demands = await self._demands(self._tool, self.tool_use, self._names)
        # The approver speaks for every policy up to their own level, but only about the input that was shown.
        has_edit = is_edit(asked, question.response)
        unasked = [demand for demand in demands if has_edit or demand.distance > asked.owner_distance]
        rules = merged([*(asked.rules or [{}]), *await self._rules(unasked)])
        self.is_strict = self.is_strict or is_strict(rules)
        again = self._origin(demands, rules, asked)
        record = self._attempt.record

        if (change := change_of_meaning(asked, self._tool, approved)) is not None:
            problem = f"The tool has changed since this call was approved: {change}."
            self._ask_again_if(Doubt.MEANING_CHANGED, problem, question, again)
        if has_edit and is_changed_by_hooks:
            problem = f"A hook would change the approver's edit of {self._tool.tool_name!r}. It runs as it was typed."
            showing_both = again._replace(reason={**again.reason, "input_from_hooks": from_hooks})
            self._ask_again_if(Doubt.HOOK_CHANGES_EDIT, problem, question, showing_both)
        if record.spent_approval == question.id and record.needs_new_permission:
            problem = "The tool has started once on an approval. To go on, it has to run again from its first line."
            self._ask(again, problem)
        if again.owner_distance > asked.owner_distance:
            self._ask(again, superseded=question)
        voters = voters_in(question.response)
        if has_edit and not are_met(rules, voters, again.requester):
            votes = [{"by": name, "response": None, "remember": None} for name in voters if name is not None]
            self._ask(
                again._replace(votes=votes), "An approver has edited this call. It needs more approvals.", question
            )
        self.approval = question

    def _ask_again_if(self, doubt: Doubt, problem: str, earlier: Interrupt, again: Origin) -> None:
        if weigh(doubt, problem, "A policy with strict=True asks first.", strict=self.is_strict) is Remedy.ASK:
            self._ask(again, problem, earlier)

    def _ask(self, origin: Origin, doubt: str | None = None, superseded: Interrupt | None = None) -> NoReturn:
        ask_for_approval(self._attempt, origin, doubt, superseded)

    def _use_remembered(self, origin: Origin) -> bool:
        """Approve the call in the name of those who have granted it for good, if they meet its rules."""
        if not allows_remembering(origin.rules):
            return False
        # What a nearer caller has granted does not serve a policy from further up.
        runs = list(self._attempt.run.chain())
        ledgers = [run.state.ledger for run in runs[origin.owner_distance :]]
        grantors = [
            name for ledger in ledgers for name in ledger.grantors(self._tool.tool_name, origin.reason["input"])
        ]
        if not are_met(origin.rules, grantors, origin.requester):
            return False
        # The entry also goes into the top's log, where no other may have its id.
        question = self._attempt.new_question(QUESTION_NAME, origin, f"{self.tool_use['toolUseId']}:{unique_hex()}")
        question.response = {**approval(None, grantors[0]), "approved_by": list(dict.fromkeys(grantors))}
        runs[0].state.ledger.record(question, now())
        entry = runs[0].state.ledger.log[-1]
        entry.update(remembered=True, path=[run.name for run in reversed(runs)])
        if len(runs) > 1:
            runs[-1].state.ledger.append(entry)
        self.approval = question
        return True

    async def _demands(self, tool: AgentTool, call: ToolUse, other_names: Collection[str]) -> list[Demand]:
        run = self._attempt.run
        covering = list(self._attempt.policies)
        if (own := policy_of(tool)) is not None:  # Its question is for the person at the top.
            covering.append((own, len(list(run.chain())) - 1))
        aliases = vars(tool).get("tool_aliases", ())
        names = {tool.tool_name, *aliases, *other_names}
        demands = []
        for policy, distance in covering:
            with acting_for_caller(distance):
                demand = await demand_of(policy, distance, tool, call, names, run.host)
            if demand is not None:
                demands.append(demand)
        return demands

    async def _rules(self, demands: list[Demand]) -> list[Rule]:
        try:
            rules = [await rule_for(demand.policy, self.tool_use) for demand in demands]
        except Exception as error:
            raise NotRun(f"The call was not run: its policy could not say who may approve it ({error}).") from error
        requester = self._attempt.run.requester
        for rule in (rule for rule in rules if not setting(rule, "self_approval")):
            if requester is None:
                raise NotRun('The call was not run: self_approval=False needs invocation_state["requested_by"].')
            if "approvers" in rule and not are_met([rule], rule["approvers"], requester):
                raise NotRun("The call was not run: without its requester, there are too few people to approve it.")
        self.is_strict = self.is_strict or is_strict(rules)
        return rules

    def _origin(self, demands: list[Demand], rules: list[Rule], earlier: Origin | None = None) -> Origin:
        """Describe the question that all the demands share: it goes to the highest owner, by the earliest deadline."""
        from ._call_fit import defaults_for

        name = self._tool.tool_name
        arguments = self.tool_use["input"]
        seconds = [demand.policy.expires_in for demand in demands if demand.policy.expires_in is not None]
        distances = [demand.distance for demand in demands] + ([] if earlier is None else [earlier.owner_distance])
        return Origin(
            BEFORE_TOOL,
            tool_use={**self.tool_use, "name": name},
            reason={"tool": name, "input": arguments},
            schema=copy_tree(schema_of(self._tool)),
            approval=True,
            expires_at=deadline(min(seconds, default=None)),
            owner_distance=max(distances),
            defaults=defaults_for(self._tool, arguments),
            rules=merged(rules),
            requester=self._attempt.run.requester,
        )


def ask_for_approval(attempt: Attempt, origin: Origin, doubt: str | None, superseded: Interrupt | None) -> NoReturn:
    """Pause on a new question. `doubt` tells the person why they are asked, or asked again."""
    if superseded is not None:
        attempt.run.report(superseded.id, "superseded")
    if doubt is not None:
        origin = origin._replace(reason={**origin.reason, "doubt": doubt})
    assert origin.tool_use is not None
    attempt.pause_on(attempt.new_question(QUESTION_NAME, origin, origin.tool_use["toolUseId"]))


def keep_approval_of_missing_tool(attempt: Attempt) -> None:
    """Ask once more if a deploy has removed the approved tool, so that the approval is not spent on an error."""
    for question in approvals_of(attempt)[-1:]:
        asked = question._origin
        if question.response is None or asked.reason.get("tool_is_gone"):
            return
        problem = f"The approved tool {asked.reason['tool']!r} is gone."
        # An operator cannot see which code the worker runs, so the inbox's answers are treated strictly.
        strict = is_strict(asked.rules) or attempt.run.top.state.ledger.is_in_inbox
        if weigh(Doubt.TOOL_GONE, problem, "A policy with strict=True keeps the call.", strict=strict) is Remedy.ASK:
            edit = detail_of(question.response, "input")
            call: Any = question.tool_use
            call["input"] = asked.reason["input"] if edit is None else edit
            reason = {"tool": call["name"], "input": call["input"], "tool_is_gone": True}
            again = asked._replace(tool_use=call, reason=reason, expires_at=None, votes=())
            ask_for_approval(attempt, again, f"{problem} Approve once it is back, or reject the call.", question)
