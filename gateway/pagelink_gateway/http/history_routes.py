"""The routes that give a node's history, and readings as CSV."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace

from aiohttp import web

from ..access import Role
from ..formats.csv_export import Table, csv_lines, record_of
from ..formats.history_csv import history_csv
from ..history import MAX_POINTS, USUAL_POINTS, History, HistoryQuery
from ..model import Reading, ReadingQuery
from ..operator.local import LocalOperator
from .api import READING_QUERY
from .bodies import Bodies
from .connections import PART_BYTES
from .routes import API, CSV, NODE, Route, count, moment, parameters

_HISTORY_QUERY = {
    "since": moment("The start, which is the node's first reading unless given."),
    "until": moment("The end, which is now unless given."),
    "points": count(f"The most rows: {USUAL_POINTS} unless given, and at most {MAX_POINTS:,}."),
}
_EXPORT_QUERY = READING_QUERY | {
    "limit": count("The most readings to give, up to 10,000. All are given without it.")
}
_READINGS_PER_PAGE = 500
_NO_END = 1 << 63


class HistoryRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies) -> None:
        self._operator = operator
        self._bodies = bodies
        self._one_history = asyncio.Lock()

    def routes(self) -> list[Route]:
        # fmt: off
        return [
            Route("GET", f"{NODE}/history", self._history, Role.READ, "A node's values over time",
                  query=_HISTORY_QUERY, reply=History),
            Route("GET", f"{NODE}/history.csv", self._history_csv, Role.READ, "The same as CSV",
                  query=_HISTORY_QUERY, reply=CSV),
            Route("GET", f"{API}/readings.csv", self._readings_csv, Role.READ, "Readings as CSV",
                  query=_EXPORT_QUERY, reply=CSV, head=False),
        ]
        # fmt: on

    async def _history(self, request: web.Request) -> web.StreamResponse:
        return await self._bodies.reply(request, await self._asked_for(request))

    async def _history_csv(self, request: web.Request) -> web.StreamResponse:
        pieces = history_csv(await self._asked_for(request))
        return await self._bodies.send(request, _csv("history.csv"), _encoded(pieces))

    async def _asked_for(self, request: web.Request) -> History:
        query = HistoryQuery(request.match_info["name"], **parameters(request))
        # They wait here, where they hold up no other read, and cost nothing if the client goes.
        async with self._one_history:
            if request.transport is None:
                raise ConnectionResetError
            return await self._operator.history(query)

    async def _readings_csv(self, request: web.Request) -> web.StreamResponse:
        """It reads them twice, since the header needs them all and the disk may have no room."""
        given = parameters(request)
        query, table, last = ReadingQuery(**given), Table(), _NO_END
        if "limit" in given or query.newest:
            positions = [each.position for each in await self._operator.readings(query)]
            query = replace(query, after_position=min(positions, default=1) - 1)
            last = max(positions, default=0)
        noted = 0
        async for page in self._pages(request, query, last):
            for reading in page:
                table.note(reading)
            noted = page[-1].position

        async def parts() -> AsyncIterator[bytes]:
            yield table.header().encode()
            async for page in self._pages(request, query, noted):
                async for part in _encoded([csv_lines(table.rows(map(record_of, page)))]):
                    yield part

        return await self._bodies.send(request, _csv("readings.csv"), parts())

    async def _pages(
        self, request: web.Request, query: ReadingQuery, last: int
    ) -> AsyncIterator[list[Reading]]:
        """Up to a position, or until the client has gone."""
        query = replace(query, limit=_READINGS_PER_PAGE, newest=False)
        while query.after_position < last and request.transport is not None:
            page = [each for each in await self._operator.readings(query) if each.position <= last]
            if not page:
                return
            yield page
            query = replace(query, after_position=page[-1].position)


def _csv(file_name: str) -> web.StreamResponse:
    response = web.StreamResponse(
        headers={"Content-Disposition": f'attachment; filename="{file_name}"'}
    )
    response.content_type, response.charset = "text/csv", "utf-8"
    return response


async def _encoded(pieces: Iterable[str]) -> AsyncIterator[bytes]:
    for piece in map(str.encode, pieces):
        for start in range(0, len(piece), PART_BYTES):
            yield piece[start : start + PART_BYTES]
