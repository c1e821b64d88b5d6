"""What the store needs of a database. SQL is written once, with `?` for each parameter."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

from .ciphers import PLAIN, Cipher

Row = tuple[Any, ...]
_MAX_ROWS_PER_INSERT = 512
_VALUES_PER_QUERY = 512


@dataclass(slots=True)
class Bookkeeping:
    """The one row of the `store` table: its revisions, and the last position of each kind."""

    id: str
    epoch: str
    revision: int
    command_revision: int
    last_reading: int
    last_indexed: int
    last_command: int
    last_result: int
    ticks: int
    last_pruned: int
    update_revision: int
    last_update: int
    activity_revision: int
    key_file_id: str


_BOOKS_COLUMNS = [field.name for field in fields(Bookkeeping)]
_books_row = attrgetter(*_BOOKS_COLUMNS)
_READ_BOOKS = f"SELECT {', '.join(_BOOKS_COLUMNS)} FROM store"
_WRITE_BOOKS = f"UPDATE store SET {', '.join(f'{name} = ?' for name in _BOOKS_COLUMNS)}"


@lru_cache(maxsize=256)
def _insert_statement(verb: str, target: str, width: int, count: int, on_conflict: str) -> str:
    values = ",".join([f"({','.join('?' * width)})"] * count)
    return f"{verb} {target} VALUES {values} {on_conflict}"


class Database(ABC):
    """One connection, for one thread at a time. A failed transaction raises `StoreError`."""

    serves_one_computer = True
    row_lock = ""
    insert_verb = "INSERT INTO"
    cipher: Cipher = PLAIN
    """That of the key file that it was opened with, which need not be the store's any longer."""

    @abstractmethod
    def rows(self, sql: str, *parameters: object) -> list[Row]: ...

    @abstractmethod
    def run(self, sql: str, *parameters: object) -> int:
        """The number of rows changed."""

    @abstractmethod
    def transaction(self, *, write: bool) -> AbstractContextManager[None]:
        """A reading one sees a single snapshot."""

    @abstractmethod
    def tables(self) -> list[str]: ...

    @abstractmethod
    def prepare_for_migration(self) -> None:
        """Keeps other connections from migrating until this transaction ends."""

    @abstractmethod
    def columns(self, table: str) -> list[str]: ...

    @abstractmethod
    def scan(self, sql: str) -> Iterator[list[Row]]:
        """A result of any size, a part at a time."""

    @abstractmethod
    def erase_old_rows(self, tables: Sequence[str]) -> None:
        """Rids the files of what these tables held earlier. Call it outside any transaction."""

    @abstractmethod
    def size(self) -> int:
        """In bytes, with the indexes and without the write-ahead log."""

    @abstractmethod
    def close(self) -> None: ...

    short_of_room = False
    """True within `using_reserve` on a full disk, where only small changes fit."""

    def has_room_to_spare(self) -> bool:
        """For what can wait, and must not take the room that new readings need."""
        return True

    def keep_room(self) -> None:  # noqa: B027 - a database server looks after its own disk
        """Sets room aside for `using_reserve`. Call it now and then, outside any transaction."""

    def using_reserve(self) -> AbstractContextManager[None]:
        """Around a transaction that must work on a full disk. What it frees is given back."""
        return nullcontext()

    def key_cipher(self) -> Cipher:
        """For this transaction, within which the store's key file cannot change."""
        self.cipher.check_suits(self.value("SELECT key_file_id FROM store"))
        return self.cipher

    def is_among(self, key: str, query: str) -> str:
        """A condition that is met by looking up each value that the query gives."""
        return f"{key} IN ({query})"

    def rows_among(self, sql: str, values: Sequence[object]) -> list[Row]:
        """For a query that ends in IN, and any number of distinct values."""
        found: list[Row] = []
        for start in range(0, len(values), _VALUES_PER_QUERY):
            part = values[start : start + _VALUES_PER_QUERY]
            found += self.rows(f"{sql} ({','.join('?' * len(part))})", *part)
        return found

    def row(self, sql: str, *parameters: object) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.row(sql, *parameters)
        return None if row is None else row[0]

    def insert(self, target: str, rows: Sequence[Row], on_conflict: str = "") -> int:
        """`target` is "table (column, ...)". Returns the number of rows changed."""
        return self.insert_values(target, list(chain.from_iterable(rows)), len(rows), on_conflict)

    def insert_values(self, target: str, values: list[object], rows: int, on_conflict: str) -> int:
        """As `insert`, with the values of all the rows in one list."""
        changed = start = 0
        while start < rows:
            width = len(values) // rows
            # Powers of two keep the distinct statements few, so that they all stay prepared.
            count = min(_MAX_ROWS_PER_INSERT, 1 << (rows - start).bit_length() - 1)
            statement = _insert_statement(self.insert_verb, target, width, count, on_conflict)
            changed += self.run(statement, *values[start * width : (start + count) * width])
            start += count
        return changed

    @contextmanager
    def reading(self) -> Iterator[Bookkeeping]:
        with self.transaction(write=False):
            yield Bookkeeping(*self.rows(_READ_BOOKS)[0])

    @contextmanager
    def writing(self) -> Iterator[Bookkeeping]:
        """Changes to the books are committed with the rest."""
        with self.transaction(write=True):
            before = self.rows(_READ_BOOKS + self.row_lock)[0]
            books = Bookkeeping(*before)
            yield books
            if (after := _books_row(books)) != before:
                self.run(_WRITE_BOOKS, *after)
