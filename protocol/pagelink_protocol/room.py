"""How long a reading may be (SPEC sections 1 and 11)."""

from .frames import HEADER_LENGTH, MAX_PLAINTEXT
from .messages import Content

QUEUE_OVERHEAD = 6
"""What a reading takes in a C node's queue, on top of its payload."""

SMALLEST_MTU_FOR_FULL_TAG = 36
"""With less, a node needs a key with a 12-byte tag."""

_READING_PREFIX_LENGTH = 5
_ONE_WAY_PREFIX_LENGTH = 1
_CONTENTS = frozenset(Content)


def body_room(mtu: int, tag_length: int) -> int:
    return min(mtu - HEADER_LENGTH - tag_length, MAX_PLAINTEXT)


def payload_room(mtu: int, tag_length: int, *, one_way: bool = False) -> int:
    """The longest payload that one frame can carry."""
    prefix = _ONE_WAY_PREFIX_LENGTH if one_way else _READING_PREFIX_LENGTH
    return body_room(mtu, tag_length) - prefix


def is_sendable(content: int, payload: bytes, room: int) -> bool:
    return content in _CONTENTS and len(payload) <= room
