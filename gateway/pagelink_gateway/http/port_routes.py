"""The routes by which `pagelink flash` borrows a serial port."""

from aiohttp import web

from ..access import Role
from ..operator.local import LocalOperator
from ..ports import PortLoan, PortRequest
from .bodies import Bodies, parse
from .routes import API, Route

_BODY_BYTES = 16 << 10


def port_routes(operator: LocalOperator, bodies: Bodies) -> list[Route]:
    async def borrow(request: web.Request) -> web.StreamResponse:
        asked = parse(PortRequest, await bodies.read(request, _BODY_BYTES))
        return await bodies.reply(request, await operator.borrow_port(asked))

    async def give_back(request: web.Request) -> web.StreamResponse:
        await operator.return_port(parse(PortRequest, await bodies.read(request, _BODY_BYTES)))
        return web.Response(status=204)

    return [
        Route("POST", f"{API}/ports/borrow", borrow, Role.ADMIN,
              "Have the gateway close a serial port for 30 s", body=PortRequest, reply=PortLoan),
        Route("POST", f"{API}/ports/return", give_back, Role.ADMIN,
              "Let the gateway open the port again", body=PortRequest, status=204),
    ]  # fmt: skip
