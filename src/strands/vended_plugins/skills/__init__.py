"""Agent Skills: folders of instructions that a model opens when it needs them."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .agent_skills import AgentSkills, SkillSource, SkillSources
    from .skill import Skill

__all__ = ["AgentSkills", "Skill", "SkillSource", "SkillSources"]

__getattr__ = lazy_exports(
    __name__, {".agent_skills": ["AgentSkills", "SkillSource", "SkillSources"], ".skill": ["Skill"]}
)
