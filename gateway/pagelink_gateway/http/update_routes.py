"""The routes for firmware updates."""

import asyncio

from aiohttp import web

from ..access import Role
from ..formats.json_form import UpdateRequest
from ..model import Update
from ..operator.local import LocalOperator
from .bodies import Bodies, parse
from .routes import API, Route, count, parameters, whole_number

_UPDATE_BYTES = 10 << 20
"""Room for the most names, and for the largest images and schema in hex."""


class UpdateRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies
        self._reply = bodies.reply
        self._one_update_at_a_time = asyncio.Lock()

    def routes(self) -> list[Route]:
        read, admin = Role.READ, Role.ADMIN
        # fmt: off
        return [
            Route("POST", f"{API}/updates", self._start_update, admin, "Start a firmware update",
                  body=UpdateRequest, reply=Update, status=202),
            Route("GET", f"{API}/updates", self._list_updates, read, "List the updates",
                  reply=list[Update]),
            Route("GET", f"{API}/updates/{{id}}", self._show_update, read, "Show an update",
                  query={"limit": count("The most nodes to list.")}, reply=Update),
            Route("POST", f"{API}/updates/{{id}}/cancel", self._cancel_update, admin,
                  "Cancel an update", reply=Update),
        ]
        # fmt: on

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
        options = parameters(request)
        update = await self._operator.show_update(whole_number(request.match_info["id"]), **options)
        return await self._reply(request, update)

    async def _cancel_update(self, request: web.Request) -> web.StreamResponse:
        return await self._reply(
            request, await self._operator.cancel_update(whole_number(request.match_info["id"]))
        )
