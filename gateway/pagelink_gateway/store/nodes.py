"""Adding, finding, changing and removing nodes."""

import dataclasses
import re
import secrets
from collections.abc import Container, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from pagelink_protocol.frames import NODE_IDS
from pagelink_protocol.identity import Identity

from .. import clock
from ..errors import NotFound, UserError
from ..events import Alarm
from ..formats.names import check_node_name, natural_order, normal_form, quoted
from ..formats.notes import check_note
from ..formats.times_and_ids import format_node_id
from ..model import Key, NewKey, NewNode, Node, RotationState, Schema
from ..payloads.schemas import check_schema
from . import audit, keys, results, update_states
from .database import Bookkeeping, Database, Row
from .directory import announce_change, announce_firmware
from .fingerprints import fingerprint, key_length
from .payload_formats import Codecs, put_schema

T = TypeVar("T")
MAX_NODES = 1_000_000
_LEAVE_OUT = "Nothing was added. Leave such nodes out of the list."
_REPLACE = "`pagelink node replace` gives it a new key."
_ID = re.compile("[0-9a-fA-F]{8}")
_NODES = "nodes (node_id, name, created, revision, note)"
_REVIVE = """
    ON CONFLICT (node_id) DO UPDATE
    SET name = excluded.name, revision = excluded.revision, removed = 0, note = excluded.note
"""
_WITH_KEYS = """
    SELECT n.node_id, n.name, n.created, d.description, n.note,
        k.generation, k.one_way, k.secret, k.tag_length, k.created, k.heard, k.burnt,
        k.schema_id, k.forward_secret, k.replaces, k.sent, k.holds_older,
        k.backed_up + k.erase_now, k.retired
    FROM nodes n
    JOIN keys k ON k.node_id = n.node_id AND COALESCE(k.secret, k.retired) IS NOT NULL
    LEFT JOIN descriptions d ON d.node_id = n.node_id AND d.hash = n.description_hash
"""


class _KeyRow(NamedTuple):
    generation: int
    one_way: int
    secret: bytes
    tag_length: int
    created: float
    heard: int
    burnt: int
    schema_id: str | None
    forward_secret: int
    replaces: str | None
    sent: int
    holds_older: int
    may_erase: int
    retired: bytes | None


def find(db: Database, name: str, *, or_removed: bool = False) -> int:
    """The id of the node with this name, or else with this id in hex."""
    name = normal_form(name)
    found: int | None = None
    if name.isprintable():
        found = db.value("SELECT node_id FROM nodes WHERE name = ? AND removed = 0", name)
    if found is None and _ID.fullmatch(name):
        found = db.value(
            "SELECT node_id FROM nodes WHERE node_id = ? AND removed <= ?",
            int(name, 16),
            int(or_removed),
        )
    if found is None and or_removed and name.isprintable():
        found = db.value("SELECT node_id FROM nodes WHERE name = ? ORDER BY revision DESC", name)
    if found is None:
        raise NotFound(f"There is no node {quoted(name)}. `pagelink node list` shows them all.")
    return found


def find_all(db: Database, names: Sequence[str]) -> list[int]:
    """As `find`, with each node once."""
    asked = list(dict.fromkeys(map(normal_form, names)))
    query = "SELECT name, node_id FROM nodes WHERE removed = 0 AND name IN"
    found: dict[str, int] = dict(
        db.rows_among(query, [name for name in asked if name.isprintable()])
    )
    return list(dict.fromkeys(found.get(name) or find(db, name) for name in asked))


def load_all(db: Database) -> list[Node]:
    return _load(db, db.rows(_WITH_KEYS))


def load(db: Database, node_id: int) -> Node:
    return _load(db, db.rows(f"{_WITH_KEYS} WHERE n.node_id = ?", node_id))[0]


