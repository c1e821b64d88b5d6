"""Restoring the keys of a backup that may be under another key file than the store, or none."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..location import Location
from .ciphers import Cipher, cipher_of, convert_key
from .database import Bookkeeping, Database, Row
from .opening import key_state, look_at_keys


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
    _check(path, source.key_file_id, backup_cipher, books.key_file_id, db.cipher)
    if source.key_file_id == books.key_file_id:
        return None
    return Conversion(backup_cipher, db.cipher)


def check_key_files(location: Location, path: Path, backup_key_file: Path | None) -> None:
    """What a restore checks, but before a store is made under a wrong file, or a copy is saved."""
    cipher, backup_cipher = cipher_of(location.key_file), cipher_of(backup_key_file)
    if (backup_id := _key_file_id_of(path)) is None:
        return
    state = look_at_keys(location)
    store_id = (cipher.id or backup_id) if state.is_undecided else state.key_file_id
    if cipher.id:
        cipher.check_suits(store_id)
    _check(path, backup_id, backup_cipher, store_id, cipher)


def _key_file_id_of(path: Path) -> str | None:
    """None if only the restore itself can tell, or explain what is wrong with the file."""
    if not os.path.isfile(path) or os.path.exists(f"{path}-wal"):
        return None
    uri = f"{path.absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as backup:
        backup.row_factory = sqlite3.Row
        for books in backup.execute("SELECT * FROM store"):
            return str(dict(books).get("key_file_id", ""))
    return None


def _check(path: Path, backup_id: str, given: Cipher, store_id: str, store_cipher: Cipher) -> None:
    if given.id and not backup_id:
        raise UserError(f"The keys in {path} are not encrypted, so give no --backup-key-file.")
    if backup_id != given.id and (given.id or backup_id != store_id):
        other = f", not {given.id}" if given.id else ", which is not the store's"
        raise UserError(
            f"The keys in {path} are encrypted under the key file with id {backup_id}{other}. "
            "Name that file with --backup-key-file. The store was not changed."
        )
    if backup_id != store_id:
        store_cipher.check_suits(store_id)
