"""Counting the nodes' lost readings now and then, which dates the new losses."""

import asyncio
from contextlib import suppress
from functools import partial

from .. import clock
from ..errors import StoreError
from ..store import loss_dates
from ..store.worker import Worker

_INTERVAL_S = 600.0
_NODES_PER_STEP = 4096


async def count_losses(reader: Worker, writer: Worker) -> None:
    counts = await reader.read(loss_dates.uncounted)
    for start in range(0, len(counts), _NODES_PER_STEP):
        step = counts[start : start + _NODES_PER_STEP]
        await writer.write(partial(loss_dates.record, counts=step, now=clock.now().wall))


async def keep_counting_losses(reader: Worker, writer: Worker) -> None:
    while True:
        # The commit loop logs a store that is in trouble.
        with suppress(StoreError):
            await count_losses(reader, writer)
        await asyncio.sleep(_INTERVAL_S)
