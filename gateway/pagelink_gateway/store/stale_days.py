"""Taking readings out of the summaries again, when their time or their meaning changes.

A reading is in the summaries if its position is up to `summarised.position`, unless a stale day
holds it. Every transaction that changes one of the three keeps that true.
"""

from collections.abc import Sequence

from ..summaries.cells import unpack
from . import indexes, summaries
from .database import Database
from .indexes import Span
from .summaries import DAY, LENGTHS, LEVELS, TIMES

_WIDEN = """
    ON CONFLICT (node_id, day) DO UPDATE SET
        after_position = CASE WHEN excluded.after_position < s.after_position
            THEN excluded.after_position ELSE s.after_position END,
        last_position = CASE WHEN excluded.last_position > s.last_position
            THEN excluded.last_position ELSE s.last_position END
"""


def milliseconds(seconds: float) -> int:
    return min(max(round(seconds * 1000), TIMES.start), TIMES.stop - 1)


def summarised_position(db: Database) -> int:
    position: int = db.value("SELECT position FROM summarised")
    return position


def revise(db: Database) -> None:
    """Makes any gateway drop the summaries that it is working out."""
    db.run("UPDATE summarised SET revision = revision + 1")


def of_nodes(db: Database, node_ids: Sequence[int]) -> dict[tuple[int, int], Span]:
    rows = db.rows_among(
        "SELECT node_id, day, after_position, last_position FROM stale_days WHERE node_id IN",
        node_ids,
    )
    return {(node_id, day): Span(after, last) for node_id, day, after, last in rows}


def note_new_meaning(db: Database, node_id: int, *, of_all: bool = False) -> None:
    """The node's undecoded readings, or all of them, may now decode otherwise."""
    revise(db)
    which = "whole IS NOT NULL" if of_all else "undecoded = 1"
    for (row,) in db.rows(
        f"SELECT id FROM summaries WHERE id BETWEEN ? AND ? AND {which}",
        *summaries.ids_between(node_id, DAY, TIMES),
    ):
        _reset(db, node_id, summaries.start_of(row) // LENGTHS[DAY])
    if of_all and summaries.first_time(db, node_id) is None:
        db.run("DELETE FROM series WHERE node_id = ?", node_id)


def note_moving(db: Database, moved: Span) -> None:
    """Call it both before and after these readings are given other times."""
    revise(db)
    moved = Span(moved.after, min(moved.last, summarised_position(db)))
    rows = db.rows(
        f"SELECT node_id, {indexes.TIME} FROM readings WHERE position > ? AND position <= ?", *moved
    )
    for node_id, day in {(node_id, milliseconds(time) // LENGTHS[DAY]) for node_id, time in rows}:
        _reset(db, node_id, day)
        _mark(db, node_id, day, moved)


def _reset(db: Database, node_id: int, day: int) -> None:
    """Leaves in the day's rows only what retention has deleted."""
    times = range(day * LENGTHS[DAY], (day + 1) * LENGTHS[DAY])
    row = summaries.row_id(node_id, DAY, times.start)
    if (packed := db.value("SELECT whole FROM summaries WHERE id = ?", row)) is None:
        return
    cell = unpack(packed, times.start)
    last = min(cell.highest_position, summarised_position(db))
    _mark(db, node_id, day, Span(cell.lowest_position - 1, last))
    for level in LEVELS:
        ids = summaries.ids_between(node_id, level, times)
        db.run("DELETE FROM summaries WHERE id BETWEEN ? AND ? AND deleted IS NULL", *ids)
        db.run("UPDATE summaries SET whole = NULL, undecoded = 0 WHERE id BETWEEN ? AND ?", *ids)


def _mark(db: Database, node_id: int, day: int, span: Span) -> None:
    db.insert(
        "stale_days AS s (node_id, day, after_position, last_position)",
        [(node_id, day, *span)],
        _WIDEN,
    )
