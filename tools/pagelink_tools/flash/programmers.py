"""Driving avrdude and OpenOCD."""

import os
import queue
import re
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from pagelink_gateway.errors import UserError
from pagelink_tools import boards, programs
from pagelink_tools.boards import Board
from pagelink_tools.flash import probes, steps
from pagelink_tools.flash.ports import device_name
from pagelink_tools.provision.image import Image
from pagelink_tools.provision.memory_file import secret_file

Progress = Callable[[float], None]
"""Told what fraction of the work is done."""

_SHOWN_LINES = 8
_SILENCE_LIMIT_S = 15.0
_ERASE_LIMIT_S = 45.0  # OpenOCD gives an STM32's mass erase 33 s, and says nothing meanwhile
_QUOTES_IMAGE = re.compile(r"!=|instead of|^\s*diff \d+|checksum mismatch", re.IGNORECASE)
_STEP_DONE = "step done"
_CHATTER = re.compile(rf"^\s*$|TIOCM|Thank you|{_STEP_DONE}|^(Reading|Writing) \|")


class LockedError(UserError):
    """The chip's read-out protection is set."""


@dataclass(frozen=True)
class _Outcome:
    succeeded: bool
    output: str

    def __str__(self) -> str:
        """The last that the programmer said, less any line that could show bytes of the key."""
        lines = [
            "(what was read back differs from the image)" if _QUOTES_IMAGE.search(line) else line
            for line in self.output.splitlines()
            if not _CHATTER.search(line)
        ]
        return "".join(f"\n  {line}" for line in list(dict.fromkeys(lines))[-_SHOWN_LINES:])


def _run(
    arguments: Sequence[str],
    *,
    pass_fds: Sequence[int] = (),
    watch: Callable[[str], None] = lambda output: None,
    give_up_on: re.Pattern[str] | None = None,
    silence_limit_s: float | None = None,
) -> _Outcome:
    """Runs a programmer, but not through the minutes of retries that it spends on a dead board."""
    with subprocess.Popen(
        arguments,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=pass_fds,
    ) as process:
        assert process.stdout is not None
        chunks = _read_in_background(process.stdout.fileno())
        output = ""
        try:
            with suppress(queue.Empty):
                while not (give_up_on and give_up_on.search(output)):
                    chunk = chunks.get(timeout=silence_limit_s or _SILENCE_LIMIT_S)
                    if not chunk:
                        return _Outcome(process.wait() == 0, output)
                    output += chunk.decode(errors="replace")
                    watch(output)
            return _Outcome(False, output)
        finally:
            process.kill()


def _read_in_background(pipe: int) -> queue.SimpleQueue[bytes]:
    """What comes from a pipe, then an empty chunk. Windows cannot wait on a pipe with a limit."""
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read(own_copy: int) -> None:
        with open(own_copy, "rb", buffering=0) as file:
            while chunk := file.read(4096):
                chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=read, args=[os.dup(pipe)], daemon=True).start()
    return chunks


class Programmer(ABC):
    def __init__(self, board: Board) -> None:
        self._board = board
        self._program = programs.require(board.upload["tool"])

    @abstractmethod
    def probe(self) -> None:
        """Fails unless the right kind of board answers. It writes nothing."""

    @abstractmethod
    def _write(self, file: str, pass_fds: Sequence[int], progress: Progress) -> _Outcome: ...

    def write(self, image: Image, progress: Progress) -> None:
        """Writes the image and verifies it."""
        with secret_file(image.intel_hex()) as (file, pass_fds):
            outcome = self._write(file, pass_fds, progress)
        self._finish(outcome, progress)

    def _finish(self, outcome: _Outcome, progress: Progress) -> None:
        if not outcome.succeeded:
            raise UserError(
                "Writing the board failed, and it may be half written. Check the cable and the "
                f"power, then run the same command again. {Path(self._program).name} said:{outcome}"
            )
        progress(1.0)


