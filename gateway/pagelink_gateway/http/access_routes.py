"""The routes for tokens and the audit log."""

from aiohttp import web

from ..access import AuditEntry, AuditQuery, Caller, IssuedToken, NewToken, Role, Token
from ..operator.interface import Operator
from .bodies import Bodies, parse
from .routes import API, PAGING_QUERY, Route, caller, parameters, text

_TOKEN_BYTES = 4 << 10
_AUDIT_QUERY = {
    "node": text("Only those about this node, under any of its names."),
    "actor": text("Only those of this actor, such as token:night-shift."),
    "action": text("Only those of this action, such as export."),
    **PAGING_QUERY,
}


class AccessRoutes:
    def __init__(self, operator: Operator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies

    def routes(self) -> list[Route]:
        tokens, admin = f"{API}/tokens", Role.ADMIN
        # fmt: off
        return [
            Route("GET", f"{API}/whoami", self._whoami, Role.READ, "The token's name and role",
                  reply=Caller),
            Route("GET", tokens, self._list, admin, "List the named tokens", reply=list[Token]),
            Route("POST", tokens, self._add, admin, "Make a token, which is shown only this once",
                  body=NewToken, reply=IssuedToken, status=201),
            Route("DELETE", f"{tokens}/{{name}}", self._revoke, admin, "Revoke a token",
                  status=204),
            Route("GET", f"{API}/audit", self._audit, admin, "The audit log, oldest first",
                  query=_AUDIT_QUERY, reply=list[AuditEntry]),
        ]
        # fmt: on

    async def _whoami(self, request: web.Request) -> web.StreamResponse:
        return await self._bodies.reply(request, caller(request))

    async def _list(self, request: web.Request) -> web.StreamResponse:
        return await self._bodies.reply(request, await self._operator.list_tokens())

    async def _add(self, request: web.Request) -> web.StreamResponse:
        new = parse(NewToken, await self._bodies.read(request, _TOKEN_BYTES))
        secret = await self._operator.add_token(new.name, new.role)
        return await self._bodies.reply(request, IssuedToken(secret), 201)

    async def _revoke(self, request: web.Request) -> web.StreamResponse:
        await self._operator.revoke_token(request.match_info["name"])
        return web.Response(status=204)

    async def _audit(self, request: web.Request) -> web.StreamResponse:
        entries = await self._operator.audit(AuditQuery(**parameters(request)))
        return await self._bodies.reply(request, entries)
