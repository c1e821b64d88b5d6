"""Routes for pages of nodes, names and notes, a node's commands, and the event stream."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass

from aiohttp import web

from ..access import Role
from ..errors import UserError
from ..fleet import MAX_PAGE, FleetPage, FleetQuery, Push, Sort
from ..formats.json_form import to_json
from ..formats.names import quoted
from ..model import Command, Node
from ..operator.local import LocalOperator
from ..store.commands import MAX_LISTED
from .bodies import Bodies, parse
from .pushes import SHORTEST_GAP_S, Stream, Watcher
from .routes import (
    API,
    NODE,
    Parameter,
    Route,
    count,
    event_stream,
    flag,
    parameters,
    text,
    token_is_valid,
)

_BODY_BYTES = 64 << 10


@dataclass(frozen=True)
class NewName:
    name: str


@dataclass(frozen=True)
class NewNote:
    note: str


def _sort(given: str) -> Sort:
    try:
        return Sort(given or Sort.ATTENTION)
    except ValueError:
        raise UserError(
            f"There is no sort {quoted(given)}. There are: {', '.join(Sort)}."
        ) from None


_FLEET_QUERY = {
    "search": text("A part of the name, the note or the id."),
    "sort": Parameter("By default, attention.", _sort, {"type": "string", "enum": list(Sort)}),
    "descending": flag("descending", "Whether to reverse the sort."),
    "offset": count("How many nodes to pass over."),
    "limit": count(f"The most nodes to list: 50 by default, and at most {MAX_PAGE}."),
}
_COMMANDS_QUERY = {
    "limit": count(f"The most ended commands to list: 50 by default, and at most {MAX_LISTED}."),
    "before": count("List only the ended commands whose id is lower."),
}


class FleetRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies, watcher: Watcher) -> None:
        self._operator, self._bodies, self._watcher = operator, bodies, watcher

    def routes(self) -> list[Route]:
        return [
            Route(
                *("GET", f"{API}/fleet", self._page, Role.READ, "Search, sort and page the nodes"),
                query=_FLEET_QUERY,
                reply=FleetPage,
            ),
            Route(
                *("POST", f"{NODE}/rename", self._rename, Role.ADMIN, "Rename a node"),
                body=NewName,
                reply=Node,
            ),
            Route(
                *("PUT", f"{NODE}/note", self._set_note, Role.OPERATE, "Set a node's note"),
                body=NewNote,
                reply=Node,
            ),
            Route(
                *("GET", f"{NODE}/commands", self._commands, Role.READ),
                "List a node's waiting commands, and then its ended ones",
                query=_COMMANDS_QUERY,
                reply=list[Command],
            ),
            Route(
                *("GET", f"{API}/events", self._events, Role.READ, "Be told what changes"),
                reply=event_stream(Push),
                head=False,
            ),
        ]

    async def _page(self, request: web.Request) -> web.StreamResponse:
        page = await self._operator.fleet(FleetQuery(**parameters(request)))
        return await self._bodies.reply(request, page)

    async def _rename(self, request: web.Request) -> web.StreamResponse:
        asked = parse(NewName, await self._bodies.read(request, _BODY_BYTES))
        node = await self._operator.rename_node(request.match_info["name"], asked.name)
        return await self._bodies.reply(request, node)

    async def _set_note(self, request: web.Request) -> web.StreamResponse:
        asked = parse(NewNote, await self._bodies.read(request, _BODY_BYTES))
        node = await self._operator.set_note(request.match_info["name"], asked.note)
        return await self._bodies.reply(request, node)

    async def _commands(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"]
        listed = await self._operator.list_commands(name, **parameters(request))
        return await self._bodies.reply(request, listed)

    async def _events(self, request: web.Request) -> web.StreamResponse:
        parameters(request)
        # The second header keeps nginx from holding the messages back.
        headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
        async with self._watcher.stream() as stream:
            messages = self._messages(request, stream)
            return await self._bodies.send(request, web.StreamResponse(headers=headers), messages)

    async def _messages(self, request: web.Request, stream: Stream) -> AsyncIterator[bytes]:
        while await self._watcher.wait_until_due(stream) and await token_is_valid(request):
            yield f"data: {json.dumps(to_json(self._watcher.take_push(stream)))}\n\n".encode()
            await asyncio.sleep(SHORTEST_GAP_S)
