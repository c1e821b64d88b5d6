"""How large the store is, and how fast it grows."""

from ..history import StoreSize
from . import summarising
from .database import Bookkeeping, Database

_DAY_S = 86_400.0
_WATCHED_S = 7 * _DAY_S
_MEASURED_EVERY_S = 3600.0
_SHORTEST_WATCH_S = 600.0


def measure(db: Database, books: Bookkeeping, now: float) -> StoreSize:
    ((indexed, recent, deleted),) = db.rows(
        "SELECT (SELECT COALESCE(SUM(readings), 0) FROM activity),"
        " (SELECT COUNT(*) FROM readings WHERE position > ?), deleted_readings FROM summarised",
        books.last_indexed,
    )
    size, held = db.size(), int(indexed + recent - deleted)
    oldest = db.row(
        "SELECT measured, bytes FROM sizes WHERE measured BETWEEN ? AND ? ORDER BY measured",
        *(now - _WATCHED_S, now - _SHORTEST_WATCH_S),
    )
    growth = None if oldest is None else round((size - oldest[1]) * _DAY_S / (now - oldest[0]))
    return StoreSize(size, held, growth, min(held, summarising.waiting(db, books)))


def note_if_due(db: Database, now: float) -> None:
    db.run("DELETE FROM sizes WHERE measured NOT BETWEEN ? AND ?", now - _WATCHED_S, now + _DAY_S)
    if not db.row("SELECT 1 FROM sizes WHERE measured > ?", now - _MEASURED_EVERY_S):
        db.insert("sizes (measured, bytes)", [(now, db.size())])
