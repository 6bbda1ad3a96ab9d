"""Addresses: waiting for a server at one, and keeping our own to this machine."""

import contextlib
import ipaddress
import os
import socket
import sys
import time
from pathlib import Path

from rnn_nlp.errors import InputError

CAN_CONFINE = sys.platform == "linux"


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"{address!r} is no address", "Write HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    host, _ = host_and_port(address)
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def answers(address: str, seconds: float) -> bool:
    """Whether something listens there, or starts to within this time."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with contextlib.suppress(OSError), socket.create_connection(host_and_port(address), 5):
            return True
        time.sleep(0.1)
    return False


def held(address: str) -> socket.socket:
    """A socket that `answers` there, and reads nothing."""
    host, port = host_and_port(address)
    try:
        if is_loopback(address):
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family)
        # The name by which others know this machine need not be one of its own addresses.
        if socket.has_dualstack_ipv6():
            return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
        return socket.create_server(("", port))
    except OSError as error:
        cause = f"cannot listen at {address} ({os.strerror(error.errno or 0)})"
        raise InputError(cause, "Choose a free port") from None


def confine(address: str) -> None:
    """Tie a server that a library opened on every interface to the loopback device."""
    _, port = host_and_port(address)
    for link in Path("/proc/self/fd").iterdir():
        try:
            # Only sockets are copied: closing the copy of a file would drop its locks.
            if not link.is_socket():
                continue
            one = socket.socket(fileno=os.dup(int(link.name)))
        except OSError:
            continue  # Another thread has closed it.
        with one:
            is_internet = one.family in (socket.AF_INET, socket.AF_INET6)
            is_listening = one.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
            if is_internet and is_listening and one.getsockname()[1] == port:
                one.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
