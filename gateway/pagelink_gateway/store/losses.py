"""The one account of a node's readings: how many were stored, and how many lost.

A reading is lost if the node says that it refused it, or if it took a number that never came.
Gaps in the remembered streams are counted when asked for, since a late frame can still fill one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from .database import Bookkeeping, Database


@dataclass(slots=True)
class Account:
    stored: int = 0
    lost: int = 0
    reboots: int = 0
    may_have_lost_more: int = 0
    clean_reboots: int = 0

    @property
    def is_exact(self) -> bool:
        """Nothing tells how many readings a node had in its RAM when it was reset."""
        return self.reboots <= self.clean_reboots and not self.may_have_lost_more


def add(db: Database, node_id: int, lost: int = 0, reboots: int = 0, unsure: bool = False) -> None:
    if lost or reboots or unsure:
        db.insert(
            "activity AS a (node_id, lost, reboots, may_have_lost_more)",
            [(node_id, lost, reboots, int(unsure))],
            "ON CONFLICT (node_id) DO UPDATE SET lost = a.lost + excluded.lost,"
            " reboots = a.reboots + excluded.reboots,"
            " may_have_lost_more = a.may_have_lost_more | excluded.may_have_lost_more",
        )


def note_clean_reboot(db: Database, node_id: int) -> None:
    """A node that restarts for an update has delivered, saved or counted all of its readings."""
    db.run(
        "UPDATE activity SET clean_reboots = clean_reboots + 1"
        " WHERE node_id = ? AND clean_reboots < reboots",
        node_id,
    )


def note_refused(db: Database, node_id: int, stream: bytes, refused: int) -> None:
    """`refused` is the node's running count for this stream."""
    known = db.value("SELECT lost FROM streams WHERE node_id = ? AND stream = ?", node_id, stream)
    if known is not None and refused > known:
        db.run(
            "UPDATE streams SET lost = ? WHERE node_id = ? AND stream = ?", refused, node_id, stream
        )
        add(db, node_id, refused - known)


def note_base(db: Database, node_id: int, stream: bytes, base: int) -> None:
    """The node no longer holds any reading below its base."""
    db.run(
        "UPDATE streams SET numbered = ?, stored = COALESCE(stored, ?)"
        " WHERE node_id = ? AND stream = ? AND numbered <= ?",
        base,
        base,
        node_id,
        stream,
        base,
    )


def close_stream(db: Database, books: Bookkeeping, node_id: int, stream: bytes) -> None:
    """Counts its gaps for good, before the stream is forgotten."""
    this_stream = "node_id = ? AND stream = ?"
    (indexed,) = db.rows(
        f"SELECT stored, numbered FROM streams WHERE {this_stream}", node_id, stream
    )
    (recent,) = db.rows(
        "SELECT COUNT(*), COALESCE(MAX(message + 1), 0) FROM readings"
        f" WHERE {this_stream} AND position + 0 > ?",
        node_id,
        stream,
        books.last_indexed,
    )
    add(db, node_id, _gaps(*indexed, *recent))


class Ledger:
    """For use within one transaction, unless it `follow`s the store into the next.

    With `only`, it knows that node alone, and costs far less.
    """

    def __init__(self, db: Database, books: Bookkeeping, only: int | None = None) -> None:
        self._db = db
        self._nodes = "" if only is None else f"AND node_id + 0 = {only:d}"
        self._indexed = self._position = -1
        self._recent: dict[int, dict[bytes, tuple[int, int]]] = {}
        self.last_stored: dict[int, int] = {}
        """The position of each node's last reading, if that is not indexed yet."""
        self.follow(books)

    def follow(self, books: Bookkeeping) -> None:
        if books.last_indexed != self._indexed:
            self._indexed = self._position = books.last_indexed
            self._recent, self.last_stored = {}, {}
        if self._position == books.last_reading:
            return
        # The + keeps the database from going through all readings in the order of the unique key.
        for node_id, stream, stored, numbered, position in self._db.rows(
            "SELECT node_id + 0, stream, COUNT(*), MAX(message) + 1, MAX(position) FROM readings"
            f" WHERE position > ? {self._nodes} GROUP BY node_id + 0, stream",
            self._position,
        ):
            streams = self._recent.setdefault(node_id, {})
            before = streams.get(stream, (0, 0))
            streams[stream] = before[0] + stored, max(before[1], numbered)
            self.last_stored[node_id] = max(position, self.last_stored.get(node_id, 0))
        self._position = books.last_reading

    def accounts(self, node_ids: Sequence[int]) -> dict[int, Account]:
        among = f"node_id IN ({','.join('?' * len(node_ids))})"
        found = {node_id: Account() for node_id in node_ids}
        for node_id, *counts in self._db.rows(
            "SELECT node_id, readings, lost, reboots, may_have_lost_more, clean_reboots"
            f" FROM activity WHERE {among}",
            *node_ids,
        ):
            found[node_id] = Account(*counts)
        for node_id, account in found.items():
            account.stored += sum(stored for stored, _ in self._recent.get(node_id, {}).values())
        for node_id, stream, stored, numbered in self._db.rows(
            f"SELECT node_id, stream, stored, numbered FROM streams WHERE {among}", *node_ids
        ):
            recent = self._recent.get(node_id, {}).get(stream, (0, 0))
            found[node_id].lost += _gaps(stored, numbered, *recent)
        return found


def _gaps(stored: int | None, numbered: int, stored_recently: int, numbered_recently: int) -> int:
    if stored is None:
        return 0
    return max(0, max(numbered, numbered_recently) - stored - stored_recently)
