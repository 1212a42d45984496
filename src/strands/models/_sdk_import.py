"""Imports a vendor's SDK without the garbage collector's pauses."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """An SDK defines thousands of classes and drops none. The collector would search them again and again."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # Otherwise the program has frozen objects itself, and they must stay so.
            # Together, these two move the new objects to the oldest generation without searching them.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
