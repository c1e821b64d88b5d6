"""Looking for secrets in all that a thief could take of a store."""

import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg

from pagelink_gateway.store.opening import open_database
from support.processes import pagelink


def encrypt(location, file):
    """Returns the location with its key file."""
    pagelink("key-file", "encrypt", file, at=location)
    return replace(location, key_file=file)


def without_file(location):
    return replace(location, key_file=None)


def stored_secrets(location):
    """In the form that they have in the store."""
    query = (
        "SELECT secret FROM keys UNION SELECT retired FROM keys"
        " UNION SELECT token FROM reset_tokens"
    )
    with closing(open_database(without_file(location))) as db, db.reading():
        return {secret for (secret,) in db.rows(query) if secret}


def stolen(location):
    """The data directory's files. For PostgreSQL also a dump, and the planner's samples."""
    # Reading a file would drop the locks that SQLite holds on it for this process.
    files = [path for path in Path(location.data_dir).rglob("*") if path.is_file()]
    loot = subprocess.check_output(["cat", "/dev/null", *files])
    if location.db:
        loot += subprocess.check_output(["pg_dump", location.db])
        with psycopg.connect(location.db) as connection:
            samples = connection.execute(
                "SELECT s::text FROM pg_stats s WHERE schemaname = 'pagelink'"
            )
            loot += repr(samples.fetchall()).encode()
    return loot


def found_in(loot, secrets):
    lowered = loot.lower()
    return {secret for secret in secrets if secret in loot or secret.hex().encode() in lowered}
