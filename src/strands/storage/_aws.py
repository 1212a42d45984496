"""The boto3 sessions and clients that this package builds for itself."""

import copy
import functools
import os
import re
import threading
import weakref
from typing import Any

from .._base.product import user_agent_extra

_building = threading.Lock()  # A client is safe to share between threads, but the session that builds it is not.

# The loaders of botocore's service descriptions, by the folders that they search.
_loaders: dict[tuple[str, ...], Any] = {}


def _unlock_in_child() -> None:
    """The thread that held the lock during a fork does not exist in the child, and would never release it."""
    global _building
    _building = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)


def _share_descriptions(core: Any) -> None:
    """Let a new botocore session use the service descriptions that earlier ones have read.

    Reading them is most of the cost of a first client. They are static files of botocore: the session still finds
    its own credentials, profile and region, and its clients open their own connections.
    """
    own = core.get_component("data_loader")
    core.register_component("data_loader", _loaders.setdefault(tuple(own.search_paths), own))


def new_session(session_class: Any, **arguments: Any) -> Any:
    """Give what `boto3.Session(**arguments)` gives, in a fraction of the time.

    The caller passes `boto3.Session` as its own module sees it, because users' tests replace it there.
    """
    if not isinstance(session_class, type) or session_class.__module__ != "boto3.session":
        return session_class(**arguments)
    from botocore import handlers, session

    # Libraries such as moto add to the built-in handlers, so the list is part of the key.
    hooks = copy.copy(_hooks_with(tuple(map(tuple, handlers.BUILTIN_HANDLERS))))
    core = session.Session(event_hooks=hooks, include_builtin_handlers=False)
    built = session_class(botocore_session=core, **arguments)
    _share_descriptions(core)  # Only now, because boto3 adds a folder to the loader that it finds.
    return built


@functools.lru_cache(maxsize=1)
def _hooks_with(built_in_handlers: tuple[tuple[Any, ...], ...]) -> Any:
    """Register botocore's own handlers once. It inspects each of them, which is most of the cost of a session."""
    from botocore import handlers, hooks

    emitter = hooks.HierarchicalEmitter()
    events = hooks.EventAliaser(emitter)
    by_place = {handlers.REGISTER_FIRST: events.register_first, handlers.REGISTER_LAST: events.register_last}
    for event, handler, *place in built_in_handlers:
        register = by_place[place[0]] if place else events.register
        register(event, handler)
    return emitter


def reconnect_after_fork(client: Any) -> Any:
    """Have a forked child open its own connections, and give the client back.

    botocore would use the parent's, and each process could then read the other's replies.
    """
    if not type(client).__module__.startswith("botocore."):  # A test double has no connections.
        return client
    process = os.getpid()
    weak_client = weakref.ref(client)

    def drop_inherited_connections(**_: Any) -> None:
        nonlocal process
        if process != os.getpid() and (inherited := weak_client()):
            inherited.close()  # This closes only the child's copies of the sockets, and the client stays usable.
            process = os.getpid()

    client.meta.events.register("request-created", drop_inherited_connections, unique_id="strands-fork")
    return client


def region_for_a_host(region: object) -> str:
    """The name becomes part of a host that is sent credentials, so it may hold nothing that would change the host."""
    if not isinstance(region, str) or not re.fullmatch(r"[a-z]{2}-([a-z]+-)+[0-9]+", region):
        raise ValueError(f"invalid AWS region: {region!r}. Give a name such as 'us-west-2'.")
    return region


def refuse_beside_client(client: Any, **arguments: Any) -> None:
    """Raise `ValueError` if a ready client comes with arguments that serve only to build one."""
    given = [name for name, value in arguments.items() if value is not None]
    if client is not None and given:
        raise ValueError(f"A ready client cannot be combined with {', '.join(given)}. Build the client with that.")


def aws_client(session: Any, service: str, config: Any, **options: Any) -> Any:
    """Build a client that names this SDK in its user agent."""
    from botocore.config import Config

    config = config or Config()
    with _building:
        client = session.client(
            service, config=config.merge(Config(user_agent_extra=user_agent_extra(config))), **options
        )
    return reconnect_after_fork(client)


class Connection:
    """Builds one client on first use, unless it is given a ready one."""

    def __init__(self, service: str, session: Any, region: str | None, config: Any, client: Any = None) -> None:
        self.session = session
        self.region = region if client is None else client.meta.region_name
        self._service = service
        self._config = config
        self._lock = threading.Lock()
        self._client = client

    def client(self) -> Any:
        with self._lock:
            if self._client is None:
                import boto3

                session = self.session or new_session(boto3.Session, region_name=self.region)
                self._client = aws_client(session, self._service, self._config)
            return self._client