def add_all(
    db: Database, books: Bookkeeping, new_nodes: Sequence[NewNode], now: float
) -> list[Node]:
    cipher = db.key_cipher()
    _check_room(db, len(new_nodes))
    asked_names = [normal_form(new.name) for new in new_nodes]
    live_names = _look_up(db, "name", [n for n in asked_names if n.isprintable()], live=True)
    asked_ids = [new.node_id for new in new_nodes if new.node_id and new.node_id in NODE_IDS]
    used_ids, live_ids = (_look_up(db, "node_id", asked_ids, live=live) for live in (False, True))
    ids_named = [int(name, 16) for name in asked_names if _ID.fullmatch(name)]
    nameable_ids = _look_up(db, "node_id", ids_named, live=True) | set(asked_ids)
    fresh_ids = _unused_ids(db, sum(new.node_id is None for new in new_nodes), set(asked_ids))
    from_a_list = len(new_nodes) > 1 or any(new.origin for new in new_nodes)
    listed_names = set()
    schema_ids: dict[Schema | None, str | None] = {None: None}
    books.revision += 1
    node_rows, key_rows = [], []
    for new in new_nodes:
        try:
            name = check_node_name(new.name)
            note = check_note(new.note)
            if name in listed_names:
                raise UserError(f"The name {quoted(name)} is in the list twice.")
            if name in live_names:
                advice = _LEAVE_OUT if from_a_list else _REPLACE
                raise UserError(f"There is already a node {quoted(name)}. {advice}")
            node_id = fresh_ids.pop() if new.node_id is None else new.node_id
            if node_id not in NODE_IDS or node_id in live_ids:
                raise UserError(f"The id {format_node_id(node_id)} is taken or reserved.")
            _check_is_no_other_id(name, node_id, nameable_ids)
            root = keys.make_root(
                node_id, new.key, new.key_bits, new.tag_length, new.forward_secret
            )
            if new.schema is not None and new.schema not in schema_ids:
                check_schema(new.schema)
                schema_ids[new.schema] = put_schema(db, new.schema)
        except UserError as error:
            raise UserError(f"{new.origin}: {error}" if new.origin else str(error)) from None
        listed_names.add(name)
        live_ids.add(node_id)
        generation = 1
        if node_id in used_ids:
            generation += db.value("SELECT MAX(generation) FROM keys WHERE node_id = ?", node_id)
        node_rows.append((node_id, name, now, books.revision, note))
        schema_id = schema_ids[new.schema]
        stored = cipher.encrypt_key(node_id, root.secret)
        key_row = node_id, generation, stored, root.tag_length, 0, now, schema_id
        key_rows.append((*key_row, int(root.forward_secret), books.revision))
    db.insert(_NODES, node_rows, _REVIVE)
    db.insert(keys.KEYS, key_rows)
    added = _load(db, db.rows(f"{_WITH_KEYS} WHERE n.revision = ?", books.revision))
    by_id = {node.node_id: node for node in added}
    subjects = [(node.node_id, node.name, f"key {node.keys[-1].fingerprint}") for node in added]
    audit.record_each(db, "import" if from_a_list else "add", subjects)
    return [by_id[row[0]] for row in node_rows]


def export(db: Database, name: str) -> Identity:
    """In a writing transaction, so that no key leaves without its entry in the audit log."""
    identity = keys.export(db, find(db, name))
    if identity.forward_secret:
        keys.note_exported(db, identity)
    return _logged(db, "export", identity)


def add_key(db: Database, books: Bookkeeping, name: str, key: NewKey, now: float) -> Identity:
    try:
        node_id = find(db, name)
    except NotFound:
        _check_room(db, 1)
        (node_id,) = _unused_ids(db, 1, set())
        db.insert(_NODES, [(node_id, check_node_name(name), now, books.revision, "")])
    return _logged(db, "flash", keys.add_key(db, books, node_id, key, now))


def replace(db: Database, books: Bookkeeping, name: str, key: NewKey, now: float) -> Node:
    if key.one_way:
        raise UserError("Only `pagelink flash --one-way` makes a one-way key.")
    node_id = find(db, name)
    key = dataclasses.replace(key, forward_secret=keys.policy_for(db, node_id, key))
    keys.revoke_all(db, books, node_id)
    _logged(db, "replace", keys.add_key(db, books, node_id, key, now))
    results.abandon_sent(db, books, node_id, "the node was replaced")
    if db.run("UPDATE firmware SET report = NULL, stream = NULL WHERE node_id = ?", node_id):
        announce_firmware(db, books, node_id)
    return load(db, node_id)


def rename(db: Database, books: Bookkeeping, name: str, new_name: str) -> Node:
    node_id, new_name = find(db, name), check_node_name(new_name)
    old_name = db.value("SELECT name FROM nodes WHERE node_id = ?", node_id)
    if new_name == old_name:
        return load(db, node_id)
    if _look_up(db, "name", [new_name], live=True):
        raise UserError(
            f"There is already a node {quoted(new_name)}. Rename or remove that one first."
        )
    if _ID.fullmatch(new_name):
        used_ids = _look_up(db, "node_id", [int(new_name, 16)], live=False)
        _check_is_no_other_id(new_name, node_id, used_ids)
    db.run("UPDATE nodes SET name = ? WHERE node_id = ?", new_name, node_id)
    announce_change(db, books, node_id)
    audit.record(db, "rename", node_id, f"from {old_name}")
    return load(db, node_id)


