"""Tool calls that run while the model goes on. Turn them on with `Agent(background_tasks=...)`."""

from ._config import BackgroundTasksConfig

__all__ = ["BackgroundTasksConfig"]
