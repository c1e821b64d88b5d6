"""Putting a store's secrets under a key file, under another one, or under none."""

from collections.abc import Iterator
from contextlib import suppress

from .. import clock
from ..errors import UserError
from ..formats.names import quoted
from . import audit, status
from .ciphers import Cipher, DamagedSecret, convert_key
from .database import Database, Row

TRACES_REMAIN = (
    "The database's free space may still hold the node keys as they were before they were "
    "encrypted. Run `pagelink key-file encrypt` with the present key file to erase them."
)
_ROWS_AT_ONCE = 4096
"""PostgreSQL ends a transaction that is silent for long."""
_HELD = "FROM keys WHERE COALESCE(secret, retired) IS NOT NULL"


def convert(db: Database, old: Cipher, new: Cipher) -> None:
    """In one transaction. No key changes, so gateways keep their sessions and their counters."""
    with db.writing() as books:
        if books.key_file_id == new.id:
            return
        old.check_suits(books.key_file_id)
        if new.id and (older := status.running_without_key_files(db, clock.now())):
            raise UserError(
                f"The gateway {quoted(older[0])} runs an earlier release, which would fail on "
                "encrypted keys and store new ones unencrypted. Restart it with this release first."
            )
        _convert_keys(db, old, new)
        _convert_tokens(db, old, new)
        books.key_file_id = new.id
        db.run("UPDATE store SET holds_key_traces = ?", int(bool(new.id)))
        audit.record(db, "key-file", detail=f"from {old.id or 'none'} to {new.id or 'none'}")


def erase_traces(db: Database) -> None:
    """Of the secrets as they were before `convert`."""
    with db.reading() as before:
        if not db.value("SELECT holds_key_traces FROM store"):
            return
    db.erase_old_rows(["keys", "reset_tokens"])
    with db.writing():
        db.run("UPDATE store SET holds_key_traces = 0 WHERE key_file_id = ?", before.key_file_id)


def check_keys(db: Database) -> None:
    """Raises an error for the first that does not open."""
    with db.reading():
        cipher = db.key_cipher()
        rows = db.rows(f"SELECT node_id, COALESCE(secret, retired) {_HELD}")
    for node_id, stored in rows:
        cipher.decrypt_key(node_id, stored)


def _convert_keys(db: Database, old: Cipher, new: Cipher) -> None:
    # The other columns are those that an INSERT must have, even one that only updates.
    columns = "node_id, secret, retired, generation, tag_length, one_way, created"
    for part in _in_parts(db.rows(f"SELECT {columns} {_HELD}")):
        db.insert(
            f"keys ({columns})",
            [
                (node_id, *(convert_key(node_id, key, old, new) for key in row[:2]), *row[2:])
                for node_id, *row in part
            ],
            "ON CONFLICT (node_id, generation) DO UPDATE"
            " SET secret = excluded.secret, retired = excluded.retired",
        )


def _convert_tokens(db: Database, old: Cipher, new: Cipher) -> None:
    columns = "node_id, token, gateway_id, link, address"
    rows = db.rows(f"SELECT {columns} FROM reset_tokens")
    db.run("DELETE FROM reset_tokens")
    for part in _in_parts(rows):
        converted = []
        for node_id, stored, *rest in part:
            # Without its token, a node only takes longer to notice a restart.
            with suppress(DamagedSecret):
                token = new.encrypt_token(node_id, old.decrypt_token(node_id, stored))
                converted.append((node_id, token, *rest))
        db.insert(f"reset_tokens ({columns})", converted)


def _in_parts(rows: list[Row]) -> Iterator[list[Row]]:
    return (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows), _ROWS_AT_ONCE))
