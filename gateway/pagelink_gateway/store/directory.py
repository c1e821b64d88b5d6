"""Telling gateways which nodes and keys there are, and which have changed."""

from itertools import groupby
from typing import NamedTuple

from pagelink_protocol.keys import RootKey

from ..core.directory import Directory, KeyRecord, NodeRecord, Version
from .database import Bookkeeping, Database
from .fingerprints import fingerprint
from .key_opener import KeyOpener
from .payload_formats import Codecs

_CHANGED = """
    SELECT n.node_id, n.name, k.generation, k.secret, k.tag_length, k.one_way, k.burnt,
        d.description, k.schema_id, k.forward_secret, k.replaces, k.backed_up + k.erase_now,
        k.retired
    FROM nodes n
    LEFT JOIN keys k ON k.node_id = n.node_id AND COALESCE(k.secret, k.retired) IS NOT NULL
    LEFT JOIN descriptions d ON d.node_id = k.node_id AND d.hash = k.description_hash
    WHERE n.revision > ?
"""


class _KeyRow(NamedTuple):
    """All are None for a node that has no key."""

    generation: int
    secret: bytes | None
    tag_length: int
    one_way: int
    burnt: int
    description: bytes | None
    schema_id: str | None
    forward_secret: int
    replaces: str | None
    may_erase: int
    retired: bytes | None


def announce_change(db: Database, books: Bookkeeping, node_id: int) -> None:
    books.revision += 1
    db.run("UPDATE nodes SET revision = ? WHERE node_id = ?", books.revision, node_id)


def announce_firmware(db: Database, books: Bookkeeping, node_id: int) -> None:
    """What the node runs has changed, or the state of its update."""
    books.update_revision += 1
    db.insert(
        "firmware (node_id, revision)",
        [(node_id, books.update_revision)],
        "ON CONFLICT (node_id) DO UPDATE SET revision = excluded.revision",
    )


def load_directory(
    db: Database,
    books: Bookkeeping,
    since: Version | None,
    awaited: frozenset[int],
    opener: KeyOpener,
) -> Directory:
    opener.notice(books.key_file_id)
    version = Version(books.epoch, books.revision)
    if version == since:
        return Directory(version, {}, False, awaited, books.ticks)
    # A revision that has gone back means that the file was swapped for a copy.
    whole = since is None or since.epoch != books.epoch or since.revision > books.revision
    rows = db.rows(_CHANGED, -1 if whole or since is None else since.revision)
    rows.sort(key=lambda row: (row[0], -(row[2] or 0)))
    codecs = Codecs(db)
    nodes = {}
    for (node_id, name), key_rows in groupby(rows, lambda row: row[:2]):
        keys: list[KeyRecord] = []
        retired: list[RootKey] = []
        successors: dict[str, int] = {}
        for row in map(_KeyRow._make, (row[2:] for row in key_rows)):
            stored = row.retired or row.secret
            if stored is None or (secret := opener.open(node_id, stored)) is None:
                continue
            if row.retired is not None:
                retired.append(RootKey(node_id, secret, row.tag_length, True))
            else:
                keys.append(
                    KeyRecord(
                        row.generation,
                        RootKey(node_id, secret, row.tag_length, bool(row.forward_secret)),
                        bool(row.one_way),
                        bool(row.burnt),
                        codecs.get(row.description, row.schema_id),
                        successors.get(fingerprint(stored)) if successors else None,
                        bool(row.may_erase),
                    )
                )
                if row.replaces is not None:
                    successors.setdefault(row.replaces, row.generation)
        if keys or not whole:
            nodes[node_id] = NodeRecord(node_id, name, tuple(keys), tuple(retired))
    return Directory(version, nodes, whole, awaited, books.ticks)
