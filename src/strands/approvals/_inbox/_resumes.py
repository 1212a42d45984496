"""Sending answers to agents on threads of their own, so that no request has to stay open for one."""

from __future__ import annotations

import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...types.exceptions import ReplayError, ResumeConflictError
from .._listing import list_waiting
from .._waiting import Waiting, missing_tools

if TYPE_CHECKING:
    from .._places import Store

logger = logging.getLogger("strands.approvals")

_RETRY_SECONDS = 300
_KEPT = 1000  # How many finished resumes are remembered. The store has the answers of the rest.


@dataclass
class Resume:
    """One answer on its way. This holds only what the store does not: the agent's reply, or the error.

    Attributes:
        form: What the person sent, by which a double click is recognised.
    """

    question_id: str
    user: str
    form: dict[str, str]
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    ended: threading.Event = field(default_factory=threading.Event)
    reply: str = ""
    error: BaseException | None = None

    @property
    def is_running(self) -> bool:
        return not self.ended.is_set()

    @property
    def problem(self) -> str:
        if self.error is None:
            return ""
        is_explained = type(self.error) in (PermissionError, ValueError, ResumeConflictError)
        return str(self.error) if is_explained else f"{type(self.error).__name__}: {self.error}".removesuffix(": ")


class Resumes:
    """The resumes that this process has started."""

    def __init__(self, store: Store, factory: Callable[[str], Any]) -> None:
        self._store = store
        self._factory = factory
        self._lock = threading.Lock()
        self._by_id: dict[str, Resume] = {}

    def find(self, id: str, question_id: str, user: str) -> Resume | None:
        resume = self._by_id.get(id)
        return resume if resume is not None and (resume.question_id, resume.user) == (question_id, user) else None

    def running_for(self, question_id: str, user: str, form: dict[str, str]) -> Resume | None:
        """Give the resume that this very form has started, if it is still running."""
        with self._lock:
            running = [each for each in self._by_id.values() if each.is_running]
        wanted = (question_id, user, form)
        return next((each for each in running if (each.question_id, each.user, each.form) == wanted), None)

    def start(self, item: Waiting, answers: list[Any], user: str, form: dict[str, str]) -> Resume:
        resume = Resume(item.id, user, form)
        with self._lock:
            finished = [id for id, each in self._by_id.items() if not each.is_running]
            for id in finished[:-_KEPT]:
                del self._by_id[id]
            self._by_id[resume.id] = resume
        # The thread is no daemon, so a server that is told to stop lets the agent finish first.
        threading.Thread(target=self._run, args=(resume, item, answers), name="strands-inbox", daemon=False).start()
        return resume

    def _run(self, resume: Resume, item: Waiting, answers: list[Any]) -> None:
        try:
            result = self._send(resume, item, answers)
            if getattr(result, "stop_reason", "interrupt") != "interrupt":
                resume.reply = str(result).strip()
        except ReplayError as error:
            # As a rule the agent has opened a question about it, which the page shows in place of this error.
            resume.error = error
            logger.warning("The resume of question %s stopped: %s", item.id, error)
        except (PermissionError, ResumeConflictError) as error:
            resume.error = error
        except BaseException as error:  # A tool may raise SystemExit, which must not look like success.
            logger.exception("The resume of question %s failed.", item.id)
            resume.error = error
        finally:
            resume.ended.set()

    def _send(self, resume: Resume, item: Waiting, answers: list[Any]) -> Any:
        """Resume the agent. If somebody else holds its session, try again for as long as the question stays open."""
        give_up_at = time.monotonic() + _RETRY_SECONDS
        delay = 0.05
        while True:
            try:
                owner = item.open(self._factory, by=resume.user)
                if missing := missing_tools(owner):
                    raise ValueError(f"The factory's agent lacks the paused tool {', '.join(missing)}. Nothing ran.")
                return owner(answers)
            except ResumeConflictError:
                if time.monotonic() > give_up_at or not self._is_open(item):
                    raise
            time.sleep(delay)
            delay = min(delay * 2, 2)

    def _is_open(self, item: Waiting) -> bool:
        waiting = list_waiting(self._store, session_id=item.session_id).items
        return any(each.id == item.id and each.status == "open" for each in waiting)
