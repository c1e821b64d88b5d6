"""The store in one SQLite file."""

import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import StoreError, UserError
from ..formats.private_files import make_private
from .database import Database, Row
from .disk_room import DiskRoom

_APPLICATION_ID = int.from_bytes(b"PLNK")
_BUSY_TIMEOUT_S = 30.0
_SCAN_ROWS = 4096
_CACHE_KIB = 65_536
_PAGE_BYTES = 4096
_PAGES_RETURNED_AT_ONCE = 1024
_PAGES_RETURNED_ON_A_FULL_DISK = 32
_MOST_PAGES_TO_REBUILD = 4096
_SPARE_FROM_BYTES = 16 << 20


class Sqlite(Database):
    # A failure ends the transaction anyway. Told so, SQLite keeps no journal for the statement.
    insert_verb = "INSERT OR ROLLBACK INTO"

    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self._path = path
        self._room = DiskRoom(path)
        _make_private(path)
        # Even reading needs a file for the locks.
        if self._room.nearly_full and not Path(f"{path}-shm").exists():
            self._room.release_reserve()
        try:
            self._connection = sqlite3.connect(
                path.absolute(), _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._failure(error) from None
        try:
            self._configure(durable)
            _make_private(path)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise self._failure(error) from None
            raise

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        return self._connection.execute(sql, parameters).rowcount

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        try:
            self.run("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            self.run("COMMIT")
        except sqlite3.Error as error:
            raise self._failure(error) from None
        finally:
            with suppress(sqlite3.Error):
                self._connection.rollback()

    def tables(self) -> list[str]:
        found = self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        return [name for (name,) in found if not name.startswith("sqlite_")]

    def prepare_for_migration(self) -> None:
        self.run(f"PRAGMA application_id = {_APPLICATION_ID}")

    def columns(self, table: str) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", table)]

    def scan(self, sql: str) -> Iterator[list[Row]]:
        cursor = self._connection.execute(sql)
        while part := cursor.fetchmany(_SCAN_ROWS):
            yield part

    def erase_old_rows(self, tables: Sequence[str]) -> None:
        # A freed page may since have gone to any table, so only a new file is sure to be clean.
        try:
            self.run("PRAGMA temp_store = FILE")
            self.run("VACUUM")
            self.run("PRAGMA temp_store = MEMORY")
            emptied = self._empty_journal_in_turn()
        except sqlite3.Error as error:
            raise self._failure(error) from None
        if not emptied:
            raise StoreError(f"Another program, such as a backup, keeps reading {self._path}.")

    def size(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def close(self) -> None:
        self._connection.close()

    def has_room_to_spare(self) -> bool:
        return self._room.free_bytes >= _SPARE_FROM_BYTES

    def keep_room(self) -> None:
        self._room.keep_reserve()
        with suppress(sqlite3.Error):
            self._limit_journal()

    @contextmanager
    def using_reserve(self) -> Iterator[None]:
        self.short_of_room = self._room.nearly_full
        released = self._room.release_reserve() if self.short_of_room else 0
        try:
            self._empty_journal_if_short()
            yield
            with suppress(sqlite3.Error):
                self._return_free_pages()
        finally:
            self._empty_journal_if_short()
            if released:
                self._room.keep_reserve(released)
            self.short_of_room = False

    def _empty_journal_if_short(self) -> None:
        if self.short_of_room:
            with suppress(sqlite3.Error):
                self._empty_journal()

    def _empty_journal_in_turn(self) -> bool:
        deadline = time.monotonic() + _BUSY_TIMEOUT_S
        while not self._empty_journal():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    def _empty_journal(self) -> bool:
        # Waiting for a long reader, such as a backup, would hold up every commit.
        self.run("PRAGMA busy_timeout = 100")
        try:
            is_busy = self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.run(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_S * 1000:.0f}")
        return not is_busy

    def _return_free_pages(self) -> None:
        free, total = (self.value(f"PRAGMA {name}") for name in ("freelist_count", "page_count"))
        # A few free pages are soon filled again, and moving pages wears an SD card.
        if free < (1 if self.short_of_room else total // 10 + 1):
            return
        self._empty_journal_if_short()
        if self.value("PRAGMA auto_vacuum"):
            most = _PAGES_RETURNED_ON_A_FULL_DISK if self.short_of_room else _PAGES_RETURNED_AT_ONCE
            self._connection.executescript(f"PRAGMA incremental_vacuum({most})")
        elif total - free < min(_MOST_PAGES_TO_REBUILD, self._room.free_bytes // _PAGE_BYTES // 2):
            # A file that began in format 1 can shrink only once it has been rebuilt.
            self._connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        # The file gets shorter only at a checkpoint.
        self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def _limit_journal(self) -> None:
        limit = self._room.journal_bytes
        self.rows(f"PRAGMA wal_autocheckpoint = {limit // _PAGE_BYTES}")
        self.rows(f"PRAGMA journal_size_limit = {limit + limit // 4}")

    def _configure(self, durable: bool) -> None:
        if not self.tables():
            self.run("PRAGMA auto_vacuum = INCREMENTAL")
        elif self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise UserError(f"{self._path} is another program's database, not a pagelink store.")
        self._enter_wal_mode()
        self.run(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        self.run("PRAGMA fullfsync = ON")
        self.run("PRAGMA secure_delete = FAST")
        self.run(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._limit_journal()
        self.run("PRAGMA temp_store = MEMORY")

    def _enter_wal_mode(self) -> None:
        # SQLite does not wait for this lock, and two programs may be creating the store at once.
        deadline = time.monotonic() + _BUSY_TIMEOUT_S
        while True:
            try:
                self.rows("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.01)

    def _failure(self, error: sqlite3.Error) -> StoreError:
        cause = str(error)
        if "I/O" in cause and self._room.nearly_full:
            cause = "the disk is full"
        return StoreError(f"Cannot use {self._path}: {cause}.")


def _make_private(path: Path) -> None:
    """SQLite gives its journal files the mode of the main file."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # Closing a descriptor would drop the locks that this process's other connections hold.
        if not path.exists():
            path.touch(0o600)
        if not path.is_file():
            raise UserError(f"{path} is not a file, so it cannot be the store.")
        for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
            with suppress(FileNotFoundError):
                if stat.S_IMODE(file.stat().st_mode) & 0o077:
                    make_private(file)
    except FileExistsError:
        raise UserError(f"{path.parent} is a file. The data directory must be a folder.") from None
    except OSError as error:
        raise StoreError(f"Cannot use {error.filename}: {error.strerror}.") from None
