"""Replacing forward-secret keys over the link (SPEC section 18)."""

import secrets
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pagelink_protocol.messages import State

from ..core.live_session import SessionFacts
from ..errors import UserError
from ..formats.names import quoted
from ..model import Rotation
from . import audit, keys
from .database import Bookkeeping, Database
from .directory import announce_change
from .fingerprints import fingerprint, key_length

NODES_PER_STEP = 200
"""In one transaction, so that a gateway's readings never wait long for a fleet's rotation."""
_MOST_PASSED_OVER = 2000
_FLASHING_TAKES_S = 86_400.0
_ROTATING = "forward_secret = 1 AND secret IS NOT NULL"
_PLAIN = "its key is not forward-secret; `pagelink flash --forward-secret` gives it one that is"
_ONE_WAY = "it is one-way; only `pagelink flash --one-way` changes its key"
_BEING_FLASHED = "a key that was made for flashing in the last day has not been heard yet"


class _Held(NamedTuple):
    generation: int
    secret: bytes
    """As it is stored."""
    tag_length: int
    schema_id: str | None
    one_way: int = 0
    forward_secret: int = 1
    heard: int = 0
    replaces: str | None = None
    created: float = 0.0


def start(db: Database, books: Bookkeeping, node_id: int, erase_now: bool, now: float) -> Rotation:
    """A rotation that is under way already goes on with the key that it has."""
    rotation = _start(db, books, node_id, erase_now, now, by_name=True)
    if rotation.skipped:
        raise UserError(f"{quoted(rotation.node)} cannot rotate: {rotation.skipped}.")
    return rotation


def start_next(
    db: Database, books: Bookkeeping, after_id: int, erase_now: bool, now: float
) -> list[Rotation]:
    """One step through all the nodes, in order of id. It is empty at the end."""
    found = db.rows(
        "SELECT node_id FROM nodes WHERE node_id > ? AND removed = 0 ORDER BY node_id LIMIT ?",
        *(after_id, NODES_PER_STEP),
    )
    return [_start(db, books, node_id, erase_now, now) for (node_id,) in found]


def count_rotating(db: Database) -> int:
    count: int = db.value(f"SELECT COUNT(*) FROM keys WHERE {_ROTATING} AND heard = 1")
    return count


def due(db: Database, now: float, period_s: float, most: int) -> list[int]:
    """The nodes whose key is older than the period, or dated as far ahead by a wrong clock."""
    # The query passes over the usual case of a rotation under way, and `_is_free` over the rest.
    found = db.rows(
        f"SELECT node_id FROM keys k WHERE {_ROTATING} AND heard = 1"
        " AND (created < ? OR created > ?) AND ("
        "  SELECT COALESCE(MIN(CASE WHEN replaces IS NULL THEN 0 ELSE 1 END), 0) FROM keys"
        "  WHERE node_id = k.node_id AND generation > k.generation AND secret IS NOT NULL"
        " ) = 0 ORDER BY created LIMIT ?",
        *(now - period_s, now + period_s, most + _MOST_PASSED_OVER),
    )
    return list(islice((node_id for (node_id,) in found if _is_free(db, node_id, now)), most))


def start_due(
    db: Database, books: Bookkeeping, now: float, period_s: float, most: int
) -> list[Rotation]:
    return [_start(db, books, node_id, False, now) for node_id in due(db, now, period_s, most)]


def admit(db: Database, books: Bookkeeping, node_id: int, now: float) -> None:
    """Makes the retired keys valid, each with a rotation away from it.

    Each comes back as the newest key, so that hearing it revokes those which the node has lost.
    """
    retired = db.rows(
        "SELECT generation, retired, tag_length FROM keys"
        " WHERE node_id = ? AND retired IS NOT NULL ORDER BY generation",
        node_id,
    )
    if not retired:
        raise UserError("The node has no retired key: no rotation has replaced its flashed one.")
    held = _held(db, node_id)
    valid = {key.secret for key in held}
    admitted = [
        _Held(generation, secret, tag_length, held[-1].schema_id)
        for generation, secret, tag_length in retired
        if secret not in valid
    ]
    for key in admitted:
        _insert(db, books, node_id, key, now)
    for key in admitted:
        _insert(db, books, node_id, _successor(db, node_id, key), now)
    marks = ", ".join(fingerprint(key.secret) for key in admitted)
    audit.record(db, "admit", node_id, marks and f"key {marks}")


