"""The former home of `strands.bidi.models.configs`."""

from ..._promoted import promoted_to

__all__: list[str] = []

__getattr__ = promoted_to(__name__, "strands.bidi.models.configs")
