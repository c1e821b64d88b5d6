"""Counting the nodes' lost readings now and then, which dates the new losses."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from .. import clock
from ..errors import StoreError
from ..store import loss_dates
from ..store.worker import Worker
from .background import in_background

_INTERVAL_S = 600.0
_NODES_PER_STEP = 4096


async def count_losses(reader: Worker, writer: Worker) -> None:
    counts = await reader.read(loss_dates.uncounted)
    for start in range(0, len(counts), _NODES_PER_STEP):
        step = counts[start : start + _NODES_PER_STEP]
        await writer.write(partial(loss_dates.record, counts=step, now=clock.now().wall))


@asynccontextmanager
async def counting_losses(reader: Worker, writer: Worker) -> AsyncIterator[None]:
    async def run() -> None:
        while True:
            # The commit loop logs a store that is in trouble.
            with suppress(StoreError):
                await count_losses(reader, writer)
            await asyncio.sleep(_INTERVAL_S)

    async with in_background(run()):
        yield
