"""The bodies of sealed frames (SPEC sections 1 and 5).

`decode` raises `Refused(Drop.MALFORMED)` for a body that is not as its type says.
"""

import struct
from bisect import bisect_right
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

from .backlog import Boot, Clock, Reopen
from .batches import Batch, Part
from .errors import Drop, Refused
from .firmware_messages import Chunk, Firmware, Offer, Update
from .frames import FrameType
from .key_messages import Exchange, KeyPart, KeyRequest

MAX_DESCRIPTION = 2048
MAX_OFFSET = 0xFFFF
MAX_COMMAND_NUMBER = 0xFFFFFF
COMMAND_PREFIX_LENGTH = 7
AGE_OFF_SCALE = 0xFFFF

COMMAND_FOLLOWS = 0x01
SEND_DESCRIPTION = 0x02
KNOWS_BATCHES = 0x04
NEW_KEY_AWAITS = 0x08
ERASE_OLDER_KEYS = 0x10
SEND_REPORT = 0x20
SEND_UPDATE = 0x40
LONGEST_COMMAND_LIFETIME_S = 124.0
"""The longest that any node takes a COMMAND after the uplink that it names."""
_LISTENS = 0x01
_HAS_DESCRIPTION = 0x02
_HOLDS_OLDER_KEY = 0x40

_OPEN = struct.Struct(">8sI")
_STATE = struct.Struct(">3sIHHB")
_DESCRIBE = struct.Struct(">HH")
_READING = struct.Struct(">HBH")
_READING_PREFIX_LENGTH = _READING.size
_WORD = struct.Struct(">I")
_ACK = struct.Struct(">BI")
_COMMAND = struct.Struct(">3s3sB")


class Content(IntEnum):
    RAW = 0
    CHANNELS = 1
    PROTOBUF = 2


class Extension(IntFlag):
    """What a node has of SPEC sections 12 to 15 and 20, as its STATE gives it."""

    NONE = 0
    BATCHES = 0x04
    TIMED_COMMANDS = 0x08
    RESET = 0x10
    BACKLOG = 0x20
    REPORT = 0x80
    ALL = 0xBC


class Status(IntEnum):
    """What a node says of a command. 128 to 255 are the application's."""

    DONE = 0
    UNKNOWN_CHANNEL = 1
    BAD_VALUE = 2
    READ_ONLY = 3
    UNSUPPORTED_CONTENT = 4
    FAILED = 5


def encode_age(milliseconds: int) -> int:
    exponent = max(0, milliseconds.bit_length() - 16)
    return AGE_OFF_SCALE if exponent > 15 else exponent << 12 | milliseconds >> exponent + 4


def decode_age(age: int) -> int:
    """In milliseconds."""
    return (age & 0xFFF) << (age >> 12) + 4


def _exactly(layout: struct.Struct, body: bytes) -> tuple[Any, ...]:
    if len(body) != layout.size:
        raise Refused(Drop.MALFORMED)
    return layout.unpack(body)


def _start_of(layout: struct.Struct, body: bytes) -> tuple[Any, ...]:
    return _exactly(layout, body[: layout.size])


class Open(NamedTuple):
    stream_id: bytes
    base: int

    def encode(self) -> bytes:
        return _OPEN.pack(*self)

    @staticmethod
    def decode(body: bytes) -> "Open":
        return Open(*_exactly(_OPEN, body))


class State(NamedTuple):
    mark: int
    """The command mark: the highest command number that the node has run in this stream."""
    description_hash: int | None
    heartbeat_s: int
    mtu: int
    listens: bool
    extensions: Extension = Extension.NONE
    holds_older_key: bool = False

    def encode(self) -> bytes:
        flags = self.listens * _LISTENS | (self.description_hash is not None) * _HAS_DESCRIPTION
        flags |= self.extensions.value | self.holds_older_key * _HOLDS_OLDER_KEY
        return _STATE.pack(
            self.mark.to_bytes(3), self.description_hash or 0, self.heartbeat_s, self.mtu, flags
        )

    @staticmethod
    def decode(body: bytes) -> "State":
        mark, digest, heartbeat_s, mtu, flags = _exactly(_STATE, body)
        digest = digest if flags & _HAS_DESCRIPTION else None
        listens, extensions = bool(flags & _LISTENS), Extension(flags & Extension.ALL.value)
        older = bool(flags & _HOLDS_OLDER_KEY)
        return State(int.from_bytes(mark), digest, heartbeat_s, mtu, listens, extensions, older)


class Describe(NamedTuple):
    offset: int
    total: int
    part: bytes

    def encode(self) -> bytes:
        return _DESCRIBE.pack(self.offset, self.total) + self.part

    @staticmethod
    def decode(body: bytes) -> "Describe":
        offset, total = _start_of(_DESCRIBE, body)
        part = body[_DESCRIBE.size :]
        if not part or not offset + len(part) <= total <= MAX_DESCRIPTION:
            raise Refused(Drop.MALFORMED)
        return Describe(offset, total, part)


class Reading(NamedTuple):
    offset: int
    content: int
    age_ms: int
    payload: bytes

    def encode(self) -> bytes:
        return _READING.pack(self.offset, self.content, encode_age(self.age_ms)) + self.payload

    @staticmethod
    def decode(body: bytes) -> "Reading":
        return Reading(*unpack_reading(body))


def unpack_reading(body: bytes) -> tuple[int, int, int, bytes]:
    """The fields of a `Reading`, for the path on which building one would cost too much."""
    try:
        offset, content, age = _READING.unpack_from(body)
    except struct.error:
        raise Refused(Drop.MALFORMED) from None
    return offset, content, age and decode_age(age), body[_READING_PREFIX_LENGTH:]


