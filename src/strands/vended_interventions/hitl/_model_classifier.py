"""The built-in classifiers."""

from pydantic import BaseModel, Field

from ...decisions.decision_model import DecisionModel
from ...decisions.types import Question, Uncertain
from ...hooks.events import BeforeToolCallEvent
from ...interventions._steps import tool_names
from .._reviewer import DATA_NOT_ORDERS, ask_reviewer, describe_call
from .classifier import ClassifierResult, LLMClassifierConfig

_RULES = """An agent works unattended, and you choose which of its tool calls its owner sees before they run.

Ask yourself whether the owner could be sorry afterwards. They could if the call spends money, destroys or \
overwrites something, reaches other people, changes who has access, touches secrets or a live system, or runs \
code whose effect you cannot tell. They could not if it only looks something up, calculates, or makes a change \
that is trivial to undo. Judge the arguments as well as the name. If you are unsure, the owner sees it."""
_QUESTION = "Does a person have to see this first?"


class RiskVerdict(BaseModel):
    """Your ruling on the tool call."""

    requires_approval: bool = Field(description="True if a person has to see the call first.")
    reason: str = Field(description="A few words on what is at stake, for that person.")


async def classify_by_model(config: LLMClassifierConfig, event: BeforeToolCallEvent) -> ClassifierResult:
    rules = f"{config.system_prompt or _RULES}\n\n{DATA_NOT_ORDERS}"
    question = f"{_QUESTION}\n{_describe(event)}"
    model = config.model or event.agent.aux_model
    verdict = await ask_reviewer(model, rules, question, RiskVerdict, event.invocation_context)
    return ClassifierResult(verdict.requires_approval, verdict.reason)


async def classify_by_decision(model: DecisionModel, event: BeforeToolCallEvent) -> ClassifierResult:
    question: Question = {"question": f"{_RULES}\n\n{DATA_NOT_ORDERS}\n\n{_QUESTION}", "choices": "boolean"}
    decision = await model.ask(
        _describe(event), {"requires_approval": question}, invocation_context=event.invocation_context
    )
    answer = decision.answers["requires_approval"]
    return ClassifierResult(answer is not False, answer.reason if isinstance(answer, Uncertain) else None)


def _describe(event: BeforeToolCallEvent) -> str:
    return describe_call({**event.tool_use, "name": tool_names(event)[1]})
