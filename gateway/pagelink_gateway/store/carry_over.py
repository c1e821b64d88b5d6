"""What a restore keeps of the store that it replaces: keys, revocations and command tokens."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..formats.names import quoted
from ..model import CommandState
from . import losses
from .database import Bookkeeping, Database
from .fingerprints import fingerprint
from .payload_formats import put_description

Record = dict[str, Any]
_ONCE_TRUE = "heard", "burnt", "flashed", "sent", "erase_now"


@dataclass(frozen=True)
class Present:
    """Rows of the store as it was before the restore."""

    nodes: list[Record]
    keys: list[Record]
    schemas: list[Record]
    descriptions: list[Record]
    commands: list[Record]


def remember(db: Database) -> Present:
    return Present(
        _records(db, "nodes"),
        _records(db, "keys"),
        _records(db, "schemas"),
        _records(db, "descriptions"),
        _records(db, "commands", "WHERE token IS NOT NULL"),
    )


def carry_over(db: Database, books: Bookkeeping, present: Present) -> list[str]:
    """Adds it to the restored store. Returns a sentence for each key that differs."""
    _insert(db, "schemas", present.schemas)
    for each in present.descriptions:
        put_description(db, each["node_id"], each["description"])
    nodes = {node["node_id"]: node for node in _records(db, "nodes")}
    restored_keys, present_keys = _by_node(_records(db, "keys")), _by_node(present.keys)
    names_in_use = {node["name"]: node["node_id"] for node in present.nodes if not node["removed"]}
    # In a store that was made anew, a node's revoked keys cannot be told from those of the backup.
    removed_elsewhere = {
        node["node_id"]
        for node in present.nodes
        if node["removed"] and nodes.get(node["node_id"], node)["created"] != node["created"]
    }
    for node in present.nodes:
        blank = {"stream": None, "handshake_tick": -1}
        kept = nodes.setdefault(node["node_id"], node | blank)
        kept |= {"name": node["name"], "note": node["note"] or kept["note"]}
    merged: list[Record] = []
    notes = []
    for node_id, node in nodes.items():
        before = restored_keys[node_id]
        after = _merge_keys(before, present_keys[node_id])
        # Two nodes cannot share a name, and the one that bears it now is the one in use.
        name_is_taken = names_in_use.get(node["name"], node_id) != node_id
        if name_is_taken or node_id in removed_elsewhere:
            after = [key | {"secret": None, "retired": None} for key in after]
        node["removed"] = int(not _secrets(after))
        merged += after
        notes += _differences(node["name"], before, after)
        if present_keys[node_id]:
            unknown = _secrets(after) - _secrets(present_keys[node_id])
            notes += _sentences(node["name"], unknown, "is only in the backup, and is valid")
        if _highest_marks(after) != _highest_marks(before):
            losses.add(db, node_id, unsure=True)
    for table, records in (("nodes", list(nodes.values())), ("keys", merged)):
        db.run(f"DELETE FROM {table}")
        _insert(db, table, records)
    _carry_commands(db, books, present.commands)
    return notes


def revived(db: Database, present: Present) -> list[str]:
    """For an exact restore: a sentence for each key that it has brought back or taken away."""
    names = {node["node_id"]: node["name"] for node in (*present.nodes, *_records(db, "nodes"))}
    before, after = _by_node(present.keys), _by_node(_records(db, "keys"))
    notes = []
    for node_id, name in names.items():
        was, now = _secrets(before[node_id]), _secrets(after[node_id])
        if before[node_id]:
            notes += _sentences(name, now - was, "is valid again")
        notes += _sentences(name, was - now, "is no longer known")
    return notes


def _differences(name: str, in_backup: list[Record], merged: list[Record]) -> list[str]:
    was, now = _secrets(in_backup), _secrets(merged)
    return [
        *_sentences(name, now - was, "is not in the backup, and is kept"),
        *_sentences(name, was - now, "is in the backup, and stays revoked"),
    ]


def _sentences(name: str, secrets: set[bytes], fate: str) -> list[str]:
    return [
        f"The key {mark} of {quoted(name)} {fate}." for mark in sorted(map(fingerprint, secrets))
    ]


def _merge_keys(restored: list[Record], present: list[Record]) -> list[Record]:
    # Generations repeat after an exact restore, so the time of its making tells a key too.
    keys = {key["generation"]: dict(key) for key in restored}
    by_secret = {key["secret"]: key for key in keys.values() if key["secret"] is not None}
    for newer in present:
        taken = keys.get(newer["generation"])
        same = taken if taken and _making(taken) == _making(newer) else None
        same = by_secret.get(newer["secret"]) if same is None else same
        if same is None:
            generation = max(keys) + 1 if taken else newer["generation"]
            keys[generation] = newer | {"generation": generation}
            continue
        if newer["secret"] is None:
            by_secret.pop(same["secret"], None)
            same |= {"secret": None, "retired": newer["retired"]}
        elif newer["heard"]:
            same |= {name: newer[name] for name in ("forward_secret", "holds_older")}
        if newer["mark"] > same["mark"]:
            same |= {name: newer[name] for name in ("mark", "boot_began")}
        same |= {name: max(same[name], newer[name]) for name in _ONCE_TRUE}
    heard = max((g for g, key in keys.items() if key["heard"] and key["secret"]), default=0)
    return [key | {"secret": None} if g < heard else key for g, key in keys.items()]


def _making(key: Record) -> tuple[float, str | None]:
    """An admission makes a key and its successor in the same instant."""
    return key["created"], key["replaces"]


def _carry_commands(db: Database, books: Bookkeeping, commands: list[Record]) -> None:
    for command in commands:
        named = command["node_id"], command["token"]
        db.run("DELETE FROM commands WHERE node_id = ? AND token = ?", *named)
        if db.row("SELECT 1 FROM commands WHERE id = ?", command["id"]):
            books.last_command += 1
            command["id"] = books.last_command
        # One that is still open ends with the others. One that has ended is not published again.
        if command["state"] not in (CommandState.QUEUED, CommandState.SENT):
            command["result_position"] = 0
        _insert(db, "commands", [command])


def _highest_marks(keys: list[Record]) -> list[int]:
    """They rise with each one-way reading, so they show whether the restore has undone any."""
    return [key["mark"] for key in keys if key["mark"] >= 0]


def _secrets(keys: list[Record]) -> set[bytes]:
    return {key["secret"] for key in keys if key["secret"] is not None}


def _by_node(keys: list[Record]) -> defaultdict[int, list[Record]]:
    grouped: defaultdict[int, list[Record]] = defaultdict(list)
    for key in sorted(keys, key=lambda key: key["generation"]):
        grouped[key["node_id"]].append(key)
    return grouped


def _records(db: Database, table: str, condition: str = "") -> list[Record]:
    columns = db.columns(table)
    rows = db.rows(f"SELECT {', '.join(columns)} FROM {table} {condition}")
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _insert(db: Database, table: str, records: list[Record]) -> None:
    if records:
        rows = [tuple(record.values()) for record in records]
        db.insert(f"{table} ({', '.join(records[0])})", rows, "ON CONFLICT DO NOTHING")