class Avrdude(Programmer):
    """Talks to the board's serial bootloader."""

    _BAR = re.compile(r"^(?:Writing|Reading) \| (#*)", re.MULTILINE)
    _HASHES_TO_WRITE_AND_VERIFY = 100
    _LOST_BOARD = re.compile(r"(?:(?:not responding|not in sync|timeout)\b.*){4}", re.DOTALL)

    def __init__(self, board: Board, port: Path) -> None:
        super().__init__(board)
        self._port = port

    def _arguments(self) -> list[str]:
        upload = self._board.upload
        return [
            *(self._program, "-p", upload["part"], "-c", upload["programmer"]),
            *("-b", str(upload["baud"]), "-P", device_name(self._port), "-D"),
        ]

    def probe(self) -> None:
        outcome = _run(self._arguments(), give_up_on=self._LOST_BOARD)
        if outcome.succeeded:
            return
        others = [
            f"{other.name} ({other.title})"
            for other in map(boards.load, boards.names())
            if other.arch == "avr" and other != self._board
        ]
        raise UserError(
            f"No {self._board.title} answered on {self._port}, and nothing was written. "
            f"Check --port, and --board: the others are {', '.join(others)}. A Nano with the new "
            f"bootloader is flashed as uno. avrdude said:{outcome}"
        )

    def _write(self, file: str, pass_fds: Sequence[int], progress: Progress) -> _Outcome:
        def watch(output: str) -> None:
            bars = self._BAR.findall(output[max(0, output.find("Writing |")) :])
            if "Writing |" in output:
                progress(sum(map(len, bars)) / self._HASHES_TO_WRITE_AND_VERIFY)

        arguments = [*self._arguments(), "-U", f"flash:w:{file}:i"]
        return _run(arguments, pass_fds=pass_fds, watch=watch, give_up_on=self._LOST_BOARD)


