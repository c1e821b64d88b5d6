"""Finding the records of the counter journal (SPEC section 9) and of the keys (KEYS.md)."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from pagelink_protocol.identity import Identity
from pagelink_protocol.keys import BINDING_LENGTH

COUNTER_RECORD_BYTES = 16
TWO_WAY = bytes(BINDING_LENGTH)

_FORMAT = 1
_KEY_RECORD_PREFIX_BYTES = 26


class CounterRecord(NamedTuple):
    binding: bytes
    limit: int
    address: int


def counter_record(limit: int, binding: bytes = TWO_WAY) -> bytes:
    start = bytes([_FORMAT]) + binding + limit.to_bytes(4)
    return start + zlib.crc32(start).to_bytes(4)


def counter_records(page: bytes, address: int) -> Iterator[CounterRecord]:
    for at in range(0, len(page), COUNTER_RECORD_BYTES):
        slot = page[at : at + COUNTER_RECORD_BYTES]
        binding, limit = slot[1:8], int.from_bytes(slot[8:12])
        if slot == counter_record(limit, binding):
            yield CounterRecord(binding, limit, address + at)


def key_records(page: bytes, identity: Identity) -> Iterator[tuple[int, bytes]]:
    """The serial and the slot of each record that is bound to this identity."""
    encoded = identity.encode()
    binding = zlib.crc32(encoded[:12] + encoded[-4:])
    length = _KEY_RECORD_PREFIX_BYTES + 3 * len(identity.key)
    slot_bytes = length + -length % 4
    for at in range(0, len(page) - slot_bytes + 1, slot_bytes):
        slot = page[at : at + slot_bytes]
        if slot[4] == _FORMAT and int.from_bytes(slot[:4]) == zlib.crc32(slot[4:length], binding):
            yield int.from_bytes(slot[6:10]), slot
