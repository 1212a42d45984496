"""Blobs as files under one folder."""

import builtins
import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from ..types.exceptions import StorageError
from ._blobs import HIDDEN_PREFIX
from ._held import HeldClaims, taken_over
from .claims import Claim

if TYPE_CHECKING:
    from ._file_claim import FileClaim

T = TypeVar("T")

_WINDOWS = os.name == "nt"
# What Windows would take for a drive, a separator or a device, or would silently shorten.
_NOT_A_WINDOWS_NAME = re.compile(r"[\\:]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class FolderBlobs:
    """Each key is a file that only its owner can read. A write is atomic, and on the disk when it returns."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = os.path.abspath(root)
        self._held: HeldClaims[FileClaim] = HeldClaims()

    def under(self, prefix: str) -> "FolderBlobs":
        """Give the blobs of a subfolder."""
        return FolderBlobs(self.path(prefix))

    def read(self, key: str) -> bytes | None:
        with self._failing_to("read", key):
            path = self._file(key)
            try:
                return _patiently(lambda: _read_file(path))
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                return None

    def write(self, key: str, data: bytes, *, overwrite: bool = True) -> bool:
        claim = self._held.covering(key)
        with self._failing_to("write", key):
            path = self._file(key)
            try:
                return _write_file(path, data, None if claim is None else claim.drafts, overwrite=overwrite)
            except FileNotFoundError:
                if claim is not None and not claim.is_held():
                    raise taken_over(self.locate(claim.key)) from None
                raise

    def delete(self, key: str) -> None:
        with self._failing_to("delete", key), suppress(FileNotFoundError, NotADirectoryError):
            path = self._file(key)
            if key.endswith("/"):
                for inner in reversed(self.list(key)):
                    with suppress(FileNotFoundError):
                        os.unlink(self.locate(inner))
                shutil.rmtree(path)
            elif not os.path.isdir(path):  # A folder is no key.
                _patiently(lambda: os.unlink(path))
            _sync_folder(os.path.dirname(path))

    def list(self, prefix: str = "") -> builtins.list[str]:
        folder, slash, start = prefix.rpartition("/")
        with self._failing_to("list", prefix):
            return sorted(folder + slash + key for key in _walk(self.path(folder), start))

    def acquire_claim(self, key: str) -> Claim | None:
        from ._file_claim import FileClaim

        with self._failing_to("claim", key):
            path = self._file(key)
            _make_folders(os.path.dirname(path))
            # A holder in this process is alive even if it has lost its lock, and this object's writes go through it.
            if key in self._held or not (claim := FileClaim(key, path, self._held.remove)).take():
                return None
            self._held.add(claim)
            return claim

    def locate(self, key: str) -> str:
        return os.path.join(self.root, *key.split("/"))

    def make_folder(self, key: str) -> None:
        """Create a folder that may stay empty."""
        with self._failing_to("create", key):
            _make_folders(self.path(key))

    def path(self, key: str) -> str:
        """Give the key's path, having checked that neither its names nor a link lead out of the root."""
        path, linked = self.root, False
        for name in key.split("/"):
            if name in ("", "."):
                continue
            if name == ".." or "\0" in name or (_WINDOWS and _NOT_A_WINDOWS_NAME.search(name)):
                raise StorageError(f"{name!r} cannot be a file name under {self.root}. Choose another key or id.")
            path = os.path.join(path, name)
            linked = linked or os.path.islink(path)
        if linked and not os.path.join(os.path.realpath(path), "").startswith(
            os.path.join(os.path.realpath(self.root), "")
        ):
            raise StorageError(f"{path} leads out of {self.root} through a symlink. Open the store at its target.")
        return path

    def _file(self, key: str) -> str:
        path = self.path(key)
        if path == self.root:
            raise StorageError(f"The key {key!r} names the store's folder, not something in it.")
        return path

    @contextmanager
    def _failing_to(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError) as error:
            raise StorageError(f"Failed to {verb} {self.locate(key)}: {error}") from error


def _read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _write_file(path: str, data: bytes, drafts: str | None, *, overwrite: bool) -> bool:
    folder = os.path.dirname(path)
    with _folders_made(folder), _synced_draft(drafts or folder, data) as draft:
        if overwrite:
            _patiently(lambda: os.replace(draft, path))
        elif not _publish_if_absent(draft, path):
            return False
    _sync_folder(folder)
    return True


def _walk(folder: str, start: str = "") -> Iterator[str]:
    try:
        with os.scandir(folder) as scan:
            entries = [item for item in scan if item.name.startswith(start) and not item.name.startswith(HIDDEN_PREFIX)]
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from (f"{entry.name}/{key}" for key in _walk(entry.path))
        elif entry.is_file():
            yield entry.name


@contextmanager
def _synced_draft(folder: str, data: bytes) -> Iterator[str]:
    descriptor, draft = tempfile.mkstemp(prefix=HIDDEN_PREFIX + "tmp", dir=folder)  # Mode 0600.
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        yield draft
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _publish_if_absent(draft: str, path: str) -> bool:
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # No hard links here (FAT, some network mounts), so check and then rename.
        if os.path.lexists(path):
            return False
        os.replace(draft, path)
    return True


@contextmanager
def _folders_made(folder: str) -> Iterator[None]:
    """Sync new folders afterwards: by then the file's own sync has usually taken them to the disk."""
    parents = [*_create_folders(folder)]
    try:
        yield
    finally:
        for parent in parents:
            _sync_folder(parent)


def _make_folders(folder: str) -> None:
    for parent in [*_create_folders(folder)]:
        _sync_folder(parent)


def _create_folders(folder: str) -> Iterator[str]:
    """Yield the parent of each new folder."""
    # Not os.makedirs, which gives the mode to the last folder alone and syncs none.
    parent = os.path.dirname(folder)
    if os.path.isdir(folder) or parent == folder:
        return
    yield from _create_folders(parent)
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    yield parent


def _sync_folder(folder: str) -> None:
    if _WINDOWS:  # It cannot open a folder.
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES):  # Mounts and folders that cannot sync.
            raise


def _patiently(action: Callable[[], T]) -> T:
    """Wait out the moment in which Windows refuses a file because another process has it open."""
    for delay in (0.005, 0.02, 0.1, 0.5, 1.0) if _WINDOWS else ():
        with suppress(PermissionError):
            return action()
        time.sleep(delay)
    return action()
