"""The indexes and counts of readings, which are brought up to date in bulk.

They cover the positions up to `books.last_indexed`. Whoever reads them adds the later readings.
"""

import math
from typing import NamedTuple

from .database import Bookkeeping, Database

UNINDEXED_READINGS = 16_384
BLOCK = 4096
TIME = "received - age_ms / 1000.0"
# The + keeps the database from going through all readings in the order of the unique key.
RECENT_STREAMS = """
    SELECT node_id + 0 AS node_id, stream, COUNT(*) AS stored, MAX(message) + 1 AS numbered
    FROM readings WHERE position > ? GROUP BY node_id + 0, stream
"""
_ADD_TO_NODES = """
    INSERT INTO node_readings (node_id, position)
    SELECT node_id, position FROM readings WHERE position > ? ORDER BY node_id + 0
"""
_ADD_TO_COUNTS = """
    INSERT INTO activity AS a (node_id, readings)
    SELECT node_id + 0, COUNT(*) FROM readings WHERE position > ? GROUP BY node_id + 0
    ON CONFLICT (node_id) DO UPDATE SET readings = a.readings + excluded.readings
"""
_ADD_TO_STREAMS = f"""
    UPDATE streams AS s SET
        stored = s.stored + r.stored,
        numbered = CASE WHEN r.numbered > s.numbered THEN r.numbered ELSE s.numbered END
    FROM ({RECENT_STREAMS}) r WHERE s.node_id = r.node_id AND s.stream = r.stream
"""


class Span(NamedTuple):
    """The positions above `after`, up to and with `last`."""

    after: int
    last: int


def catch_up_if_due(db: Database, books: Bookkeeping) -> None:
    if books.last_reading - books.last_indexed >= UNINDEXED_READINGS:
        catch_up(db, books)


def catch_up(db: Database, books: Bookkeeping) -> None:
    for statement in (_ADD_TO_NODES, _ADD_TO_COUNTS, _ADD_TO_STREAMS):
        db.run(statement, books.last_indexed)
    measure_blocks(db, Span(books.last_indexed, books.last_reading))
    books.last_indexed = books.last_reading


def block_span(block: int) -> Span:
    return Span(block * BLOCK - 1, (block + 1) * BLOCK - 1)


def measure_blocks(db: Database, changed: Span) -> None:
    """Call it when readings in the span have come, gone or been given other times."""
    for block in range((changed.after + 1) // BLOCK, changed.last // BLOCK + 1):
        db.run("DELETE FROM blocks WHERE block = ?", block)
        ((earliest, latest),) = db.rows(
            f"SELECT MIN({TIME}), MAX({TIME}) FROM readings WHERE position > ? AND position <= ?",
            *block_span(block),
        )
        if earliest is not None:
            db.insert("blocks (block, earliest, latest)", [(block, earliest, latest)])


def spans_between(
    db: Database, books: Bookkeeping, since: float | None, until: float | None, after: int = 0
) -> list[Span]:
    """The indexed positions that may hold readings of these times, in rising order.

    Blocks that end by the position `after` are passed over.
    """
    if since is None and until is None:
        return [Span(0, books.last_indexed)]
    spans: list[Span] = []
    for (block,) in db.rows(
        "SELECT block FROM blocks WHERE block >= ? AND latest >= ? AND earliest < ? ORDER BY block",
        (after + 1) // BLOCK,
        -math.inf if since is None else since,
        math.inf if until is None else until,
    ):
        start, last = block_span(block)
        if spans and spans[-1].last == start:
            start = spans.pop().after
        spans.append(Span(start, min(last, books.last_indexed)))
    return spans


def walk(
    span: Span,
    node_id: int | None,
    since: float | None,
    until: float | None,
    *,
    indexed: bool,
    newest: bool,
) -> tuple[str, list[object]]:
    """A query for positions, and its parameters but for the last, which is its limit.

    It walks one index in order, and leaves the database no other way to take.
    """
    table, node, time = "readings", "node_id + 0", TIME
    if indexed and node_id is not None:
        table, node = "node_readings i", "node_id"
        time = f"(SELECT {time} FROM readings WHERE position = i.position)"
    filters = {f"{node} = ?": node_id, f"{time} >= ?": since, f"{time} < ?": until}
    given = {sql: value for sql, value in filters.items() if value is not None}
    positions = (
        f"SELECT position FROM {table} WHERE position > ? AND position <= ?"
        f"{''.join(f' AND {sql}' for sql in given)}"
        f" ORDER BY position {'DESC' if newest else 'ASC'} LIMIT ?"
    )
    return positions, [*span, *given.values()]
