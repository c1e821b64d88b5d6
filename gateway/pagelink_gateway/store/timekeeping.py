"""Whether the wall clock can be trusted, and correcting the times that it gave while it could not.

Trusted time runs on from the last good wall time, at the pace of steady time. A wall clock that
leaves it is in doubt until it comes back, or has gone a day without another jump.
"""

from typing import NamedTuple

from ..clock import JUMP_S, Moment
from . import indexes, stale_days
from .database import Bookkeeping, Database
from .indexes import Span

SETTLING_S = 86_400.0
_SHORT_BREAK_S = 3 * 86_400.0
_REMEMBERED_BOOTS = 256
_CLOCK = "steady, wall_offset, trusted_offset, doubted_s"


class Verdict(NamedTuple):
    trusted: float
    """The present, in trusted time."""
    in_doubt: bool


def judge_clock(db: Database, now: Moment) -> Verdict:
    own = db.row(f"SELECT {_CLOCK} FROM clocks WHERE boot_id = ?", now.boot_id)
    if own is None:
        last_trusted, doubted_s = _where_time_stopped(db, now)
        trusted_offset = last_trusted - now.steady
    else:
        steady, wall_offset, trusted_offset, doubted_s = own
        jumped = abs(now.wall_offset - wall_offset) > JUMP_S
        doubted_s = 0.0 if jumped else doubted_s + now.steady - steady
    in_doubt = not (_agrees(now, trusted_offset) or (now.wall_is_set and doubted_s >= SETTLING_S))
    if not in_doubt:
        trusted_offset, doubted_s = now.wall_offset, 0.0
        db.run(
            "DELETE FROM provisional_times WHERE boot_id = ? AND ABS(wall_offset - ?) <= ?",
            now.boot_id,
            now.wall_offset,
            JUMP_S,
        )
    ordinal = (db.value("SELECT MAX(ordinal) FROM clocks") or 0) + 1
    db.run("DELETE FROM clocks WHERE boot_id = ?", now.boot_id)
    db.insert(
        f"clocks (boot_id, ordinal, {_CLOCK})",
        [(now.boot_id, ordinal, now.steady, now.wall_offset, trusted_offset, doubted_s)],
    )
    if own is None:
        _forget_old_boots(db)
    return Verdict(now.steady + trusted_offset, in_doubt)


def note_dated(db: Database, stored: Span, now: Moment) -> None:
    """Remembers readings that have just been dated, if the clock is in doubt."""
    if _agrees(now, _trusted_offset(db, now)):
        return
    extended = db.run(
        "UPDATE provisional_times SET last_position = ?"
        " WHERE last_position = ? AND boot_id = ? AND ABS(wall_offset - ?) <= ?",
        stored.last,
        stored.after,
        now.boot_id,
        now.wall_offset,
        JUMP_S,
    )
    if not extended:
        _remember(db, stored, now)


def correct_some(db: Database, books: Bookkeeping, now: Moment) -> int | None:
    """Dates some provisional readings anew. Returns how many, or None if none is left."""
    row = db.row(
        "SELECT first_position, last_position, wall_offset FROM provisional_times"
        " WHERE boot_id = ? AND ABS(wall_offset - ?) > ? LIMIT 1",
        now.boot_id,
        now.wall_offset,
        JUMP_S,
    )
    if row is None or not now.wall_is_set:
        return None
    first, last, wall_offset = row
    step = Span(first - 1, min(last, first - 1 + indexes.BLOCK))
    stale_days.note_moving(db, step)
    corrected = db.run(
        "UPDATE readings SET received = received + ?,"
        " age_ms = age_ms + CAST(ROUND(COALESCE(fixed_share, 0) * ?) AS BIGINT)"
        " WHERE position > ? AND position <= ?",
        now.wall_offset - wall_offset,
        (now.wall_offset - wall_offset) * 1000,
        *step,
    )
    stale_days.note_moving(db, step)
    indexes.measure_blocks(db, step)
    if step.last == last:
        db.run("DELETE FROM provisional_times WHERE last_position = ?", last)
    else:
        db.run(
            "UPDATE provisional_times SET first_position = ? WHERE last_position = ?",
            step.last + 1,
            last,
        )
    # This setting of the clock may prove wrong too.
    _remember(db, step, now)
    return corrected


def _agrees(now: Moment, trusted_offset: float) -> bool:
    return now.wall_is_set and abs(now.wall_offset - trusted_offset) <= JUMP_S


def _trusted_offset(db: Database, now: Moment) -> float:
    offset = db.value("SELECT trusted_offset FROM clocks WHERE boot_id = ?", now.boot_id)
    return now.wall_offset if offset is None else float(offset)


def _remember(db: Database, span: Span, now: Moment) -> None:
    behind = now.wall_offset < _trusted_offset(db, now) - JUMP_S
    db.insert(
        "provisional_times (first_position, last_position, boot_id, wall_offset, behind)",
        [(span.after + 1, span.last, now.boot_id, now.wall_offset, int(behind))],
    )


def _where_time_stopped(db: Database, now: Moment) -> tuple[float, float]:
    """For a new boot, which cannot tell time spent switched off from a jump.

    The time spent in doubt carries over a short break, or a computer that is switched off each
    night would never settle.
    """
    if last := db.row(f"SELECT {_CLOCK} FROM clocks ORDER BY ordinal DESC"):
        steady, wall_offset, trusted_offset, doubted_s = last
        short = 0 <= now.wall - (steady + wall_offset) <= _SHORT_BREAK_S
        return steady + trusted_offset, doubted_s if short else 0.0
    received = db.value("SELECT received FROM readings ORDER BY position DESC LIMIT 1")
    return now.wall if received is None else received, 0.0


def _forget_old_boots(db: Database) -> None:
    recent = f"SELECT boot_id FROM clocks ORDER BY ordinal DESC LIMIT {_REMEMBERED_BOOTS}"
    for table in ("provisional_times", "clocks"):
        db.run(f"DELETE FROM {table} WHERE boot_id NOT IN ({recent})")
