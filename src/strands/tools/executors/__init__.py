"""When the calls of one batch run. An executor only schedules."""

from . import concurrent, sequential
from ._executor import ToolExecutor
from .concurrent import ConcurrentToolExecutor
from .sequential import SequentialToolExecutor

__all__ = ["ConcurrentToolExecutor", "SequentialToolExecutor", "ToolExecutor", "concurrent", "sequential"]
