"""Ready-made inputs and outputs for `BidiAgent.run`."""

from typing import TYPE_CHECKING

from ..._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .audio import AudioIO
    from .configs import AudioIOConfig, AudioProcessorConfig, ConsoleIOConfig
    from .console import ConsoleIO

__all__ = ["AudioIO", "AudioIOConfig", "AudioProcessorConfig", "ConsoleIO", "ConsoleIOConfig"]

__getattr__ = lazy_exports(
    __name__,
    {
        ".audio": ["AudioIO"],
        ".configs": ["AudioIOConfig", "AudioProcessorConfig", "ConsoleIOConfig"],
        ".console": ["ConsoleIO"],
    },
)
