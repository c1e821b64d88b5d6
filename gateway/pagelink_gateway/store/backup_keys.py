"""Restoring the keys of a backup that may be under another key file than the store, or none."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from .ciphers import Cipher, convert_key
from .database import Bookkeeping, Database, Row
from .opening import key_state


class Conversion(NamedTuple):
    old: Cipher
    new: Cipher

    def of_keys(self, rows: list[Row], columns: list[str]) -> list[Row]:
        keys = [dict(zip(columns, row, strict=True)) for row in rows]
        for key in keys:
            for name in ("secret", "retired"):
                key[name] = convert_key(key["node_id"], key[name], *self)
        return [tuple(key.values()) for key in keys]


def conversion_for(
    db: Database, books: Bookkeeping, path: Path, source: Bookkeeping, backup_cipher: Cipher
) -> Conversion | None:
    """The store keeps its key file, or its lack of one, unless it has had no keys yet."""
    if key_state(db).is_undecided:
        books.key_file_id = source.key_file_id
    is_alike = source.key_file_id == books.key_file_id
    if backup_cipher.id or not is_alike:
        _check_opens(path, source.key_file_id, backup_cipher)
    return None if is_alike else Conversion(backup_cipher, db.key_cipher())


def check_key_files(path: Path, store_cipher: Cipher, backup_cipher: Cipher) -> None:
    """Before the store is opened, which would put a new one under a key file given by mistake."""
    if not (store_cipher.id or backup_cipher.id):
        return
    if not os.path.isfile(path) or os.path.exists(f"{path}-wal"):
        return
    # A restore explains a file that is no backup, and one of an older format has no key file.
    uri = f"{path.absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as backup:
        for (key_file_id,) in backup.execute("SELECT key_file_id FROM store"):
            if backup_cipher.id or key_file_id not in ("", store_cipher.id):
                _check_opens(path, key_file_id, backup_cipher)


def _check_opens(path: Path, key_file_id: str, given: Cipher) -> None:
    if not key_file_id and given.id:
        raise UserError(f"The keys in {path} are not encrypted, so give no --backup-key-file.")
    if key_file_id != given.id:
        other = f", not {given.id}" if given.id else ", which is not the store's"
        raise UserError(
            f"The keys in {path} are encrypted under the key file with id {key_file_id}{other}. "
            "Name that file with --backup-key-file. The store was not changed."
        )
