"""Building a program's agents, Graph or Swarm."""

from strands import Agent, ModelRetryStrategy
from strands.agent import conversation_manager as managers
from strands.multiagent import GraphBuilder, Swarm
from strands.session import FileSessionManager, SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.tools.executors import SequentialToolExecutor
from strands.vended_interventions.hitl import HumanInTheLoop
from strands.vended_plugins.context_injector import ContextInjector

from . import messages
from .hooks import ProgramHooks, Trigger
from .middleware import add_middleware, intervention
from .model import ProgramModel
from .tools import TOOLS
from .trace import Trace, mark


class AgentFactory:
    """Builds one agent, and builds it again for a restart. Its model and its hooks go on where they were."""

    def __init__(self, name, spec, trace):
        self.agent = None
        self._name = name
        self._spec = spec
        self._trace = trace
        self._model = ProgramModel(name, spec, trace)
        self._hooks = ProgramHooks(name, spec, trace)
        self._middleware = [(each["on"], Trigger(name, each, trace)) for each in spec.get("middleware", [])]
        self._handlers = [intervention(each, Trigger(name, each, trace)) for each in spec.get("interventions", [])]

    def build(self, more_tools=(), session=None):
        spec = self._spec
        human = spec.get("human")
        handlers = list(self._handlers)
        if human:
            handlers.append(HumanInTheLoop(enable_trust=True, ask=lambda prompt: human.get("says", "n")))
        agent = Agent(
            name=self._name,
            agent_id=self._name,
            model=self._model,
            aux_model=ProgramModel("summarizer", {}, Trace({"agents": {}})),
            system_prompt=mark("system prompt"),
            messages=messages.history(spec.get("history", [])),
            tools=[*TOOLS, *more_tools],
            hooks=[self._hooks],
            interventions=handlers,
            plugins=[ContextInjector(lambda context: mark("injected text"))] if spec.get("injector") else [],
            state={"hitl:trusted_tools": human.get("trusted", [])} if human else None,
            conversation_manager=_manager(spec.get("manager", {})),
            tool_executor=SequentialToolExecutor() if spec.get("sequential") else None,
            retry_strategy=ModelRetryStrategy(max_attempts=spec.get("attempts", 4), initial_delay=0, max_delay=0),
            session_manager=session,
            callback_handler=None,
        )
        for stage, trigger in self._middleware:
            add_middleware(agent, stage, trigger)
        agent.program_trace = self._trace
        self._model.agent = agent
        self.agent = agent
        return agent


def _manager(spec):
    match spec.get("kind"):
        case "window":
            return managers.SlidingWindowConversationManager(
                window_size=spec.get("size", 40),
                should_truncate_results=not spec.get("keep_results"),
                per_turn=spec.get("per_turn", False),
                pin_first=spec.get("pin_first"),
            )
        case "summary":
            return managers.SummarizingConversationManager(
                summary_ratio=spec.get("ratio", 0.3),
                preserve_recent_messages=spec.get("recent", 2),
                pin_first=spec.get("pin_first"),
            )
        case "null":
            return managers.NullConversationManager()
    return None


class ProgramFactory:
    """Builds what the program calls: its agent "a", or its team."""

    def __init__(self, program, trace, folder):
        self.agents = {name: AgentFactory(name, spec, trace) for name, spec in program["agents"].items()}
        self._program = program
        self._folder = folder
        self._team = program.get("team")
        self._team_hooks = ProgramHooks("team", self._team or {}, trace)

    def build(self):
        if self._team is None:
            return self._single()
        return self._graph() if self._team["kind"] == "graph" else self._swarm()

    def _session(self):
        match self._program.get("session"):
            case "file":
                return FileSessionManager("s", storage_dir=self._folder)
            case "snapshot":
                return SnapshotSessionManager("s", storage=LocalFileStorage(self._folder))
        return None

    def _single(self):
        more_tools = []
        if use := self._program["agents"]["a"].get("helper"):
            more_tools.append(self.agents["helper"].build().as_tool(delegate=use == "delegate"))
        return self.agents["a"].build(more_tools, self._session())

    def _graph(self):
        team = self._team
        builder = GraphBuilder()
        for name, factory in self.agents.items():
            node = factory.build()
            if name in team.get("nested", []):
                inner = GraphBuilder()
                inner.add_node(node, name)
                node = inner.build()
            builder.add_node(node, name)
        for edge in team.get("edges", []):
            builder.add_edge(*edge, condition=(lambda state: False) if edge in team.get("closed", []) else None)
        builder.set_entry_point("a")
        builder.set_max_node_executions(team.get("limit", 10))
        builder.reset_on_revisit(team.get("reset", False))
        builder.set_hook_providers([self._team_hooks])
        if session := self._session():
            builder.set_session_manager(session)
        return builder.build()

    def _swarm(self):
        return Swarm(
            [factory.build() for factory in self.agents.values()],
            max_handoffs=self._team.get("limit", 20),
            hooks=[self._team_hooks],
            session_manager=self._session(),
        )
