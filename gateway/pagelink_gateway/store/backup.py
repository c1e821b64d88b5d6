"""Backups. One is an SQLite store, whichever kind it was taken from or is restored to."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .. import clock
from ..core.directory import Version
from ..errors import StoreError, UserError
from ..formats.private_files import new_private_file
from . import audit, carry_over, results, rotation, tokens, update_ends
from .backup_keys import Conversion, conversion_for
from .ciphers import PLAIN, Cipher
from .database import Database
from .migrating import migrate, new_epoch
from .sqlite import Sqlite

_SQLITE_MAGIC = b"SQLite format 3\0"
_NOT_COPIED = ("store", "gateways", "clocks", "reset_tokens", "port_loans", "sizes")
_NEVER_UNDONE = ("tokens", "audit")
_COUNTERS = (
    "revision",
    "command_revision",
    "last_reading",
    "last_command",
    "last_result",
    "ticks",
    "update_revision",
    "last_update",
    "activity_revision",
)


def back_up(db: Database, path: Path) -> Version:
    """Returns what to give `confirm`, once the file is where it will be kept."""
    with new_private_file(path) as draft, closing(Sqlite(draft, durable=False)) as copy:
        migrate(copy)
        with db.reading() as source, copy.writing() as books:
            _copy_tables(db, copy)
            for name in ("id", "key_file_id", "last_indexed", "last_pruned", *_COUNTERS):
                setattr(books, name, getattr(source, name))
            # The file may be put in a store's place as it is.
            copy.run("UPDATE keys SET backed_up = 1 WHERE forward_secret = 1")
        copy.rows("PRAGMA journal_mode = DELETE")
    return Version(source.epoch, source.revision)


def confirm(db: Database, taken_at: Version) -> None:
    """Lets nodes erase the keys that are older than those in the backup."""
    with db.reading():
        if not rotation.awaits_backup(db):
            return
    with db.writing() as books:
        # After a restore, a revision no longer tells which keys that backup holds.
        if taken_at.epoch == books.epoch and taken_at.revision <= books.revision:
            rotation.note_backed_up(db, books, taken_at.revision)
            audit.record(db, "backup-kept", detail="rotated nodes may erase their old keys")


def restore(
    db: Database, path: Path, *, exact: bool = False, backup_cipher: Cipher = PLAIN
) -> list[str]:
    """Returns a sentence for each key on which the store and the backup differ.

    Running gateways notice the new epoch, and drop their sessions.
    """
    with _opened(path) as backup, backup.reading() as source, db.writing() as books:
        present = carry_over.remember(db)
        conversion = conversion_for(db, books, path, source, backup_cipher)
        _copy_tables(backup, db, _NEVER_UNDONE, conversion)
        books.epoch = new_epoch()
        books.last_indexed, books.last_pruned = source.last_indexed, source.last_pruned
        # Positions and ids that readers have seen are not given out again.
        for name in _COUNTERS:
            setattr(books, name, max(getattr(books, name), getattr(source, name)))
        rotation.note_backed_up(db, books, source.revision)
        if exact:
            notes = carry_over.revived(db, present)
        else:
            notes = carry_over.carry_over(db, books, present)
        results.end_all_after_restore(db, books)
        update_ends.halt_all_after_restore(db, books, clock.now().wall)
        db.run("UPDATE outboxes SET held_until = 0")
        db.run("DELETE FROM sizes")
        notes += tokens.take_in(db, backup)
        audit.take_in(db, backup)
        audit.record(db, "restore", detail=path.name + ", exactly" * exact)
    return notes


def _copy_tables(
    source: Database,
    target: Database,
    spared: tuple[str, ...] = (),
    conversion: Conversion | None = None,
) -> None:
    """Keys are converted on their way, so that the target's journal never has another form."""
    for table in target.tables():
        if table not in (*_NOT_COPIED, *spared):
            columns = ", ".join(target.columns(table))
            target.run(f"DELETE FROM {table}")
            for part in source.scan(f"SELECT {columns} FROM {table}"):
                if table == "keys" and conversion is not None:
                    part = conversion.of_keys(part, columns.split(", "))
                target.insert(f"{table} ({columns})", part)


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    """A private copy, so that checking and migrating it leaves the backup as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "backup.db"
        try:
            with path.open("rb") as file:
                if file.read(len(_SQLITE_MAGIC)) != _SQLITE_MAGIC:
                    raise UserError(f"{path} is not a pagelink backup.")
            shutil.copyfile(path, copy)
            if os.path.exists(f"{path}-wal"):
                shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        try:
            backup = Sqlite(copy, durable=False)
        except UserError:
            raise UserError(f"{path} is damaged, or not a pagelink backup.") from None
        with closing(backup):
            try:
                with backup.transaction(write=False):
                    whole = backup.value("PRAGMA quick_check") == "ok" and backup.tables()
            except StoreError:
                whole = False
            if not whole:
                raise UserError(f"{path} is damaged. The store was not changed.")
            migrate(backup)
            yield backup
