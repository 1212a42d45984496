"""Tests that a third party can run on a store of their own."""

import abc
import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..agent.agent import Agent
from ..approvals import RequireApproval
from ..session.repository_session_manager import RepositorySessionManager
from ..session.session_repository import SessionRepository
from ..session.snapshot_session_manager import SnapshotSessionManager
from ..storage.claims import Claim
from ..tools.decorator import tool
from ..types.exceptions import ResumeConflictError
from ._scripted_model import ScriptedModel, tool_call

_WORKERS = 8


class ClaimSuite(abc.ABC):
    """Subclass it under a name that starts with `Test`, and pytest runs these on your store.

    It uses threads. That a claim ends when its process dies is for your own tests to show.
    """

    @abc.abstractmethod
    def connect(self) -> Any:
        """Give a `Storage` or a `SessionRepository` that has `acquire_claim`. Each call reaches the same data."""

    def take(self, key: str) -> Claim | None:
        return self.connect().acquire_claim(key)  # type: ignore[no-any-return]

    def test_a_claim_has_one_holder_until_it_is_released(self) -> None:
        key = _new_key()
        first = self._held(key)
        assert self.take(key) is None, "a claim that is held was given out again"
        first.release()
        assert not first.is_held(), "a released claim says that it is held"
        self._held(key).release()

    def test_claims_on_different_keys_do_not_meet(self) -> None:
        key = _new_key()
        for claim in [self._held(key), self._held(key + "2")]:
            claim.release()

    def test_a_second_release_leaves_the_next_holder_alone(self) -> None:
        key = _new_key()
        first = self._held(key)
        first.release()
        second = self._held(key)
        first.release()
        assert second.is_held() and self.take(key) is None, "a former holder freed the claim of the next"
        second.release()

    def test_another_thread_may_release_it(self) -> None:
        key = _new_key()
        claim = self._held(key)
        with ThreadPoolExecutor() as pool:
            assert pool.submit(claim.is_held).result(), "a claim is not held as seen from another thread"
            pool.submit(claim.release).result()
        self._held(key).release()

    def test_one_of_many_gets_it(self) -> None:
        key, together = _new_key(), threading.Barrier(_WORKERS)

        def contend(_: int) -> Claim | None:
            together.wait()
            return self.take(key)

        with ThreadPoolExecutor(_WORKERS) as pool:
            winners = [claim for claim in pool.map(contend, range(_WORKERS)) if claim is not None]
        for claim in winners:
            claim.release()
        assert len(winners) == 1, f"{len(winners)} of {_WORKERS} contenders got the claim"

    def test_workers_that_race_for_one_approval_cause_one_effect(self) -> None:
        session_id, effects, together = uuid.uuid4().hex, list[int](), threading.Barrier(_WORKERS)
        [question] = self._agent(session_id, effects)("Pay.").interrupts or ()

        def resume(worker: Agent) -> bool:
            together.wait()
            try:
                return asyncio.run(worker.invoke_async([question.approve()])).stop_reason == "end_turn"
            except ResumeConflictError:
                return False

        with ThreadPoolExecutor(_WORKERS) as pool:
            finished = sum(pool.map(resume, [self._agent(session_id, effects) for _ in range(_WORKERS)]))
        assert (finished, effects) == (1, [10]), f"{finished} workers finished, with the effects {effects}"
        assert not self._agent(session_id, effects).pending_interrupts, "the pause is still stored"

    def _held(self, key: str) -> Claim:
        claim = self.take(key)
        assert claim is not None and claim.is_held(), "a free claim was refused"
        return claim

    def _agent(self, session_id: str, effects: list[int]) -> Agent:
        @tool
        def pay(amount: int) -> None:
            """Note a payment."""
            effects.append(amount)

        store = self.connect()
        is_repository = isinstance(store, SessionRepository)
        return Agent(
            model=ScriptedModel([tool_call("pay", amount=10), "Paid."]),
            tools=[pay],
            hooks=[RequireApproval("pay")],
            callback_handler=None,
            session_manager=(
                RepositorySessionManager(session_id, store)
                if is_repository
                else SnapshotSessionManager(session_id, storage=store)
            ),
        )


def _new_key() -> str:
    return f"claim-suite-{uuid.uuid4().hex}/state"
