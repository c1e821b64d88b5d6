"""Who may do what, and on whose behalf a call is made."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum

from .errors import UserError
from .formats.names import printable, quoted
from .formats.times_and_ids import NodeId, Time

GATEWAY_TOKEN_NAME = "gateway"
"""That of the token which a gateway has from its settings or its data directory."""
MAX_AUDIT_PAGE = 10_000


class Role(StrEnum):
    """Each may do all that those before it may."""

    READ = "read"
    OPERATE = "operate"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        ranks = list(Role)
        return ranks.index(self) >= ranks.index(other)


def as_role(text: str) -> Role:
    if text not in list(Role):
        raise UserError(f"There is no role {quoted(text)}. There are: {', '.join(Role)}.")
    return Role(text)


@dataclass(frozen=True, slots=True)
class Caller:
    """The token that came with a request."""

    name: str
    role: Role


@dataclass(frozen=True, slots=True)
class NewToken:
    name: str
    role: Role


@dataclass(frozen=True, slots=True)
class IssuedToken:
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Token:
    """A valid one, without its secret."""

    name: str
    role: Role
    created: Time
    created_by: str


@dataclass(frozen=True, slots=True)
class AuditEntry:
    position: int
    """Rises in the order of storing."""
    time: Time
    actor: str
    """One of token:NAME, user:NAME (of the operating system), mqtt and schedule."""
    action: str
    node_id: NodeId | None
    node: str | None
    """Its name at that time."""
    detail: str
    """For people. Its wording may change."""


@dataclass(frozen=True, slots=True)
class AuditQuery:
    """Entries come oldest first: the first `limit` that match, or with `newest` the last."""

    node: str | None = None
    actor: str | None = None
    action: str | None = None
    since: float | None = None
    until: float | None = None
    after_position: int = 0
    limit: int = 1000
    newest: bool = False


_actor: ContextVar[str | None] = ContextVar("actor", default=None)


@contextmanager
def acting_as(actor: str) -> Iterator[None]:
    """The audit log names `actor` for the calls made within, and in tasks started within."""
    before = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(before)


def current_actor() -> str:
    """Outside `acting_as`, it is the user who runs this program."""
    return _actor.get() or f"user:{_local_user()}"


def _local_user() -> str:
    try:
        return printable(getpass.getuser())
    except ImportError:
        return "unknown"
    except (KeyError, OSError):
        # A container may run as a user who has no name.
        return "unknown" if sys.platform == "win32" else str(os.getuid())
