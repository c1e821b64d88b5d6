"""The one way in which a link of any kind is found dead, shown as down, and opened again."""

import asyncio
import os
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Generic, TypeVar

from ..errors import UserError
from ..ports import LENT
from . import descriptors
from .base import Link

_CHECK_S = 2.0
_FIRST_RETRY_S = 0.1
_LONGEST_RETRY_S = 2.0
_CLOSING_S = 2.0


class Unavailable(Exception):
    """Its text says why a link cannot be opened now."""


def cause_of(error: OSError) -> str:
    # asyncio and pyserial put the address into the text. Windows numbers its socket errors apart.
    if error.errno and error.errno > 0 and not getattr(error, "winerror", None):
        return os.strerror(error.errno)
    return (error.strerror or "no answer").rstrip(".")


class Endpoint(ABC):
    """What a link holds while it is up: a port, a connection or a bound socket."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.closed: asyncio.Future[str] = self._loop.create_future()
        """Gives the cause, once the system has the port or socket back."""

    @abstractmethod
    def fault(self, now: float) -> str | None:
        """Why it is dead although no call has failed. `now` is monotonic. Silence is no fault."""

    @abstractmethod
    def abort(self) -> None:
        """Starts to close it. May be called again."""


E = TypeVar("E", bound=Endpoint)


class SupervisedLink(Link, Generic[E]):
    endpoint: E | None = None
    listens = False
    """A link that listens must open at the start. Any other waits for its device or server."""

    def __init__(self, name: str, mtu: int) -> None:
        super().__init__(name, mtu)
        self._is_ours, self._opening = asyncio.Event(), asyncio.Lock()
        self._is_ours.set()

    @abstractmethod
    async def connect(self) -> E:
        """Raises `Unavailable`."""

    async def open(self) -> None:
        try:
            await self._come_up()
        except Unavailable as cause:
            if self.listens:
                raise UserError(f"Cannot listen on {self.name}: {cause}.") from None
            self.set_status(False, str(cause))
        descriptors.open_links.add(self)
        self._keeper = asyncio.create_task(self._keep_open())

    async def close(self) -> None:
        self._keeper.cancel()
        with suppress(asyncio.CancelledError):
            await self._keeper
        await self._release()
        descriptors.open_links.discard(self)

    async def lend(self) -> None:
        """Returns once the system has the device back. It may be called before `open`."""
        self._is_ours.clear()
        async with self._opening:
            await self._release()
        self.set_status(False, LENT)

    def take_back(self) -> None:
        self._is_ours.set()

    async def _come_up(self) -> None:
        async with self._opening:
            if self._is_ours.is_set():
                self.endpoint = await self.connect()
                self.set_status(True)

    async def _release(self) -> None:
        if self.endpoint is not None:
            self.endpoint.abort()
            await asyncio.wait([self.endpoint.closed], timeout=_CLOSING_S)
            self.endpoint = None

    async def _keep_open(self) -> None:
        clock = asyncio.get_running_loop().time
        retry_s = _FIRST_RETRY_S
        while True:
            if self.endpoint is not None:
                opened_at = clock()
                cause_of_death = await _cause_of_death(self.endpoint)
                self.set_status(False, cause_of_death if self._is_ours.is_set() else LENT)
                await self._release()
                if clock() - opened_at > _LONGEST_RETRY_S:
                    retry_s = _FIRST_RETRY_S
            await self._is_ours.wait()
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
            try:
                await self._come_up()
            except Unavailable as cause:
                self.set_status(False, str(cause))


async def _cause_of_death(endpoint: Endpoint) -> str:
    while True:
        await asyncio.wait([endpoint.closed], timeout=_CHECK_S)
        if endpoint.closed.done():
            return endpoint.closed.result()
        if fault := endpoint.fault(asyncio.get_running_loop().time()):
            return fault
