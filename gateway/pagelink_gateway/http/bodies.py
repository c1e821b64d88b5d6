"""Receiving and sending bodies in small parts, each within a time limit.

One call of a JSON parser or encoder holds the GIL, and so every ACK, until it returns. No thread
helps with that. Only keeping each call small does.
"""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import TypeVar

from aiohttp import web

from ..formats.json_form import from_json, json_pieces
from .connections import PART_BYTES, STALL_S, Connections
from .routes import ADMISSION, Unauthorized, token_is_valid

T = TypeVar("T")
MAX_JSON_VALUES = 60_000
_RECHECK_S = 1.0


class TooLarge(web.HTTPRequestEntityTooLarge):
    def __init__(self, text: str) -> None:
        super().__init__(0, 0, text=text)


def parse(kind: type[T], body: bytes, advice: str = "") -> T:
    # Parsing takes time and memory for each value, and a value can be as short as two bytes.
    if sum(map(body.count, b",[{")) > MAX_JSON_VALUES:
        raise TooLarge(f"The body holds more than {MAX_JSON_VALUES:,} JSON values.{advice}")
    return from_json(kind, body)


class Bodies:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    async def read(self, request: web.Request, limit: int, advice: str = "") -> bytes:
        return b"".join([part async for part in self._parts(request, limit, advice)])

    async def lines(
        self, request: web.Request, limit: int, line_limit: int
    ) -> AsyncIterator[tuple[int, bytes]]:
        """Those that are not blank, each with its number."""
        rest, count = b"", 0
        async for part in self._parts(request, limit):
            *whole, rest = (rest + part).split(b"\n")
            if len(whole[0] if whole else rest) > line_limit:
                raise TooLarge(f"Line {count + 1} is longer than {_size(line_limit)}.")
            for number, line in enumerate(whole, count + 1):
                if line.strip():
                    yield number, line
            count += len(whole)
        if rest.strip():
            yield count + 1, rest

    async def reply(
        self, request: web.Request, value: object, status: int = 200
    ) -> web.StreamResponse:
        parts = _gathered(json_pieces(value))
        first = await anext(parts)
        if len(first) < PART_BYTES:
            return web.json_response(text=first.decode(), status=status)

        async def every_part() -> AsyncIterator[bytes]:
            yield first
            async for part in parts:
                yield part

        response = web.StreamResponse(status=status)
        response.content_type, response.charset = "application/json", "utf-8"
        return await self.send(request, response, every_part())

    async def send(
        self, request: web.Request, response: web.StreamResponse, parts: AsyncIterable[bytes]
    ) -> web.StreamResponse:
        await response.prepare(request)
        if request.method == "HEAD":
            return response
        try:
            async for part in parts:
                if not await token_is_valid(request, as_of_s_ago=_RECHECK_S):
                    raise ConnectionAbortedError
                async with self._connections.transfer(request):
                    await response.write(part)
                await asyncio.sleep(0)
        except Exception as error:
            # The status has gone out, so only a broken connection can tell the client.
            if request.transport is not None:
                request.transport.abort()
            if not isinstance(error, TimeoutError | ConnectionError):
                raise
        return response

    async def _parts(
        self, request: web.Request, limit: int, advice: str = ""
    ) -> AsyncIterator[bytes]:
        size = 0
        while max(size, request.content_length or 0) <= limit:
            if request.content.at_eof():
                # A client can take hours over a body, and its token may be revoked meanwhile.
                if not await request[ADMISSION].is_valid():
                    raise Unauthorized
                return
            try:
                async with self._connections.transfer(request):
                    part = await request.content.readexactly(PART_BYTES)
            except asyncio.IncompleteReadError as end:
                part = end.partial
            except TimeoutError:
                raise web.HTTPRequestTimeout(text=f"The body stalled for {STALL_S} s.") from None
            except web.RequestPayloadError:
                raise web.HTTPBadRequest(text="The body is not encoded as it says.") from None
            size += len(part)
            yield part
            await asyncio.sleep(0)
        raise TooLarge(f"This route takes a body of at most {_size(limit)}.{advice}")


async def _gathered(pieces: Iterable[str]) -> AsyncIterator[bytes]:
    part = bytearray()
    for piece in pieces:
        part += piece.encode()
        if len(part) >= PART_BYTES:
            yield bytes(part)
            part.clear()
    if part:
        yield bytes(part)


def _size(count: int) -> str:
    return f"{count >> 20} MB" if count >= 1 << 20 else f"{count >> 10} KB"
