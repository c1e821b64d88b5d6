"""Keeps the summaries up with the readings, whenever the frames leave time for it."""

import asyncio
import logging
import math
from contextlib import suppress
from typing import Self

from .. import clock
from ..errors import StoreError
from ..store import summarising
from ..store.worker import Worker

_LOOK_EVERY_S = 1.0
# Waiting makes for fewer writes, and until then a plot decodes these readings itself.
_WORTH_A_ROUND = 4096
_LONGEST_WAIT_S = 300.0
_CROWDED_COMMIT = 128
"""So many frames in one commit show that they are queueing up."""
_GIVE_WAY_S = 0.5
_log = logging.getLogger("pagelink.gateway")


class Summariser:
    """It shares the thread that commits. On another, it would hold the GIL for each statement."""

    def __init__(self, writer: Worker) -> None:
        self._writer = writer
        self._crowded_at = -math.inf

    def note_commit(self, frames: int) -> None:
        if frames >= _CROWDED_COMMIT:
            self._crowded_at = clock.steady()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task

    async def _run(self) -> None:
        due = clock.steady()
        while True:
            await self._give_way()
            try:
                waiting = await self._writer.read(summarising.waiting)
                if waiting >= _WORTH_A_ROUND or clock.steady() >= due:
                    if waiting and not await self._catch_up():
                        await asyncio.sleep(_LOOK_EVERY_S)
                        continue
                    due = clock.steady() + _LONGEST_WAIT_S
            except StoreError:
                pass  # the commit loop logs a store that is in trouble
            except Exception:
                _log.exception("summarising failed, and is tried again in five minutes")
                await asyncio.sleep(_LONGEST_WAIT_S)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _catch_up(self) -> bool:
        """False if a round was dropped, as when another gateway is at the same work."""
        while True:
            work = await self._writer.read(summarising.Round)
            while await self._writer.read(work.advance):
                await self._give_way()
            if not await self._writer.write(work.save):
                return False
            if work.was_the_last:
                return True

    async def _give_way(self) -> None:
        while (left := self._crowded_at + _GIVE_WAY_S - clock.steady()) > 0:
            await asyncio.sleep(left)
