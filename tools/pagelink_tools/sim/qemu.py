"""A Cortex-M board in QEMU, which follows the wall clock and counts no cycles."""

import json
import select
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pagelink_gateway.errors import UserError
from pagelink_tools import programs
from pagelink_tools.boards import Board
from pagelink_tools.provision.image import Image
from pagelink_tools.provision.memory_file import memory_file
from pagelink_tools.sim.machine import Machine

_LONGEST_RUN_S = 0.02
_MONITOR_PATIENCE_S = 60
_RAM_ADDRESS = 0x20000000
_WRITABLE_FLASH_BYTES = {"microbit": 0x40000}
"""By QEMU's machine. On any other, RAM stands in for the partitions."""
_starter = ThreadPoolExecutor(1, "QEMU starter")
"""QEMU is killed when the thread that started it ends, and a board's thread ends before its
memories are saved."""


class QemuMachine(Machine):
    """At a reset QEMU would load its files again, and so undo every write to flash. So each reset
    ends it, and another starts with what the flash held, and with the RAM unless the power was cut.

    QEMU may clock the chip faster than the board does. Then it runs only in bursts, and `time`
    is the time that the firmware sees.
    """

    has_analogue_inputs = False

    def __init__(
        self,
        board: Board,
        image: Image,
        journal: bytes | None = None,
        *,
        log: bytes | None = None,
        keys: bytes | None = None,
        counting: bool = False,
    ) -> None:
        self._counting = counting
        self._program = programs.require("qemu-system-arm")
        self._settings, self._image = board.simulator, image
        self._ram = range(_RAM_ADDRESS, _RAM_ADDRESS + board.ram_bytes)
        self._speed: float = self._settings["clock_hz"] / board.clock_hz
        self.free_running = self._speed == 1
        self._time = 0.0
        self._sent = bytearray()
        self._log, self._keys = image.log, image.keys
        start = self._settings["journal_address"]
        self._journal = range(start, start + self._settings["journal_bytes"])
        self._flash = range(_WRITABLE_FLASH_BYTES.get(self._settings["machine"], 0))
        flash = bytearray(image.data.ljust(len(self._flash), b"\xff"))
        self._stand_ins: list[range] = []
        in_ram = {}
        for place, content in ((self._journal, journal), (self._log, log), (self._keys, keys)):
            if content and place and self._flash:
                flash[place.start : place.start + len(content)] = content
            elif place and not self._flash:
                self._stand_ins.append(place)
                in_ram[place.start] = content or b"\xff" * len(place)
        self._start(bytes(flash), in_ram)

    @property
    def time(self) -> float:
        return self._time

    @property
    def instructions(self) -> int:
        """Since the last reset, if the machine is `counting`."""
        return int(self._ask("query-replay")["icount"])

    @property
    def journal(self) -> bytes:
        return self.read(self._journal.start, len(self._journal))

    @property
    def log(self) -> bytes:
        """The partition that holds the settings and the backlog, if the image claims it."""
        return self.read(self._log.start, len(self._log)) if self._log else b""

    @property
    def keys(self) -> bytes:
        """The partition that holds a forward-secret node's key records."""
        return self.read(self._keys.start, len(self._keys)) if self._keys else b""

    def read(self, address: int, size: int) -> bytes:
        self._ask("memsave", val=address, size=size, filename=self._dump, **{"cpu-index": 0})
        return Path(self._dump).read_bytes()

    def advance(self, seconds: float) -> bytes:
        if not self.free_running and not self._awaits_reset():
            self._ask("cont")
            self._ran_until = time.monotonic()
        wall_s = min(seconds / self._speed, _LONGEST_RUN_S)
        select.select([self._uart], [], [], 0 if self._sent else wall_s)
        now = time.monotonic()
        if not self.free_running:
            self._ask("stop")
        self._time += (now - self._ran_until) * self._speed
        self._ran_until = now
        self._drain_uart()
        if not self._sent and self._awaits_reset():
            self._drain_uart()
            if not self._sent:
                self.reset()
        sent, self._sent = bytes(self._sent), bytearray()
        return sent

    def receive(self, data: bytes) -> None:
        # QEMU takes bytes as fast as the firmware reads them; one that reads none loses them.
        with suppress(BlockingIOError):
            self._uart.send(data, socket.MSG_DONTWAIT)

    def halt(self) -> None:
        self._ask("stop")

    def power_cycle(self) -> None:
        self._restart(self._stand_ins)

    def reset(self) -> None:
        beyond = [place for place in self._stand_ins if place.start not in self._ram]
        self._restart([self._ram, *beyond])

    def close(self) -> None:
        self._resources.close()

    def _awaits_reset(self) -> bool:
        return bool(self._ask("query-status")["status"] == "shutdown")

    def _restart(self, kept_ram: list[range]) -> None:
        self.halt()
        flash = self.read(0, len(self._flash)) if self._flash else self._image.data
        in_ram = {place.start: self.read(place.start, len(place)) for place in kept_ram}
        self.close()
        self._start(flash, in_ram)

    def _start(self, flash: bytes, in_ram: dict[int, bytes]) -> None:
        with ExitStack() as kept, ExitStack() as handed_over:
            self._uart, their_uart = socket.socketpair()
            self._monitor, their_monitor = socket.socketpair()
            kept.enter_context(self._uart)
            kept.enter_context(self._monitor)
            self._unread = b""
            sockets = [
                handed_over.enter_context(end).fileno() for end in (their_uart, their_monitor)
            ]
            image_file, image_descriptor = handed_over.enter_context(memory_file(flash))
            self._dump, dump_descriptor = kept.enter_context(memory_file(b""))
            files = {
                address: handed_over.enter_context(memory_file(content))
                for address, content in in_ram.items()
            }
            descriptors = [image_descriptor, dump_descriptor, *(fd for _, fd in files.values())]
            self._complaints = kept.enter_context(tempfile.TemporaryFile("w+"))
            starting = _starter.submit(
                subprocess.Popen,
                self._arguments(sockets, image_file, {at: file for at, (file, _) in files.items()}),
                stdin=subprocess.DEVNULL,
                stdout=self._complaints,
                stderr=self._complaints,
                pass_fds=[*sockets, *descriptors],
                start_new_session=True,  # Ctrl-C is for its owner, which then stops it
            )
            process = starting.result()
            kept.callback(process.wait)
            kept.callback(process.kill)
            handed_over.close()
            self._ask("qmp_capabilities")
            if self.free_running:
                self._ask("cont")
            self._ran_until = time.monotonic()
            self._resources = kept.pop_all()

    def _arguments(self, sockets: list[int], image_file: str, stored: dict[int, str]) -> list[str]:
        with_its_owner = ["setpriv", "--pdeathsig", "KILL"] if shutil.which("setpriv") else []
        return [
            *(*with_its_owner, self._program, "-machine", self._settings["machine"]),
            *("-nodefaults", "-display", "none", "-S", "-kernel", image_file),
            *("-action", "reboot=shutdown,shutdown=pause"),
            *(
                argument
                for address, file in stored.items()
                for argument in ("-device", f"loader,file={file},addr={address},force-raw=on")
            ),
            *("-chardev", f"socket,id=uart,fd={sockets[0]}"),
            *("-icount", "shift=0") * self._counting,
            *("-serial", "null") * self._settings["uart"],
            *("-serial", "chardev:uart"),
            *("-chardev", f"socket,id=monitor,fd={sockets[1]}", "-mon", "monitor,mode=control"),
        ]

    def _ask(self, command: str, **arguments: Any) -> Any:
        with suppress(OSError):
            self._monitor.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
            while True:
                reply = json.loads(self._monitor_line())
                if "return" in reply:
                    return reply["return"]
                if "error" in reply:
                    raise UserError(f"QEMU refused {command}: {reply['error']['desc']}")
        raise self._failure()

    def _monitor_line(self) -> bytes:
        """An STM32's UART blocks all of QEMU while its socket is full, so that is read too."""
        deadline = time.monotonic() + _MONITOR_PATIENCE_S
        while b"\n" not in self._unread:
            if (left_s := deadline - time.monotonic()) <= 0:
                raise UserError(f"QEMU has not answered for {_MONITOR_PATIENCE_S} s.")
            if self._monitor in select.select([self._monitor, self._uart], [], [], left_s)[0]:
                self._unread += self._take(self._monitor)
            self._drain_uart()
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _drain_uart(self) -> None:
        if select.select([self._uart], [], [], 0)[0]:
            self._sent += self._take(self._uart)

    def _take(self, line: socket.socket) -> bytes:
        with suppress(ConnectionError):
            if data := line.recv(4096):
                return data
        raise self._failure()

    def _failure(self) -> UserError:
        self._complaints.seek(0)
        return UserError(f"QEMU has stopped. {self._complaints.read(2000)}".strip())
