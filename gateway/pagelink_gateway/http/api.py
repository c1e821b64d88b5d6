"""The routes for daily use: status, readings and commands."""

from aiohttp import web

from ..access import Role
from ..formats.json_form import CommandRequest
from ..model import Command, Overview, Reading, ReadingQuery, StatusQuery
from ..operator.local import LocalOperator
from .bodies import Bodies, parse
from .routes import API, NODE, PAGING_QUERY, Route, count, parameters, text, whole_number

_COMMAND_BYTES = 128 << 10

FEATURES = [
    "forward_secret",
    "updates",
    "access",
    "notes",
    "history",
]
"""What a remote command asks about, so that it can tell an older gateway from a mistake."""

_STATUS_QUERY = {
    "node": text("Only this node."),
    "containing": text("Only nodes with this in their name."),
    "limit": count("The most nodes to list."),
}
READING_QUERY = {"node": text("Only those of this node."), **PAGING_QUERY}


class Api:
    def __init__(self, operator: LocalOperator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies
        self._reply = bodies.reply

    def routes(self) -> list[Route]:
        read, operate = Role.READ, Role.OPERATE
        # fmt: off
        return [
            Route("GET", f"{API}/features", self._features, read, "What this gateway can do",
                  reply=list[str]),
            Route("GET", f"{API}/status", self._status, read, "The state of nodes and gateways",
                  query=_STATUS_QUERY, reply=Overview),
            Route("GET", f"{API}/readings", self._readings, read, "Readings, oldest first",
                  query=READING_QUERY, reply=list[Reading]),
            Route("POST", f"{NODE}/commands", self._send, operate, "Queue a command",
                  body=CommandRequest, reply=Command, status=202),
            Route("GET", f"{API}/commands/{{id}}", self._command, read, "Show a command",
                  reply=Command),
        ]
        # fmt: on

    async def _status(self, request: web.Request) -> web.StreamResponse:
        query = StatusQuery(**parameters(request))
        return await self._reply(request, await self._operator.status(query))

    async def _features(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(request, FEATURES)

    async def _readings(self, request: web.Request) -> web.StreamResponse:
        query = ReadingQuery(**parameters(request))
        return await self._reply(request, await self._operator.readings(query))

    async def _send(self, request: web.Request) -> web.StreamResponse:
        asked = parse(CommandRequest, await self._bodies.read(request, _COMMAND_BYTES))
        name = request.match_info["name"]
        command = await self._operator.send(name, asked.content, asked.lifetime_s, asked.token)
        return await self._reply(request, command, 202)

    async def _command(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.command(whole_number(request.match_info["id"]))
        )
