"""Bringing a store up to this release's format. File NNNN_*.sql turns format NNNN-1 into NNNN."""

import re
import secrets
from importlib.resources import files

from ..errors import UserError
from .database import Database

MIGRATIONS = tuple(
    file.read_text()
    for file in sorted((files(__package__) / "migrations").iterdir(), key=lambda file: file.name)
    if file.name.endswith(".sql")
)


def new_epoch() -> str:
    return secrets.token_hex(8)


def migrate(db: Database) -> None:
    with db.transaction(write=False):
        if format_of(db) == len(MIGRATIONS):
            return
    with db.transaction(write=True):
        db.prepare_for_migration()
        found = format_of(db)
        for script in MIGRATIONS[found:]:
            for statement in re.sub("--.*", "", script).split(";"):
                if statement.strip():
                    db.run(statement)
        if not found:
            db.insert("store (format, id, epoch)", [(0, secrets.token_hex(8), new_epoch())])
        db.run("UPDATE store SET format = ?", len(MIGRATIONS))


def format_of(db: Database) -> int:
    found: int = db.value("SELECT format FROM store") if "store" in db.tables() else 0
    if found > len(MIGRATIONS):
        raise UserError(
            f"The store has format {found}, and this release of pagelink knows formats up to "
            f"{len(MIGRATIONS)}. Upgrade pagelink."
        )
    return found
