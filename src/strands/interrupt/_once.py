"""Plain code in a tool's body that must not run again when the body does."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_sync
from .._base.codec import copy_tree, json_form
from ._errors import describe_error, rebuild_error
from ._journal import current_once
from ._lifecycle import AttemptPhase
from ._question import Halt, questions_in
from ._unknown import RETRY, SKIP, ask_what_happened

if TYPE_CHECKING:
    from ._attempt import Attempt


class Once:
    """One use of `tool_context.once`."""

    def __init__(self, current: Attempt, key: str, function: Callable[[], Any]) -> None:
        if not isinstance(key, str) or not callable(function):
            raise TypeError("once takes a string key and a function without arguments: once('pay', lambda: pay(10))")
        self._attempt = current
        self._key = key
        self._function = function
        self._records = current.record.once

    def run(self) -> Any:
        if inspect.iscoroutinefunction(self._function):
            return self._run_async()
        if not self._has_value():
            with self._running():
                self._commit_now()
                value = self._function()
            if inspect.isawaitable(value):  # A lambda around an async call.
                self._records[self._key] = {**self._records[self._key], "awaited": True}
                return self._finish_async(value)
            self._keep(value)
            self._commit_now()
        return self._run_async() if self._records[self._key].get("awaited") else self._value()

    async def _run_async(self) -> Any:
        if self._has_value():
            return self._value()
        with self._running():
            await self._commit()
            work = self._function()
        return await self._finish_async(work)

    async def _finish_async(self, work: Awaitable[Any]) -> Any:
        with self._running():
            value = await work
        self._keep(value)
        await self._commit()
        return self._value()

    def _has_value(self) -> bool:
        """Settle what an earlier try has left behind. If this says no, the key is marked as started."""
        if self._attempt.over:
            raise RuntimeError("once was called after its tool call had ended or paused")
        entry = self._records.get(self._key, {"attempt": 1})
        if "value" in entry:
            return True
        self._repeat_error(entry.get("errors", []))
        if self._key in self._attempt.journal.begun_once:
            raise RuntimeError(f"once({self._key!r}) has begun and has no value yet. Use one key for each job.")
        if entry.get("started"):
            answer = ask_what_happened(self._attempt, entry["attempt"], self._key)
            if answer != RETRY:
                self._keep(None if answer == SKIP else answer)
                return True
            entry = {**entry, "attempt": entry["attempt"] + 1}
        self._records[self._key] = {**entry, "started": True}
        self._attempt.journal.begun_once.add(self._key)
        self._attempt.journal.failures.pin_failures()
        return False

    @contextmanager
    def _running(self) -> Iterator[None]:
        journal = self._attempt.journal
        token = current_once.set((self._attempt, (*journal.enclosing_once, self._key)))
        journal.running_once.add(self._key)
        try:
            yield
        except BaseException as error:
            # An error or a pause is a known end. A cancellation is not.
            known = isinstance(error, (Exception, Halt)) or questions_in(error) is not None
            known = known or (self._attempt.phase is AttemptPhase.PAUSING and self._key in journal.parked_once)
            if known and not self._attempt.over:
                entry = self._records[self._key]
                errors = [*entry.get("errors", ()), *([describe_error(error)] if self._is_its_own(error) else ())]
                self._records[self._key] = {"attempt": entry["attempt"], "errors": errors}
                self._attempt.journal.once_errors[self._key] = len(errors)
                self._attempt.journal.begun_once.discard(self._key)
            raise
        finally:
            current_once.reset(token)
            journal.running_once.discard(self._key)
            journal.changes.announce()

    def _is_its_own(self, error: BaseException) -> bool:
        """The error of a resumed child is no outcome: that child is to be continued."""
        of_children = self._attempt.journal.failures.of_resumed
        return isinstance(error, Exception) and not any(error is each for each in of_children)

    def _repeat_error(self, errors: list[list[Any]]) -> None:
        """A try that failed may still have had its effect, so a later attempt sees the error again and does not try."""
        seen = self._attempt.journal.once_errors
        if (count := seen.get(self._key, 0)) < len(errors):
            seen[self._key] = count + 1
            raise rebuild_error(*errors[count])

    def _keep(self, value: Any) -> None:
        try:
            self._records[self._key] = {**self._records[self._key], "value": json_form(value)}
        except TypeError as error:
            raise TypeError(f"once({self._key!r}) ran, but cannot keep what it returned: {error}") from None
        self._attempt.journal.drop_within(self._key)

    def _value(self) -> Any:
        return copy_tree(self._records[self._key]["value"])

    def _commit_now(self) -> None:
        if self._attempt.run.policy.records_steps and not self._attempt.revoked:
            self._attempt.run.raise_if_revoked()  # A thread that lingers has lost its session, and is to start nothing.
        if self._attempt.run.policy.records_steps and self._attempt.run.is_durable:
            run_sync(self._commit)

    async def _commit(self) -> None:
        try:
            if not self._attempt.revoked:
                await self._attempt.run.commit()
        except Halt as halt:
            self._attempt.halt(halt.error)
