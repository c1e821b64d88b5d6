"""Chooses the simulator for a board."""

import os
from collections.abc import Mapping
from dataclasses import replace

from pagelink_gateway.errors import UserError
from pagelink_tools.backlog import SPI_CHIP_BYTES
from pagelink_tools.boards import Board
from pagelink_tools.provision.image import Image
from pagelink_tools.sim.avr import AvrMachine
from pagelink_tools.sim.bootloaders import stock_bootloader
from pagelink_tools.sim.machine import Machine
from pagelink_tools.sim.qemu import QemuMachine
from pagelink_tools.sim.renode.machine import RenodeMachine
from pagelink_tools.sim.renode.process import find_renode, require_renode


def uses_renode(board: Board, *, bootloader: bool = False) -> bool:
    """Where both can run a board, the user chooses. Otherwise QEMU runs it if it takes the image
    unchanged, or if Renode is missing."""
    wanted = os.environ.get("PAGELINK_SIMULATOR", "")
    if wanted not in ("", "qemu", "renode"):
        raise UserError(f"PAGELINK_SIMULATOR is {wanted!r}, and must be qemu or renode.")
    if "renode" not in board.simulator:
        return False
    if bootloader and _qemu_changes_the_image(board) and find_renode() is None:
        raise UserError(
            f"QEMU cannot write the flash of the {board.title}, so with a bootloader only Renode "
            "can simulate it. In pagelink's folder, run `scripts/setup renode`."
        )
    if "machine" not in board.simulator or wanted == "renode":
        require_renode()
        return True
    return _qemu_changes_the_image(board) and (bootloader or not (wanted or find_renode() is None))


def _qemu_changes_the_image(board: Board) -> bool:
    return "build_options" in board.simulator


def require_spi_flash(board: Board) -> None:
    if board.arch != "avr":
        raise UserError(
            f"pagelink cannot put an SPI flash chip on the {board.title}. Simulate it with "
            "--backlog internal, or simulate --backlog spi on an AVR board."
        )


def machine_for(
    board: Board,
    image: Image,
    *,
    seed: int = 0,
    journal: bytes | None = None,
    spi_flash_pin: str | None = None,
    kept: Mapping[str, bytes] | None = None,
) -> Machine:
    """The board with `image` in its flash, as a programmer would leave it: no stock bootloader.

    With `spi_flash_pin` it has an SPI flash chip, whose chip select that is. `kept` has the
    memories of an earlier run, and `journal` replaces the one that holds the journal.
    """
    if board.arch == "avr":
        return avr_machine(
            board, image, seed=seed, eeprom=journal, spi_flash_pin=spi_flash_pin, kept=kept
        )
    if spi_flash_pin:
        require_spi_flash(board)
    if not board.simulator:
        raise UserError(f"There is no simulator for {board.name}.")
    kept = kept or {}
    if flash := kept.get("flash"):
        image = replace(image, data=flash, gaps=(), blank=())
    journal, log, keys = journal or kept.get("journal"), kept.get("log"), kept.get("keys")
    if _is_for_qemu(board, image):
        return QemuMachine(board, image, journal, log=log, keys=keys)
    return RenodeMachine(board, image, journal, log=log, keys=keys, seed=seed)


def _is_for_qemu(board: Board, image: Image) -> bool:
    """An image that was changed for QEMU shows that by where it has its journal."""
    if _qemu_changes_the_image(board) and "renode" in board.simulator and not image.layout:
        return bool(image.journal.start == board.simulator["journal_address"])
    return not uses_renode(board, bootloader=image.layout is not None)


def avr_machine(
    board: Board,
    image: Image | None,
    *,
    seed: int = 0,
    bootloader: bool = False,
    eeprom: bytes | None = None,
    spi_flash_pin: str | None = None,
    kept: Mapping[str, bytes] | None = None,
) -> AvrMachine:
    if board.arch != "avr":
        raise UserError(
            f"Only the AVR boards can be simulated blank or with a bootloader, not {board.name}. "
            "Give --node NAME to run it as a node."
        )
    kept = kept or {}
    flash = b"\xff" * image.address + image.data if image else kept.get("program", b"")
    boot_address = board.upload["boot_address"] if bootloader else None
    if boot_address:
        flash = flash[:boot_address].ljust(boot_address, b"\xff") + stock_bootloader(board)
    machine = AvrMachine(
        board.mcu,
        board.clock_hz,
        flash,
        eeprom=eeprom or kept.get("eeprom"),
        boot_address=boot_address,
        supply_mv=board.supply_mv,
        seed=seed,
    )
    if spi_flash_pin:
        machine.attach_spi_flash(spi_flash_pin, SPI_CHIP_BYTES)
        machine.spi_flash = kept.get("spi_flash", b"")
    return machine
