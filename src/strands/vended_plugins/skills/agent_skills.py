"""The plugin that offers skills to a model."""

from __future__ import annotations

import logging
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

from ...hooks.events import BeforeInvocationEvent
from ...plugins.decorator import hook
from ...plugins.plugin import Plugin
from ...tools.decorator import tool
from ...types.tools import ToolContext
from ._sandbox_files import resources_of, skills_at
from .skill import Skill

if TYPE_CHECKING:
    from ...agent.agent import Agent
    from ...sandbox.base import Sandbox

logger = logging.getLogger(__name__)

SkillSource: TypeAlias = str | Path | Skill
SkillSources: TypeAlias = SkillSource | list[SkillSource]


class AgentSkills(Plugin):
    """Lists skills in the system prompt, and adds a `skills` tool that returns one's instructions.

    A source is a `Skill`, an `https://` URL, or the path of a SKILL.md, of its folder, or of a folder of such
    folders. Paths are read through each agent's sandbox. Of two skills with one name, the later loaded stays.

    Args:
        skills: One source, or a list of them.
        state_key: Where `agent.state` keeps the names of the opened skills.
        max_resource_files: How many of a skill's resource files the tool lists.
        strict: Leave out a skill whose name breaks the Agent Skills rules, instead of only warning.
    """

    name = "agent_skills"

    def __init__(
        self, skills: SkillSources, state_key: str = "agent_skills", max_resource_files: int = 20, strict: bool = False
    ) -> None:
        self._state_key = state_key
        self._max_resource_files = max_resource_files
        self._strict = strict
        self.set_available_skills(skills)
        super().__init__()

    async def init_agent(self, agent: Agent) -> None:  # type: ignore[override, unused-ignore]
        """Read the skill files now, so that a broken one is reported at start-up.

        Args:
            agent: The agent that is being built, through whose sandbox the files are read.
        """
        if not await self._loaded_for(agent):
            logger.warning("no skills were loaded; check the sources given to AgentSkills")

    def set_available_skills(self, skills: SkillSources) -> None:
        """Replace the sources. Each agent reads the paths among them at its next invocation.

        Args:
            skills: One source, or a list of them. URLs are downloaded now.
        """
        self._ready: dict[str, Skill] = {}
        self._paths: list[Path] = []
        self._by_agent: WeakKeyDictionary[Agent, dict[str, Skill]] = WeakKeyDictionary()
        for source in skills if isinstance(skills, (list, tuple)) else [skills]:
            if isinstance(source, Skill):
                _add(self._ready, source)
            elif isinstance(source, str) and source.startswith(("https://", "http://")):
                self._download(source)
            else:
                self._paths.append(Path(source))

    def get_available_skills(self, agent: Agent | None = None) -> list[Skill]:
        """List the skills that are on offer.

        Args:
            agent: Whose skills to list. With None there is no sandbox, so those given as paths are left out.
        """
        return [*(self._ready if agent is None else self._by_agent.get(agent, self._ready)).values()]

    def get_activated_skills(self, agent: Agent) -> list[str]:
        """Name the skills that the model has opened, the latest last.

        Args:
            agent: An agent that was built with this plugin.
        """
        return [*self._stored(agent).get("activated_skills", ())]

    @tool(context=True)
    async def skills(self, skill_name: str, tool_context: ToolContext) -> str:
        """Read a skill's instructions. Do this before you start on a task that one of <available_skills> covers.

        Args:
            skill_name: The skill's <name>, spelled exactly.
        """
        agent = tool_context.agent
        offered = await self._loaded_for(agent)
        if skill_name not in offered:
            return f"Skill '{skill_name}' not found. Available skills: {', '.join(offered)}"
        earlier = [name for name in self.get_activated_skills(agent) if name != skill_name]
        self._store(agent, activated_skills=[*earlier, skill_name])
        return await self._briefing(offered[skill_name], agent.sandbox)

    @hook
    async def _on_before_invocation(self, event: BeforeInvocationEvent) -> None:
        agent = event.agent
        listing = _listing(await self._loaded_for(agent))
        # The prompt and the state can be restored apart from each other, so either listing may be there.
        stale = [text for text in (self._stored(agent).get("last_injected_xml"), listing) if text]
        blocks: list[Any] = []
        for block in agent.system_prompt_content or ():
            if "text" not in block:
                blocks.append(block)
            elif text := _without(block["text"], stale):
                blocks.append({**block, "text": text})
        agent.system_prompt = [*blocks, {"text": listing}]
        self._store(agent, last_injected_xml=listing)

    def _download(self, url: str) -> None:
        try:
            _add(self._ready, Skill.from_url(url, strict=self._strict))
        except (RuntimeError, ValueError) as error:
            logger.warning("failed to load skill from %s: %s", url, error)

    async def _loaded_for(self, agent: Agent) -> dict[str, Skill]:
        if (offered := self._by_agent.get(agent)) is None:
            offered = dict(self._ready)
            for path in self._paths:
                for skill in await skills_at(agent.sandbox, path, self._strict):
                    _add(offered, skill)
            self._by_agent[agent] = offered
        return offered

    async def _briefing(self, skill: Skill, sandbox: Sandbox) -> str:
        if not skill.instructions:
            return f"Skill '{skill.name}' activated, but it has no instructions."
        facts = {
            "Allowed tools": ", ".join(skill.allowed_tools or ()),
            "Compatibility": skill.compatibility,
            "Location": _location(skill),
        }
        sections = [skill.instructions]
        if lines := [f"{label}: {value}" for label, value in facts.items() if value]:
            sections.append("\n".join(["---", *lines]))
        limit = self._max_resource_files
        if skill.path and (files := await resources_of(sandbox, skill.path, limit)):
            rest = [f"... (truncated at {limit} files)"] if len(files) > limit else []
            sections.append("\n  ".join(["Available resources:", *files[:limit], *rest]))
        return "\n\n".join(sections)

    def _stored(self, agent: Agent) -> dict[str, Any]:
        stored = agent.state.get(self._state_key)
        if stored is not None and not isinstance(stored, dict):
            raise TypeError(
                f"agent.state[{self._state_key!r}] holds something else; give AgentSkills its own state_key"
            )
        return stored or {}

    def _store(self, agent: Agent, **fields: Any) -> None:
        stored = self._stored(agent)
        if stored != stored | fields:  # Any write makes a session save the state again.
            agent.state.set(self._state_key, stored | fields)


def _add(skills: dict[str, Skill], skill: Skill) -> None:
    if skill.name in skills:
        logger.warning("duplicate skill name %r: the later one replaces the earlier", skill.name)
    skills[skill.name] = skill


def _location(skill: Skill) -> str | None:
    return None if skill.path is None else Path(skill.path, "SKILL.md").as_posix()


def _listing(skills: dict[str, Skill]) -> str:
    lines = []
    for skill in skills.values():
        fields = {"name": skill.name, "description": skill.description, "location": _location(skill)}
        tags = [f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in fields.items() if text is not None]
        lines += ["<skill>", *tags, "</skill>"]
    return "\n".join(["<available_skills>", *(lines or ["No skills are on offer."]), "</available_skills>"])


def _without(text: str, listings: list[str]) -> str:
    """Cut listings out, also from a prompt that was flattened, as by `agent.system_prompt += ...`."""
    for listing in listings:
        text = text.replace(f"\n{listing}", "").replace(listing, "")
    return text
