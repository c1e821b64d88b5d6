"""The topics on which this store may have left a retained message, so that it can clear them.

A topic is listed before it is published to, and struck off once it has been cleared.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..clock import Moment
from ..model import NodeState
from . import status
from .database import Bookkeeping, Database

STRAY = 0
"""Stands for the node of a topic that was found on the broker and belongs to none."""

Entities = dict[str, str]
"""The key and platform of each entity that a discovery message has announced.

For a state topic it is the channel's name, and a checksum of what its entities expect there."""


class Listing(NamedTuple):
    node_id: int
    entities: Entities


class Standing(NamedTuple):
    revision: int
    removed: bool
    describing: bool
    """Its new firmware has been heard, and its channels have yet to arrive."""
    stream: str | None
    """That of its present boot, in hex."""


def listed(db: Database, node_ids: Sequence[int]) -> dict[str, Listing]:
    rows = db.rows(
        f"SELECT topic, node_id, entities FROM retained_topics WHERE {among(node_ids)}", *node_ids
    )
    return {topic: Listing(owner, json.loads(text) if text else {}) for topic, owner, text in rows}


def owners(db: Database, topics: Sequence[str]) -> set[int]:
    rows = db.rows_among("SELECT node_id FROM retained_topics WHERE topic IN", topics)
    return {node_id for (node_id,) in rows}


def put(db: Database, listings: Mapping[str, Listing]) -> None:
    db.insert(
        "retained_topics (topic, node_id, entities)",
        [
            (topic, node_id, json.dumps(entities) if entities else "")
            for topic, (node_id, entities) in listings.items()
        ],
        "ON CONFLICT (topic) DO UPDATE"
        " SET node_id = excluded.node_id, entities = excluded.entities",
    )


def put_strays(db: Database, topics: Iterable[str]) -> None:
    rows = [(topic, STRAY, "") for topic in topics]
    db.insert("retained_topics (topic, node_id, entities)", rows, "ON CONFLICT DO NOTHING")


def strike_off(db: Database, topics: Iterable[str]) -> None:
    for topic in topics:
        db.run("DELETE FROM retained_topics WHERE topic = ?", topic)


def is_complete(db: Database, books: Bookkeeping) -> bool:
    """Not in a store that is new to the list, nor after a restore."""
    return db.row("SELECT 1 FROM surveyed WHERE epoch = ?", books.epoch) is not None


def note_complete(db: Database, epoch: str) -> None:
    db.run("DELETE FROM surveyed")
    db.insert("surveyed (epoch)", [(epoch,)])


def changed_nodes(db: Database, since_revision: int) -> list[tuple[int, str, bool]]:
    """The id and name of each, and whether it has been removed."""
    rows = db.rows("SELECT node_id, name, removed FROM nodes WHERE revision > ?", since_revision)
    return [(node_id, name, bool(removed)) for node_id, name, removed in rows]


def online_and_streams(db: Database, now: Moment) -> tuple[set[int], dict[int, bytes | None]]:
    """The nodes that are online, and the stream of every node's present boot."""
    states = status.node_states(db, now)
    rows = db.rows("SELECT node_id, name, stream FROM nodes WHERE removed = 0")
    online = {node_id for node_id, name, _ in rows if states.get(name) is NodeState.ONLINE}
    return online, {node_id: stream for node_id, _, stream in rows}


def standings(db: Database, node_ids: Sequence[int]) -> dict[int, Standing]:
    rows = db.rows(
        "SELECT node_id, revision, removed, description_hash IS NOT NULL AND NOT EXISTS"
        " (SELECT 1 FROM descriptions d WHERE d.node_id = n.node_id"
        "  AND d.hash = n.description_hash), stream"
        f" FROM nodes n WHERE {among(node_ids)}",
        *node_ids,
    )
    return {
        node_id: Standing(revision, bool(removed), bool(describing), stream and stream.hex())
        for node_id, revision, removed, describing, stream in rows
    }


def among(node_ids: Sequence[int]) -> str:
    return f"node_id IN ({','.join('?' * len(node_ids)) or 'NULL'})"
