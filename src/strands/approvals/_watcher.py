"""The watcher: it tells of questions, fires deadlines, and continues runs whose worker has died.

Each pass reads the store and works out what is owed. A notification is marked in the store after its delivery, and
the watcher remembers nothing else that matters. So it can be killed at any point, and several can run at once.
"""

from __future__ import annotations

import asyncio
import inspect
import logging
import math
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.bridge import run_in_thread, run_sync
from ..types.exceptions import SessionException
from ._answering import Factory
from ._listing import Damage, list_waiting_async, read_log_async
from ._marks import Marks
from ._notifications import Notification, notifications_for
from ._upkeep import move_on
from ._webhook import Webhook

if TYPE_CHECKING:
    from ._stores import Store

logger = logging.getLogger(__name__)

Notify = Callable[[Notification], object]
OnError = Callable[[Exception, str | None], object]

_AT_ONCE = 32  # Of each kind of job.
_LONGEST_BACKOFF_SECONDS = 60.0


def watch(
    store: Store,
    factory: Factory | None = None,
    *,
    notify: Notify | None = None,
    on_error: OnError | None = None,
    name: str | None = None,
    once: bool = False,
    interval: float = 5.0,
    since: float | None = None,
    session_id: str | None = None,
) -> None:
    """Watch a store until interrupted: tell of questions, fire deadlines, and continue runs whose worker has died.

    Args:
        store: As for `list_waiting`. The watcher writes a small mark there for each notification that it delivers.
        factory: Builds the agent, Graph or Swarm from a session id. Without it, no session is resumed.
        notify: Called, sync or async, with a `Notification` for each question that is open or settled, at least once.
            If it raises, it is called again later. Several calls may run at once.
        on_error: Called with the exception and the session's id (None for the whole store) when a delivery or a resume
            fails, or a session is damaged. By default that is logged. The watcher goes on.
        name: Watchers with one name share their marks, so give each audience its own. By default it follows from the
            URL of a `Webhook`, and is "default" for any other callback.
        once: Try everything that is owed once, and return.
        interval: The seconds between two passes over the store.
        since: Leave out questions that were settled before this time, in seconds since the epoch.
        session_id: Watch only this session.

    Raises:
        ValueError: There is neither a `factory` nor `notify`, or `name` or `interval` is unusable.
        StorageError: The store cannot be read at the start.
    """
    run_sync(partial(_Watcher(store, factory, notify, on_error, name, interval, since, session_id).run, once))


async def watch_async(
    store: Store,
    factory: Factory | None = None,
    *,
    notify: Notify | None = None,
    on_error: OnError | None = None,
    name: str | None = None,
    once: bool = False,
    interval: float = 5.0,
    since: float | None = None,
    session_id: str | None = None,
) -> None:
    """Do what `watch` does, with the same arguments, until the task is cancelled.

    Args:
        store: As for `list_waiting`. The watcher writes a small mark there for each notification that it delivers.
        factory: Builds the agent, Graph or Swarm from a session id. Without it, no session is resumed.
        notify: Called, sync or async, with a `Notification` for each question that is open or settled, at least once.
            If it raises, it is called again later. Several calls may run at once.
        on_error: Called with the exception and the session's id (None for the whole store) when a delivery or a resume
            fails, or a session is damaged. By default that is logged. The watcher goes on.
        name: Watchers with one name share their marks, so give each audience its own. By default it follows from the
            URL of a `Webhook`, and is "default" for any other callback.
        once: Try everything that is owed once, and return.
        interval: The seconds between two passes over the store.
        since: Leave out questions that were settled before this time, in seconds since the epoch.
        session_id: Watch only this session.

    Raises:
        ValueError: There is neither a `factory` nor `notify`, or `name` or `interval` is unusable.
        StorageError: The store cannot be read at the start.
    """
    await _Watcher(store, factory, notify, on_error, name, interval, since, session_id).run(once)


@dataclass
class _Job:
    """One thing that is owed. It is tried again, less and less often, until the store no longer shows it as owed."""

    session_id: str
    work: Callable[[], Awaitable[None]]
    slots: asyncio.Semaphore
    task: asyncio.Task[None] | None = None
    backoff: float = 0.0
    next_try: float = 0.0

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()


