"""The routes that give out, replace and rotate keys."""

import asyncio

from aiohttp import web

from pagelink_protocol.identity import Identity

from ..access import Role
from ..errors import UserError
from ..formats.json_form import IdentityReply, RotationRequest
from ..model import NewKey, Node, Rotation
from ..operator.local import LocalOperator
from .bodies import Bodies, parse
from .node_routes import WITH_SCHEMA_BYTES
from .routes import API, NODE, Route

_NAMES_BYTES = 512 << 10


def _identity(identity: Identity, status: int = 200) -> web.Response:
    return web.json_response({"identity": identity.encode().hex()}, status=status)


class KeyRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies
        self._reply = bodies.reply
        self._one_rotation_at_a_time = asyncio.Lock()

    def routes(self) -> list[Route]:
        admin = Role.ADMIN
        # fmt: off
        return [
            Route("GET", f"{NODE}/identity", self._export, admin, "Export a two-way node's key",
                  reply=IdentityReply),
            Route("POST", f"{NODE}/keys", self._add_key, admin, "Make a fresh identity to flash",
                  body=NewKey | None, reply=IdentityReply, status=201),
            Route("POST", f"{NODE}/replace", self._replace, admin, "Replace all of a node's keys",
                  body=NewKey | None, reply=Node),
            Route("POST", f"{NODE}/rotate", self._rotate_one, admin, "Rotate a node's key",
                  body=RotationRequest | None, reply=Rotation, status=202),
            Route("POST", f"{API}/rotate", self._rotate, admin, "Rotate the keys of several nodes",
                  body=RotationRequest, reply=list[Rotation], status=202),
            Route("POST", f"{NODE}/admit", self._admit, admin, "Accept a retired key again",
                  reply=Node),
        ]
        # fmt: on

    async def _new_key(self, request: web.Request) -> NewKey:
        return parse(NewKey, await self._bodies.read(request, WITH_SCHEMA_BYTES) or b"{}")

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
