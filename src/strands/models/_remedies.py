"""Changes that make a provider accept a request that it has refused, and a record of those that worked.

A refusal comes before anything is generated, so it is safe to send the request again.
"""

import logging
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

R = TypeVar("R")

_RECORD_SIZE = 4096


def _every_request(request: Any) -> Iterable[Hashable]:
    return [None]


@dataclass(frozen=True, eq=False)
class Remedy(Generic[R]):
    """One change to a request.

    Attributes:
        name: Ends the sentence "The request is sent again ...".
        refusal: A fragment of the error that calls for the change.
        change: Gives the changed request, or an equal one if it cannot help.
        traits: What a request that needed the change has in common with the others that will. By default that is
            every request to the same model.
    """

    name: str
    refusal: str
    change: Callable[[R], R]
    traits: Callable[[R], Iterable[Hashable]] = _every_request


class RemedyRecord:
    """For each model id and remedy, the latest traits of the requests that needed it."""

    def __init__(self) -> None:
        self._traits: dict[tuple[str, str], OrderedDict[Hashable, None]] = {}

    def add(self, model_id: str, remedy: Remedy[R], request: R) -> None:
        known = self._traits.setdefault((model_id, remedy.name), OrderedDict())
        known.update(dict.fromkeys(remedy.traits(request)))
        while len(known) > _RECORD_SIZE:
            known.popitem(last=False)

    def has_used(self, model_id: str, remedy: Remedy[R]) -> bool:
        return (model_id, remedy.name) in self._traits

    def calls_for(self, model_id: str, remedy: Remedy[R], request: R) -> bool:
        known = self._traits.get((model_id, remedy.name))
        return known is not None and any(trait in known for trait in remedy.traits(request))


class Trial(Generic[R]):
    """One request on its way to being accepted. The provider sends `request`, and reports what came of it."""

    def __init__(
        self, record: RemedyRecord, remedies: Sequence[Remedy[R]], model_id: str, request: R, logger: logging.Logger
    ) -> None:
        self._record = record
        self._remedies = remedies
        self._model_id = model_id
        self._logger = logger
        self._tried: list[Remedy[R]] = []
        self.request = request
        for remedy in remedies:
            if record.calls_for(model_id, remedy, self.request):
                self.request = remedy.change(self.request)

    def amend_after(self, error_text: str) -> bool:
        """Change `request` if a remedy fits the error, and tell whether it is worth sending again."""
        for remedy in self._remedies:
            if remedy.refusal in error_text and (changed := remedy.change(self.request)) != self.request:
                self._logger.warning("%s refused the request, so it is sent again %s", self._model_id, remedy.name)
                self.request = changed
                self._tried.append(remedy)
                return True
        return False

    def accepted(self) -> None:
        for remedy in self._tried:
            self._record.add(self._model_id, remedy, self.request)
