"""What stands around every request: the token, errors as JSON, and headers for browsers."""

import hmac
import logging
import math
import time
from collections.abc import Iterable

from aiohttp import web
from aiohttp.typedefs import Handler

from ..access import Caller, Role, acting_as
from ..errors import NotFound, StoreError, UpdateRefused, UserError
from ..formats.json_form import to_json
from .routes import ADMISSION, ANYONE, Admission, Route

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

    def __init__(self, token: str) -> None:
        self._token = token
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
        matches = hmac.compare_digest(given.strip().encode(errors="replace"), self._token.encode())
        if not (matches and scheme.lower() == "bearer"):
            refusal = _error(401, "The gateway needs its token, and this is not it.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        caller = Caller("gateway", Role.ADMIN)
        if request.match_info.http_exception is not None:
            raise request.match_info.http_exception
        if route is None or not isinstance(route.role, Role):
            return _error(403, "This route names no role, so nobody may call it.")
        if not caller.role.includes(route.role):
            return _error(
                403, f"This needs the role {route.role}, and the token has {caller.role}."
            )

        async def is_valid() -> bool:
            return True

        request[ADMISSION] = Admission(route, caller, is_valid)
        with acting_as(f"token:{caller.name}"):
            return await handler(request)

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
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
    return web.json_response({"error": text}, status=status)
