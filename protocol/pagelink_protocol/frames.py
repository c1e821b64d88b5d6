"""The frame header (SPEC section 1)."""

import struct
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from .errors import Drop, Refused

VERSION = 1
HEADER_LENGTH = 8
TAG_LENGTHS = (12, 16)
MAX_PLAINTEXT = 4064
MIN_FRAME = HEADER_LENGTH + min(TAG_LENGTHS)
MAX_FRAME = HEADER_LENGTH + MAX_PLAINTEXT + max(TAG_LENGTHS)
DEFAULT_MTU = 64
NODE_IDS = range(1, 0xFFFFFFFF)

UP = 0
DOWN = 0x800000
MAX_SEQUENCE = DOWN - 1


class FrameType(IntEnum):
    HELLO = 0x01
    OPEN = 0x02
    STATE = 0x03
    DESCRIBE = 0x04
    READING = 0x05
    READING_UNCONFIRMED = 0x06
    HEARTBEAT = 0x07
    RESULT = 0x08
    ONE_WAY = 0x09
    ONE_WAY_FIRST = 0x0A
    BATCH = 0x0B
    PART = 0x0C
    REOPEN = 0x0D
    BOOT = 0x0E
    CLOCK = 0x0F
    WELCOME = 0x11
    ACK = 0x12
    COMMAND = 0x13
    POLL = 0x14
    TIMED_COMMAND = 0x15
    RESET = 0x16
    CHALLENGE = 0x17
    EXCHANGE = 0x18
    EXCHANGE_REPLY = 0x19
    KEY_REQUEST = 0x1A
    KEY_PART = 0x1B
    FIRMWARE = 0x1C
    UPDATE = 0x1D
    OFFER = 0x1E
    CHUNK = 0x1F


class Protection(Enum):
    """The key that vouches for a frame. Session and one-way frames are sealed under it."""

    HANDSHAKE = auto()
    SESSION = auto()
    ONE_WAY = auto()
    NONE = auto()


class Traits(NamedTuple):
    direction: int
    protection: Protection
    confirmed: bool
    """Whether it is sent again until it is answered."""


TRAITS = {
    FrameType.HELLO: Traits(UP, Protection.HANDSHAKE, confirmed=True),
    FrameType.OPEN: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.STATE: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.DESCRIBE: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.READING: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.READING_UNCONFIRMED: Traits(UP, Protection.SESSION, confirmed=False),
    FrameType.HEARTBEAT: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.RESULT: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.ONE_WAY: Traits(UP, Protection.ONE_WAY, confirmed=False),
    FrameType.ONE_WAY_FIRST: Traits(UP, Protection.ONE_WAY, confirmed=False),
    FrameType.BATCH: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.PART: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.REOPEN: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.BOOT: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.CLOCK: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.WELCOME: Traits(DOWN, Protection.HANDSHAKE, confirmed=False),
    FrameType.ACK: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.COMMAND: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.POLL: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.TIMED_COMMAND: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.RESET: Traits(DOWN, Protection.NONE, confirmed=False),
    FrameType.CHALLENGE: Traits(DOWN, Protection.NONE, confirmed=False),
    FrameType.EXCHANGE: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.EXCHANGE_REPLY: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.KEY_REQUEST: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.KEY_PART: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.FIRMWARE: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.UPDATE: Traits(UP, Protection.SESSION, confirmed=True),
    FrameType.OFFER: Traits(DOWN, Protection.SESSION, confirmed=False),
    FrameType.CHUNK: Traits(DOWN, Protection.SESSION, confirmed=False),
}

_HEADER = struct.Struct(">BIBH")
_TYPES_BY_FIRST_BYTE = {
    direction: {
        VERSION << 5 | kind: kind for kind in FrameType if TRAITS[kind].direction == direction
    }
    for direction in (UP, DOWN)
}


def pack_header(kind: FrameType, node_id: int, frame_number: int) -> bytes:
    return _HEADER.pack(VERSION << 5 | kind, node_id, frame_number >> 16, frame_number & 0xFFFF)


def parse_header(frame: bytes, direction: int) -> tuple[FrameType, int, int]:
    """The type, node id and sequence number of a frame that should be going in `direction`.

    Raises `Refused` for all that can be told without a key.
    """
    if not MIN_FRAME <= len(frame) <= MAX_FRAME:
        raise Refused(Drop.TRUNCATED if len(frame) < MIN_FRAME else Drop.OVERSIZE)
    first, node_id, high, low = _HEADER.unpack_from(frame)
    sequence = (high << 16 | low) ^ direction
    if sequence > MAX_SEQUENCE:
        raise Refused(Drop.ECHO)
    kind = _TYPES_BY_FIRST_BYTE[direction].get(first)
    if kind is None:
        raise Refused(Drop.UNKNOWN_TYPE if first >> 5 == VERSION else Drop.UNKNOWN_VERSION)
    return kind, node_id, sequence


def claimed_node_id(frame: bytes) -> int | None:
    """The node that a frame names, however broken the rest is. Nothing vouches for it."""
    return int.from_bytes(frame[1:5]) if len(frame) >= 5 else None


def direction_of(frame: bytes) -> int:
    """`UP` or `DOWN`, for a frame that has a whole header."""
    return frame[5] << 16 & DOWN
