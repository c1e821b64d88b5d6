"""Chips in Renode that start a program through the real bootloader.

To print the bootloader's rows of docs/boards.md afresh, from the repository's root:

PYTHONPATH=tests .venv/bin/python -m support.booted_chips
"""

import struct
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from elftools.elf.elffile import ELFFile
from intelhex import IntelHex

from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools import boards
from pagelink_tools.build import build_bootloader, measure
from pagelink_tools.release import build_release, first_image
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.keyed_gateway import KeyedGateway, secret_identity
from support.scripted_gateway import ScriptedGateway, Wire, identity_for

BOARDS = MICROBIT, NRF52, NUCLEO = "microbit", "nrf52840-dk", "nucleo-f4"
PROBE = Path(__file__).parents[1] / "firmware/probe"
KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
TRIAL_S, LIMIT_S = 5, 12
"""The trial is shorter than the watchdog's 8 s, as 10 s is on an STM32 with a slow oscillator."""
OFFERED, INSTALL, TRIED, FAILED, CONFIRMED, FIRM = 1, 3, 4, 5, 6, 7
RAM = 0x20000000


class Handover(NamedTuple):
    """As protocol/IMAGES.md lays it out."""

    vectors: int
    note: int
    format: int
    slot: int
    on_trial: bool
    watchdog_runs: bool
    reset_cause: int


def handover_of(machine):
    return Handover(*struct.unpack("<IIBB??B3x", machine.read(RAM, 16)))


@cache
def probe_release(board):
    options = {"TRIAL_S": TRIAL_S, "TRIAL_LIMIT_S": LIMIT_S, "WERROR": "ON"}
    return build_release(board, PROBE, forward_secret=board == NUCLEO, options=options).signed(KEY)


@cache
def address_of(elf, symbol):
    with elf.open("rb") as file:
        (found,) = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name(symbol)
        return found["st_value"]


def give_order(machine, firmware, order):
    """See probe.c. It must have started."""
    machine.write(address_of(firmware.elf, "order"), order.encode())


def image_for(release, slot, version, padded_to=0):
    program = IntelHex(str(release.firmwares[slot].hex)).tobinstr().ljust(padded_to, b"\0")
    address, storage = release.images[slot].address, release.images[slot].storage
    return FirmwareImage.unsigned(program, address, version, release.board, storage).signed(KEY)


def _record(kind, value=b""):
    body = bytes([1, kind]) + value.ljust(10, b"\0")
    return body + zlib.crc32(body).to_bytes(4)


def _gateway_for(release):
    if release.manifest.forward_secret:
        return KeyedGateway(secret_identity())
    return ScriptedGateway(identity_for())


class BootedChip(Wire):
    """It is as a wired flash leaves it, with the probe in slot 0."""

    def __init__(self, board, gateway=None):
        self.release = probe_release(board)
        self.layout = self.release.manifest.layout
        gateway = gateway or _gateway_for(self.release)
        image = first_image(self.release, gateway.identity)
        super().__init__(RenodeMachine(boards.load(board), image), gateway)

    @property
    def handover(self):
        return handover_of(self.machine)

    def records(self, slot):
        """The kind of each, and the first byte of its value."""
        trailer = self.machine.read(self.layout.trailers[slot].start, 256)
        return [tuple(trailer[at + 1 : at + 3]) for at in range(0, 256, 16) if trailer[at] == 1]

    def install(self):
        """Leaves a newer probe in slot 1, as an update would, and starts its trial."""
        image = image_for(self.release, 1, Version(1, 0, 0))
        offer = _record(OFFERED, b"abcdef" + len(image.data).to_bytes(3))
        self.machine.write(image.address, image.data)
        self.machine.write(self.layout.trailers[1].start, offer + _record(INSTALL))
        self.machine.power_cycle()

    def start(self, order):
        """Waits until the probe has started afresh, and returns what it was handed."""
        self.run_until(self.awaits_order, step_s=0.1)
        give_order(self.machine, self.release.firmwares[self.handover.slot], order)
        return self.handover

    def awaits_order(self):
        handover = self.handover
        if handover.format != 1 or handover.vectors == 0:
            return False
        elf = self.release.firmwares[handover.slot].elf
        return self.machine.read(address_of(elf, "order"), 2) == b"??"

    def seconds_to_reset(self):
        began = self.machine.time
        self.run_until(lambda: self.awaits_order() or not self.handover.vectors, step_s=0.1)
        return self.machine.time - began


def boot_instructions(board, program_bytes):
    """From power-on to the start of a confirmed image, to the next millisecond."""
    release = probe_release(board)
    image = image_for(release, 0, release.version, padded_to=program_bytes)
    release = replace(release, images=(image, release.images[1]))
    identity = _gateway_for(release).identity
    with RenodeMachine(boards.load(board), first_image(release, identity)) as machine:
        while machine.read_word(RAM) != image.address + 512:
            assert machine.time < 5
            machine.advance(0.001)
        return machine.instructions


def bootloader_row(board):
    flash_bytes, _ = measure(build_bootloader(boards.load(board))[0])
    small, large = (boot_instructions(board, kilobytes * 1024) for kilobytes in (40, 60))
    seconds = small * 1.5 / boards.load(board).clock_hz
    return flash_bytes, round(small, -5), round((large - small) // 20, -3), round(seconds, 2)


if __name__ == "__main__":
    for name in BOARDS:
        print(f"| `{name}` |", " | ".join(f"{n:,}" for n in bootloader_row(name)), "|", flush=True)
