"""Readings of the current process, and its limits on the network."""

from __future__ import annotations

import os
import socket
import sys

network_attempts: list[str] = []
connections: list[object] = []


def forbid_network() -> None:
    """Refuse every connection and note it, since telemetry clients swallow their errors."""

    def refuse(*args: object, **kwargs: object) -> None:
        network_attempts.append(repr(args))
        raise OSError("The benchmarks run offline")

    socket.getaddrinfo = socket.socket.connect = socket.socket.connect_ex = refuse


def allow_only_loopback() -> None:
    """Note each connection to the benchmark's server, and refuse and note any other."""
    connect = socket.socket.connect
    getaddrinfo = socket.getaddrinfo

    def check(host: object) -> None:
        if host not in ("127.0.0.1", b"127.0.0.1"):
            network_attempts.append(repr(host))
            raise OSError("The benchmarks reach only their own server")

    def checked_connect(self: socket.socket, address: tuple[object, ...]) -> None:
        check(address[0])
        connections.append(address)
        connect(self, address)

    def checked_getaddrinfo(host: object, *args: object, **kwargs: object) -> object:
        check(host)
        return getaddrinfo(host, *args, **kwargs)

    socket.socket.connect = checked_connect
    socket.getaddrinfo = checked_getaddrinfo


def resident_mb() -> float:
    if sys.platform == "linux":
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # On macOS: the peak, in bytes.


def open_handles() -> int:
    return len(os.listdir("/dev/fd"))