class OpenOcd(Programmer):
    """Talks to the debug probe on the board. It erases only the sectors that the image needs."""

    _MILESTONES = ("Programming Started", "Programming Finished", "Verified OK")
    _WRONG_CHIP = re.compile(r"^wrong chip: (.*?)\s*$", re.MULTILINE)
    _LOCKED = re.compile(r"^locked chip: ", re.MULTILINE)

    def __init__(self, board: Board, port: Path) -> None:
        super().__init__(board)
        self._serial_number = probes.probe_serial_number(board, port)
        self._protection = probes.protection(board)

    def _arguments(self, *commands: str, may_be_locked: bool = False) -> list[str]:
        """Each run chooses the probe and checks the chip. OpenOCD stops at the first error."""
        upload = self._board.upload
        arguments = [self._program]
        for part in ("config", "interface", "target"):
            if part in upload:
                arguments += ["-f", upload[part]]
        no_servers = [f"{server}_port disabled" for server in ("gdb", "tcl", "telnet")]
        choice = [f"adapter serial {self._serial_number}"] if self._serial_number else []
        facts = probes.chip_facts(self._board)
        checks = [self._check(fact) for fact in facts if not fact.hidden_by_lock]
        if not may_be_locked:
            if self._protection:
                checks.append(self._check(self._protection.unset, "locked chip"))
            checks += [self._check(fact) for fact in facts if fact.hidden_by_lock]
        for command in (*choice, *no_servers, "init", *checks, *commands):
            arguments += ["-c", command]
        return arguments

    @staticmethod
    def _check(fact: probes.ChipFact, otherwise: str = "wrong chip") -> str:
        read = f"[read_memory {fact.address:#x} 32 1]"
        allowed = " ".join(map(str, fact.allowed))
        complaint = f'echo "{otherwise}: its {fact.name} is $found ([format %#x $found])"'
        return (
            f"set found [expr {{({read} >> {fact.shift}) & {fact.mask:#x}}}]; "
            f"if {{$found ni {{{allowed}}}}} {{{complaint}; shutdown error}}"
        )

    def probe(self) -> None:
        outcome = _run(self._arguments("flash probe 0", "shutdown"))
        if wrong := self._WRONG_CHIP.search(outcome.output):
            raise UserError(
                f"The board is not a {self._board.title}: {wrong[1]}. Nothing was written. "
                "Check --port and --board."
            )
        if self._protection and self._LOCKED.search(outcome.output):
            stopped = " Looking at it has stopped it: unplug its power and plug it in again."
            raise LockedError(
                f"The {self._board.title} is locked, so nothing was written."
                f"{stopped if self._protection.stops_when_probed else ''} To flash it, give "
                "--unlock. That erases all of the chip's flash: its keys, its counter, its "
                "settings, and any readings in a backlog there that the gateway has not yet had."
            )
        if "AP lock engaged" in outcome.output:
            raise UserError(
                f"The {self._board.title} is locked by APPROTECT, so nothing was written. Nordic's "
                "`nrfutil device recover` unlocks it, and erases all of its flash: its keys, its "
                "counter, its settings and its backlog. Then flash it again, with a fresh key."
            )
        if not outcome.succeeded:
            raise UserError(
                f"OpenOCD found no {self._board.title}, and nothing was written. Check the USB "
                "cable and --board, close any debugger, and make sure that OpenOCD is 0.12 or "
                f"later, with its udev rules or USB driver installed. openocd said:{outcome}"
            )

    def _write(self, file: str, pass_fds: Sequence[int], progress: Progress) -> _Outcome:
        def watch(output: str) -> None:
            progress(sum(text in output for text in self._MILESTONES) / len(self._MILESTONES))

        started, finished, verified = (f"echo {{{text}}}" for text in self._MILESTONES)
        arguments = self._arguments(
            *("reset init", started, f"flash write_image erase {{{file}}} 0 ihex", finished),
            *(f"verify_image {{{file}}} 0 ihex", verified, "reset run", "shutdown"),
        )
        return _run(arguments, pass_fds=pass_fds, watch=watch)

    def write(self, image: Image, progress: Progress) -> None:
        if image.layout is None:
            super().write(image, progress)
        else:
            plan = steps.installation(image, slot_is_one_sector=self._board.port == "stm32f4")
            self.carry_out(plan, progress, then_run=True)

    def carry_out(
        self, plan: Sequence[steps.Step], progress: Progress, *, then_run: bool = False
    ) -> None:
        """Erasing and writing are kept apart, or OpenOCD would fill each sector up with 0xFF.

        That would use up one of the two writes that an nRF52 allows each word.
        """
        commands: list[str] = []
        with ExitStack() as files:
            descriptors: list[int] = []

            def holding(content: bytes, address: int) -> str:
                name, own = files.enter_context(secret_file(content))
                descriptors.extend(own)
                return f"{{{name}}} {address:#x} bin"

            for step in plan:
                match step:
                    case steps.Erase(place):
                        commands.append(f"flash erase_address pad {place.start:#x} {len(place)}")
                    case steps.Write(address, data):
                        file = holding(data, address)
                        commands += [f"flash write_image {file}", f"verify_image {file}"]
                    case steps.CheckBlank(place):
                        file = holding(b"\xff" * len(place), place.start)
                        commands.append(f"verify_image {file}")
                commands.append(f"echo {{{_STEP_DONE}}}")
            outcome = _run(
                self._arguments("reset init", *commands, *["reset run"] * then_run, "shutdown"),
                pass_fds=descriptors,
                watch=lambda output: progress(output.count(_STEP_DONE) / len(plan)),
                silence_limit_s=_ERASE_LIMIT_S,
            )
        self._finish(outcome, progress)

    def read(self, places: Sequence[range]) -> list[bytes]:
        """It does not stop the program. The flash holds keys, so it is read into secret files."""
        with ExitStack() as stack:
            files = [stack.enter_context(secret_file(bytes(len(place)))) for place in places]
            dumps = (
                f"dump_image {{{name}}} {place.start:#x} {len(place)}; echo {{{_STEP_DONE}}}"
                for (name, _), place in zip(files, places, strict=True)
            )
            descriptors = [descriptor for _, own in files for descriptor in own]
            outcome = _run(self._arguments(*dumps, "shutdown"), pass_fds=descriptors)
            contents = [Path(name).read_bytes() for name, _ in files]
        if not outcome.succeeded or list(map(len, contents)) != list(map(len, places)):
            raise UserError(
                "Reading the board's flash failed. Check the cable and the power, then run the "
                f"same command again. openocd said:{outcome}"
            )
        return contents

    def lock(self) -> probes.Protection:
        assert self._protection is not None
        outcome, read_back = self._change_protection(self._protection.lock)
        if not (outcome.succeeded and self._LOCKED.search(read_back.output)):
            raise UserError(
                f"The firmware is written, but {self._protection.name} did not read back as set. "
                "Unplug the board and plug it in again, then run the same command with --unlock. "
                f"openocd said:{outcome}"
            )
        return self._protection

    def unlock(self) -> None:
        """Erases all of the chip's flash."""
        assert self._protection is not None
        outcome, read_back = self._change_protection(self._protection.unlock)
        if not read_back.succeeded:
            raise UserError(
                "The board is not ready to be written after unlocking, and it may be erased. "
                "Unplug it and plug it in again, then run the same command again. "
                f"openocd said:{read_back if outcome.succeeded else outcome}"
            )

    def _change_protection(self, command: str) -> tuple[_Outcome, _Outcome]:
        """Runs the command, and then the checks. OpenOCD's own word is not enough, since its STM32
        commands succeed even when they fail. Only a reset shows what the chip has stored."""
        arguments = self._arguments(
            "reset halt", command, "reset run", "shutdown", may_be_locked=True
        )
        return _run(arguments, silence_limit_s=_ERASE_LIMIT_S), _run(self._arguments("shutdown"))


def programmer_for(board: Board, port: Path) -> Programmer:
    return (Avrdude if board.upload["tool"] == "avrdude" else OpenOcd)(board, port)