def _check_is_no_other_id(name: str, own_id: int, ids: Container[int]) -> None:
    """A name outranks an id, so what was meant for that other node would reach this one."""
    if _ID.fullmatch(name) and int(name, 16) != own_id and int(name, 16) in ids:
        raise UserError(f"{quoted(name)} is the id of another node. Choose another name.")


def set_note(db: Database, books: Bookkeeping, name: str, text: str) -> Node:
    node_id, note = find(db, name), check_note(text)
    if db.run("UPDATE nodes SET note = ? WHERE node_id = ? AND note <> ?", note, node_id, note):
        announce_change(db, books, node_id)
        audit.record(db, "note", node_id)
    return load(db, node_id)


def remove(db: Database, books: Bookkeeping, name: str) -> None:
    node_id = find(db, name)
    keys.revoke_all(db, books, node_id)
    db.run("UPDATE nodes SET removed = 1 WHERE node_id = ?", node_id)
    audit.record(db, "remove", node_id)
    results.end_open(db, books, "the node was removed", "node_id = ?", node_id)
    update_states.drop_node(db, books, node_id, clock.now().wall)


def set_schema(
    db: Database, books: Bookkeeping, name: str, schema: Schema | None, correct: bool = False
) -> Node:
    node_id = find(db, name)
    if schema is not None:
        check_schema(schema)
    keys.assign_schema(db, books, node_id, put_schema(db, schema), correct)
    which = schema.reading_type if schema else "none"
    audit.record(db, "schema", node_id, which + ", for all readings" * correct)
    return load(db, node_id)


def alarm(db: Database, node_id: int, text: str) -> Alarm:
    return Alarm(db.value("SELECT name FROM nodes WHERE node_id = ?", node_id), text)


def _logged(db: Database, action: str, identity: Identity) -> Identity:
    audit.record(db, action, identity.node_id, f"key {fingerprint(identity.key)}")
    return identity


def _check_room(db: Database, more: int) -> None:
    if db.value("SELECT COUNT(*) FROM nodes WHERE removed = 0") + more > MAX_NODES:
        raise UserError(f"A store holds at most {MAX_NODES:,} nodes.")


def _look_up(db: Database, column: str, values: Sequence[T], *, live: bool) -> set[T]:
    """Those of the values that a node has, or that one has that is not removed."""
    query = f"SELECT {column} FROM nodes WHERE {'removed = 0 AND ' * live}{column} IN"
    return {value for (value,) in db.rows_among(query, values)}


def _unused_ids(db: Database, count: int, avoided: set[int]) -> list[int]:
    chosen: set[int] = set()
    while len(chosen) < count:
        drawn = [secrets.choice(NODE_IDS) for _ in range(count - len(chosen))]
        chosen |= set(drawn) - avoided - _look_up(db, "node_id", drawn, live=False)
    return list(chosen)


def _load(db: Database, rows: list[Row]) -> list[Node]:
    codecs = Codecs(db)
    nodes = []
    rows.sort(key=lambda row: (natural_order(row[1]), row[0], row[5]))
    for (node_id, name, created, description, note), group in groupby(rows, lambda row: row[:5]):
        every_key = [_KeyRow._make(row[5:]) for row in group]
        valid = [key for key in every_key if key.retired is None]
        codec = codecs.get(description, valid[-1].schema_id)
        schema = codec.schema
        sends, takes = (schema.reading_type, schema.command_type) if schema else (None, None)
        in_use = keys.in_use(valid)
        nodes.append(
            Node(
                *(name, node_id, created, tuple(map(_key, valid))),
                *(codec.channels, sends, takes, codec.fields),
                forward_secret=bool(in_use.forward_secret),
                controls=codec.controls,
                note=note,
                key_created=in_use.created,
                rotation=_rotation(in_use, valid) if in_use.forward_secret else None,
                retired_keys=tuple(fingerprint(key.retired) for key in every_key if key.retired),
            )
        )
    return nodes


def _key(row: _KeyRow) -> Key:
    return Key(
        *(row.generation, bool(row.one_way), 8 * key_length(row.secret), row.tag_length),
        *(row.created, bool(row.heard), bool(row.burnt), fingerprint(row.secret)),
        *(bool(row.forward_secret), row.replaces),
    )


def _rotation(in_use: _KeyRow, valid: Sequence[_KeyRow]) -> RotationState | None:
    for key in reversed(valid):
        if key.replaces == fingerprint(in_use.secret):
            return RotationState.SENT if key.sent else RotationState.WAITING
    if in_use.holds_older:
        return RotationState.ERASING if in_use.may_erase else RotationState.AWAITING_BACKUP
    return RotationState.DONE if in_use.replaces else None
