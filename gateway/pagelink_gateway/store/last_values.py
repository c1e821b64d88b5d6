"""The last value of each channel, from readings and from confirmed commands.

Each value carries its place in the store's order. So the same reading can be taken in twice, and
what was stored while nothing followed can be looked back on later, newest first.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic_core import from_json, to_json

from pagelink_protocol.backlog import LOG_ID_LENGTH
from pagelink_protocol.messages import Content

from ..errors import UserError
from ..model import Command, CommandState, Delivery, Node, Reading, ReadingQuery
from ..payloads.codec import Codec
from . import commands, outboxes, readings
from .database import Bookkeeping, Database
from .payload_formats import Codecs, find_description
from .retained_topics import among

_KINDS = ("reading", "result")
_LOOK_BACK_STEP = 2000
_DECODED_AGAIN = 100
_MAX_NAMES = 1024
_OUT_OF_ORDER_S = 60.0
_COMPOUND = (list, dict)
_LOG_ID_DIGITS = 2 * LOG_ID_LENGTH


class Known(NamedTuple):
    reading_position: int
    result_position: int
    """0 unless a command set it."""
    value: bool | int | float | str | None
    unit: str
    taken: float
    received: float
    stream: str = ""
    """That of the boot which took the reading, or ran the command."""
    message: int = 0
    """That of the reading, or of the one of the same boot that the command replaced, or -1."""

    def is_older_than(self, other: "Known") -> bool:
        """The boots of one log are numbered, so no clock need be trusted to order them."""
        if self.stream[:_LOG_ID_DIGITS] == other.stream[:_LOG_ID_DIGITS]:
            return (self.stream, self.message) < (other.stream, other.message)
        return self.taken < other.taken - _OUT_OF_ORDER_S and self.received >= other.received


@dataclass(slots=True)
class LastValues:
    revision: int = -1
    known: dict[str, Known] = field(default_factory=dict)

    def take_in(self, name: str, new: Known) -> bool:
        """Returns whether it is the last value."""
        if (old := self.known.get(name)) is not None:
            if new[:2] <= old[:2]:
                return False
            if new.result_position:
                # The command followed the reading that it replaces, however long it had waited.
                taken = max(new.taken, old.received)
                message = old.message if old.stream == new.stream else -1
                new = new._replace(taken=taken, message=message)
            elif old.result_position and new.taken < old.taken <= new.received:
                return False  # it sat in the node's queue while the command ran
            elif new.is_older_than(old):
                return False  # it comes from a backlog, and a newer value is known
        self.known[name] = new
        if len(self.known) > _MAX_NAMES:
            del self.known[min(self.known, key=lambda each: self.known[each][:2])]
        return True


@dataclass(slots=True)
class Update:
    """Worked out in a reading transaction, to keep the writing one short."""

    epoch: str
    nodes: dict[int, LastValues] = field(default_factory=dict)
    renewed: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    followed: dict[str, int] = field(default_factory=dict)
    gap_ends: dict[str, int] = field(default_factory=dict)


def load(db: Database, node_ids: Sequence[int]) -> dict[int, LastValues]:
    rows = db.rows(
        f"SELECT node_id, revision, known FROM last_values WHERE {among(node_ids)}", *node_ids
    )
    return {
        node_id: LastValues(revision, {name: Known(*row) for name, row in from_json(text).items()})
        for node_id, revision, text in rows
    }


def save(db: Database, books: Bookkeeping, update: Update) -> None:
    if books.epoch != update.epoch:
        return
    db.insert(
        "last_values (node_id, revision, known)",
        [(node_id, last.revision, _as_json(last.known)) for node_id, last in update.nodes.items()],
        "ON CONFLICT (node_id) DO UPDATE SET revision = excluded.revision, known = excluded.known",
    )
    for column, positions in (("position", update.followed), ("gap_end", update.gap_ends)):
        for kind, position in positions.items():
            db.run(f"UPDATE followed SET {column} = ? WHERE kind = ?", position, kind)


def _as_json(known: dict[str, Known]) -> str:
    """pydantic writes floats far sooner than `json` does, and plain tuples sooner than named."""
    return to_json({name: each[:] for name, each in known.items()}).decode()


def note_gaps(db: Database, outbox: str) -> None:
    """What the outbox has passed without `follow` is left for `look_back`."""
    db.insert(
        "followed (kind, position, gap_start, gap_end)",
        [(kind, 0, 0, 0) for kind in _KINDS],
        "ON CONFLICT DO NOTHING",
    )
    for kind, position in zip(_KINDS, outboxes.positions(db, outbox) or (0, 0), strict=True):
        db.run(
            "UPDATE followed SET position = ?, gap_end = ?,"
            " gap_start = CASE WHEN gap_start < gap_end THEN gap_start ELSE position END"
            " WHERE kind = ? AND position < ?",
            position,
            position,
            kind,
            position,
        )


def follow(db: Database, books: Bookkeeping, delivery: Delivery) -> Update:
    update = _take_in(db, books, delivery.readings, delivery.results, delivery.reading_position)
    update.followed = {"reading": delivery.reading_position, "result": delivery.result_position}
    return update


def look_back(db: Database, books: Bookkeeping) -> Update | None:
    """One step into a gap, if there is one."""
    gap = db.row("SELECT kind, gap_start, gap_end FROM followed WHERE gap_start < gap_end")
    if gap is None:
        return None
    kind, start, end = gap
    window = "{0} > ? AND {0} <= ? ORDER BY {0} DESC LIMIT ?"
    bounds = start, end, _LOOK_BACK_STEP
    if kind == "reading":
        found = readings.select(db, window.format("position"), *bounds)
        update = _take_in(db, books, found, (), None)
        more = bool(found)
        end = found[0].position - 1 if found else start
    else:
        results = commands.select(db, window.format("result_position"), *bounds)
        update = _take_in(db, books, (), results, None)
        more = bool(results)
        end -= len(results)
    update.gap_ends = {kind: end if more else start}
    return update


def decode_again(db: Database, books: Bookkeeping, node: Node, last: LastValues) -> None:
    """A schema can change what the node's stored readings say."""
    query = ReadingQuery(node.name, limit=_DECODED_AGAIN, newest=True)
    if newest := readings.query(db, books, query):
        last.known = {
            name: known
            for name, known in last.known.items()
            if known.result_position or known.reading_position < newest[0].position
        }
    for _, name, known in _from_readings(newest):
        last.take_in(name, known)


