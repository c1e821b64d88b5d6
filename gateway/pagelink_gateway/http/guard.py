"""What stands around every request: the token, errors as JSON, and headers for browsers."""

import hmac
import logging
import math
import time
from collections.abc import Container

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from ..errors import NotFound, StoreError, UpdateRefused, UserError
from ..formats.json_form import to_json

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


def guard(token: str, open_paths: Container[str]) -> Middleware:
    quiet_until = -math.inf

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        nonlocal quiet_until
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
        if request.path not in open_paths and not (matches and scheme.lower() == "bearer"):
            refusal = _error(401, "The gateway needs its token, and this is not it.")
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        try:
            return await handler(request)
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
            if time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + _TRACEBACK_EVERY_S
                _log.exception("a request failed; others that fail within a minute are not logged")
            return _error(500, "The gateway failed. Its log says why.")

    return middleware


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _error(status: int, text: str) -> web.Response:
    return web.json_response({"error": text}, status=status)