class Heartbeat(NamedTuple):
    lost: int

    @property
    def reference(self) -> int:
        return self.lost & 0xFFFFFF

    def encode(self) -> bytes:
        return _WORD.pack(self.lost)

    @staticmethod
    def decode(body: bytes) -> "Heartbeat":
        return Heartbeat(*_exactly(_WORD, body))


class Result(NamedTuple):
    number: int
    status: int

    def encode(self) -> bytes:
        return _WORD.pack(self.number << 8 | self.status)

    @staticmethod
    def decode(body: bytes) -> "Result":
        return Result(*divmod(_exactly(_WORD, body)[0], 256))


class OneWay(NamedTuple):
    content: int
    payload: bytes

    def encode(self) -> bytes:
        return bytes([self.content]) + self.payload

    @staticmethod
    def decode(body: bytes) -> "OneWay":
        if not body:
            raise Refused(Drop.MALFORMED)
        return OneWay(body[0], body[1:])


class Refusal(NamedTuple):
    """A one-way frame with an empty body, which stands for one reading that the node refused."""

    def encode(self) -> bytes:
        return b""


class Ack(NamedTuple):
    flags: int
    kind: int
    reference: int
    high_water_mark: int | None = None
    """Only in the ACK of REOPEN."""

    def encode(self) -> bytes:
        mark = b"" if self.high_water_mark is None else _WORD.pack(self.high_water_mark)
        return pack_ack(self.flags, self.kind, self.reference) + mark

    @staticmethod
    def decode(body: bytes) -> "Ack":
        flags, word = _start_of(_ACK, body)
        kind, rest = word >> 24, body[_ACK.size :]
        if kind == FrameType.REOPEN:
            return Ack(flags, kind, word & 0xFFFFFF, *_exactly(_WORD, rest))
        if rest:
            raise Refused(Drop.MALFORMED)
        return Ack(flags, kind, word & 0xFFFFFF)


def pack_ack(flags: int, kind: int, reference: int) -> bytes:
    return _ACK.pack(flags, kind << 24 | reference)


class Command(NamedTuple):
    number: int
    uplink_sequence: int
    content: int
    payload: bytes

    def encode(self) -> bytes:
        numbers = self.number.to_bytes(3), self.uplink_sequence.to_bytes(3)
        return _COMMAND.pack(*numbers, self.content) + self.payload

    @staticmethod
    def decode(body: bytes) -> "Command":
        number, uplink, content = _start_of(_COMMAND, body)
        payload = body[_COMMAND.size :]
        return Command(int.from_bytes(number), int.from_bytes(uplink), content, payload)


_LIVES_MS = [(4 + code % 4) << code // 4 for code in range(64)]
SHORTEST_LIFE_MS = _LIVES_MS[0]


class TimedCommand(NamedTuple):
    number: int
    uplink_sequence: int
    content: int
    payload: bytes
    life_ms: int
    """It is rounded down on the wire, and must be at least `SHORTEST_LIFE_MS`."""

    def encode(self) -> bytes:
        content = (bisect_right(_LIVES_MS, self.life_ms) - 1) << 2 | self.content
        return Command(self.number, self.uplink_sequence, content, self.payload).encode()

    @staticmethod
    def decode(body: bytes) -> "TimedCommand":
        number, uplink, content, payload = Command.decode(body)
        return TimedCommand(number, uplink, content & 3, payload, _LIVES_MS[content >> 2])


class Poll(NamedTuple):
    def encode(self) -> bytes:
        return b""

    @staticmethod
    def decode(body: bytes) -> "Poll":
        if body:
            raise Refused(Drop.MALFORMED)
        return Poll()


Message = (
    Open
    | State
    | Describe
    | Reading
    | Heartbeat
    | Result
    | OneWay
    | Ack
    | Command
    | Poll
    | TimedCommand
    | Batch
    | Part
    | Reopen
    | Boot
    | Clock
    | Exchange
    | KeyRequest
    | KeyPart
    | Firmware
    | Update
    | Offer
    | Chunk
)

BODIES: dict[FrameType, type[Message]] = {
    FrameType.OPEN: Open,
    FrameType.STATE: State,
    FrameType.DESCRIBE: Describe,
    FrameType.READING: Reading,
    FrameType.READING_UNCONFIRMED: Reading,
    FrameType.HEARTBEAT: Heartbeat,
    FrameType.RESULT: Result,
    FrameType.ONE_WAY: OneWay,
    FrameType.ONE_WAY_FIRST: OneWay,
    FrameType.ACK: Ack,
    FrameType.COMMAND: Command,
    FrameType.POLL: Poll,
    FrameType.TIMED_COMMAND: TimedCommand,
    FrameType.BATCH: Batch,
    FrameType.PART: Part,
    FrameType.REOPEN: Reopen,
    FrameType.BOOT: Boot,
    FrameType.CLOCK: Clock,
    FrameType.EXCHANGE: Exchange,
    FrameType.EXCHANGE_REPLY: Exchange,
    FrameType.KEY_REQUEST: KeyRequest,
    FrameType.KEY_PART: KeyPart,
    FrameType.FIRMWARE: Firmware,
    FrameType.UPDATE: Update,
    FrameType.OFFER: Offer,
    FrameType.CHUNK: Chunk,
}


def decode_body(kind: FrameType, body: bytes) -> Message | Refusal:
    """What the plaintext of a sealed frame of any type says."""
    layout = BODIES[kind]
    return Refusal() if layout is OneWay and not body else layout.decode(body)
