"""Reading a log, and packing it into pages of another size (protocol/LOG.md).

This is for flash with a write unit of 4 bytes.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pagelink_protocol.framing import crc16

LEAD_BYTES = 4
HEADER_BYTES = 16

_FORMAT = 1
_FIRST_READING, _CUT, _PIECE, _MARKER, _VALUE, _PAGE_HEADER = 1, 4, 5, 6, 13, 14
_HEADER = struct.Struct(">BIHI")
_MARKER_FIELDS = struct.Struct(">7I")
_PROGRESS_KEY = b"\xff\x00"
_LONGEST_BODY = 0xFFF
_RECORD_OVERHEAD = 4
_LEAST_PIECE_BYTES = 32
_SPARE_BYTES = 2048
"""Left in the last page, so that the node can boot and deliver before it erases the first."""


class Position(NamedTuple):
    """A marker's fields."""

    boot: int
    number: int
    ordinal: int
    uptime: int
    first_ordinal: int
    earlier_boots: int
    description_hash: int

    def moved(self, readings: int) -> "Position":
        return self._replace(number=self.number + readings, ordinal=self.ordinal + readings)


class Reading(NamedTuple):
    at: Position
    content: int
    payload: bytes


@dataclass(frozen=True)
class Log:
    node_id: int
    values: dict[bytes, bytes] = field(repr=False)
    readings: Sequence[Reading] = field(repr=False)
    end: Position | None
    """That of the next reading. A log with no backlog has none."""

    @property
    def undelivered(self) -> int:
        settled = int.from_bytes(self.values.get(_PROGRESS_KEY, b"")[8:12])
        return sum(reading.at.ordinal >= settled for reading in self.readings)

    @property
    def has_settings(self) -> bool:
        return any(key < _PROGRESS_KEY for key in self.values)


class _Record(NamedTuple):
    kind: int
    body: bytes
    damaged_before: int


def page_number(page: bytes, pages: int) -> int | None:
    """None unless it starts as a page of a log of that many pages does."""
    header = _header(page, pages)
    return header and header[1]


def read_log(pages: Sequence[bytes]) -> Log | None:
    headers = [_header(page, len(pages)) for page in pages]
    if (newest := max(filter(None, headers), default=None)) is None:
        return None
    (node_id, number), place = newest, headers.index(newest)
    in_order = [
        list(_records(pages[place - back]))
        for back in reversed(range(len(pages)))
        if headers[place - back] == (node_id, number - back)
    ]
    values = {each.body[:2]: each.body[2:] for each in in_order[-1] if each.kind == _VALUE}
    return Log(node_id, {key: value for key, value in values.items() if value}, *_backlog(in_order))


def fitted(log: Log, pages: int, page_bytes: int) -> Log:
    """Without the oldest readings, if there is no room for them."""

    def fits(first: int) -> bool:
        packed = pack_log(replace(log, readings=log.readings[first:]), pages, page_bytes)
        return (len(packed), len(packed[-1])) <= (pages, page_bytes - _SPARE_BYTES)

    first = 0 if fits(0) else bisect_left(range(len(log.readings)), True, key=fits)
    return replace(log, readings=log.readings[first:])


def pack_log(log: Log, pages: int, page_bytes: int) -> list[bytes]:
    """The used part of each page, oldest first. They belong at the ring's first places."""
    packer = _Packer(log, pages, page_bytes)
    for reading in log.readings:
        packer.add(reading)
    if log.end:
        packer.mark(log.end, exactly=True)
    return [bytes(page) for page in packer.pages]


def _header(page: bytes, pages: int) -> tuple[int, int] | None:
    """The node id and the page's number."""
    body = page[2 : 2 + _HEADER.size]
    if len(body) < _HEADER.size or not page.startswith(_record(_PAGE_HEADER, body)):
        return None
    its_format, node_id, its_pages, number = _HEADER.unpack(body)
    return (node_id, number) if (its_format, its_pages) == (_FORMAT, pages) else None


def _record(kind: int, body: bytes) -> bytes:
    start = (kind << 12 | len(body)).to_bytes(2) + body
    return start + (crc16(start) % 0xFFFF).to_bytes(2) + b"\xff" * (-len(body) % 4)


def _records(page: bytes) -> Iterator[_Record]:
    at = damaged = 0
    while (
        at + _RECORD_OVERHEAD <= len(page) and (tag := int.from_bytes(page[at : at + 2])) != 0xFFFF
    ):
        if tag == 0:
            at += LEAD_BYTES
            continue
        kind, length = divmod(tag, _LONGEST_BODY + 1)
        body = page[at + 2 : at + 2 + length]
        if page.startswith(_record(kind, body)[: length + _RECORD_OVERHEAD], at):
            yield _Record(kind, body, damaged)
            damaged = 0
        else:
            damaged += 1
        at += _RECORD_OVERHEAD + length + -length % 4


