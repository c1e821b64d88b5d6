"""Closing the serial ports that `pagelink flash` asks for, and opening them again afterwards."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from .. import clock
from ..errors import StoreError
from ..links import Link
from ..links.serial import SerialLink
from ..ports import PortLoan, device_id
from ..store import port_loans
from ..store.worker import Worker
from .background import in_background

_POLL_S = 0.5


class PortLending:
    def __init__(self, writer: Worker, reader: Worker, name: str, links: Sequence[Link]) -> None:
        self._writer, self._reader, self._name = writer, reader, name
        self._links = [link for link in links if isinstance(link, SerialLink)]
        self._lent: dict[SerialLink, str] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enter it before the links open, so that a gateway which starts disturbs no flashing."""
        if not self._links:
            yield
            return
        await self._follow_loans()
        async with in_background(self._run()):
            yield

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(_POLL_S)
            await self._follow_loans()

    async def _follow_loans(self) -> None:
        # While the store is in trouble, a port that is lent stays lent.
        with suppress(StoreError):
            loans = await self._reader.read(lambda db, _: port_loans.loans(db, clock.now()))
            for link in self._links if loans or self._lent else ():
                # A board's port may vanish for a moment while it is flashed.
                device = self._lent.get(link) or device_id(link.path)
                if device in loans:
                    await self._lend(link, device, loans[device])
                elif self._lent.pop(link, None):
                    link.take_back()

    async def _lend(self, link: SerialLink, device: str, loan: PortLoan) -> None:
        if link not in self._lent:
            self._lent[link] = device
            await link.lend()
        if loan.gateway is None:
            lent = PortLoan(self._name, link.baud)
            await self._writer.write(lambda db, _: port_loans.note_lent(db, device, lent))
