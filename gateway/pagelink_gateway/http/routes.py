"""What a route declares. The router, the guard and the OpenAPI description are made from it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from ..access import Caller, Role
from ..errors import StoreError, UserError
from ..formats.names import quoted
from ..formats.times_and_ids import parse_time
from ..payloads.command_values import as_boolean

API = "/api/v1"
NODE = f"{API}/nodes/{{name}}"
_RECHECK_WAIT_S = 1.0


class Open(Enum):
    ANYONE = "anyone"


ANYONE = Open.ANYONE
"""In place of a role, for a route that needs no token."""


@dataclass(frozen=True)
class Media:
    """A body or a reply that is not one JSON value."""

    content_type: str
    each: Any = None
    """The type of each line or message, if those are JSON."""


CSV = Media("text/csv")
SQLITE = Media("application/vnd.sqlite3")
WEBSOCKET = Media("websocket")
"""The reply of a route whose status is 101."""


def event_stream(message: Any) -> Media:
    return Media("text/event-stream", message)


@dataclass(frozen=True)
class Parameter:
    """One in the query. None is required."""

    meaning: str
    parse: Callable[[str], Any]
    schema: Mapping[str, Any]


def whole_number(given: str) -> int:
    if not (given.isascii() and given.isdecimal() and len(given) < 19):
        raise UserError(f"{quoted(given)} is not a whole number.")
    return int(given)


def text(meaning: str) -> Parameter:
    return Parameter(meaning, str, {"type": "string"})


def count(meaning: str) -> Parameter:
    return Parameter(meaning, whole_number, {"type": "integer", "minimum": 0})


def moment(meaning: str) -> Parameter:
    return Parameter(
        f"{meaning} In ISO 8601, or an age such as 2h.", parse_time, {"type": "string"}
    )


def flag(name: str, meaning: str) -> Parameter:
    return Parameter(meaning, lambda given: as_boolean(name, given), {"type": "boolean"})


PAGING_QUERY = {
    "since": moment("The earliest time."),
    "until": moment("The latest time."),
    "after_position": count("Only those stored after this position."),
    "limit": count("The most to give: 1,000 unless given, and at most 10,000."),
    "newest": flag("newest", "Give the last that match, and not the first."),
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """The whole of it, as in f"{NODE}/keys"."""
    handler: Handler
    role: Role | Open | None = None
    """The least that may call it. With None, nobody may."""
    summary: str = ""
    _: KW_ONLY
    query: Mapping[str, Parameter] = field(default_factory=dict)
    body: Any = None
    """A type that `json_form` reads, or `Media`. With `| None`, the body may be left out."""
    reply: Any = None
    """A type that `json_form` writes, or `Media`, or None for no body."""
    status: int = 200
    other_statuses: Sequence[int] = ()
    """Those that come with the same `reply`, and not with an error's body."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Of the reply, each with its meaning."""
    head: bool = True
    """Whether a GET route answers HEAD too. Not for an endless or costly reply."""
    described: bool = True
    """False for the page's own files, which are no part of the API."""


@dataclass
class Admission:
    """What the guard found out about a request that it let in."""

    route: Route
    caller: Caller
    is_valid: Callable[[], Awaitable[bool]]
    """Raises `StoreError` if the store does not tell."""
    checked: float = field(default_factory=time.monotonic)


class Unauthorized(web.HTTPUnauthorized):
    def __init__(self) -> None:
        super().__init__(text="The gateway needs a valid token, and this is not one.")


ADMISSION = web.RequestKey("admission", Admission)


def parameters(request: web.Request) -> dict[str, Any]:
    """Those of the route's `query` that were given, parsed. Any other is refused."""
    known = request[ADMISSION].route.query
    for name in request.query.keys() - known.keys():
        raise UserError(f"There is no parameter {quoted(name)}. There are: {', '.join(known)}.")
    return {name: known[name].parse(given) for name, given in request.query.items()}


def caller(request: web.Request) -> Caller:
    return request[ADMISSION].caller


async def token_is_valid(request: web.Request, *, as_of_s_ago: float = 0.0) -> bool:
    """For a handler that runs for long. `Bodies` asks by itself.

    It is False once the token is revoked. While the store cannot be read, it stays True.
    """
    admission = request[ADMISSION]
    if time.monotonic() - admission.checked >= as_of_s_ago:
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(_RECHECK_WAIT_S):
                if not await admission.is_valid():
                    return False
        admission.checked = time.monotonic()
    return True
