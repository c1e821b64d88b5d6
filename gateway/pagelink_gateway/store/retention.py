"""Deleting what is old, a block at a time. Nothing goes while an outbox still holds it.

What detects a repeat stays: the highest number deleted from each stream, and part of each one-way
frame's tag. So do the summaries, which take in whatever they still lack as it is deleted.
"""

from typing import NamedTuple

from ..clock import EARLIEST_REAL_TIME, Moment
from . import indexes, summarising
from .database import Bookkeeping, Database
from .indexes import Span

UNUSED_OUTBOX_S = 30 * 86_400.0
KEPT_TAG_BYTES = 4
# A reading from a clock that was not set, or had jumped back, may be younger than it looks. It goes
# once a later one has gone. Those of this boot are corrected before anything is deleted.
_IS_OLD = f"""
    position > ? AND position <= ? AND received < ? AND (
        position < ? OR received >= {EARLIEST_REAL_TIME} AND NOT COALESCE((
            SELECT behind = 1 AND boot_id <> ? AND first_position <= position
            FROM provisional_times WHERE last_position >= position ORDER BY last_position LIMIT 1
        ), FALSE)
    )
"""
_KEEP_HIGHEST_NUMBERS = f"""
    UPDATE streams AS s SET pruned_below = r.below
    FROM (
        SELECT node_id + 0 AS node_id, stream, MAX(message) + 1 AS below
        FROM readings WHERE {_IS_OLD} GROUP BY node_id + 0, stream
    ) r WHERE s.node_id = r.node_id AND s.stream = r.stream AND s.pruned_below < r.below
"""
_KEEP_TAGS = f"""
    INSERT INTO pruned_tags (node_id, generation, message, tag)
    SELECT node_id, generation, message, SUBSTR(tag, 1, {KEPT_TAG_BYTES}) FROM readings r
    WHERE {_IS_OLD} AND tag IS NOT NULL AND EXISTS (
        SELECT 1 FROM keys
        WHERE node_id = r.node_id AND generation = r.generation AND secret IS NOT NULL
    )
    ON CONFLICT DO NOTHING
"""
_UNINDEX = f"""
    DELETE FROM node_readings
    WHERE (node_id, position) IN (SELECT node_id, position FROM readings WHERE {_IS_OLD})
"""


class Step(NamedTuple):
    deleted: int
    position: int
    """Where the next step starts."""


def prune_readings(
    db: Database, books: Bookkeeping, older_than: float, now: Moment, after: int, most: int
) -> Step | None:
    """Looks at no more than `most` readings past a position. Returns None at the end."""
    published = db.value(
        "SELECT COALESCE(MIN(reading_position), ?) FROM outboxes", books.last_reading
    )
    span = _next_span(db, books, older_than, after)
    if span is None or span.after >= published:
        return None
    first = db.value("SELECT MIN(position) FROM readings WHERE position > ?", span.after)
    span = Span(span.after, min(span.last, published, (first or span.last) + most - 1))
    old = *span, older_than, books.last_pruned, now.boot_id
    highest = db.value(f"SELECT MAX(position + 0) FROM readings WHERE {_IS_OLD}", *old)
    if highest is None:
        return Step(0, span.last)
    if highest > books.last_indexed:
        indexes.catch_up(db, books)
    summarising.note_deleting(db, _IS_OLD, *old)
    for statement in (_KEEP_HIGHEST_NUMBERS, _KEEP_TAGS, _UNINDEX):
        db.run(statement, *old)
    deleted = db.run(f"DELETE FROM readings WHERE {_IS_OLD}", *old)
    indexes.measure_blocks(db, span)
    books.last_pruned = max(books.last_pruned, highest)
    return Step(deleted, span.last)


def prune_commands(db: Database, books: Bookkeeping, older_than: float, now: Moment) -> int:
    published = db.value(
        "SELECT COALESCE(MIN(result_position), ?) FROM outboxes", books.last_result
    )
    # The commands of a node's present stream say which numbers have been given.
    return db.run(
        "DELETE FROM commands WHERE expires < ? AND expires >= ? AND result_position <= ?"
        " AND NOT (created_boot = ? AND created_steady >= ?)"
        " AND id NOT IN (SELECT MAX(c.id) FROM commands c"
        "  JOIN nodes n ON n.node_id = c.node_id AND n.stream = c.stream GROUP BY c.node_id)",
        older_than,
        EARLIEST_REAL_TIME,
        published,
        now.boot,
        older_than - now.wall_offset,
    )


def drop_unused_outboxes(db: Database, now: float) -> list[str]:
    """Returns their names."""
    db.run(
        "UPDATE outboxes SET used = ? WHERE used < ? OR used > ?",
        *(now, EARLIEST_REAL_TIME, now + UNUSED_OUTBOX_S),
    )
    names = db.rows("SELECT name FROM outboxes WHERE used < ?", now - UNUSED_OUTBOX_S)
    for (name,) in names:
        db.run("DELETE FROM outboxes WHERE name = ?", name)
    return [name for (name,) in names]


def _next_span(db: Database, books: Bookkeeping, older_than: float, after: int) -> Span | None:
    """The rest of the next block that may hold an old reading."""
    block = db.value(
        "SELECT MIN(block) FROM blocks WHERE block >= ? AND earliest < ?",
        (after + 1) // indexes.BLOCK,
        older_than,
    )
    if block is None:
        after = max(after, books.last_indexed)
        block = (after + 1) // indexes.BLOCK
    whole = indexes.block_span(block)
    span = Span(max(after, whole.after), min(whole.last, books.last_reading))
    return span if span.after < span.last else None
