"""One connection to a server, on a thread and event loop of its own.

An agent's sync calls each run on a new loop, while a transport must stay on the task that opened it.
"""

import asyncio
import contextlib
import contextvars
import logging
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
from mcp import ClientSession
from mcp.types import CONNECTION_CLOSED, ToolListChangedNotification
from pydantic import ValidationError

from ..._base.bridge import run_in_thread, run_sync
from ...interrupt._attempt import current_attempt
from ...interrupt._journal import current_once
from ...types.exceptions import MCPClientInitializationError
from ._compat import error_code, unwrapped
from ._delivery import Deliveries
from ._errors import PROBE_REFUSED, CallCancelled, ConnectionLost, NotSent, describe, root_cause, session_expired
from ._http_guard import guarding
from ._listing import repair_listing
from ._requests import Requests
from ._session import COURTESY_SECONDS, Session
from ._streams import IdNotingWriter, WatchedReader
from .mcp_types import MCPTransport

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[Session], Coroutine[Any, Any, T]]

_TEARDOWN_SECONDS = 6.0  # The stdio transport takes up to four to end a process that ignores it.
_SETTLE_SECONDS = 0.1  # Changes to a tool list come in bursts.


@dataclass(frozen=True)
class Settings:
    """What a connection needs of its client. `on_tools_changed` is called on a thread that may block."""

    transport: Callable[[], MCPTransport]
    session_options: dict[str, Any]
    silence_timeout: float | None
    on_tools_changed: Callable[[], None]
    watch_tools: bool