def _backlog(pages: Sequence[Sequence[_Record]]) -> tuple[list[Reading], Position | None]:
    """The readings that a node would find, and where it would go on."""
    readings: list[Reading] = []
    end: Position | None = None
    cut: Reading | None = None
    length = 0
    for records in pages:
        is_known, is_marked, damaged = False, False, 0
        for kind, body, damaged_before in records:
            damaged += damaged_before
            if kind == _MARKER and len(body) == _MARKER_FIELDS.size:
                end = Position(*_MARKER_FIELDS.unpack(body))
                if cut and (is_marked or end.ordinal != cut.at.ordinal + 1):
                    cut = None
                is_known, is_marked, damaged = True, True, 0
            elif kind == _PIECE and cut and not damaged_before:
                cut = cut._replace(payload=cut.payload + body)
            elif _FIRST_READING <= kind <= _CUT and is_known and end:
                cut, length = _reading(kind, body, end, damaged)
                is_known, damaged = cut is not None, 0
                end = cut.at.moved(1) if cut else end
            elif is_marked:
                cut = None
            if cut and len(cut.payload) >= length:
                readings.append(cut._replace(payload=cut.payload[:length]))
                cut = None
    return readings, end


def _reading(kind: int, body: bytes, at: Position, damaged: int) -> tuple[Reading | None, int]:
    """Its start and its whole length, if it follows from the records before it."""
    head_bytes = 6 if kind == _CUT else 4
    if len(body) < head_bytes:
        return None, 0
    missed = (body[0] - at.number) % 256
    uptime = at.uptime & 0xFF000000 | int.from_bytes(body[1:4])
    if missed > damaged or uptime < at.uptime:
        return None, 0
    length, content = len(body) - head_bytes, kind - _FIRST_READING
    if kind == _CUT:
        length, content = divmod(int.from_bytes(body[4:6]), 4)
    return Reading(at.moved(missed)._replace(uptime=uptime), content, body[head_bytes:]), length


class _Packer:
    def __init__(self, log: Log, pages: int, page_bytes: int) -> None:
        self._log, self._ring_pages, self._page_bytes = log, pages, page_bytes
        self._at = log.readings[0].at if log.readings else log.end
        self.pages: list[bytearray] = []
        self._start_page()

    def mark(self, position: Position, *, exactly: bool = False) -> None:
        """Writes a marker, unless a reading's own record will say enough."""
        at, self._at = self._at, position
        follows = (
            at is not None
            and position._replace(uptime=at.uptime) == at
            and at.uptime <= position.uptime <= (at.uptime if exactly else at.uptime | 0xFFFFFF)
        )
        if follows:
            return
        if self._room < _MARKER_FIELDS.size:
            self._start_page()
        else:
            self.pages[-1] += _record(_MARKER, _MARKER_FIELDS.pack(*position))

    def add(self, reading: Reading) -> None:
        at, content, payload = reading
        self.mark(at)
        if self._room < _LEAST_PIECE_BYTES:
            self._start_page()
        kind, head = (
            _FIRST_READING + content,
            (at.number % 256 << 24 | at.uptime % 2**24).to_bytes(4),
        )
        if len(head) + len(payload) > self._room:
            kind, head = _CUT, head + (4 * len(payload) + content).to_bytes(2)
        self._at = at.moved(1)
        rest = head + payload
        while rest:
            if self._room < _LEAST_PIECE_BYTES:
                self._start_page()
            body, rest = rest[: self._room], rest[self._room :]
            self.pages[-1] += _record(kind, body)
            kind = _PIECE

    @property
    def _room(self) -> int:
        """For the body of one more record."""
        return min(_LONGEST_BODY, self._page_bytes - len(self.pages[-1]) - _RECORD_OVERHEAD)

    def _start_page(self) -> None:
        # The numbers leave room below them for the ring's places that are still empty.
        number = self._ring_pages + len(self.pages)
        header = _HEADER.pack(_FORMAT, self._log.node_id, self._ring_pages, number)
        page = bytearray(_record(_PAGE_HEADER, header))
        for key, value in sorted(self._log.values.items()):
            page += _record(_VALUE, key + value)
        if self._at:
            page += _record(_MARKER, _MARKER_FIELDS.pack(*self._at))
        self.pages.append(page)
