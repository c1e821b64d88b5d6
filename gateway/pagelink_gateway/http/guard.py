"""What stands around every request: the token, errors as JSON, and headers for browsers."""

import logging
import math
import time
from collections.abc import Iterable
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from ..access import Role, acting_as
from ..errors import NotFound, StoreError, UpdateRefused, UserError
from ..formats.json_form import to_json
from ..formats.names import quoted
from .callers import Callers
from .routes import ADMISSION, ANYONE, Admission, Route, Unauthorized

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STATUS = {NotFound: 404, StoreError: 503}
_TRACEBACK_EVERY_S = 60
_log = logging.getLogger("pagelink.http")


class Guard:
    """Lets a request through only to a route that was added here, and whose role it has."""

    def __init__(self, callers: Callers) -> None:
        self._callers = callers
        self._routes: dict[object, Route] = {}
        self._quiet_until = -math.inf

    def add_routes(self, router: web.UrlDispatcher, routes: Iterable[Route]) -> None:
        for route in routes:
            with_head = route.method == "GET" and route.head
            for method in (route.method, "HEAD") if with_head else (route.method,):
                self._routes[router.add_route(method, route.path, route.handler)] = route

    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        route = self._routes.get(request.match_info.route)
        if route is not None and route.role is ANYONE:
            return await handler(request)
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        token = given.strip() if scheme.lower() == "bearer" else ""
        if (caller := await self._callers.find(token)) is None:
            raise Unauthorized
        if request.match_info.http_exception is not None:
            raise request.match_info.http_exception
        if route is None or not isinstance(route.role, Role):
            raise web.HTTPForbidden(text="This route names no role, so nobody may call it.")
        if not caller.role.includes(route.role):
            raise web.HTTPForbidden(
                text=f"This needs the role {route.role}, and the token {quoted(caller.name)} "
                f"has the role {caller.role}."
            )
        request[ADMISSION] = Admission(route, caller, partial(self._is_valid, token))
        with acting_as(f"token:{caller.name}"):
            return await handler(request)

    async def _is_valid(self, token: str) -> bool:
        return await self._callers.find(token) is not None

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        response = await self._answer(request, handler)
        if response.status in (401, 503) and ADMISSION not in request:
            # Else a flood of wrong tokens would keep every connection to itself.
            response.force_close()
        return response

    async def _answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await self._admit(request, handler)
        except UpdateRefused as error:
            body = {"error": str(error), "code": error.code, "nodes": to_json(error.nodes)}
            return web.json_response(body, status=400)
        except UserError as error:
            return _error(_STATUS.get(type(error), 400), str(error))
        except web.HTTPException as error:
            return _error(error.status, error.text or error.reason)
        except ConnectionError:
            raise
        except Exception:
            if time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _TRACEBACK_EVERY_S
                _log.exception("a request failed; others that fail within a minute are not logged")
            return _error(500, "The gateway failed. Its log says why.")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _error(status: int, text: str) -> web.Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return web.json_response({"error": text}, status=status, headers=headers)
