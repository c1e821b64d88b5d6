"""Durable places in the sequence of readings and results, one for each output.

Gateways that share a store share an outbox. One holds it at a time, so that what it publishes is
in order; another takes over when the holder has been silent for `LEASE_S`. The column
`held_until` counts the holder's renewals, so that no two clocks need to agree.
"""

from ..model import Delivery
from . import commands, readings
from .database import Bookkeeping, Database, Row

LEASE_S = 10.0
PER_DELIVERY = 1000


def keep(db: Database, books: Bookkeeping, name: str, now: float) -> None:
    """A new outbox starts at the present end."""
    db.insert(
        "outboxes (name, reading_position, result_position, used)",
        [(name, books.last_reading, books.last_result, now)],
        "ON CONFLICT (name) DO UPDATE SET used = excluded.used",
    )


def positions(db: Database, name: str) -> Row | None:
    """The last reading and the last result that have been confirmed."""
    return db.row("SELECT reading_position, result_position FROM outboxes WHERE name = ?", name)


def peek(
    db: Database, books: Bookkeeping, name: str, most_readings: int = PER_DELIVERY
) -> Delivery | None:
    row = positions(db, name)
    if row is None:
        return None
    if (row[0], row[1]) == (books.last_reading, books.last_result):
        return None
    # The joins of a range cost less than those of a query with a limit.
    last = "SELECT position FROM readings WHERE position > ? ORDER BY position LIMIT 1 OFFSET ?"
    reading_position = db.value(last, row[0], most_readings - 1) or books.last_reading
    rows = readings.select(db, "position > ? AND position <= ?", row[0], reading_position)
    result_position = min(books.last_result, row[1] + PER_DELIVERY)
    results = commands.select(
        db,
        "result_position > ? AND result_position <= ? ORDER BY result_position",
        row[1],
        result_position,
    )
    return Delivery(tuple(rows), tuple(results), reading_position, result_position)


def lease(db: Database, name: str) -> Row | None:
    """The holder and its count of renewals, which is 0 once it has let go."""
    return db.row("SELECT holder, held_until FROM outboxes WHERE name = ?", name)


def take(db: Database, name: str, holder: str, seen: Row) -> bool:
    """Fails if the lease has changed since it was seen."""
    changed = db.run(
        "UPDATE outboxes SET holder = ?, held_until = held_until + 1"
        " WHERE name = ? AND holder = ? AND held_until = ?",
        holder,
        name,
        *seen,
    )
    return bool(changed)


def renew(db: Database, name: str, holder: str) -> bool:
    changed = db.run(
        "UPDATE outboxes SET held_until = held_until + 1 WHERE name = ? AND holder = ?",
        name,
        holder,
    )
    return bool(changed)


def release(db: Database, holder: str) -> None:
    db.run("UPDATE outboxes SET held_until = 0 WHERE holder = ?", holder)


def confirm(db: Database, name: str, delivery: Delivery) -> None:
    for column in ("reading_position", "result_position"):
        position = getattr(delivery, column)
        db.run(
            f"UPDATE outboxes SET {column} = ? WHERE name = ? AND {column} < ?",
            position,
            name,
            position,
        )


def backlogs(db: Database) -> dict[str, int]:
    return dict(
        db.rows(
            "SELECT name, (SELECT COUNT(*) FROM readings WHERE position > o.reading_position)"
            " + (SELECT COUNT(*) FROM refused_messages WHERE outbox = o.name AND is_reading = 1)"
            " FROM outboxes o ORDER BY name"
        )
    )
