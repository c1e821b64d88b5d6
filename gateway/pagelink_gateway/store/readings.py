"""Storing readings once, and reading them back decoded."""

from collections.abc import Sequence
from dataclasses import fields, make_dataclass, replace
from functools import cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from pagelink_protocol.errors import FormatError

from ..clock import Moment
from ..core.batch import NewReading
from ..errors import UserError
from ..model import Reading, ReadingQuery
from . import indexes, nodes, timekeeping
from .database import Bookkeeping, Database
from .indexes import Span
from .payload_formats import Codecs

MAX_PER_QUERY = 10_000
_COLUMNS = (
    "position, node_id, generation, stream, message, received, age_ms, content, payload,"
    " description_hash"
)
SCHEMA_ID = """
    COALESCE((
        SELECT schema_id FROM earlier_schemas
        WHERE node_id = r.node_id AND generation = r.generation AND last_position >= r.position
        ORDER BY last_position LIMIT 1
    ), k.schema_id)
"""
"""That of the reading `r`, whose key is `k`."""
_SELECT = f"""
    SELECT r.position, n.name, r.node_id, r.stream, r.message, r.received, r.age_ms, r.content,
        r.payload, r.earliest, d.description, {SCHEMA_ID}
    FROM ({{}}) r
    JOIN nodes n ON n.node_id = r.node_id
    JOIN keys k ON k.node_id = r.node_id AND k.generation = r.generation
    LEFT JOIN descriptions d ON d.node_id = r.node_id AND d.hash = r.description_hash
"""
_DELETE_IF_PRUNED_BEFORE = """
    DELETE FROM readings AS r WHERE position >= ? AND message < (
        SELECT pruned_below FROM streams WHERE node_id = r.node_id AND stream = r.stream
    )
"""
_UnfrozenReading = make_dataclass("Reading", [each.name for each in fields(Reading)], slots=True)
"""Filling a frozen dataclass takes five times as long, so a reading is frozen once it is full."""


class ReadingRow(NamedTuple):
    node_id: int
    generation: int
    stream: bytes
    message: int
    received: float
    """In steady time."""
    age_ms: int
    content: int
    payload: bytes
    description_hash: int | None
    tag: bytes | None = None
    earliest: float | None = None
    fixed_share: float | None = None
    boot_began: int | None = None


def insert(db: Database, books: Bookkeeping, rows: Sequence[ReadingRow], now: Moment) -> list[int]:
    """Returns the indexes of the readings that had been stored before."""
    dated = (row._replace(received=row.received + now.wall_offset) for row in rows)
    placed = ((position, *row) for position, row in enumerate(dated, books.last_reading + 1))
    values: list[object] = list(chain.from_iterable(placed))
    columns = f"{_COLUMNS}, tag, earliest, fixed_share, boot_began"
    return _insert(db, books, columns, values, len(rows), now)


def insert_from_sessions(
    db: Database, books: Bookkeeping, new: Sequence[NewReading], now: Moment
) -> list[int]:
    """As `insert`, for the path that every confirmed reading takes."""
    offset = now.wall_offset
    values: list[object] = []
    for position, reading in enumerate(new, books.last_reading + 1):
        session, message, received, age_ms, content, payload, _ = reading
        # sqlite3 binds a bytearray several times faster than bytes.
        values += (
            position,
            session.node_id,
            session.generation,
            bytearray(session.stream),
            message,
            received + offset,
            age_ms,
            content,
            bytearray(payload),
            session.state and session.state.description_hash,
        )
    return _insert(db, books, _COLUMNS, values, len(new), now)


def _insert(
    db: Database, books: Bookkeeping, columns: str, values: list[object], count: int, now: Moment
) -> list[int]:
    if not count:
        return []
    first = books.last_reading + 1
    books.last_reading += count
    stored = db.insert_values(
        f"readings ({columns})", values, count, "ON CONFLICT (node_id, stream, message) DO NOTHING"
    )
    if books.last_pruned:
        stored -= db.run(_DELETE_IF_PRUNED_BEFORE, first)
    timekeeping.note_dated(db, Span(first - 1, books.last_reading), now)
    indexes.catch_up_if_due(db, books)
    if stored == count:
        return []
    taken = {row[0] for row in db.rows("SELECT position FROM readings WHERE position >= ?", first)}
    return [index for index in range(count) if first + index not in taken]


def query(db: Database, books: Bookkeeping, wanted: ReadingQuery) -> list[Reading]:
    if not 1 <= wanted.limit <= MAX_PER_QUERY:
        raise UserError(f"One query gives 1 to {MAX_PER_QUERY:,} readings.")
    if not 0 <= wanted.after_position < 1 << 63:
        raise UserError(f"There is no position {wanted.after_position}.")
    node_id = None if wanted.node is None else nodes.find(db, wanted.node, or_removed=True)
    spans = indexes.spans_between(db, books, wanted.since, wanted.until, wanted.after_position)
    spans.append(Span(books.last_indexed, books.last_reading))
    found: list[Reading] = []
    for span in reversed(spans) if wanted.newest else spans:
        span = Span(max(span.after, wanted.after_position), span.last)
        if span.after < span.last and len(found) < wanted.limit:
            rest = replace(wanted, limit=wanted.limit - len(found))
            found += _query_span(db, span, node_id, rest, indexed=span.last <= books.last_indexed)
    return sorted(found, key=lambda reading: reading.position)


def _query_span(
    db: Database, span: Span, node_id: int | None, wanted: ReadingQuery, *, indexed: bool
) -> list[Reading]:
    positions, given = indexes.walk(
        span, node_id, wanted.since, wanted.until, indexed=indexed, newest=wanted.newest
    )
    return select(db, db.is_among("position", positions), *given, wanted.limit)


def select(db: Database, condition: str, *parameters: object) -> list[Reading]:
    """Oldest first. Every reading that is published comes through this loop."""
    selection = f"SELECT {_COLUMNS}, earliest FROM readings WHERE {condition}"
    rows = db.rows(_SELECT.format(selection), *parameters)
    rows.sort(key=itemgetter(0))
    codec_of, found = cache(Codecs(db).get), []
    for (
        position, name, node_id, stream, message, received, age_ms, content, payload, earliest,
        description, schema_id,
    ) in rows:  # fmt: skip
        try:
            codec = codec_of(description, schema_id)
            values, units = codec.decode(content, payload)
            events, problem = codec.events_in(content, values), None
        except FormatError as error:
            values, units, events, problem = {}, {}, (), str(error)
        stream = stream.hex()
        reading = _UnfrozenReading(
            f"{stream}-{message}", position, name, node_id, stream, message,
            received - age_ms / 1000, received, content, payload, values, units, problem, earliest,
            events,
        )  # fmt: skip
        reading.__class__ = Reading
        found.append(reading)
    return found
