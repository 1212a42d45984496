"""The former home of `strands.vended_plugins.steering.core.handler`."""

from ..._promoted import promoted_to

__all__: list[str] = []

__getattr__ = promoted_to(__name__, "strands.vended_plugins.steering.core.handler")
