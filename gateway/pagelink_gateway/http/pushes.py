"""Telling open pages what has changed. One watcher serves all, and only while there are any."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from .. import clock
from ..errors import StoreError
from ..fleet import ANYTHING, Changes, Push
from ..runtime.gateway import Gateway
from ..runtime.progress import wait_at_most

MAX_STREAMS = 64
SHORTEST_GAP_S = 0.25
STUCK_S = 4.0
_LONGEST_GAP_S = 1.0
"""Checking the token can take as long again, and clients are promised a message every 2 s."""
_LONGEST_REST_S = 2.0
_POLL_S = 0.2
_PROBE_S = 2.0
_REST_PER_SECOND_OF_WORK = 9
_log = logging.getLogger("pagelink.http")


class Stream:
    """What one client has yet to be told. It stays small, however slow the client is."""

    def __init__(self) -> None:
        self.untold = ANYTHING
        self.due = asyncio.Event()
        self.due.set()


class Watcher:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._streams: set[Stream] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._errors: dict[str, str] = {}
        self._closed = False

    @asynccontextmanager
    async def stream(self) -> AsyncIterator[Stream]:
        if len(self._streams) >= MAX_STREAMS:
            raise web.HTTPTooManyRequests(
                text=f"The gateway already sends {MAX_STREAMS} event streams. Close another page."
            )
        if not self._streams:
            self._tasks = [asyncio.create_task(run()) for run in (self._watch, self._probe)]
        self._streams.add(stream := Stream())
        try:
            yield stream
        finally:
            self._streams.remove(stream)
            if not self._streams:
                self._errors.clear()
                for task in self._tasks:
                    task.cancel()

    async def wait_until_due(self, stream: Stream) -> bool:
        """False once the gateway stops."""
        await wait_at_most(stream.due, _LONGEST_GAP_S - SHORTEST_GAP_S)
        return not self._closed

    def take_push(self, stream: Stream) -> Push:
        stream.due.clear()
        told, stream.untold = stream.untold, Changes()
        nodes = None if told.nodes is None else tuple(sorted(told.nodes))
        return Push(clock.now().wall, self._store_error(), nodes, told.updates)

    async def close(self, _: web.Application) -> None:
        self._closed = True
        self._tell(ANYTHING)

    def _store_error(self) -> str | None:
        if (stalled_s := self._gateway.stalled_s()) >= STUCK_S:
            return f"The store has not answered for {stalled_s:.0f} s, so nothing is stored."
        return self._gateway.health().store_error or next(iter(self._errors.values()), None)

    def _tell(self, changes: Changes) -> None:
        for stream in self._streams if changes else ():
            stream.untold |= changes
            stream.due.set()

    async def _watch(self) -> None:
        while True:
            began = clock.steady()
            async with self._noting_errors("read"):
                self._tell(await self._gateway.operator.fleet_changes())
            # In a large and busy fleet, looking less often keeps the watcher's share of time small.
            rest_s = (clock.steady() - began) * _REST_PER_SECOND_OF_WORK
            await asyncio.sleep(min(max(_POLL_S, rest_s), _LONGEST_REST_S))

    async def _probe(self) -> None:
        """An idle gateway only reads, so it would not notice that the store is locked."""
        while True:
            await asyncio.sleep(_PROBE_S)
            async with self._noting_errors("write"):
                await self._gateway.try_the_lock()

    @asynccontextmanager
    async def _noting_errors(self, work: str) -> AsyncIterator[None]:
        try:
            yield
        except StoreError as error:
            self._errors[work] = str(error)
        except Exception:
            if work not in self._errors:
                _log.exception("cannot watch the store for changes")
            self._errors[work] = "The gateway cannot watch its store. Its log says why."
        else:
            self._errors.pop(work, None)
