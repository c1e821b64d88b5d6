"""Taking readings out of the summaries again, when their time or their meaning changes.

A reading is in the summaries if its position is up to `summarised.position`, unless a stale day
holds it. Every transaction that changes one of the three keeps that true.
"""

from collections.abc import Mapping, Sequence

from ..summaries.cells import unpack
from . import indexes, summaries
from .database import Database, Row
from .indexes import Span
from .summaries import DAY, LENGTHS, LEVELS, TIMES

_FIRST, _LAST = TIMES[0], TIMES[-1]
_WIDEN = """
    ON CONFLICT (node_id, day) DO UPDATE SET
        after_position = CASE WHEN excluded.after_position < s.after_position
            THEN excluded.after_position ELSE s.after_position END,
        last_position = CASE WHEN excluded.last_position > s.last_position
            THEN excluded.last_position ELSE s.last_position END
"""


def milliseconds(seconds: float) -> int:
    time = round(seconds * 1000)
    return time if _FIRST <= time <= _LAST else min(max(time, _FIRST), _LAST)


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
    days = summaries.ids_between(node_id, DAY, TIMES)
    _reset(
        db, db.rows(f"SELECT id, whole FROM summaries WHERE id BETWEEN ? AND ? AND {which}", *days)
    )
    if of_all and summaries.first_time(db, node_id) is None:
        db.run("DELETE FROM series WHERE node_id = ?", node_id)


def note_moving(db: Database, moved: Span) -> None:
    """Call it both before and after these readings are given other times."""
    revise(db)
    moved = Span(moved.after, min(moved.last, summarised_position(db)))
    rows = db.rows(
        f"SELECT node_id, {indexes.TIME} FROM readings WHERE position > ? AND position <= ?", *moved
    )
    days = list({summaries.row_id(node_id, DAY, milliseconds(time)) for node_id, time in rows})
    _reset(
        db, db.rows_among("SELECT id, whole FROM summaries WHERE whole IS NOT NULL AND id IN", days)
    )
    _mark(db, dict.fromkeys(days, moved))


def _reset(db: Database, days: Sequence[Row]) -> None:
    """Leaves in these days, and in the rows beneath them, only what retention has deleted."""
    if not days:
        return
    position, spans = summarised_position(db), {}
    for row, packed in days:
        start = summaries.start_of(row)
        cell, times = unpack(packed, start), range(start, start + LENGTHS[DAY])
        spans[row] = Span(cell.lowest_position - 1, min(cell.highest_position, position))
        for level in LEVELS:
            ids = summaries.ids_between(summaries.node_of(row), level, times)
            db.run("DELETE FROM summaries WHERE id BETWEEN ? AND ? AND deleted IS NULL", *ids)
            db.run(
                "UPDATE summaries SET whole = NULL, undecoded = 0 WHERE id BETWEEN ? AND ?", *ids
            )
    _mark(db, spans)


def _mark(db: Database, spans: Mapping[int, Span]) -> None:
    """They are by the id of the day's row."""
    rows = [
        (summaries.node_of(row), summaries.start_of(row) // LENGTHS[DAY], *span)
        for row, span in spans.items()
    ]
    db.insert("stale_days AS s (node_id, day, after_position, last_position)", rows, _WIDEN)
