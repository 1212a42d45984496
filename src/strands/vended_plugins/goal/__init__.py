"""Sending an agent back to work until its answer meets a goal."""

from .judge import JUDGE_SYSTEM_PROMPT, JudgeOutcome, build_judge_prompt
from .plugin import GoalAttempt, GoalLoop, GoalResult, GoalStopReason, JudgeConfig, ValidationOutcome, Validator

__all__ = [
    "JUDGE_SYSTEM_PROMPT",
    "GoalAttempt",
    "GoalLoop",
    "GoalResult",
    "GoalStopReason",
    "JudgeConfig",
    "JudgeOutcome",
    "ValidationOutcome",
    "Validator",
    "build_judge_prompt",
]
