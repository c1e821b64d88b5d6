"""Simulated boards that are already flashed as nodes."""

from collections.abc import Mapping

from pagelink_gateway.errors import UserError
from pagelink_protocol.identity import Identity, Mode
from pagelink_tools import boards
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, build_initialiser
from pagelink_tools.provision.identity import INITIALISER_FAILED, initialiser_done, personalise
from pagelink_tools.release import Release, first_image
from pagelink_tools.sim.machine import Machine
from pagelink_tools.sim.machines import machine_for, uses_renode

_INITIALISER_PATIENCE_S = 60


def build_options(board: Board) -> dict[str, str]:
    """What an image needs changed to run in QEMU. For most boards, nothing."""
    return dict(board.simulator.get("build_options", {}))


def simulator_options(board: Board, *, bootloader: bool = False) -> dict[str, str]:
    """The same for the simulator that `sim` and `demo` choose. Renode needs nothing changed."""
    return {} if uses_renode(board, bootloader=bootloader) else build_options(board)


def node_machine(
    firmware: Firmware | Release,
    identity: Identity,
    *,
    seed: int = 0,
    kept: Mapping[str, bytes] | None = None,
) -> Machine:
    """The chip as `pagelink flash` would leave it. A one-way identity must be newly made."""
    if isinstance(firmware, Release):
        image = first_image(firmware, identity)
        return machine_for(boards.load(firmware.board), image, seed=seed, kept=kept)
    board, journal = firmware.board, flashed_journal(firmware, identity, kept)
    pin = firmware.options["PAGELINK_BACKLOG_PIN"] if firmware.backlog == "spi" else None
    image = personalise(firmware, identity)
    return machine_for(board, image, seed=seed, journal=journal, spi_flash_pin=pin, kept=kept)


def flashed_journal(
    firmware: Firmware, identity: Identity, kept: Mapping[str, bytes] | None = None
) -> bytes | None:
    """What the initialiser leaves a one-way node. A two-way node's is blank."""
    if identity.mode is not Mode.ONE_WAY:
        return None
    board = firmware.board
    initialiser = build_initialiser(board, build_options(board) | firmware.board_options)
    image = personalise(initialiser, identity.initialiser())
    # An AVR has its settings and its backlog in the same memory as its journal.
    with machine_for(board, image, journal=(kept or {}).get("eeprom")) as machine:
        printed = b""
        while initialiser_done(identity) not in printed:
            if INITIALISER_FAILED in printed or machine.time > _INITIALISER_PATIENCE_S:
                raise UserError("The initialiser could not start the simulated node's counter.")
            printed += machine.advance(0.1)
        return machine.journal