class Connection:
    """Opens once and ends once. Its public methods may be called from any thread.

    Attributes:
        ended: Why it ended, or None while it stands.
    """

    session: Session

    def __init__(self, settings: Settings) -> None:
        self.ended: str | None = None
        self._settings = settings
        self._requests = Requests(settings.silence_timeout)
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=(self._live,), name="strands-mcp", daemon=True
        )
        self._lock = threading.RLock()  # Reentrant, since a garbage collection may close the connection.
        self._loop: asyncio.AbstractEventLoop | None = None
        self._outcomes: set[Future[Any]] = set()
        self._settled = threading.Event()
        self._failure: BaseException | None = None
        self._ending = asyncio.Event()
        self._tools_changed = asyncio.Event()
        self._held = contextlib.AsyncExitStack()
        self._watching_tools = False
        self._deliveries = Deliveries()
        self._listing_ids: set[str] = set()  # As text, since some servers send a number back as a string.
        self._calls_in_flight = 0  # Requests other than probes.

    def open(self, timeout: float) -> None:
        """Connect and negotiate, or raise `MCPClientInitializationError` and leave nothing running."""
        self._thread.start()
        try:
            if not self._settled.wait(timeout):
                self._failure = TimeoutError(f"no answer within {timeout:g} seconds (startup_timeout)")
            elif self.ended is None:
                return
        except BaseException:
            self.close()
            raise
        self.close()
        cause = self._failure and root_cause(self._failure)
        reason = describe(cause) if cause else self.ended
        raise MCPClientInitializationError(f"the client initialization failed: {reason}") from cause

    def close(self) -> None:
        """Fail what is in flight and end the transport."""
        self._end("the MCP client was stopped")
        if not self.is_own_thread() and not sys.is_finalizing():
            self._thread.join(_TEARDOWN_SECONDS + 2 * COURTESY_SECONDS)

    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    async def request(self, work: Work[T], cancel_signal: threading.Event | None = None) -> T:
        """Run work on the session, in the caller's context."""
        if cancel_signal is not None and cancel_signal.is_set():
            raise CallCancelled
        with self._lock:
            if self.ended is not None or self._loop is None:
                raise NotSent(self.ended)
            outcome = asyncio.run_coroutine_threadsafe(self._perform(work, cancel_signal), self._loop)
            self._outcomes.add(outcome)
        outcome.add_done_callback(self._outcomes.discard)
        return await asyncio.wrap_future(outcome)

    async def check(self, session: Session) -> None:
        """End the connection if a probe shows that it is dead. While a call is in flight, it is left as it is."""
        if self._calls_in_flight:
            return
        failure = await self._probe()
        if failure is None or self._calls_in_flight:
            return
        if session_expired(failure) or error_code(failure) in (CONNECTION_CLOSED, PROBE_REFUSED):
            self._end(f"the connection to the MCP server failed: {describe(failure)}")

    async def watch_tools(self, session: Session) -> None:
        """Begin to follow changes of the tool list."""
        if not self._watching_tools:
            await session.subscribe_to_tools(self._held, self._tools_changed.set)
            self._keep(self._relay_tool_changes())
            self._watching_tools = True

    async def _perform(self, work: Work[T], cancel_signal: threading.Event | None) -> T:
        _leave_tool_call()
        if self.ended is not None:
            raise NotSent(self.ended)
        is_call = work != self.check
        self._calls_in_flight += is_call
        try:
            return await self._requests.run(work(self.session), cancel_signal)
        except Exception as error:
            if session_expired(error):
                self._end("the MCP server has dropped the session")
            raise
        finally:
            self._calls_in_flight -= is_call

    async def _probe(self) -> Exception | None:
        """Make the server say something, and return the error if that was one."""
        try:
            await self.session.probe()
        except Exception as error:
            return error
        return None

    def _end(self, reason: str) -> None:
        with self._lock:
            if self.ended is None:
                self.ended = reason
                if self._loop is not None:
                    self._loop.call_soon_threadsafe(self._begin_teardown, reason)

    def _begin_teardown(self, reason: str) -> None:
        self._requests.abort(ConnectionLost, reason)
        self._ending.set()

    async def _bound_teardown(self, scope: anyio.CancelScope) -> None:
        await self._ending.wait()
        # A transport that is still connecting has nothing to close gracefully.
        scope.deadline = anyio.current_time() + (_TEARDOWN_SECONDS if hasattr(self, "session") else 0)

    def _live(self) -> None:
        _leave_tool_call()
        try:
            run_sync(self._serve)
        finally:
            self._settled.set()

    async def _serve(self) -> None:
        with self._lock:
            if self.ended is not None:
                return
            self._loop = asyncio.get_running_loop()
        scope = anyio.CancelScope()
        bound = asyncio.ensure_future(self._bound_teardown(scope))
        try:
            with scope:
                transport = self._settings.transport()
                async with transport as (reader, writer, *_):
                    await self._hold_session(transport, reader, writer)
        except Exception as error:
            if not isinstance(self._failure, TimeoutError):
                self._failure = error
            logger.debug("the MCP transport failed", exc_info=True)
        finally:
            self._end(f"the connection to the MCP server failed: {describe(self._failure or ConnectionError())}")
            await bound
            # Left to the closing loop, these would reach their callers as cancellations.
            await asyncio.gather(*map(asyncio.wrap_future, self._outcomes.copy()), return_exceptions=True)

    async def _hold_session(self, transport: MCPTransport, reader: Any, writer: Any) -> None:
        options = dict(self._settings.session_options)
        if ask := options.get("elicitation_callback"):
            options["elicitation_callback"] = self._requests.excusing(ask)
        watched: Any = WatchedReader(reader, self._on_item, lambda: self._end("the MCP server closed the connection"))
        noting: Any = IdNotingWriter(writer, self._on_request)
        async with ClientSession(watched, noting, message_handler=self._on_message, **options) as raw, self._held:
            self.session = Session(raw, self._requests)
            # On a task of its own, so that giving up on it still lets the transport close in good order.
            self._keep(self._negotiate_and_watch(transport))
            await self._ending.wait()
            await self._requests.wind_down(COURTESY_SECONDS)

    async def _negotiate_and_watch(self, transport: MCPTransport) -> None:
        try:
            await self.session.negotiate()
            if self._settings.watch_tools:
                await self.watch_tools(self.session)
        except Exception as error:
            self._failure = self._failure or error
            self._end(describe(error))
        # Not earlier: the negotiation sends the same request as a probe, and needs its real answer.
        with guarding(transport, self._deliveries.note_undelivered) as probe_is_harmless:
            self._settled.set()
            await self._requests.watch(self._probe, probe_is_harmless=probe_is_harmless)
            await asyncio.Future()  # With no `silence_timeout` there is no watch, but the guard stays.

    def _keep(self, chore: Coroutine[Any, Any, None]) -> None:
        self._held.callback(asyncio.ensure_future(chore).cancel)

    def _on_request(self, request: Any) -> None:
        self._deliveries.note_sent(request)
        if request.method == "tools/list":
            self._listing_ids.add(str(request.id))

    def _on_item(self, item: Any) -> None:
        message = unwrapped(getattr(item, "message", None))
        if hasattr(message, "result") and str(message.id) in self._listing_ids:
            self._listing_ids.remove(str(message.id))
            repair_listing(message.result, any_output_type=self.session.stateless)
        error = getattr(message, "error", None)
        if getattr(error, "code", None) != CONNECTION_CLOSED:  # The transport made that reply up, not the server.
            self._requests.note_life()
        if isinstance(item, ValidationError):  # Most often a stray print() in a stdio server.
            logger.warning("ignoring output of an MCP server that is no protocol message")
        elif isinstance(item, Exception):  # The answer to some request is lost, and nothing says to which.
            self._requests.abort(ConnectionLost, f"the MCP transport failed: {describe(item)}")

    async def _on_message(self, message: Any) -> None:
        if isinstance(unwrapped(message), ToolListChangedNotification):
            self._tools_changed.set()

    async def _relay_tool_changes(self) -> None:
        while await self._tools_changed.wait():
            await asyncio.sleep(_SETTLE_SECONDS)
            self._tools_changed.clear()
            try:
                await run_in_thread(self._settings.on_tools_changed)
            except Exception:
                logger.exception("could not follow a change of an MCP server's tools")


def _leave_tool_call() -> None:
    """The thread and its timers outlive the call whose context they copied, and would keep its agent alive."""
    current_attempt.set(None)
    current_once.set(None)
