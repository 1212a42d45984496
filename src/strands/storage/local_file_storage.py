"""Storage in a folder, on this machine or in a sandbox."""

import logging
import os
from typing import TYPE_CHECKING, Any

from typing_extensions import Self

from ._blobs import Blobs
from ._built_in import Backend, BlobStorage
from ._folder_blobs import FolderBlobs
from ._sandbox_files import SandboxFiles
from .storage import folder_prefix

if TYPE_CHECKING:
    from ..sandbox.base import Sandbox
    from .search.types import SearchStrategy

logger = logging.getLogger(__name__)


class LocalFileStorage(BlobStorage):
    """Keeps each key as a file under `base_dir`. On this machine writes are atomic, synced and owner-only.

    Args:
        base_dir: The folder, which is made when it is first needed.
        sandbox: Keep the folder there, and not on this machine. Such a storage cannot claim a pause.
        search_strategy: Ranks the hits of `search`. By default it counts shared words.

    Raises:
        ValueError: The search strategy needs this machine's files, and a sandbox is given.
    """

    blobs: FolderBlobs

    def __init__(
        self,
        base_dir: str = "./.strands/",
        *,
        sandbox: "Sandbox | None" = None,
        search_strategy: "SearchStrategy[LocalFileStorage] | None" = None,
    ) -> None:
        if sandbox is not None and _needs_host(search_strategy):
            raise ValueError(
                f"{type(search_strategy).__name__} requires host filesystem access. Drop either it or the sandbox."
            )
        super().__init__(FolderBlobs(base_dir), search_strategy)
        self._base_dir = os.path.normpath(base_dir)
        self._sandbox = sandbox

    @property
    def base_dir(self) -> str:
        """The folder, relative if it was given so."""
        return self._base_dir

    def namespace(self, prefix: str) -> Self:
        """Give a storage of the subfolder `prefix`.

        Args:
            prefix: The folder, such as "tenants/acme". Keys are then given without it.
        """
        prefix = folder_prefix(prefix)
        folder = os.path.normpath(os.path.join(self._base_dir, prefix))
        return self._narrowed(blobs=self.blobs.under(prefix), _base_dir=folder)

    def for_sandbox(self, sandbox: "Sandbox") -> Self:
        """Give a storage of the same folder inside the sandbox.

        Args:
            sandbox: Where the files are to be. A search strategy that needs this machine's files gives way to keyword
                search.
        """
        if sandbox is self._sandbox:
            return self
        if not _needs_host(self._search_strategy):
            return self._but(_sandbox=sandbox)
        logger.warning("%s cannot see into a sandbox; using keyword search", type(self._search_strategy).__name__)
        return self._but(_sandbox=sandbox, _search_strategy=None)

    def _direct_blobs(self) -> Blobs | None:
        return self.blobs if self._sandbox is None else None

    def _backend(self) -> Backend:
        return super()._backend() if self._sandbox is None else SandboxFiles(self._sandbox, self._base_dir)

    def _indexer(self) -> "SearchStrategy[Any] | None":
        # An index on the host would hold a copy of what was meant to stay in the sandbox.
        return self._search_strategy if self._sandbox is None else None


def _needs_host(strategy: object) -> bool:
    return bool(getattr(strategy, "requires_host_fs", False))
