"""The bodies of the frames that report and update firmware (SPEC sections 20 and 21)."""

import struct
from enum import IntEnum
from math import ceil, sqrt
from typing import NamedTuple

from .errors import Drop, Refused
from .versions import Version

MAX_BOARD_NAME = 23
TRANSFER_ID_LENGTH = 6
NO_BUILD_ID = bytes(4)
FIRMWARE_PREFIX_LENGTH = 2
CHUNK_PREFIX_LENGTH = 4
CHUNK_ALIGNMENT = 4

_REPORT_START = struct.Struct(">BBBHB")
_UPDATE_FACTS = struct.Struct(">B3s4s7s4s")
_UPDATE = struct.Struct(">6sB3s")
_OFFER = struct.Struct(">3s6s3s")


class ResetCause(IntEnum):
    UNKNOWN = 0
    POWER_ON = 1
    BROWN_OUT = 2
    RESET_PIN = 3
    WATCHDOG = 4
    CRASH = 5
    SOFTWARE = 6
    UPDATE = 7
    TRIAL = 8

    @classmethod
    def _missing_(cls, value: object) -> "ResetCause":
        return cls.UNKNOWN


class UpdateStatus(IntEnum):
    """From `FIRST_REFUSAL` on they are failures. A later node may send some that are not here."""

    IDLE = 0x00
    FETCHING = 0x01
    COMPLETE = 0x02
    INSTALLING = 0x03
    ON_TRIAL = 0x04
    CONFIRMED = 0x05
    NOT_AN_IMAGE = 0x10
    TRUNCATED = 0x11
    UNSIGNED = 0x12
    ALTERED = 0x13
    OTHER_SIGNER = 0x14
    OTHER_BOARD = 0x15
    OTHER_SLOT = 0x16
    OLDER = 0x17
    OTHER_STORAGE = 0x18
    TOO_LARGE = 0x19
    FLASH_FAILED = 0x1A
    CRASHED = 0x20
    HUNG = 0x21
    UNHEARD = 0x22
    POWER_FAILED = 0x23
    RESTARTED = 0x24


FIRST_REFUSAL = 0x10
FIRST_REVERT = 0x20


class UpdateFacts(NamedTuple):
    running_slot: int
    room: int
    signer_id: bytes
    storage: bytes
    build_id: bytes = NO_BUILD_ID


class FirmwareReport(NamedTuple):
    version: Version
    board: str
    update_facts: UpdateFacts | None = None

    def encode(self) -> bytes:
        name, facts = self.board.encode(), b""
        if self.update_facts is not None:
            slot, room, *labels = self.update_facts
            facts = _UPDATE_FACTS.pack(slot, room.to_bytes(3), *labels)
        length = _REPORT_START.size + len(name) + len(facts)
        return _REPORT_START.pack(length, *self.version, len(name)) + name + facts

    @staticmethod
    def decode(report: bytes) -> "FirmwareReport":
        try:
            length, major, minor, patch, name_length = _REPORT_START.unpack_from(report)
            name_end = _REPORT_START.size + name_length
            board = report[_REPORT_START.size : name_end].decode()
            facts = None
            if length > name_end:
                slot, room, *labels = _UPDATE_FACTS.unpack_from(report, name_end)
                facts = UpdateFacts(slot, int.from_bytes(room), *labels)
        except (struct.error, UnicodeDecodeError):
            raise Refused(Drop.MALFORMED) from None
        is_whole = name_end <= length == len(report) and 1 <= name_length <= MAX_BOARD_NAME
        if not is_whole or (facts is not None and facts.running_slot > 1):
            raise Refused(Drop.MALFORMED)
        return FirmwareReport(Version(major, minor, patch), board, facts)


class Firmware(NamedTuple):
    """Some of the report, whose first byte is its length."""

    position: int
    reset_cause: int
    part: bytes

    def encode(self) -> bytes:
        return bytes([self.position, self.reset_cause]) + self.part

    @staticmethod
    def decode(body: bytes) -> "Firmware":
        if len(body) <= FIRMWARE_PREFIX_LENGTH:
            raise Refused(Drop.MALFORMED)
        return Firmware(body[0], body[1], body[FIRMWARE_PREFIX_LENGTH:])


class Update(NamedTuple):
    transfer_id: bytes
    status: int
    offset: int

    def encode(self) -> bytes:
        return _UPDATE.pack(self.transfer_id, self.status, self.offset.to_bytes(3))

    @staticmethod
    def decode(body: bytes) -> "Update":
        if len(body) != _UPDATE.size:
            raise Refused(Drop.MALFORMED)
        transfer_id, status, offset = _UPDATE.unpack(body)
        return Update(transfer_id, status, int.from_bytes(offset))


class Offer(NamedTuple):
    reference: int
    transfer_id: bytes
    length: int

    def encode(self) -> bytes:
        return _OFFER.pack(self.reference.to_bytes(3), self.transfer_id, self.length.to_bytes(3))

    @staticmethod
    def decode(body: bytes) -> "Offer":
        if len(body) != _OFFER.size:
            raise Refused(Drop.MALFORMED)
        reference, transfer_id, length = _OFFER.unpack(body)
        return Offer(int.from_bytes(reference), transfer_id, int.from_bytes(length))


class Chunk(NamedTuple):
    reference: int
    rest: int
    """The node asks for no more for the square of this, in seconds."""
    part: bytes

    def encode(self) -> bytes:
        return self.reference.to_bytes(3) + bytes([self.rest]) + self.part

    @staticmethod
    def decode(body: bytes) -> "Chunk":
        if len(body) <= CHUNK_PREFIX_LENGTH:
            raise Refused(Drop.MALFORMED)
        return Chunk(int.from_bytes(body[:3]), body[3], body[CHUNK_PREFIX_LENGTH:])


def rest_of_at_least(seconds: float) -> int:
    return min(ceil(sqrt(seconds)), 255)
