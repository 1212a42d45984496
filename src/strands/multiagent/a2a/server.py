"""An agent as an A2A web application."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from ..._base.extras import needs_extra
from ..._base.overrides import ChecksOverrides
from .executor import AgentFactory, StrandsA2AExecutor

with needs_extra("a2a"):
    import uvicorn
    from a2a.server.apps import A2AFastAPIApplication, A2AStarletteApplication
    from a2a.server.tasks import InMemoryTaskStore
    from a2a.types import AgentCapabilities, AgentCard, AgentSkill
    from fastapi import FastAPI
    from starlette.applications import Starlette

    from ._handler import RequestHandler

if TYPE_CHECKING:
    from a2a.server.events import QueueManager
    from a2a.server.tasks import PushNotificationConfigStore, PushNotificationSender, TaskStore

    from ...agent.agent import Agent

__all__ = ["A2AServer"]


class A2AServer(ChecksOverrides):
    """Serves an agent and its card. It authenticates nobody: that is for middleware or a proxy in front of it.

    Args:
        agent: Deprecated. One agent that serves every context in turn.
        agent_factory: Builds the agent of a context, given its id. It is also called once for the card.
        max_contexts: How many conversations stay in memory.
        host: The address to listen on. By default only this machine can connect.
        port: The port to listen on. With `host`, it makes the card's URL unless `http_url` is given.
        http_url: The public address, if it is not the host and port. The app is mounted under its path.
        serve_at_root: Do not mount it there, because a proxy strips the path.
        version: The version of your agent, as its card shows it.
        skills: What the card lists. By default, one for each tool.
        task_store: Where the A2A library keeps tasks. By default, in memory.
        queue_manager: Passes a task's events on to its listeners. By default, within this process.
        push_config_store: Keeps the webhooks that clients register.
        push_sender: Calls those webhooks when a task changes.
        enable_a2a_compliant_streaming: Stream text as artifact chunks, and not as status messages.

    Raises:
        ValueError: Both or neither of `agent` and `agent_factory` are given, or `agent` has a session manager.
    """

    def __init__(
        self,
        agent: Agent | None = None,
        *,
        agent_factory: AgentFactory | None = None,
        max_contexts: int = StrandsA2AExecutor.DEFAULT_MAX_CONTEXTS,
        host: str = "127.0.0.1",
        port: int = 9000,
        http_url: str | None = None,
        serve_at_root: bool = False,
        version: str = "0.0.1",
        skills: list[AgentSkill] | None = None,
        task_store: TaskStore | None = None,
        queue_manager: QueueManager | None = None,
        push_config_store: PushNotificationConfigStore | None = None,
        push_sender: PushNotificationSender | None = None,
        enable_a2a_compliant_streaming: bool = False,
    ) -> None:
        executor = StrandsA2AExecutor(
            agent,
            agent_factory=agent_factory,
            enable_a2a_compliant_streaming=enable_a2a_compliant_streaming,
            max_contexts=max_contexts,
        )
        agent = agent if agent_factory is None else agent_factory("__agent_card__")
        assert agent is not None
        self.strands_agent = agent
        self.name = agent.name
        self.description = agent.description
        self.version = version
        self.capabilities = AgentCapabilities(streaming=True)
        tasks = InMemoryTaskStore() if task_store is None else task_store
        self.request_handler = RequestHandler(executor, tasks, queue_manager, push_config_store, push_sender)
        self._skills = skills
        self._card_url: str | None = None
        self._public_url = http_url
        self._locate(host, port)
        self.mount_path = "" if serve_at_root else urlsplit(self.http_url).path.rstrip("/")

    def _locate(self, host: str, port: int) -> None:
        self.host = host
        self.port = port
        own = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.http_url = (self._public_url or own).rstrip("/") + "/"
        address = urlsplit(self.http_url)
        self.public_base_url = f"{address.scheme}://{address.netloc}"

    @property
    def public_agent_card(self) -> AgentCard:
        if not (self.name and self.description):
            missing = "description" if self.name else "name"
            raise ValueError(f"The agent's {missing} cannot be None or empty, since its A2A card has to show one.")
        return AgentCard(
            name=self.name,
            description=self.description,
            url=self.agent_card_url,
            version=self.version,
            capabilities=self.capabilities,
            skills=self.agent_skills,
            default_input_modes=["text"],
            default_output_modes=["text"],
        )

    @property
    def agent_card_url(self) -> str:
        """The address that the card gives. It is `http_url` unless set."""
        return self._card_url or self.http_url

    @agent_card_url.setter
    def agent_card_url(self, url: str) -> None:
        self._card_url = url

    @property
    def agent_skills(self) -> list[AgentSkill]:
        if self._skills is not None:
            return self._skills
        specs = self.strands_agent.tool_registry.get_all_tool_specs()
        return [
            AgentSkill(id=each["name"], name=each["name"], description=each["description"], tags=[]) for each in specs
        ]

    @agent_skills.setter
    def agent_skills(self, skills: list[AgentSkill]) -> None:
        self._skills = skills

    def to_starlette_app(self, *, app_kwargs: dict[str, Any] | None = None) -> Starlette:
        """Build the application, for a server of your own to run.

        Args:
            app_kwargs: Passed to its constructor, `middleware` for example.

        Raises:
            ValueError: The agent has no name or no description for its card.
        """
        app = A2AStarletteApplication(self.public_agent_card, self.request_handler).build(**app_kwargs or {})
        return self._mounted(app, Starlette)  # type: ignore[no-any-return]

    def to_fastapi_app(self, *, app_kwargs: dict[str, Any] | None = None) -> FastAPI:
        """Like `to_starlette_app`, for FastAPI.

        Args:
            app_kwargs: Passed to its constructor, `middleware` for example.

        Raises:
            ValueError: The agent has no name or no description for its card.
        """
        app = A2AFastAPIApplication(self.public_agent_card, self.request_handler).build(**app_kwargs or {})
        return self._mounted(app, FastAPI)  # type: ignore[no-any-return]

    def _mounted(self, app: Any, framework: Any) -> Any:
        if not self.mount_path:
            return app
        root = framework(lifespan=app.router.lifespan_context)  # That of a mounted app would never run.
        root.mount(self.mount_path, app)
        return root

    def serve(
        self,
        app_type: Literal["fastapi", "starlette"] = "starlette",
        *,
        host: str | None = None,
        port: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Run under uvicorn until the process is told to stop.

        Args:
            app_type: Which framework's application to build.
            host: Replaces the constructor's `host`.
            port: Replaces the constructor's `port`.
            **kwargs: Passed to `uvicorn.run`, such as `log_level`.

        Raises:
            ValueError: `app_type` is unknown, or the agent has no name or no description for its card.
        """
        builders = {"starlette": self.to_starlette_app, "fastapi": self.to_fastapi_app}
        if app_type not in builders:
            raise ValueError(f"app_type is 'starlette' or 'fastapi', not {app_type!r}")
        if host is not None or port is not None:
            self._locate(host or self.host, self.port if port is None else port)
        uvicorn.run(builders[app_type](), host=self.host, port=self.port, **kwargs)
