"""The routes that add, show and remove nodes, and set their schemas."""

import asyncio

from aiohttp import web

from ..access import Role
from ..errors import UserError
from ..formats.node_list import MAX_IMPORT_BYTES, MAX_NODES_WITHOUT_PAUSE, MAX_ROWS
from ..model import NewNode, Node, Schema
from ..operator.local import LocalOperator
from .bodies import Bodies, TooLarge, parse
from .routes import API, NODE, Media, Route, flag, parameters

WITH_SCHEMA_BYTES = 3 << 20
"""Room for the largest schema, in hex."""
_USE_IMPORT = " For a long list, use `pagelink node import` or POST /api/v1/import."
_SCHEMA_QUERY = {"correct": flag("correct", "Apply it to all of the node's readings.")}


class NodeRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies
        self._reply = bodies.reply
        self._one_list_at_a_time = asyncio.Lock()
        self._one_import_at_a_time = asyncio.Lock()

    def routes(self) -> list[Route]:
        read, admin = Role.READ, Role.ADMIN
        # fmt: off
        return [
            Route("GET", f"{API}/nodes", self._list, read, "List the nodes", reply=list[Node]),
            Route("POST", f"{API}/nodes", self._add, admin, "Add a node, or a list of nodes",
                  body=NewNode | list[NewNode], reply=Node | list[Node], status=201),
            Route("POST", f"{API}/import", self._import, admin, "Add a node for each line",
                  body=Media("application/x-ndjson", NewNode), reply=list[Node], status=201),
            Route("GET", NODE, self._show, read, "Show a node", reply=Node),
            Route("DELETE", NODE, self._remove, admin, "Remove a node", status=204),
            Route("PUT", f"{NODE}/schema", self._set_schema, admin, "Set a node's schema",
                  query=_SCHEMA_QUERY, body=Schema, reply=Node),
            Route("DELETE", f"{NODE}/schema", self._set_schema, admin, "Remove a node's schema",
                  query=_SCHEMA_QUERY, reply=Node),
        ]
        # fmt: on

    async def _list(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(request, await self._operator.list_nodes())

    async def _add(self, request: web.Request) -> web.StreamResponse:
        body = await self._bodies.read(request, WITH_SCHEMA_BYTES, _USE_IMPORT)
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
        async for number, line in self._bodies.lines(request, MAX_IMPORT_BYTES, WITH_SCHEMA_BYTES):
            if len(new) == MAX_ROWS:
                raise TooLarge(f"An import takes at most {MAX_ROWS:,} nodes.")
            try:
                new.append(parse(NewNode, line))
            except UserError as error:
                raise UserError(f"Line {number}: {error}") from None
        return new

    async def _show(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.show_node(request.match_info["name"])
        )

    async def _remove(self, request: web.Request) -> web.StreamResponse:
        await self._operator.remove_node(request.match_info["name"])
        return web.Response(status=204)

    async def _set_schema(self, request: web.Request) -> web.StreamResponse:
        options = parameters(request)
        schema = None
        if request.method == "PUT":
            schema = parse(Schema, await self._bodies.read(request, WITH_SCHEMA_BYTES))
        node = await self._operator.set_schema(request.match_info["name"], schema, **options)
        return await self._reply(request, node)
