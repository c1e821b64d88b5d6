"""Lending a gateway's serial port, so that a board on it can be flashed."""

import os
import socket
import sys
from dataclasses import dataclass

from . import clock

LOAN_S = 30.0
"""A loan that is not renewed ends after this, so a borrower that is killed costs no more."""
MAX_LOANS = 256
LENT = "it is lent to `pagelink flash`"
"""The detail in the status of such a link."""


@dataclass(frozen=True, slots=True)
class PortRequest:
    device: str
    """As `device_id` gives it."""
    borrower: str
    """Any text that no other borrower uses."""


@dataclass(frozen=True, slots=True)
class PortLoan:
    """Both are None until a gateway has closed the port."""

    gateway: str | None = None
    baud: int | None = None
    """The rate at which it will open the port again."""


def device_id(path: str) -> str | None:
    """The same under each of a port's names, in a container too, and on no other computer."""
    if sys.platform == "linux":
        try:
            return f"{clock.now().boot_id}/{os.stat(path).st_rdev}"
        except OSError:
            return None
    if sys.platform == "win32":
        name = path.removeprefix("\\\\.\\").upper()
    else:
        name = os.path.realpath(path).replace("/dev/tty.", "/dev/cu.")
    return f"{socket.gethostname()}/{name}"
