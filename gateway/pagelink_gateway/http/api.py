"""/api/v1: the operator's calls as routes."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, BinaryIO

from aiohttp import web

from pagelink_protocol.identity import Identity

from ..core.directory import Version
from ..errors import UserError
from ..formats.json_form import (
    RECEIPT_HEADER,
    BackupReceipt,
    CommandRequest,
    RotationRequest,
    UpdateRequest,
)
from ..formats.names import quoted
from ..formats.node_list import MAX_NODES_WITHOUT_PAUSE, MAX_ROWS
from ..formats.times_and_ids import parse_time
from ..model import NewKey, NewNode, ReadingQuery, Schema, StatusQuery
from ..operator.local import LocalOperator
from ..payloads.command_values import as_boolean
from .backups import Backups
from .bodies import Bodies, TooLarge, parse
from .connections import PART_BYTES

_COMMAND_BYTES = 128 << 10
_WITH_SCHEMA_BYTES = 3 << 20
"""Room for the largest schema, in hex."""
_NAMES_BYTES = 512 << 10
_UPDATE_BYTES = 10 << 20
"""Room for the most names, and for the largest images and schema in hex."""
_IMPORT_BYTES = 64 << 20
_USE_IMPORT = " For a long list, use `pagelink node import` or POST /api/v1/import."


def _count(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise UserError(f"{quoted(text)} is not a whole number.")
    return int(text)


_STATUS_PARAMETERS: dict[str, Callable[[str], Any]] = {
    "node": str,
    "containing": str,
    "limit": _count,
}
_READING_PARAMETERS: dict[str, Callable[[str], Any]] = {
    "node": str,
    "since": parse_time,
    "until": parse_time,
    "after_position": _count,
    "limit": _count,
    "newest": lambda text: as_boolean("newest", text),
}
_SCHEMA_PARAMETERS = {"correct": lambda text: as_boolean("correct", text)}


def _parameters(request: web.Request, known: Mapping[str, Callable[[str], Any]]) -> dict[str, Any]:
    for name in request.query.keys() - known.keys():
        raise UserError(f"There is no parameter {quoted(name)}. There are: {', '.join(known)}.")
    return {name: known[name](text) for name, text in request.query.items()}


def _identity(identity: Identity, status: int = 200) -> web.Response:
    return web.json_response({"identity": identity.encode().hex()}, status=status)


async def _parts(file: BinaryIO) -> AsyncIterator[bytes]:
    while part := await asyncio.to_thread(file.read, PART_BYTES):
        yield part


class Api:
    def __init__(self, operator: LocalOperator, bodies: Bodies, backups: Backups) -> None:
        self._operator = operator
        self._bodies = bodies
        self._reply = bodies.reply
        self._backups = backups
        self._one_list_at_a_time = asyncio.Lock()
        self._one_import_at_a_time = asyncio.Lock()
        self._one_rotation_at_a_time = asyncio.Lock()
        self._one_update_at_a_time = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        node = "/api/v1/nodes/{name}"
        return [
            web.get("/api/v1/status", self._status),
            web.get("/api/v1/features", self._features),
            web.get("/api/v1/readings", self._readings),
            web.get("/api/v1/nodes", self._list),
            web.post("/api/v1/nodes", self._add),
            web.post("/api/v1/import", self._import),
            web.get(node, self._show),
            web.delete(node, self._remove),
            web.get(f"{node}/identity", self._export),
            web.post(f"{node}/keys", self._add_key),
            web.post(f"{node}/replace", self._replace),
            web.post(f"{node}/rotate", self._rotate_one),
            web.post("/api/v1/rotate", self._rotate),
            web.post(f"{node}/admit", self._admit),
            web.put(f"{node}/schema", self._set_schema),
            web.delete(f"{node}/schema", self._set_schema),
            web.post(f"{node}/commands", self._send),
            web.get("/api/v1/commands/{id}", self._command),
            web.post("/api/v1/updates", self._start_update),
            web.get("/api/v1/updates", self._list_updates),
            web.get("/api/v1/updates/{id}", self._show_update),
            web.post("/api/v1/updates/{id}/cancel", self._cancel_update),
            web.get("/api/v1/backup", self._backup, allow_head=False),
            web.post("/api/v1/backup", self._confirm_backup),
        ]

    async def _status(self, request: web.Request) -> web.StreamResponse:
        query = StatusQuery(**_parameters(request, _STATUS_PARAMETERS))
        return await self._reply(request, await self._operator.status(query))

    async def _features(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(request, ["forward_secret", "updates"])

    async def _readings(self, request: web.Request) -> web.StreamResponse:
        query = ReadingQuery(**_parameters(request, _READING_PARAMETERS))
        return await self._reply(request, await self._operator.readings(query))

    async def _list(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(request, await self._operator.list_nodes())

    async def _add(self, request: web.Request) -> web.StreamResponse:
        body = await self._bodies.read(request, _WITH_SCHEMA_BYTES, _USE_IMPORT)
        if not body.lstrip().startswith(b"["):
            return await self._reply(
                request, await self._operator.add_node(parse(NewNode, body)), 201
            )
        # Lists that came together would otherwise all be stored before the next ACK.
        async with self._one_list_at_a_time:
            new = parse(list[NewNode], body, _USE_IMPORT)
            if len(new) > MAX_NODES_WITHOUT_PAUSE:
                raise TooLarge(f"This route takes {MAX_NODES_WITHOUT_PAUSE:,} nodes.{_USE_IMPORT}")
            added = await self._operator.add_nodes(new)
        return await self._reply(request, added, 201)

    async def _import(self, request: web.Request) -> web.StreamResponse:
        async with self._one_import_at_a_time:
            added = await self._operator.add_nodes(await self._listed_nodes(request))
        return await self._reply(request, added, 201)

    async def _listed_nodes(self, request: web.Request) -> list[NewNode]:
        new: list[NewNode] = []
        async for number, line in self._bodies.lines(request, _IMPORT_BYTES, _WITH_SCHEMA_BYTES):
            if len(new) == MAX_ROWS:
                raise TooLarge(f"An import takes at most {MAX_ROWS:,} nodes.")
            try:
                new.append(parse(NewNode, line))
            except UserError as error:
                raise UserError(f"Line {number}: {error}") from None
        return new

    async def _new_key(self, request: web.Request) -> NewKey:
        return parse(NewKey, await self._bodies.read(request, _WITH_SCHEMA_BYTES) or b"{}")

    async def _show(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.show_node(request.match_info["name"])
        )

    async def _remove(self, request: web.Request) -> web.StreamResponse:
        await self._operator.remove_node(request.match_info["name"])
        return web.Response(status=204)

    async def _export(self, request: web.Request) -> web.StreamResponse:
        return _identity(await self._operator.export_node(request.match_info["name"]))

    async def _add_key(self, request: web.Request) -> web.StreamResponse:
        key = await self._new_key(request)
        return _identity(await self._operator.add_key(request.match_info["name"], key), 201)

    async def _replace(self, request: web.Request) -> web.StreamResponse:
        key = await self._new_key(request)
        return await self._reply(
            request, await self._operator.replace_node(request.match_info["name"], key)
        )

    async def _rotation_request(self, request: web.Request) -> RotationRequest:
        return parse(RotationRequest, await self._bodies.read(request, _NAMES_BYTES) or b"{}")

    async def _rotate_one(self, request: web.Request) -> web.StreamResponse:
        asked = await self._rotation_request(request)
        if asked.nodes or asked.all:
            raise UserError("For several nodes, use POST /api/v1/rotate.")
        name = request.match_info["name"]
        (started,) = await self._operator.rotate([name], erase_now=asked.erase_now)
        return await self._reply(request, started, 202)

    async def _rotate(self, request: web.Request) -> web.StreamResponse:
        asked = await self._rotation_request(request)
        if bool(asked.nodes) == asked.all:
            raise UserError('Give either "nodes", a list of names, or "all": true.')
        async with self._one_rotation_at_a_time:
            if asked.all:
                started = await self._operator.rotate_all(erase_now=asked.erase_now)
            else:
                started = await self._operator.rotate(asked.nodes, erase_now=asked.erase_now)
        return await self._reply(request, started, 202)

    async def _admit(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.admit_node(request.match_info["name"])
        )

    async def _set_schema(self, request: web.Request) -> web.StreamResponse:
        options = _parameters(request, _SCHEMA_PARAMETERS)
        schema = None
        if request.method == "PUT":
            schema = parse(Schema, await self._bodies.read(request, _WITH_SCHEMA_BYTES))
        node = await self._operator.set_schema(request.match_info["name"], schema, **options)
        return await self._reply(request, node)

    async def _send(self, request: web.Request) -> web.StreamResponse:
        asked = parse(CommandRequest, await self._bodies.read(request, _COMMAND_BYTES))
        name = request.match_info["name"]
        command = await self._operator.send(name, asked.content, asked.lifetime_s, asked.token)
        return await self._reply(request, command, 202)

    async def _command(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.command(_count(request.match_info["id"]))
        )

    async def _start_update(self, request: web.Request) -> web.StreamResponse:
        async with self._one_update_at_a_time:
            asked = parse(UpdateRequest, await self._bodies.read(request, _UPDATE_BYTES))
            update = await self._operator.start_update(
                asked.nodes, asked.images, asked.schema, asked.mtu
            )
        return await self._reply(request, update, 202)

    async def _list_updates(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(request, await self._operator.list_updates())

    async def _show_update(self, request: web.Request) -> web.StreamResponse:
        options = _parameters(request, {"limit": _count})
        update = await self._operator.show_update(_count(request.match_info["id"]), **options)
        return await self._reply(request, update)

    async def _cancel_update(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.cancel_update(_count(request.match_info["id"]))
        )

    async def _backup(self, request: web.Request) -> web.StreamResponse:
        async with self._backups.opened() as (file, taken_at):
            response = web.StreamResponse(headers={"Content-Type": "application/vnd.sqlite3"})
            response.headers[RECEIPT_HEADER] = f"{taken_at.epoch}-{taken_at.revision}"
            response.content_length = os.fstat(file.fileno()).st_size
            return await self._bodies.send(request, response, _parts(file))

    async def _confirm_backup(self, request: web.Request) -> web.StreamResponse:
        """Only the client knows whether its download has reached a disk."""
        given = parse(BackupReceipt, await self._bodies.read(request, _COMMAND_BYTES))
        if not (parts := re.fullmatch("([0-9a-f]{16})-([0-9]{1,18})", given.receipt)):
            raise UserError(f"The receipt must be the {RECEIPT_HEADER} header of a backup.")
        await self._operator.confirm_backup(Version(parts[1], int(parts[2])))
        return web.Response(status=204)
