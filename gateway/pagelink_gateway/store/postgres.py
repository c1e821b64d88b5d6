"""The store in the `pagelink` schema of a PostgreSQL database."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8BinaryDumper

from ..errors import StoreError, UserError
from .database import Database, Row

_MIGRATION_LOCK = int.from_bytes(b"PLNK")
_SCAN_ROWS = 4096
_CONNECTION_DEFAULTS = {
    "application_name": "pagelink",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
# A gateway that freezes in a transaction must not keep the others from writing for long.
_SESSION = """
    SET search_path = pagelink;
    SET client_encoding = 'UTF8';
    SET random_page_cost = 1.1;
    SET lock_timeout = '30s';
    SET idle_in_transaction_session_timeout = '20s';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
"""
_WORDS = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "BLOB": "BYTEA", "WITHOUT ROWID": ""}


@lru_cache(maxsize=512)
def _translate(sql: str) -> bytes:
    numbers = itertools.count(1)
    sql = re.sub(rf"\b({'|'.join(_WORDS)})\b", lambda word: _WORDS[word[0]], sql)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql).encode()


class Postgres(Database):
    """It connects again at the first transaction after the connection is lost."""

    serves_one_computer = False
    row_lock = " FOR UPDATE"

    def __init__(self, url: str, shown_as: str) -> None:
        self._shown_as = shown_as
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            given = None
        # An unescaped @ or / moves part of the password to where error messages would show it.
        if given is None or any("@" in str(given.get(k, "")) for k in ("host", "port", "dbname")):
            raise UserError(
                "The database URL is not valid. Write any @ / ? # % in the password as "
                "%40 %2F %3F %23 %25."
            )
        self._settings = psycopg.conninfo.make_conninfo("", **(_CONNECTION_DEFAULTS | given))
        self._connection = self._connect()

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        return self._connection.execute(_translate(sql), parameters).fetchall()

    def run(self, sql: str, *parameters: object) -> int:
        return self._connection.execute(_translate(sql), parameters).rowcount

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        level = "READ COMMITTED" if write else "REPEATABLE READ READ ONLY"
        try:
            try:
                self.run(f"BEGIN ISOLATION LEVEL {level}")
            except psycopg.Error:
                self.close()
                self._connection = self._connect()
                self.run(f"BEGIN ISOLATION LEVEL {level}")
            yield
            self.run("COMMIT")
        except psycopg.Error as error:
            raise self._failure(error) from None
        finally:
            with suppress(psycopg.Error):
                self._connection.rollback()

    def tables(self) -> list[str]:
        found = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'pagelink'")
        return [name for (name,) in found]

    def prepare_for_migration(self) -> None:
        self.run("SELECT pg_advisory_xact_lock(?)", _MIGRATION_LOCK)
        if not self.row("SELECT 1 FROM pg_namespace WHERE nspname = 'pagelink'"):
            self.run("CREATE SCHEMA pagelink")

    def columns(self, table: str) -> list[str]:
        found = self.rows(
            "SELECT column_name::text FROM information_schema.columns"
            " WHERE table_schema = 'pagelink' AND table_name = ? ORDER BY ordinal_position",
            table,
        )
        return [name for (name,) in found]

    def scan(self, sql: str) -> Iterator[list[Row]]:
        with self._connection.cursor("scan") as cursor:
            cursor.execute(_translate(sql))
            while part := cursor.fetchmany(_SCAN_ROWS):
                yield part

    def erase_old_rows(self, tables: Sequence[str]) -> None:
        # The planner's statistics hold samples of each column, so they are renewed too.
        try:
            # Gateways queue behind this lock, so it does not wait out a long backup.
            self.run("SET lock_timeout = '5s'")
            self.run(f"VACUUM (FULL, ANALYZE) {', '.join(tables)}")
            self.run(_SESSION)
        except psycopg.Error as error:
            raise self._failure(error) from None

    def is_among(self, key: str, query: str) -> str:
        # With IN, the planner may prefer to go through the whole table.
        return f"{key} = ANY (ARRAY({query}))"

    def size(self) -> int:
        return int(
            self.value(
                "SELECT SUM(pg_total_relation_size(oid)) FROM pg_class"
                " WHERE relnamespace = 'pagelink'::regnamespace AND relkind = 'r'"
            )
        )

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> psycopg.Connection[Row]:
        try:
            connection = psycopg.connect(
                self._settings, autocommit=True, cursor_factory=psycopg.RawCursor
            )
            connection.execute(_SESSION)
        except psycopg.Error as error:
            raise self._failure(error) from None
        # By default the type follows the value, and each mix of types is a statement of its own.
        connection.adapters.register_dumper(int, Int8BinaryDumper)
        return connection

    def _failure(self, error: psycopg.Error) -> StoreError:
        # Later lines may quote a row, and a row may hold a key.
        cause = (error.diag.message_primary or str(error)).partition("\n")[0]
        return StoreError(f"Cannot use {self._shown_as}: {cause.rstrip('.')}.")
