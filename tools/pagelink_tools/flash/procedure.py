"""The steps of flashing, in the order that leaves a failure harmless."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn

from pagelink_gateway.errors import UserError
from pagelink_gateway.operator.interface import Operator
from pagelink_protocol.identity import Identity, Mode
from pagelink_tools import boards
from pagelink_tools.build import Firmware, build_initialiser
from pagelink_tools.flash import listening, programmers
from pagelink_tools.flash.locking import Lock, Locking
from pagelink_tools.flash.moving.mover import Mover
from pagelink_tools.flash.ports import open_port
from pagelink_tools.provision.identity import personalise
from pagelink_tools.provision.image import Image
from pagelink_tools.release import Release, first_image
from pagelink_tools.release.installing import load_bootloader

_STORE_POLL_S = 1.0


class Flashing:
    """All that can fail without a key is tried on making it, so a mistake leaves no trace."""

    def __init__(
        self,
        program: Firmware | Release,
        port: Path,
        locking: Locking | None = None,
        *,
        discard_readings: bool = False,
    ) -> None:
        self._program, self._port = program, port
        if isinstance(program, Release):
            board, self._baud = boards.load(program.board), program.manifest.baud
            load_bootloader(program)
        else:
            board, self._baud = program.board, program.baud
        self._programmer = programmers.programmer_for(board, port)
        self._initialiser = None
        if isinstance(program, Firmware) and program.one_way:
            self._initialiser = build_initialiser(board, program.board_options)
        open_port(port, self._baud).close()
        click.echo(f"Looking for the {board.title} on {port}.")
        self.lock = Lock(self._programmer, locking or Locking())
        self._mover = None
        has_two_layouts = board.port == "stm32f4" and not self.lock.will_erase
        if has_two_layouts and isinstance(self._programmer, programmers.OpenOcd):
            self._mover = Mover(self._programmer, program, discard_readings=discard_readings)

    def write(self, identity: Identity) -> None:
        """A one-way identity must be newly made, and is never given to this method again."""
        if isinstance(self._program, Release):
            image = first_image(self._program, identity)
        else:
            image = personalise(self._program, identity)
        self._move(identity)
        if identity.mode is Mode.ONE_WAY and self._initialiser is not None:
            with _progress("Writing the counter initialiser") as progress:
                first = personalise(self._initialiser, identity.initialiser())
                self._programmer.write(first, progress)
            with open_port(self._port, self._initialiser.baud) as line:
                listening.wait_for_initialiser(line, identity)
        with _progress("Writing the firmware") as progress:
            self._programmer.write(image, progress)

    def write_without_key(self) -> None:
        assert isinstance(self._program, Firmware)
        self._move(None)
        with _progress("Writing the firmware") as progress:
            self._programmer.write(Image.load(self._program.elf, self._program.hex), progress)

    def _move(self, identity: Identity | None) -> None:
        if self._mover and self._mover.is_needed:
            with _progress("Laying out the flash") as progress:
                self._mover.move(identity, progress)

    async def wait_to_hear(
        self, identity: Identity, seconds: float, operator: Operator | None
    ) -> None:
        """On the board's own port, or else by a gateway, if the node's link goes elsewhere."""
        click.echo("Waiting to hear the node.")
        next_look = time.monotonic() + _STORE_POLL_S
        with open_port(self._port, self._baud) as line:
            for heard in listening.listen(line, identity, seconds):
                if operator is not None and time.monotonic() > next_look and not heard:
                    next_look = time.monotonic() + _STORE_POLL_S
                    heard = (await operator.show_node(f"{identity.node_id:08x}")).keys[-1].heard
                if heard:
                    return
        raise UserError(
            f"The firmware is written and verified, but the node was not heard in {seconds:g} s. "
            "Check that --board has the right clock rate and that the program polls the link. "
            "If it reports rarely, or on another line, give --wait 0."
        )


@contextmanager
def _progress(title: str) -> Iterator[programmers.Progress]:
    with Progress(title, BarColumn(), TaskProgressColumn(), console=Console()) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda done: bar.update(task, completed=done)
