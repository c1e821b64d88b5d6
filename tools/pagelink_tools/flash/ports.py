"""Finding the board's serial port, and saying what is wrong with it."""

import contextlib
import errno
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from pagelink_gateway.errors import UserError
from pagelink_gateway.links.serial import explain_forbidden

_READ_TIMEOUT_S = 0.1
_WINDOWS_PORT = re.compile(r"(?:\\\\\.\\)?(COM\d+)[:\\]?", re.IGNORECASE)


def device_name(port: Path) -> str:
    """The port as pyserial and avrdude take it. A Windows port is a name, and not a path."""
    if windows := _WINDOWS_PORT.fullmatch(str(port)):
        return windows[1].upper()
    return str(port) if sys.platform == "win32" else str(port.absolute())


def usb_devices() -> list[ListPortInfo]:
    return [port for port in list_ports.comports() if port.vid is not None]


def usb_device(port: Path) -> ListPortInfo | None:
    """The adapter behind a port, under any of its names."""

    def canonical(name: Path) -> str:
        if sys.platform == "win32":
            return device_name(name)
        # macOS offers each port twice, and lists it once.
        return os.path.realpath(name).replace("/dev/tty.", "/dev/cu.")

    wanted = canonical(port)
    return next((usb for usb in usb_devices() if canonical(Path(usb.device)) == wanted), None)


def listed(ports: Iterable[ListPortInfo]) -> str:
    return ", ".join(sorted(f"{port.device} ({port.description})" for port in ports))


def only_port() -> Path:
    ports = usb_devices()
    if not ports:
        raise UserError("No USB serial port was found. Plug the board in, or give --port.")
    if len(ports) > 1:
        raise UserError(f"There are several ports, so choose one with --port: {listed(ports)}.")
    return Path(ports[0].device)


def _holder(port: Path) -> str | None:
    """A Linux process that has the port open. Few programs lock a port, so no lock would tell."""
    device = str(port.resolve())
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with contextlib.suppress(OSError):
                    if os.readlink(descriptor) == device:
                        return f"{(process / 'comm').read_text().strip()}, process {process.name}"
    return None


class PortInUse(UserError):
    def __init__(self, port: Path, holder: str) -> None:
        super().__init__(
            f"{port} is in use by {holder}. Stop the gateway or serial monitor that has it open, "
            "then flash again. A gateway lends its port if `flash` is given its store or its "
            "address, with --data-dir, --config, --db or --gateway."
        )


def _missing(port: Path) -> UserError:
    others = usb_devices()
    advice = f"The USB ports are: {listed(others)}." if others else "Is the board plugged in?"
    return UserError(f"There is no port {port}. {advice}")


def open_port(port: Path, baud: int) -> serial.Serial:
    """Opens a port that no other program is using. This resets an Arduino."""
    if sys.platform != "win32":
        if not os.path.exists(port):
            raise _missing(port)
        if not port.is_char_device():
            raise UserError(f"{port} is not a serial port.")
        if holder := _holder(port):
            raise PortInUse(port, holder)
    try:
        line = serial.Serial(device_name(port), baud, timeout=_READ_TIMEOUT_S, exclusive=True)
    except serial.SerialException as error:
        # On Windows pyserial gives the cause only in its text, and a port in use is "denied".
        if "FileNotFoundError" in str(error):
            raise _missing(port) from None
        if "PermissionError" in str(error):
            raise PortInUse(port, "another program") from None
        if error.errno in (errno.EACCES, errno.EPERM):
            raise UserError(
                f"No permission to open {port}: {explain_forbidden(str(port))}."
            ) from None
        if error.errno in (errno.EBUSY, errno.EAGAIN):
            raise PortInUse(port, "another program") from None
        raise UserError(f"Cannot use {port} as a serial port: {error}") from None
    # A gateway leaves DTR on, and then no later open would reset the board. A system without
    # termios, such as Windows, always turns it off at a close.
    with contextlib.suppress(ImportError):
        from pagelink_gateway.links.serial_posix import hang_up_on_close

        hang_up_on_close(line, True)
    return line