def note_sent(db: Database, session: SessionFacts, generation: int) -> None:
    db.run(
        "UPDATE keys SET sent = 1 WHERE node_id = ? AND generation = ?", session.node_id, generation
    )


def note_state(db: Database, books: Bookkeeping, session: SessionFacts, state: State) -> None:
    older = int(state.holds_older_key)
    changed = db.run(
        "UPDATE keys SET holds_older = ? WHERE node_id = ? AND generation = ? AND holds_older <> ?",
        *(older, session.node_id, session.generation, older),
    )
    # A backup is announced only for nodes that hold an older key, so one may have been missed.
    if changed and older:
        announce_change(db, books, session.node_id)


def awaits_backup(db: Database) -> bool:
    return db.row(f"SELECT 1 FROM keys WHERE {_ROTATING} AND backed_up = 0 LIMIT 1") is not None


def note_backed_up(db: Database, books: Bookkeeping, revision: int) -> None:
    """A backup that was taken at this revision is safely kept."""
    unmarked = f"{_ROTATING} AND backed_up = 0 AND made_revision <= ?"
    books.revision += 1
    db.run(
        "UPDATE nodes SET revision = ? WHERE node_id IN"
        f" (SELECT node_id FROM keys WHERE {unmarked} AND holds_older = 1)",
        *(books.revision, revision),
    )
    db.run(f"UPDATE keys SET backed_up = 1 WHERE {unmarked}", revision)


def _start(
    db: Database,
    books: Bookkeeping,
    node_id: int,
    erase_now: bool,
    now: float,
    *,
    by_name: bool = False,
) -> Rotation:
    name = db.value("SELECT name FROM nodes WHERE node_id = ?", node_id)
    held = _held(db, node_id)
    in_use = keys.in_use(held)
    if not in_use.forward_secret:
        return Rotation(name, node_id, skipped=_ONE_WAY if in_use.one_way else _PLAIN)
    new = under_way = _under_way(held, in_use)
    if new is None:
        # Hearing the rotated key would revoke the one that is being flashed.
        if not by_name and any(_is_being_flashed(key, in_use, now) for key in held):
            return Rotation(name, node_id, skipped=_BEING_FLASHED)
        new = _insert(db, books, node_id, _successor(db, node_id, in_use), now)
    if erase_now:
        db.run(
            "UPDATE keys SET erase_now = 1 WHERE node_id = ? AND generation = ?",
            *(node_id, new.generation),
        )
        announce_change(db, books, node_id)
    mark = fingerprint(new.secret)
    if under_way is None or erase_now:
        detail = f"key {mark}" + ", erasing the old one at once" * erase_now
        audit.record_each(db, "rotate", [(node_id, name, detail)])
    return Rotation(name, node_id, mark)


def _under_way(held: Sequence[_Held], in_use: _Held) -> _Held | None:
    return next((key for key in held[::-1] if key.replaces == fingerprint(in_use.secret)), None)


def _is_free(db: Database, node_id: int, now: float) -> bool:
    held = _held(db, node_id)
    in_use = keys.in_use(held)
    being_flashed = any(_is_being_flashed(key, in_use, now) for key in held)
    return not being_flashed and _under_way(held, in_use) is None


def _is_being_flashed(key: _Held, in_use: _Held, now: float) -> bool:
    is_newer = key.generation > in_use.generation
    return is_newer and key.replaces is None and key.created > now - _FLASHING_TAKES_S


def _held(db: Database, node_id: int) -> Sequence[_Held]:
    rows = db.rows(
        f"SELECT {', '.join(_Held._fields)} FROM keys WHERE node_id = ? AND secret IS NOT NULL"
        " ORDER BY generation",
        node_id,
    )
    return list(map(_Held._make, rows))


def _successor(db: Database, node_id: int, key: _Held) -> _Held:
    secret = db.key_cipher().encrypt_key(node_id, secrets.token_bytes(key_length(key.secret)))
    return key._replace(secret=secret, heard=0, replaces=fingerprint(key.secret))


def _insert(db: Database, books: Bookkeeping, node_id: int, key: _Held, now: float) -> _Held:
    """As the node's newest."""
    last = db.value("SELECT MAX(generation) FROM keys WHERE node_id = ?", node_id)
    key = key._replace(generation=last + 1, created=now)
    rotated = int(key.replaces is not None)
    announce_change(db, books, node_id)
    db.insert(
        f"keys (node_id, {', '.join(_Held._fields)}, flashed, holds_older, made_revision)",
        [(node_id, *key, 1 - rotated, rotated, books.revision)],
    )
    return key
