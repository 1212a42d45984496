"""Readings of the current process, and its ban on the network."""

from __future__ import annotations

import os
import socket
import sys

network_attempts: list[str] = []


def forbid_network() -> None:
    """Refuse every connection and note it, since telemetry clients swallow their errors."""

    def refuse(*args: object, **kwargs: object) -> None:
        network_attempts.append(repr(args))
        raise OSError("The benchmarks run offline")

    socket.getaddrinfo = socket.socket.connect = socket.socket.connect_ex = refuse


def resident_mb() -> float:
    if sys.platform == "linux":
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # On macOS: the peak, in bytes.


def open_handles() -> int:
    return len(os.listdir("/dev/fd"))
