"""Keeps the summaries up with the readings, whenever the frames leave time for it."""

import asyncio
import logging

from .. import clock
from ..errors import StoreError
from ..store import summarising
from ..store.database import Bookkeeping, Database
from ..store.worker import Worker

_LOOK_EVERY_S = 1.0
# Waiting makes for fewer writes, and until then a plot decodes these readings itself.
WORTH_A_ROUND = 4096
_LONGEST_WAIT_S = 300.0
_CROWDED_COMMIT = 128
"""So many frames in one commit show that they are queueing up."""
_CALM_COMMITS = 3
_BEHIND_WITH_PUBLISHING = 1024
_OUTBOX_STUCK_S = 5.0
"""An outbox moves once in each turn of publishing, which may take a few seconds."""
_log = logging.getLogger("pagelink.gateway")


class Summariser:
    """It shares the thread that commits. On another, it would hold the GIL for each statement."""

    def __init__(self, writer: Worker) -> None:
        self._writer = writer
        self._calm = asyncio.Event()
        self._calm_commits = 0
        self._had_room = True
        self._published: int | None = None
        self._published_at = 0.0

    def note_commit(self, frames: int) -> None:
        self._calm_commits = self._calm_commits + 1 if frames < _CROWDED_COMMIT else 0
        if self._calm_commits >= _CALM_COMMITS:
            self._calm.set()
        else:
            self._calm.clear()

    async def run(self) -> None:
        due = clock.steady()
        while True:
            try:
                waiting = await self._writer.read(summarising.waiting)
                is_time = waiting >= WORTH_A_ROUND or (waiting and clock.steady() >= due)
                if is_time and await self._catch_up():
                    due = clock.steady() + _LONGEST_WAIT_S
            except StoreError:
                pass  # the commit loop logs a store that is in trouble
            except Exception:
                _log.exception("summarising failed, and is tried again in five minutes")
                await asyncio.sleep(_LONGEST_WAIT_S)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _catch_up(self) -> bool:
        """False if room is short, or a round was dropped, as another gateway's work makes it."""
        while await self._has_room():
            await self._give_way()
            work = await self._writer.read(summarising.Round)
            while await self._writer.read(work.advance):
                if not self._calm.is_set():
                    await self._give_way()
            if not await self._writer.write(work.save):
                return False
            if work.was_the_last:
                return True
        return False

    async def _has_room(self) -> bool:
        had_room = self._had_room
        self._had_room = await self._writer.call(self._writer.db.has_room_to_spare)
        if had_room and not self._had_room:
            _log.warning("the disk is nearly full, so summaries wait, and plots may be partial")
        return self._had_room

    async def _give_way(self) -> None:
        """To frames that queue, and to an outbox that is far behind and catching up."""
        while True:
            await self._calm.wait()
            before, self._published = self._published, await self._writer.read(_lagging_outbox)
            if self._published != before:
                self._published_at = clock.steady()
            stuck = clock.steady() >= self._published_at + _OUTBOX_STUCK_S
            if (self._published is None or stuck) and self._calm.is_set():
                return
            await asyncio.sleep(_LOOK_EVERY_S)


def _lagging_outbox(db: Database, books: Bookkeeping) -> int | None:
    """A number that changes as long as such outboxes move, or None if there are none."""
    position: int | None = db.value(
        "SELECT SUM(reading_position) FROM outboxes WHERE reading_position < ?",
        books.last_reading - _BEHIND_WITH_PUBLISHING,
    )
    return position
