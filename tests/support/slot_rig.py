"""The C bootloader and updater on modelled flash, and images for them."""

import functools
import random
import subprocess
import zlib
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_protocol import slots
from pagelink_protocol.firmware_messages import FirmwareReport, ResetCause, Update, UpdateStatus
from pagelink_protocol.images import HEADER_LENGTH, FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools import cmake
from pagelink_tools.paths import firmware_dir
from support.host_build import SOURCE

KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
OTHER_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(1, 33)))
STORAGE = bytes.fromhex("01021012345678")
OFFERED, FETCHED, INSTALL, TRIED, FAILED, CONFIRMED, FIRM = range(1, 8)
STACK_TOP, ENTRY_AT = 0x20002000, HEADER_LENGTH + 8
_WAS_CUT, _NO_SLOT = 0xFFFF, 0xFF


class Chip(NamedTuple):
    board: str
    page_bytes: int
    slot_bytes: int
    addresses: tuple[int, int]

    @property
    def room(self):
        return self.slot_bytes - slots.TRAILER_LENGTH

    def arguments(self, signer=None):
        signer = signer or slots.signer_block(KEY.public_key())
        numbers = self.page_bytes, self.slot_bytes, *self.addresses
        return [*map(str, numbers), self.board, signer.hex()]

    def image(self, major, slot, program_bytes=600, *, key=KEY, board=None, storage=STORAGE):
        """Its program is two vectors and noise."""
        address = self.addresses[slot]
        vectors = STACK_TOP.to_bytes(4, "little") + (address + ENTRY_AT | 1).to_bytes(4, "little")
        program = vectors + random.Random(major).randbytes(program_bytes - len(vectors))
        image = FirmwareImage.unsigned(
            program, address, Version(major), board or self.board, storage
        )
        return (image.signed(key) if key else image).data


# The three sizes of page. Only the STM32's slots are as large as the real ones.
CHIPS = {
    "nrf51": Chip("microbit", 0x400, 0x9000, (0x4000, 0xD000)),
    "nrf52": Chip("nrf52840-dk", 0x1000, 0x9000, (0x4000, 0xD000)),
    "stm32f4": Chip("nucleo-f4", 0x20000, 0x20000, (0x8020000, 0x8040000)),
}


@functools.cache
def slots_build(sanitize, boot_dir=None):
    options = {"FIRMWARE_DIR": firmware_dir(), "CMAKE_C_COMPILER": "gcc", "SANITIZE": int(sanitize)}
    options |= {"BOOT_DIR": boot_dir} if boot_dir else {}
    return cmake.build(SOURCE / "slots", "host-slots", options)


def write_story(folder, chip, program_bytes):
    """The files that story.h wants. Each release is a byte longer than the last."""
    for release in range(1, 7):
        for slot in (0, 1):
            key = KEY if release <= 5 else OTHER_KEY
            image = chip.image(release, slot, program_bytes + release, key=key)
            (folder / f"{release}-{slot}.bin").write_bytes(image)
    (folder / "trailer.bin").write_bytes(slots.confirmed_trailer(Version(1).security_counter))


def record(kind, value=b""):
    """One record of a trailer, as IMAGES.md gives it."""
    body = bytes([1, kind]) + value.ljust(10, b"\0")
    return body + zlib.crc32(body).to_bytes(4)


class PowerCut(Exception):
    pass


class Started(NamedTuple):
    slot: int
    on_trial: bool = False


class SlotRig:
    """`update` is what an UPDATE would say. Places run through slot 0 and on through slot 1."""

    def __init__(self, chip, signer=None):
        self.chip = chip
        command = [slots_build(sanitize=True) / "slot_rig", *chip.arguments(signer)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()
        assert self._process.returncode == 0

    def call(self, command, first=0, second=0, data=b""):
        print(command, int(first), int(second), data.hex(), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        assert line, "the rig has aborted"
        *numbers, transfer_id, answer = line.rstrip("\n").split(" ")
        result, self.operations, self.erases, status, offset = map(int, numbers)
        self.update = Update(bytes.fromhex(transfer_id), status, offset)
        self._answer = bytes.fromhex(answer)
        if result == _WAS_CUT:
            raise PowerCut
        return result

    def trailer_at(self, slot):
        return slot * self.chip.slot_bytes + self.chip.room

    def put(self, place, data):
        self.call("put", place, data=data)

    def get(self, place, count):
        self.call("get", place, count)
        return self._answer

    def records(self, slot):
        """The kinds, up to the last that is not blank."""
        return list(self.get(self.trailer_at(slot), slots.TRAILER_LENGTH)[1::16].rstrip(b"\xff"))

    def flash_by_wire(self, image, counter):
        self.put(0, image)
        self.put(self.trailer_at(0), slots.confirmed_trailer(counter))

    def boot(self, cause=ResetCause.POWER_ON):
        slot, on_trial = divmod(self.call("boot", cause), 2)
        return None if slot == _NO_SLOT else Started(slot, bool(on_trial))

    def report(self):
        self.call("report")
        return FirmwareReport.decode(self._answer)

    def offer(self, transfer_id, length):
        return bool(self.call("offer", length, data=transfer_id))

    def chunk(self, data):
        return bool(self.call("chunk", data=data))

    def confirm(self):
        self.call("confirm")

    def fetch(self, transfer_id, image, until=None):
        self.offer(transfer_id, len(image))
        while self.update.status == UpdateStatus.FETCHING and self.update.offset < (
            until or len(image)
        ):
            assert self.chunk(image[self.update.offset :][:236])
        return self.update.status

    def install(self, transfer_id, image):
        """Returns what the bootloader then starts."""
        self.fetch(transfer_id, image)
        self.offer(transfer_id, len(image))
        return self.boot(ResetCause.UPDATE)
