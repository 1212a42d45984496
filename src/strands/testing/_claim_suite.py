"""Tests that a third party can run on a store of their own."""

import abc
import asyncio
import threading
import uuid
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from unittest import SkipTest

from ..agent.agent import Agent
from ..approvals import RequireApproval
from ..session.repository_session_manager import RepositorySessionManager
from ..session.session_repository import SessionRepository
from ..session.snapshot_session_manager import SnapshotSessionManager
from ..storage._fenced import with_leases
from ..storage._file_claim import FileClaim
from ..storage._lease import Lease, _lease_text
from ..storage.claims import Claim
from ..storage.in_memory_storage import InMemoryStorage
from ..tools.decorator import tool
from ..types.exceptions import ResumeConflictError
from ._scripted_model import ScriptedModel, tool_call

_WORKERS = 8
_ROUNDS = 5
_MOST_AGE = 30


class ClaimSuite(abc.ABC):
    """Subclass it under a name that starts with `Test`, and pytest runs these on your store.

    It uses threads. For a store with `acquire_claim`, that a claim ends when its process dies is for your own tests to
    show.
    """

    @abc.abstractmethod
    def connect(self) -> Any:
        """Give your store. Each call reaches the same data.

        It is a `Storage` with `read_versioned` and `write_if`, or a `Storage` or `SessionRepository` with
        `acquire_claim`.
        """

    def take(self, key: str) -> Claim | None:
        """Ask for the claim on `key`, as a new worker would.

        Args:
            key: Where the state that is to be claimed would be stored.
        """
        return with_leases(self.connect()).acquire_claim(key)  # type: ignore[no-any-return]

    def lose(self, claim: Claim) -> None:
        """End a claim that `acquire_claim` gave, as an accident would.

        By default it is released. Override this to cut its connection, or to let it expire.

        Args:
            claim: One that is still held. Afterwards another worker has to be able to take its key.
        """
        claim.release()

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
        key = _new_key()
        together = threading.Barrier(_WORKERS)

        def contend(_: int) -> Claim | None:
            together.wait()
            return self.take(key)

        with ThreadPoolExecutor(_WORKERS) as pool:
            winners = [claim for claim in pool.map(contend, range(_WORKERS)) if claim is not None]
        for claim in winners:
            claim.release()
        assert len(winners) == 1, f"{len(winners)} of {_WORKERS} contenders got the claim"

    def test_workers_that_race_for_one_approval_cause_one_effect(self) -> None:
        session_id = uuid.uuid4().hex
        effects = list[int]()
        together = threading.Barrier(_WORKERS)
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

    def test_a_worker_that_has_lost_its_claim_cannot_write(self) -> None:
        """A failure, or only a warning for a store that keeps its claims itself."""
        session_id = uuid.uuid4().hex
        late = self._agent(session_id, [])
        _store_name(late, "first")
        late_claim = _claim_of(late)
        is_ours = isinstance(late_claim, (Lease, FileClaim))
        if isinstance(self.connect(), InMemoryStorage) and type(late_claim).__module__.startswith("strands."):
            late_claim.release()
            raise SkipTest("a claim in memory cannot be lost")
        (_lapse if is_ours else self.lose)(late_claim)

        successor = self._agent(session_id, [])
        successor_claim = _claim_of(successor)
        try:
            _store_name(successor, "successor")
            with suppress(Exception):  # A store may refuse with any error.
                _store_name(late, "late")
        finally:
            late_claim.release()
            successor_claim.release()

        is_fenced = self._agent(session_id, []).state.get("writer") == "successor"
        problem = "a worker that had lost its claim overwrote the next holder's record, so a tool may run twice"
        assert is_fenced or not is_ours, f"{problem}: write_if has to refuse a version that is out of date"
        if not is_fenced:
            name = type(self.connect()).__name__
            warnings.warn(f"On {name}, {problem}. Use a Storage with read_versioned and write_if.", stacklevel=1)

    def test_conditional_writes_compare_and_write_in_one_step(self) -> None:
        """Skipped for a store without `read_versioned` and `write_if`."""
        store = self.connect()
        if with_leases(store) is store:
            raise SkipTest("the store has no read_versioned and write_if")
        key = _new_key()
        assert store.read_versioned(key) is None, "a key without a value has a version"
        assert store.write_if(key, b"0", "1") is None, "write_if took a version for a key that has no value"
        versions: list[str | None] = [None]
        for _ in range(_ROUNDS):
            data, version = self._one_winner(key, versions[-1])
            assert version not in versions, "write_if gave a version that the key has had before"
            found = store.read_versioned(key)
            assert (found.data, found.version) == (data, version), "read_versioned does not give the last write"
            assert abs(found.age) < _MOST_AGE, f"a value that was just written has an age of {found.age} seconds"
            versions.append(version)
        assert asyncio.run(store.read(key)) == data, "read does not see what write_if wrote"
        asyncio.run(store.write(key, b"plain"))
        assert store.write_if(key, b"late", versions[-1]) is None, "write did not change the key's version"

    def _one_winner(self, key: str, version: str | None) -> tuple[bytes, str]:
        """Have many writers replace one version at once, and give the data and the new version of the one that did."""
        together = threading.Barrier(_WORKERS)

        def contend(store: Any) -> tuple[bytes, str | None]:
            data = uuid.uuid4().bytes
            together.wait()
            return data, store.write_if(key, data, version)

        with ThreadPoolExecutor(_WORKERS) as pool:
            outcomes = pool.map(contend, [self.connect() for _ in range(_WORKERS)])
            winners = [(data, new) for data, new in outcomes if new is not None]
        assert len(winners) == 1, f"{len(winners)} of {_WORKERS} calls of write_if replaced the same version"
        return winners[0]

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


def _claim_of(agent: Any) -> Claim:
    location = agent._session_manager._slot(agent)  # noqa: SLF001
    claim: Claim | None = location.store.acquire_claim(location.key)
    assert claim is not None, "a free claim was refused"
    return claim


def _store_name(agent: Any, name: str) -> None:
    agent.state.set("writer", name)
    agent._session_manager.sync_agent(agent)


def _lapse(claim: Any) -> None:
    """End one of the SDK's own claims without telling its holder."""
    if isinstance(claim, FileClaim):
        claim._lock.release(force=True)  # noqa: SLF001
        return
    leases = claim._leases  # noqa: SLF001
    key = claim._lease.key  # noqa: SLF001
    # A renewal may come between the read and the write.
    for _ in range(_ROUNDS):
        if leases.store.write_if(key, _lease_text(0), leases.store.read_versioned(key).version) is not None:
            return


def _new_key() -> str:
    return f"claim-suite-{uuid.uuid4().hex}/state"
