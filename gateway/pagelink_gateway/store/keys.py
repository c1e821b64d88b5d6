"""The life of a node's keys (SPEC section 3)."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

from pagelink_protocol.channels import decode_description
from pagelink_protocol.errors import FormatError
from pagelink_protocol.firmware_messages import MAX_BOARD_NAME
from pagelink_protocol.frames import TAG_LENGTHS
from pagelink_protocol.identity import Identity
from pagelink_protocol.keys import KEY_LENGTHS, RootKey
from pagelink_protocol.versions import Version

from ..errors import UserError
from ..model import FirmwareLabel, NewKey
from ..payloads.schemas import check_schema
from . import stale_days
from .database import Bookkeeping, Database
from .directory import announce_change, announce_firmware
from .fingerprints import fingerprint
from .payload_formats import put_description, put_schema
from .releases import is_board_name

MAX_UNHEARD_KEYS = 4
KEYS = (
    "keys (node_id, generation, secret, tag_length, one_way, created, schema_id, forward_secret,"
    " made_revision)"
)
# For `nodes n`. Of a node's valid keys only the oldest can have been heard.
JOIN_KEY_IN_USE = """
    JOIN keys k ON k.node_id = n.node_id AND k.generation = (
        SELECT COALESCE(MIN(CASE heard WHEN 1 THEN generation END), MAX(generation))
        FROM keys WHERE node_id = n.node_id AND secret IS NOT NULL
    )
"""


class _Valid(Protocol):
    @property
    def heard(self) -> int: ...

    @property
    def replaces(self) -> str | None: ...


K = TypeVar("K", bound=_Valid)


class Heard(NamedTuple):
    """A key that was heard for the first time, by fingerprint."""

    key: str
    replaces: str | None


def in_use(valid: Sequence[K]) -> K:
    """Of a node's keys, oldest first: the one last heard, or else the newest for flashing."""
    return max(reversed(valid), key=lambda key: (key.heard, key.replaces is None))


