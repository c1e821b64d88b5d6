"""Opening the database that a location names."""

import os
from contextlib import closing
from typing import NamedTuple

from ..errors import UserError
from ..location import Location
from .ciphers import Cipher, cipher_of
from .database import Database
from .migrating import format_of, migrate
from .sqlite import Sqlite


class KeyState(NamedTuple):
    """The defaults are those of a store that does not exist yet."""

    key_file_id: str = ""
    has_keys: bool = False
    holds_traces: bool = False

    @property
    def is_undecided(self) -> bool:
        """Such a store takes on the first key file that it is opened with, or restored under."""
        return not (self.key_file_id or self.has_keys)

    def check_takes(self, cipher: Cipher) -> None:
        if not self.is_undecided:
            cipher.check_suits(self.key_file_id)


def open_database(location: Location, *, durable: bool = True) -> Database:
    """Creates or migrates the store as needed. `durable=False` is for simulations.

    A key file that the location names must be the store's. Without one, an encrypted store serves
    all that needs no key.
    """
    cipher = cipher_of(location.key_file)
    db = _connect(location, durable)
    try:
        if cipher.id:
            _migrate_under(db, cipher)
        else:
            migrate(db)
    except BaseException:
        db.close()
        raise
    return db


def look_at_keys(location: Location) -> KeyState:
    """It neither creates nor migrates the store."""
    if not (location.postgresql_url or os.path.lexists(location.sqlite_file)):
        return KeyState()
    with closing(_connect(location, True)) as db, db.transaction(write=False):
        return key_state(db)


def check_opens_keys(location: Location) -> KeyState:
    """For whoever needs the keys, before it changes anything."""
    cipher, state = cipher_of(location.key_file), look_at_keys(location)
    state.check_takes(cipher)
    return state


def key_state(db: Database) -> KeyState:
    """Of a store of this format or an earlier one."""
    if not format_of(db):
        return KeyState()
    has_keys = db.row("SELECT 1 FROM keys LIMIT 1") is not None
    if "key_file_id" not in db.columns("store"):
        return KeyState(has_keys=has_keys)
    ((key_file_id, holds_traces),) = db.rows("SELECT key_file_id, holds_key_traces FROM store")
    return KeyState(key_file_id, has_keys, bool(holds_traces))


def _migrate_under(db: Database, cipher: Cipher) -> None:
    with db.transaction(write=False):
        state = key_state(db)
    state.check_takes(cipher)
    migrate(db)
    if state.is_undecided:
        with db.writing() as books:
            key_state(db).check_takes(cipher)
            books.key_file_id = cipher.id
    db.cipher = cipher


def _connect(location: Location, durable: bool) -> Database:
    if not (url := location.postgresql_url):
        return Sqlite(location.sqlite_file, durable=durable)
    try:
        from .postgres import Postgres
    except ImportError as error:
        raise UserError(
            "PostgreSQL needs its client library, libpq, which could not be loaded. On Debian, "
            "Ubuntu or Raspberry Pi OS: sudo apt-get install libpq5"
        ) from error
    return Postgres(url, str(location))