def codec(db: Database, node_id: int) -> Codec:
    """For the firmware last heard."""
    ((digest, schema_id),) = db.rows(
        "SELECT n.description_hash, schema_id FROM nodes n JOIN keys k ON k.node_id = n.node_id"
        " WHERE n.node_id = ? ORDER BY secret IS NULL, heard DESC, generation DESC LIMIT 1",
        node_id,
    )
    return Codecs(db).get(find_description(db, node_id, digest), schema_id)


def _take_in(
    db: Database,
    books: Bookkeeping,
    found: Sequence[Reading],
    results: Sequence[Command],
    default_position: int | None,
) -> Update:
    node_ids = list({each.node_id for each in found} | {each.node_id for each in results})
    stored, update = load(db, node_ids), Update(books.epoch)
    # Even a node whose readings say nothing yet gets a row, since a schema may come.
    update.nodes = {node_id: LastValues() for node_id in node_ids if node_id not in stored}
    stored |= update.nodes
    values = list(_from_readings(_unsuperseded(found, {each.node_id for each in results})))
    if results:
        values += _from_commands(db, results, default_position)
        values.sort(key=lambda each: each[2][:2])
    for node_id, name, known in values:
        if stored[node_id].take_in(name, known):
            update.nodes[node_id] = stored[node_id]
            update.renewed[node_id].add(name)
    return update


def _unsuperseded(found: Sequence[Reading], commanded: Container[int]) -> list[Reading]:
    """Leaves out a reading if its node's next one is newer, and has all of its channels."""
    kept: list[Reading] = []
    following: dict[int, Reading] = {}
    for reading in reversed(found):
        later = following.get(reading.node_id)
        if (
            later is None
            or later.stream != reading.stream
            or later.message < reading.message
            or later.events != reading.events
            or not later.values.keys() >= reading.values.keys()
            or reading.node_id in commanded
        ):
            following[reading.node_id] = reading
            kept.append(reading)
    return kept[::-1]


def _from_readings(found: Iterable[Reading]) -> Iterator[tuple[int, str, Known]]:
    for reading in found:
        position, units, events = reading.position, reading.units, reading.events
        origin = reading.time, reading.received, reading.stream, reading.message
        for name, value in reading.values.items():
            if not isinstance(value, _COMPOUND) and name not in events:
                known = Known._make((position, 0, value, units.get(name, ""), *origin))
                yield reading.node_id, name, known


def _from_commands(
    db: Database, results: Iterable[Command], default_position: int | None
) -> Iterator[tuple[int, str, Known]]:
    """`default_position` places a command that does not say which reading it followed."""
    for command in results:
        row = db.row(
            "SELECT after_reading, result_position, content, stream FROM commands WHERE id = ?",
            command.id,
        )
        if row is None or command.state is not CommandState.DONE or row[2] == Content.RAW:
            continue
        position = default_position if row[0] is None else row[0]
        if position is None:
            continue
        # Later firmware may lack the channel.
        with suppress(UserError):
            values, units = codec(db, command.node_id).as_obeyed(command.values)
            origin = command.created, command.created, (row[3] or b"").hex(), -1
            for name, value in values.items():
                if not isinstance(value, _COMPOUND):
                    known = Known(position, row[1], value, units.get(name, ""), *origin)
                    yield command.node_id, name, known