@dataclass
class _Watcher:
    store: Store
    factory: Factory | None
    notify: Notify | None
    on_error: OnError | None
    name: str | None
    interval: float
    since: float | None
    session_id: str | None
    _jobs: dict[str, _Job] = field(default_factory=dict)
    _known_damage: set[Damage] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.factory is None and self.notify is None:
            raise ValueError("The watcher has nothing to do. Give it a factory, or notify=, or both.")
        if not 0 < self.interval < math.inf:
            raise ValueError(f"interval takes a number of seconds above 0, not {self.interval!r}")
        if self.name is None:
            self.name = self.notify.name if isinstance(self.notify, Webhook) else "default"
        if not re.fullmatch(r"[\w-]{1,64}", self.name, re.ASCII):
            raise ValueError(f"A watcher's name has up to 64 letters, digits, '-' and '_'; got {self.name!r}")
        self._marks = Marks(self.store, self.name)
        self._delivery_slots = asyncio.Semaphore(_AT_ONCE)
        self._resume_slots = asyncio.Semaphore(_AT_ONCE)

    async def run(self, once: bool) -> None:
        try:
            self._start(await self._find_owed(), once)
            await (self._finish() if once else self._keep_watching())
        finally:
            # A resume runs on a thread and goes on. Cancelling it would keep other watchers from continuing it.
            for task in self._running():
                task.cancel()
            await asyncio.gather(*self._running(), return_exceptions=True)

    async def _keep_watching(self) -> None:
        while True:
            await asyncio.sleep(self.interval)
            try:
                owed = await self._find_owed()
            except Exception as error:  # A store that is down for a while must not end the watcher.
                await self._report(error, None)
                continue
            self._jobs = {key: job for key, job in self._jobs.items() if key in owed or job.is_running}
            self._start(owed, once=False)

    async def _finish(self) -> None:
        """Wait for the jobs. A resume may settle questions and ask new ones, which are told as soon as it ends."""
        while running := self._running():
            resumes = {job.task for job in self._jobs.values() if job.slots is self._resume_slots}
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            while not done.isdisjoint(resumes):
                still_running = set(self._running())
                owed = await self._find_owed()
                self._start({key: job for key, job in owed.items() if job.slots is self._delivery_slots}, once=True)
                done = {task for task in still_running if task.done()}

    def _running(self) -> list[asyncio.Task[None]]:
        return [job.task for job in self._jobs.values() if job.task is not None and job.is_running]

    async def _find_owed(self) -> dict[str, _Job]:
        waiting = await list_waiting_async(self.store, session_id=self.session_id)
        damage = set(waiting.damaged)
        owed: dict[str, _Job] = {}
        if self.notify is not None:
            log = await read_log_async(self.store, session_id=self.session_id)
            damage.update(log.damaged)
            delivered = await self._marks.delivered()
            for news in notifications_for(waiting.items, log.items):
                is_old = news.type == "question.settled" and self.since is not None and news.time < self.since
                if news.id not in delivered and not is_old:
                    owed[news.id] = _Job(news.data["session_id"], partial(self._deliver, news), self._delivery_slots)
        if self.factory is not None:
            # One resume serves all the questions of a run.
            for item in {item.location: item for item in waiting.items if item.status != "open"}.values():
                work = partial(run_in_thread, move_on, item, self.factory)
                owed[f"resume {item.id}"] = _Job(item.session_id, work, self._resume_slots)
        for each in damage - self._known_damage:
            await self._report(SessionException(f"{each.location} is damaged: {each.problem}"), each.session_id)
        self._known_damage = damage
        return owed

    def _start(self, owed: dict[str, _Job], once: bool) -> None:
        for key, found in owed.items():
            job = self._jobs.setdefault(key, found)
            is_due_again = not once and not job.is_running and time.monotonic() >= job.next_try
            if job.task is None or is_due_again:
                job.work = found.work
                job.task = asyncio.create_task(self._try(job))

    async def _try(self, job: _Job) -> None:
        try:
            async with job.slots:
                await job.work()
        except Exception as error:
            await self._report(error, job.session_id)
        job.next_try = time.monotonic() + job.backoff
        job.backoff = min(2 * job.backoff or self.interval, _LONGEST_BACKOFF_SECONDS)

    async def _deliver(self, notification: Notification) -> None:
        assert self.notify is not None
        if not await self._marks.has(notification.id):  # Another watcher may have delivered it since the pass.
            await _call(self.notify, notification)
            await self._marks.add(notification.id)

    async def _report(self, error: Exception, session_id: str | None) -> None:
        if self.on_error is None:
            logger.error("The watcher met an error in session %r, and goes on", session_id, exc_info=error)
            return
        try:
            await _call(self.on_error, error, session_id)
        except Exception:
            logger.exception("The watcher's on_error callback failed")


async def _call(callback: Callable[..., object], *arguments: Any) -> None:
    """Call it on a thread, so that a sync callback which blocks holds up no other."""
    result = await run_in_thread(callback, *arguments)
    if inspect.isawaitable(result):
        await result
