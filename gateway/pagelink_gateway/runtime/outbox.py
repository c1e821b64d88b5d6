"""Taking readings and results out of the store at least once, in order."""

import asyncio
from contextlib import suppress

from .. import clock
from ..errors import StoreError
from ..model import Delivery
from ..store import outboxes
from ..store.database import Row
from ..store.worker import Worker
from .progress import Progress, wait_at_most

_RECHECK_S = 1.0


class Outbox:
    """`read` and `write` run a function in a transaction, for an output that keeps more."""

    def __init__(
        self, name: str, holder: str, writer: Worker, reader: Worker, progress: Progress
    ) -> None:
        self.name, self.progress = name, progress
        self.read, self.write = reader.read, writer.write
        self.term = 0
        """Rises each time that this gateway takes the outbox, which another may have had."""
        self._holder = holder
        self._renewed: float | None = None
        self._rival: Row | None = None
        self._rival_seen = 0.0

    @property
    def held(self) -> bool:
        return self._renewed is not None and clock.steady() < self._renewed + outboxes.LEASE_S

    async def next(self) -> Delivery:
        """Waits for something to publish. It comes again until it is confirmed."""
        while True:
            move = self.progress.next_move
            if await self.hold() and (delivery := await self.peek()) is not None:
                return delivery
            await wait_at_most(move, _RECHECK_S)

    async def peek(self, most_readings: int = outboxes.PER_DELIVERY) -> Delivery | None:
        return await self.read(lambda db, books: outboxes.peek(db, books, self.name, most_readings))

    async def confirm(self, delivery: Delivery) -> None:
        await self.write(lambda db, _: outboxes.confirm(db, self.name, delivery))

    async def hold(self) -> bool:
        """Takes or renews the lease, if it can be had."""
        asked_at = clock.steady()
        if self._renewed is None:
            held = await self._take()
            self.term += held
        elif asked_at < self._renewed + outboxes.LEASE_S / 3:
            return True
        else:
            held = await self.write(lambda db, _: outboxes.renew(db, self.name, self._holder))
        self._renewed = asked_at if held else None
        return held

    async def keep_holding(self) -> None:
        """Until it is cancelled."""
        while True:
            await asyncio.sleep(_RECHECK_S / 2)
            with suppress(StoreError):
                await self.hold()

    async def _take(self) -> bool:
        lease = await self.read(lambda db, _: outboxes.lease(db, self.name))
        if lease is None:
            return False
        if lease != self._rival:
            self._rival, self._rival_seen = lease, clock.steady()
        holder, renewals = lease
        silent = clock.steady() - self._rival_seen >= outboxes.LEASE_S
        if holder != self._holder and renewals and not silent:
            return False
        return await self.write(lambda db, _: outboxes.take(db, self.name, self._holder, lease))
