"""Named tokens. The store holds only their digests."""

import hashlib
import re
import secrets

from ..access import GATEWAY_TOKEN_NAME, Caller, Role, Token, current_actor
from ..errors import NotFound, UserError
from ..formats.names import check_name, normal_form, quoted
from . import audit
from .database import Database

MAX_TOKENS = 1000
_PREFIX = "pagelink_"
_RANDOM_BYTES = 24
_FORM = re.compile(f"{_PREFIX}[0-9a-f]{{{2 * _RANDOM_BYTES}}}")
_COLUMNS = "digest, name, role, created, created_by, revoked"


def digest_of(secret: str) -> bytes | None:
    """None for text that cannot be a named token. One is random, so it needs no slow hash."""
    return hashlib.sha256(secret.encode()).digest() if _FORM.fullmatch(secret) else None


def add(db: Database, name: str, role: Role, now: float) -> str:
    """Returns the secret."""
    name, present = _checked(name), load_all(db)
    if name.casefold() == GATEWAY_TOKEN_NAME:
        raise UserError(f"The name {quoted(name)} stands for the gateway's own token.")
    if taken := _named(present, name):
        raise UserError(f"There is already a token {quoted(taken.name)}. Revoke it first.")
    if len(present) >= MAX_TOKENS:
        raise UserError(f"A store holds at most {MAX_TOKENS:,} tokens. Revoke one first.")
    secret = _PREFIX + secrets.token_hex(_RANDOM_BYTES)
    row = digest_of(secret), name, str(role), now, current_actor(), 0
    db.insert(f"tokens ({_COLUMNS})", [row])
    audit.record(db, "token-add", detail=f"{name}, with the role {role}")
    return secret


def revoke(db: Database, name: str) -> None:
    name = _checked(name)
    if name.casefold() == GATEWAY_TOKEN_NAME:
        raise UserError(
            "The gateway's own token is not in the store. To change it, delete `http-token` from "
            "the data directory, or set another, and restart the gateway."
        )
    if (token := _named(load_all(db), name)) is None:
        raise NotFound(f"There is no token {quoted(name)}. `pagelink token list` shows them all.")
    db.run("UPDATE tokens SET revoked = 1 WHERE name = ?", token.name)
    audit.record(db, "token-revoke", detail=token.name)


def load_all(db: Database) -> list[Token]:
    rows = db.rows("SELECT name, role, created, created_by FROM tokens WHERE revoked = 0")
    found = (Token(name, Role(role), *rest) for name, role, *rest in rows)
    return sorted(found, key=lambda token: token.name.casefold())


def callers(db: Database) -> dict[bytes, Caller]:
    """By digest."""
    rows = db.rows("SELECT digest, name, role FROM tokens WHERE revoked = 0")
    return {digest: Caller(name, Role(role)) for digest, name, role in rows}


def take_in(db: Database, backup: Database) -> list[str]:
    """Adds the backup's tokens and revocations. Returns a sentence for each that it changes."""
    revoked_here: dict[bytes, int] = dict(db.rows("SELECT digest, revoked FROM tokens"))
    names_in_use = {token.name.casefold() for token in load_all(db)}
    notes = []
    # Revocations come first, since they free names.
    rows = backup.rows(f"SELECT {_COLUMNS} FROM tokens ORDER BY revoked DESC, name")
    for digest, name, role, created, created_by, revoked in rows:
        fate = None
        if digest not in revoked_here:
            if not revoked:
                revoked = int(name.casefold() in names_in_use)
                fate = "is only in the backup, and is " + (
                    "revoked, since another has its name" if revoked else f"valid, as {role}"
                )
            db.insert(f"tokens ({_COLUMNS})", [(digest, name, role, created, created_by, revoked)])
        elif revoked and not revoked_here[digest]:
            db.run("UPDATE tokens SET revoked = 1 WHERE digest = ?", digest)
            names_in_use.discard(name.casefold())
            fate = "is revoked in the backup, and now here too"
        if fate:
            notes.append(f"The token {quoted(name)} {fate}.")
    return notes


def _checked(name: str) -> str:
    # An error would repeat it, and a name is shown to every role.
    if _FORM.search(normal_form(name)):
        raise UserError("That is a token itself. Give its name, as `pagelink token list` shows it.")
    return check_name(name, "token")


def _named(tokens: list[Token], name: str) -> Token | None:
    return next((token for token in tokens if token.name.casefold() == name.casefold()), None)
