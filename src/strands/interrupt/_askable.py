"""The `interrupt` method that hook events, middleware and tools share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from .._base.waiting import now
from ._ids import question_id
from ._question import Interrupt, InterruptException, Origin

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ._attempt import Attempt
    from ._inheritance import Inherited

_ATTEMPT = "_asking_attempt"
_OWNER_DISTANCE = "_asking_distance"
_CALLERS = "_asking_callers"


def bind(asker: object, current: Attempt | None) -> None:
    vars(asker)[_ATTEMPT] = current


def bound_attempt(asker: object) -> Attempt | None:
    return vars(asker).get(_ATTEMPT)


def bind_callers(event: object, inherited: Inherited) -> None:
    """Have the registry also run the hooks that these callers pass down."""
    vars(event)[_CALLERS] = inherited


def callers_of(event: object) -> Inherited:
    return getattr(event, _CALLERS, ())


def set_owner_distance(asker: object, owner_distance: int) -> None:
    """Say how many callers up the hook that runs next was registered."""
    vars(asker)[_OWNER_DISTANCE] = owner_distance


def owner_distance_of(asker: object) -> int:
    return vars(asker).get(_OWNER_DISTANCE, 0)  # type: ignore[no-any-return]


def deadline(expires_in: float | None) -> float | None:
    if expires_in is None:
        return None
    if isinstance(expires_in, bool) or not isinstance(expires_in, (int, float)) or not 0 <= expires_in < 1e11:
        raise ValueError(f"expires_in takes a number of seconds, or None for no expiry; got {expires_in!r}")
    return now() + expires_in


class Askable:
    """Something through which a question can be put to a person."""

    _asks_as: ClassVar[str]

    def interrupt(
        self,
        name: str,
        reason: Any = None,
        response: Any = None,
        *,
        response_model: type[BaseModel] | None = None,
        expires_in: float | None = None,
        exact: bool = False,
    ) -> Any:
        """Pause the run with a question. On resume the calling code runs again, and this returns the answer.

        Args:
            name: Together with `reason`, it tells this question from others about the same call.
            reason: What the person needs to know to answer.
            response: An answer that is known already. The run does not pause then.
            response_model: What the answer has to fit. An instance of it is returned.
            expires_in: Seconds after which the question counts as rejected.
            exact: Ask again if `reason` is no longer the one that was answered. Otherwise the answer is used all
                the same, so that a reason may hold a timestamp, and a warning is logged.
        """
        subject = self._subject()
        current = bound_attempt(self)
        if current is None:
            return self._ask_unbound(Interrupt(question_id(self._asks_as, subject, name), name, reason, response))
        tool_use = getattr(self, "tool_use", None)
        origin = Origin(
            self._asks_as, (), tool_use, reason, expires_at=deadline(expires_in), owner_distance=owner_distance_of(self)
        )
        origin = origin._replace(exact=exact)
        return current.ask(name, origin, subject, preset=response, response_model=response_model)

    def _subject(self) -> str | None:
        tool_use = getattr(self, "tool_use", None)
        return None if tool_use is None else tool_use["toolUseId"]

    def _ask_unbound(self, question: Interrupt) -> Any:
        """An event that was built by hand has no call record, so the id alone finds its answer."""
        owner: Any = getattr(self, "agent", None) or getattr(self, "source", None)
        question = owner._interrupt_state.interrupts.setdefault(question.id, question)
        if question.response is None:
            raise InterruptException(question)
        return question.response
