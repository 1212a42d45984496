"""Warnings that point at the user's line, however deep in the package they arise."""

import inspect
import warnings

_PASSED_OVER = (
    "strands",
    "abc",
    "typing",
    "typing_extensions",
    "warnings",  # From Python 3.13 on, `deprecated` wraps a class's `__init_subclass__` in here.
    "_py_warnings",
    "importlib",
    "_frozen_importlib",
    "_frozen_importlib_external",
)


def warn_caller(message: str, category: type[Warning] = UserWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in _PASSED_OVER:
        level += "_bootstrap" not in frame.f_code.co_filename  # `warnings` does not count the import machinery.
        frame = frame.f_back
    warnings.warn(message, category, stacklevel=level)
