"""A claim as a lock of the operating system, which ends with its process.

A lock can be lost: its file may be deleted, or a network mount may drop it. So the holder also has a folder of its
own, in which it drafts every write. Each new holder removes the folders of earlier ones, and a write whose draft is
gone cannot be renamed into place.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from ._blobs import HIDDEN_PREFIX, claim_name


class FileClaim:
    """Holds one file, and guards the writes to everything in its folder.

    Attributes:
        drafts: The holder's own folder.
    """

    def __init__(self, key: str, path: str, on_release: Callable[[FileClaim], None]) -> None:
        self.key = key
        self._folder, name = os.path.split(path)
        self._drafts_prefix = f"{HIDDEN_PREFIX}{name}.drafts."
        self.drafts = self._new_path()
        self._lock = FileLock(os.path.join(self._folder, claim_name(name)), mode=0o600, thread_local=False)
        self._process = os.getpid()
        self._on_release = on_release

    def take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        try:
            # Ours comes first, so of two workers that both believe they hold the lock, at most one keeps its folder.
            os.mkdir(self.drafts, 0o700)
            for name in os.listdir(self._folder):
                if name.startswith(self._drafts_prefix) and name != os.path.basename(self.drafts):
                    self._remove_drafts(os.path.join(self._folder, name))
        except BaseException:
            self.release()
            raise
        return True

    def is_held(self) -> bool:
        return self._process == os.getpid() and self._lock.is_locked and os.path.isdir(self.drafts)

    def release(self) -> None:
        if self._process != os.getpid():  # A forked child shares the lock's descriptor, but not the claim.
            return
        self._on_release(self)
        with suppress(OSError):  # The next holder removes whatever is left.
            os.rmdir(self.drafts)
        self._lock.release(force=True)

    def _remove_drafts(self, path: str) -> None:
        doomed = self._new_path()
        with suppress(FileNotFoundError):
            os.rename(path, doomed)  # After this, its owner can begin no new draft.
            shutil.rmtree(doomed)

    def _new_path(self) -> str:
        return os.path.join(self._folder, self._drafts_prefix + os.urandom(8).hex())
