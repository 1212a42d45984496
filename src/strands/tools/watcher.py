"""Hot reload: registers a tool file again whenever it is saved."""

import logging
import os
import threading
import weakref
from pathlib import Path

from watchdog.events import FileCreatedEvent, FileModifiedEvent, FileMovedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from .loader import is_tool_file
from .registry import ToolRegistry

logger = logging.getLogger(__name__)


class ToolWatcher:
    """Watches a registry's folders for as long as this object is referenced, or until `stop`.

    Args:
        tool_registry: Gets the tools of each file that is saved in its folders. Watching starts at once.
    """

    def __init__(self, tool_registry: ToolRegistry) -> None:
        self.tool_registry = tool_registry
        self._watches: list[_Watch] = []
        self.start()

    def start(self) -> None:
        """Watch the folders that exist now. The constructor has done this already."""
        with _lock:
            self._watches = [_Watch.of(folder) for folder in self.tool_registry.get_tools_dirs()]
            for watch in self._watches:
                watch.watchers.add(self)

    def stop(self) -> None:
        """Stop reloading. The tools that are registered stay."""
        with _lock:
            for watch in self._watches:
                watch.watchers.discard(self)
            self._watches = []


class _Watch:
    """One folder's observer, shared because systems allow few of them. It ends when no watcher holds it."""

    def __init__(self, folder: Path) -> None:
        self.watchers = weakref.WeakSet[ToolWatcher]()
        observer = Observer()
        # Many editors save by writing another file and renaming it.
        saves = [FileModifiedEvent, FileCreatedEvent, FileMovedEvent]
        observer.schedule(_Reloader(self.watchers), str(folder), event_filter=saves)
        observer.start()
        # The collector may run on one of the observer's own threads, which `stop` waits for.
        weakref.finalize(self, lambda: threading.Thread(target=observer.stop, daemon=True).start()).atexit = False

    @classmethod
    def of(cls, folder: Path) -> "_Watch":
        watch = _watches[folder] = _watches.get(folder) or cls(folder)
        return watch


class _Reloader(FileSystemEventHandler):
    def __init__(self, watchers: weakref.WeakSet[ToolWatcher]) -> None:
        self._watchers = watchers

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = Path(os.fsdecode(event.dest_path or event.src_path))
        with _lock:
            registries = [watcher.tool_registry for watcher in self._watchers]
        for registry in registries:
            try:
                if is_tool_file(path) and path.stat().st_size:  # A save in place begins by emptying the file.
                    registry.reload_tool(path.stem)
            except (Exception, SystemExit) as error:
                logger.error("failed to reload tool file %s, so its earlier version stays: %s", path, error)


_lock = threading.RLock()
_watches = weakref.WeakValueDictionary[Path, _Watch]()
