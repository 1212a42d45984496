"""The former home of `strands.bidi.io.console`."""

from ..._promoted import promoted_to

__all__: list[str] = []

__getattr__ = promoted_to(__name__, "strands.bidi.io.console")
