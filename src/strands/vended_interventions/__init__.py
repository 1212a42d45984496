"""Ready-made interventions."""

from typing import TYPE_CHECKING

from .._base.lazy import lazy_exports

if TYPE_CHECKING:
    from .cedar import CedarAuthorization as CedarAuthorization
    from .hitl.hitl import HumanInTheLoop

# Cedar needs an extra, and is left out so that `import *` works on a plain install.
__all__ = ["HumanInTheLoop"]

__getattr__ = lazy_exports(__name__, {".cedar": ["CedarAuthorization"], ".hitl.hitl": ["HumanInTheLoop"]})
