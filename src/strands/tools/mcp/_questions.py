"""A server's requests for input, as questions that pause the agent: `MCPClient(elicitation="interrupt")`.

From protocol revision 2026-07-28 on, a server that needs input ends the request with its questions and a state, and
the client sends the call again with the answers and that state. Nothing stays open in between, so each such round is
one `once` step of the tool call, and the pause can outlast the process.
"""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from mcp.types import INVALID_PARAMS, INVALID_REQUEST, ErrorData

from ._compat import error_code
from ._results import error_result
from .mcp_types import MCPToolResult

if TYPE_CHECKING:
    from ...types.tools import ToolContext

QUESTION_NAME = "mcp_elicitation"
NEEDS_NEW_PROTOCOL = "elicitation='interrupt' needs mcp 2.x, and a server that speaks protocol 2026-07-28 or later"

_MOST_ROUNDS = 10


@dataclass
class Round:
    """One request of a call that may pause. The client sends `answers` and `state`, and fills in the rest.

    Attributes:
        asked: The JSON of the server's reply, if that asks for input.
        state_refused: The server turned the request away because it does not take `state` any more.
    """

    tool_name: str
    answers: dict[str, Any] | None = None
    state: str | None = None
    asked: dict[str, Any] | None = None
    state_refused: bool = False

    def note_error(self, error: Exception) -> None:
        names_state = "requeststate" in "".join(filter(str.isalpha, str(error))).lower()
        self.state_refused = self.state is not None and error_code(error) == INVALID_PARAMS and names_state


# A variable and not an argument, so that a subclass's `call_tool_async` is called as it always is.
current_round = ContextVar[Round | None]("strands_mcp_round", default=None)


async def refuse_question(context: Any, params: Any) -> ErrorData:
    """Answer a question that cannot pause an agent, when there is no `elicitation_callback` to take it."""
    reason = f"nobody can answer the server's question: {NEEDS_NEW_PROTOCOL}, and a call by an agent"
    return ErrorData(code=INVALID_REQUEST, message=f"{reason}. Otherwise pass elicitation_callback")


class PausingCall:
    """One pass over a tool call. Rounds and answers of earlier passes come from the agent's record."""

    def __init__(
        self, tool_name: str, context: "ToolContext[Any]", send: Callable[[], Awaitable[MCPToolResult]]
    ) -> None:
        self._tool_name = tool_name
        self._context = context
        self._send = send
        self._question_numbers = count(1)
        self._has_sent = False

    async def run(self) -> MCPToolResult:
        """Return the tool's result, or raise the pause of the first question that has no answer."""
        request = Round(self._tool_name)
        answered: list[tuple[Any, dict[str, Any]]] = []  # Each round's questions, with their answers.
        reusable: list[tuple[Any, dict[str, Any]]] = []
        for number in range(_MOST_ROUNDS):
            reply = await self._context.once(f"mcp_round_{number}", partial(self._send_round, request))
            if reply["result"].get("outcomeUnknown") and not self._has_sent:
                continue  # An earlier pass ended here. The tool is entered again only if someone chose to retry.
            if reply["state_refused"] and len(answered) == 1:
                # A state expires, and may not survive its server. No answer has been acted on, so the call can
                # start over. Later it cannot: the server would act on the earlier answers a second time.
                reusable = answered
                answered = []
                request = Round(self._tool_name)
                continue
            if reply["asked"] is None:
                result: MCPToolResult = reply["result"]
                if reply["state_refused"]:
                    result["content"].append({"text": "The server may have acted on the earlier answers."})
                return result
            questions = reply["asked"].get("inputRequests") or {}
            if other := [each["method"] for each in questions.values() if each["method"] != "elicitation/create"]:
                return self._failure(f"the MCP server asks for {other[0]}, which this client does not offer")
            if reusable and reusable[0][0] == questions:
                answers = reusable[0][1]
            else:
                answers = {key: self._ask(question["params"]) for key, question in questions.items()}
            reusable = []
            answered.append((questions, answers))
            request = Round(self._tool_name, answers or None, reply["asked"].get("requestState"))
        return self._failure(f"the MCP server still asks for input after {_MOST_ROUNDS} rounds")

    async def _send_round(self, request: Round) -> dict[str, Any]:
        self._has_sent = True
        token = current_round.set(request)
        try:
            result = await self._send()
        finally:
            current_round.reset(token)
        return {"result": result, "asked": request.asked, "state_refused": request.state_refused}

    def _ask(self, params: dict[str, Any]) -> dict[str, Any]:
        """Return the JSON of an `ElicitResult`. An answer that does not fit is asked for again."""
        schema = params.get("requestedSchema")
        reason = {"tool": self._context.tool_use["name"], "message": params["message"]}
        reason.update({"url": params["url"]} if "url" in params else {"schema": schema})
        while True:
            # The number keeps a question that the server asks twice from taking the first answer.
            answer = self._context.interrupt(QUESTION_NAME, {**reason, "number": next(self._question_numbers)})
            try:
                return _elicit_result(answer, schema)
            except ValueError as error:
                reason["problem"] = str(error)

    def _failure(self, text: str) -> MCPToolResult:
        return error_result(self._context.tool_use["toolUseId"], RuntimeError(text))


def _elicit_result(answer: Any, schema: dict[str, Any] | None) -> dict[str, Any]:
    from ...interrupt._schema import check_against

    if answer is False:
        return {"action": "decline"}
    if answer in ("decline", "cancel"):
        return {"action": answer}
    fields = {} if answer is True else answer
    if not isinstance(fields, dict) or (schema is None and fields):
        accepting = "True" if schema is None else "the form's fields in a dict"
        raise ValueError(f"The answer has to be {accepting}, or False to decline, or 'cancel'")
    if schema is None:
        return {"action": "accept"}
    check_against({"additionalProperties": False, **schema}, fields, "The answer")
    return {"action": "accept", "content": fields}