def make_root(
    node_id: int, key: bytes | None, key_bits: int, tag_length: int, forward_secret: bool
) -> RootKey:
    if key_bits not in (8 * length for length in KEY_LENGTHS):
        raise UserError(f"A key has 128, 192 or 256 bits, not {key_bits}.")
    if key is not None and len(key) not in KEY_LENGTHS:
        raise UserError(f"The key has {len(key)} bytes. It must have 16, 24 or 32.")
    if tag_length not in TAG_LENGTHS:
        raise UserError(f"A tag has 12 or 16 bytes, not {tag_length}.")
    return RootKey(node_id, key or secrets.token_bytes(key_bits // 8), tag_length, forward_secret)


def policy_for(db: Database, node_id: int, new: NewKey) -> bool:
    """Whether the key is to be forward-secret. A node loses that only if it is asked for."""
    forward_secret = new.forward_secret
    if forward_secret is None:
        inherited = "SELECT MAX(forward_secret) FROM keys WHERE node_id = ? AND secret IS NOT NULL"
        forward_secret = bool(db.value(inherited, node_id))
    if forward_secret and new.one_way:
        advice = "" if new.forward_secret else " This node is, so give --no-forward-secret."
        raise UserError(f"A one-way key cannot be forward-secret.{advice}")
    return forward_secret


def add_key(db: Database, books: Bookkeeping, node_id: int, new: NewKey, now: float) -> Identity:
    _check(new)
    root = make_root(node_id, new.key, new.key_bits, new.tag_length, policy_for(db, node_id, new))
    held = db.rows(
        "SELECT generation, secret, heard, schema_id, replaces FROM keys WHERE node_id = ?"
        " ORDER BY generation DESC",
        node_id,
    )
    stored = db.key_cipher().encrypt_key(node_id, root.secret)
    if any(secret == stored for _, secret, *_ in held):
        raise UserError("The node already has that key.")
    generation = held[0][0] + 1 if held else 1
    schema_id = put_schema(db, new.schema) or (held[0][3] if held else None)
    row = node_id, generation, stored, root.tag_length, int(new.one_way), now, schema_id
    announce_change(db, books, node_id)
    db.insert(KEYS, [(*row, int(root.forward_secret), books.revision)])
    if new.one_way and new.description:
        db.run(
            "UPDATE keys SET description_hash = ? WHERE node_id = ? AND generation = ?",
            put_description(db, node_id, new.description),
            node_id,
            generation,
        )
    if new.one_way and new.firmware:
        db.run(
            "UPDATE keys SET firmware_version = ?, board = ? WHERE node_id = ? AND generation = ?",
            *(*_checked_label(new.firmware), node_id, generation),
        )
        announce_firmware(db, books, node_id)
    unheard = [
        (older, secret)
        for older, secret, heard, _, replaces in held
        if secret is not None and not heard and replaces is None
    ]
    for forgotten, secret in unheard[MAX_UNHEARD_KEYS - 1 :]:
        db.run(
            "UPDATE keys SET secret = NULL WHERE node_id = ?"
            " AND (generation = ? OR (replaces = ? AND heard = 0))",
            *(node_id, forgotten, fingerprint(secret)),
        )
    return Identity.one_way(root) if new.one_way else Identity.two_way(root)


def revoke_all(db: Database, books: Bookkeeping, node_id: int) -> None:
    db.run("UPDATE keys SET secret = NULL, retired = NULL WHERE node_id = ?", node_id)
    db.run("DELETE FROM pruned_tags WHERE node_id = ?", node_id)
    announce_change(db, books, node_id)


def note_heard(db: Database, books: Bookkeeping, node_id: int, generation: int) -> Heard | None:
    """Revokes the older keys. Returns None unless this is the first time."""
    first_time = db.run(
        "UPDATE keys SET heard = 1"
        " WHERE node_id = ? AND generation = ? AND heard = 0 AND secret IS NOT NULL",
        node_id,
        generation,
    )
    if not first_time:
        return None
    ((secret, replaces),) = db.rows(
        "SELECT secret, replaces FROM keys WHERE node_id = ? AND generation = ?",
        *(node_id, generation),
    )
    if generation > 1:
        _revoke_older(db, node_id, generation, replaces)
        db.run("DELETE FROM pruned_tags WHERE node_id = ? AND generation < ?", node_id, generation)
        announce_change(db, books, node_id)
        if replaces is None:
            announce_firmware(db, books, node_id)
    return Heard(fingerprint(secret), replaces)


def schema_of(db: Database, node_id: int) -> str | None:
    schema_id: str | None = db.value(
        f"SELECT k.schema_id FROM nodes n {JOIN_KEY_IN_USE} WHERE n.node_id = ?", node_id
    )
    return schema_id


def assign_schema(
    db: Database, books: Bookkeeping, node_id: int, schema_id: str | None, correct: bool = False
) -> None:
    """Stored readings keep their schema if they have one, unless they are to be corrected."""
    if correct:
        db.run("DELETE FROM earlier_schemas WHERE node_id = ?", node_id)
    else:
        db.run(
            "INSERT INTO earlier_schemas (node_id, generation, last_position, schema_id)"
            " SELECT node_id, generation, ?, schema_id FROM keys"
            " WHERE node_id = ? AND secret IS NOT NULL AND schema_id IS NOT NULL"
            " ON CONFLICT DO NOTHING",
            books.last_reading,
            node_id,
        )
    which = "" if correct else " AND (secret IS NOT NULL OR schema_id IS NULL)"
    db.run(f"UPDATE keys SET schema_id = ? WHERE node_id = ?{which}", schema_id, node_id)
    stale_days.note_new_meaning(db, node_id, of_all=correct)
    announce_change(db, books, node_id)


def export(db: Database, node_id: int) -> Identity:
    """Of the newest key, leaving out one that a rotation has yet to deliver."""
    ((stored, tag_length, one_way, forward_secret),) = db.rows(
        "SELECT secret, tag_length, one_way, forward_secret FROM keys"
        " WHERE node_id = ? AND secret IS NOT NULL"
        " ORDER BY (heard = 1 OR replaces IS NULL) DESC, generation DESC LIMIT 1",
        node_id,
    )
    if one_way:
        raise UserError(
            "A one-way key cannot be exported, since a second copy would repeat nonces. "
            "Run `pagelink flash --one-way`, which makes a fresh one."
        )
    secret = db.key_cipher().decrypt_key(node_id, stored)
    return Identity.two_way(RootKey(node_id, secret, tag_length, bool(forward_secret)))


def note_exported(db: Database, identity: Identity) -> None:
    db.run(
        "UPDATE keys SET flashed = 1 WHERE node_id = ? AND secret = ?",
        *(identity.node_id, db.key_cipher().encrypt_key(identity.node_id, identity.key)),
    )


def _revoke_older(db: Database, node_id: int, generation: int, replaces: str | None) -> None:
    def change(assignments: str, which: int) -> None:
        db.run(
            f"UPDATE keys SET {assignments} WHERE node_id = ? AND generation = ?", node_id, which
        )

    valid = db.rows(
        "SELECT generation, secret, flashed, heard, replaces FROM keys"
        " WHERE node_id = ? AND secret IS NOT NULL ORDER BY generation",
        node_id,
    )
    flashed_before = db.rows(
        "SELECT retired FROM keys WHERE node_id = ? AND retired IS NOT NULL", node_id
    )
    # A node that is heard with a rotated key has not lost its keys, and needs no admission.
    admitted = {secret for (secret,) in flashed_before if replaces is not None}
    revoked = set()
    for other, secret, flashed, heard, its_predecessor in valid:
        mark = fingerprint(secret)
        if other < generation:
            revoked.add(mark)
            in_image = replaces is not None and flashed and (heard or mark == replaces)
            change("retired = secret, secret = NULL" if in_image else "secret = NULL", other)
        elif secret in admitted and not heard:
            revoked.add(mark)
            change("secret = NULL", other)
        elif its_predecessor in revoked and not heard:
            change("secret = NULL", other)  # No session is left to deliver it.
    # A board's image holds the key that it was flashed with, or else the one last exported.
    retired = db.rows(
        "SELECT generation FROM keys WHERE node_id = ? AND retired IS NOT NULL ORDER BY generation",
        node_id,
    )
    for (dropped,) in retired if replaces is None else retired[1:-1]:
        change("retired = NULL", dropped)


def _checked_label(label: FirmwareLabel) -> tuple[str, str]:
    if not is_board_name(label.board):
        raise UserError(f"A board's name is 1 to {MAX_BOARD_NAME} bytes of printable text.")
    try:
        return str(Version.parse(label.version)), label.board
    except FormatError as error:
        raise UserError(str(error)) from None


def _check(new: NewKey) -> None:
    if new.one_way and new.key is not None:
        raise UserError("A supplied key serves only two-way nodes.")
    if new.schema is not None:
        check_schema(new.schema)
    try:
        decode_description(new.description or b"")
    except FormatError as error:
        raise UserError(f"The firmware's channels are not valid: {error}.") from None
