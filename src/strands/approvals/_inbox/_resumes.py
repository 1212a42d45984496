"""Sending answers to agents on threads of their own, so that no request has to stay open for one."""

from __future__ import annotations

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...types.exceptions import ReplayError, ResumeConflictError
from .._answering import MissingToolError, send_answer
from .._waiting import Waiting

if TYPE_CHECKING:
    from ...types.interrupt import InterruptResponseContent

logger = logging.getLogger("strands.approvals")

_BUSY_SECONDS = 300  # How long an answer waits while another one is being acted on in the same session.
_KEPT = 1000  # How many finished resumes are remembered. The store has the answers of the rest.


@dataclass
class Resume:
    """One answer on its way. This holds only what the store does not: the agent's reply, or the error.

    Attributes:
        about: `Waiting.to_dict()` of the item. The store keeps nothing about a turn that has ended.
        form: What the person sent, by which a double click is recognised.
    """

    question_id: str
    about: dict[str, Any]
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
    def has_lost_race(self) -> bool:
        """A conflict that came after a tool had started is another matter, and is shown as an error."""
        return isinstance(self.error, ResumeConflictError) and not self.error.tools_run

    async def wait(self) -> None:
        """This polls, because a blocking wait would take up one of the threads that serve pages."""
        while self.is_running:
            await asyncio.sleep(0.2)

    @property
    def problem(self) -> str:
        if self.error is None:
            return ""
        is_explained = type(self.error) in (PermissionError, ValueError, MissingToolError, ResumeConflictError)
        return str(self.error) if is_explained else f"{type(self.error).__name__}: {self.error}".removesuffix(": ")


class Resumes:
    """The resumes that this process has started."""

    def __init__(self, factory: Callable[[str], Any]) -> None:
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

    def start(self, item: Waiting, answer: InterruptResponseContent | None, user: str, form: dict[str, str]) -> Resume:
        """Send an answer. None continues a run whose question has expired, or whose resume or turn was cut short."""
        resume = Resume(item.id, item.to_dict(), user, form)
        with self._lock:
            finished = [id for id, each in self._by_id.items() if not each.is_running]
            for id in finished[:-_KEPT]:
                del self._by_id[id]
            self._by_id[resume.id] = resume
        # The thread is no daemon, so Python does not exit in the middle of a tool.
        threading.Thread(target=self._run, args=(resume, item, answer), name="strands-inbox", daemon=False).start()
        return resume

    def _run(self, resume: Resume, item: Waiting, answer: InterruptResponseContent | None) -> None:
        try:
            result = send_answer(item, self._factory, answer, by=resume.user, wait=_BUSY_SECONDS)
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
