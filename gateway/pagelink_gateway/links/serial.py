"""A serial port."""

import asyncio
import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .byte_stream import ByteStream, StreamLink
from .supervised import Unavailable, cause_of

_DRIVER_CHUNK_BITS = 2560
"""A driver may show its progress only every 256 bytes, which take long at a low rate."""


def explain_forbidden(path: str) -> str:
    """Who may open a port, and how to become one of them."""
    if sys.platform == "win32":
        return "another program has it open"
    try:
        status = os.stat(path)
    except OSError:
        return "a folder on the way to it is closed to this user"
    owner, group = str(status.st_uid), str(status.st_gid)
    with suppress(KeyError, NotImplementedError, OSError):
        owner = Path(path).owner()
    with suppress(KeyError, NotImplementedError, OSError):
        group = Path(path).group()
    if status.st_mode & stat.S_IWGRP and status.st_gid != 0:
        remedy = (
            f"Run `sudo usermod -aG {group} $USER` and log in again; "
            f"for a container, add group {status.st_gid} with group_add"
        )
    else:
        remedy = f"Run `sudo chown {os.getuid()} {os.path.realpath(path)}`, or give it a udev rule"
    return (
        f"it belongs to {owner}:{group} with mode {stat.filemode(status.st_mode)}, "
        f"and this is user {os.getuid()}. {remedy}"
    )


class _PortStream(ByteStream):
    path_fault: Callable[[], str | None]

    def fault(self, now: float) -> str | None:
        if self._transport is None or self._transport.is_closing():
            return "it went away"
        return self.path_fault() or super().fault(now)


class SerialLink(StreamLink):
    def __init__(
        self, path: str, mtu: int, baud: int, shared: bool, dtr: bool | None = None
    ) -> None:
        super().__init__(f"serial://{path}", mtu)
        self.path, self.baud, self._shared, self._dtr = path, baud, shared, dtr
        self.pace_calls(baud)

    async def connect(self) -> ByteStream:
        # pyserial imports the system's terminal modules, which no other link needs.
        from .serial_port import PortTransport, open_port

        port = await asyncio.to_thread(open_port, self.path, self.baud, self._dtr)
        stream = _PortStream(self, self.baud if self._shared else None)
        stream.longest_stall_s += _DRIVER_CHUNK_BITS / self.baud
        try:
            stream.path_fault = PortTransport(port, stream).path_fault
        except OSError as error:
            port.close()
            raise Unavailable(cause_of(error)) from None
        return stream
