"""Where things lie in the flash of a node that has a bootloader (protocol/IMAGES.md)."""

import re
import zlib
from dataclasses import dataclass
from typing import Self

from pagelink_gateway.errors import UserError
from pagelink_protocol.slots import TRAILER_LENGTH

_PIECE = "0x[0-9A-Fa-f]{1,8}[+]0x[0-9A-Fa-f]{1,8}"
_PIECES = f"{_PIECE}(?:,{_PIECE})*"
_LAYOUT = re.compile(
    f"boot=({_PIECE}) slot0=({_PIECE}) slot1=({_PIECE}) "
    f"journal=({_PIECES}) keys=({_PIECES}) log=({_PIECES})"
)


@dataclass(frozen=True)
class Layout:
    """Each range holds addresses. The last three partitions may come in several pieces."""

    text: str
    boot: range
    slots: tuple[range, range]
    journal: tuple[range, ...]
    keys: tuple[range, ...]
    log: tuple[range, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """`text` is a build's PAGELINK_LAYOUT."""
        if not (found := _LAYOUT.fullmatch(text)):
            raise UserError(f"{text[:200]!r} is not a layout of flash.")
        (boot,), (slot0,), (slot1,), journal, keys, log = map(_pieces, found.groups())
        return cls(text, boot, (slot0, slot1), journal, keys, log)

    @property
    def trailers(self) -> tuple[range, ...]:
        return tuple(slot[-TRAILER_LENGTH:] for slot in self.slots)

    @property
    def image_room_bytes(self) -> int:
        return min(map(len, self.slots)) - TRAILER_LENGTH

    @property
    def checksum(self) -> bytes:
        return zlib.crc32(self.text.encode()).to_bytes(4)


def _pieces(text: str) -> tuple[range, ...]:
    pairs = ([int(number, 16) for number in piece.split("+")] for piece in text.split(","))
    return tuple(range(start, start + length) for start, length in pairs)
