"""What a gateway does now and then: saying that it runs, watching its clock, and deleting.

It starts the rotations that are due, too, and gives up on the silent nodes of an update.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Self

from .. import clock
from ..errors import StoreError
from ..formats.times_and_ids import format_time
from ..links import Link
from ..store import outboxes, retention, size, status, timekeeping, update_ends
from ..store.database import Bookkeeping, Database
from ..store.worker import Worker
from .progress import wait_at_most
from .rotation_schedule import RotationSchedule

_INTERVAL_S = status.GATEWAY_SILENCE_S / 3
_NOTABLE_GAP_S = 7 * 86_400
# Deleting decodes them for the summaries, and no frame is acknowledged meanwhile.
_READINGS_PER_STEP = 512
_READINGS_PER_STEP_ON_A_FULL_DISK = 128
_log = logging.getLogger("pagelink.gateway")


class Housekeeping:
    def __init__(
        self,
        writer: Worker,
        gateway_id: str,
        name: str,
        links: Sequence[Link],
        outbox_names: Sequence[str],
        retention_s: float | None,
        rotation_s: float | None = None,
    ) -> None:
        self._writer = writer
        self._id, self._name, self._links = gateway_id, name, links
        self._outbox_names = outbox_names
        self._retention_s = retention_s
        self._schedule = RotationSchedule(writer, rotation_s) if rotation_s else None
        self._due = asyncio.Event()
        self._started = clock.steady()
        self._wall_offset = clock.now().wall_offset

    async def prepare(self) -> None:
        """Before any link opens, so that no reading passes a new outbox or an unjudged clock."""
        await self._writer.call(self._writer.db.keep_room)
        if not (now := clock.now()).wall_is_set:
            _log.warning(
                "the clock says %s, so it is not set; readings are dated anew when it is",
                format_time(now.wall),
            )
        with suppress(StoreError):
            verdict = await self._writer.write_in_any_room(
                lambda db, _: timekeeping.judge_clock(db, now)
            )
            if now.wall_is_set and abs(now.wall - verdict.trusted) > _NOTABLE_GAP_S:
                _log.warning(
                    "the clock says %s, but this store last trusted %s; is the clock right?",
                    *map(format_time, (now.wall, verdict.trusted)),
                )
        if self._outbox_names:
            await self._writer.write_in_any_room(self._keep_outboxes)

    def report_soon(self) -> None:
        self._due.set()

    def notice_clock_jump(self, now: clock.Moment) -> None:
        jump_s, self._wall_offset = now.wall_offset - self._wall_offset, now.wall_offset
        if abs(jump_s) > clock.JUMP_S:
            _log.warning("the clock jumped by %+.0f s, to %s", jump_s, format_time(now.wall))
            self._due.set()

    async def __aenter__(self) -> Self:
        with suppress(StoreError):
            await self._writer.write(self._report)
        self._task = asyncio.create_task(self._run())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        with suppress(StoreError):
            await self._writer.write(self._withdraw)

    async def _run(self) -> None:
        while True:
            # The commit loop logs a store that is in trouble.
            with suppress(StoreError):
                await self._tidy(clock.now(), clock.steady() + _INTERVAL_S / 2)
            await wait_at_most(self._due, _INTERVAL_S)
            self._due.clear()
            with suppress(StoreError):
                await self._writer.write(self._report)

    async def _tidy(self, now: clock.Moment, deadline: float) -> None:
        verdict = await self._writer.write_in_any_room(
            lambda db, _: timekeeping.judge_clock(db, now)
        )
        if await self._correct_times(now, deadline) and self._retention_s is not None:
            # Of the two clocks, the one that deletes less is believed.
            await self._prune(min(now.wall, verdict.trusted), self._retention_s, deadline)
        await self._writer.call(self._writer.db.keep_room)
        if self._schedule is not None and now.wall_is_set and not verdict.in_doubt:
            await self._schedule.start_due(now)

    async def _correct_times(self, now: clock.Moment, deadline: float) -> bool:
        """Whether all are corrected."""
        total = 0
        corrected: int | None = 0
        while corrected is not None and clock.steady() < deadline:
            total += corrected
            corrected = await self._writer.write(partial(timekeeping.correct_some, now=now))
        if total:
            _log.info("corrected the times of %d readings, since the clock was set", total)
        return corrected is None

    async def _prune(self, now: float, retention_s: float, deadline: float) -> None:
        cutoff = now - retention_s
        write = self._writer.write_in_any_room
        for name in await write(lambda db, _: retention.drop_unused_outboxes(db, now)):
            _log.warning("the outbox %s has not been used for 30 days, and holds nothing", name)
        readings = commands = position = 0
        try:
            while clock.steady() < deadline:
                step = await write(partial(_prune_step, cutoff, position))
                if step is None:
                    break
                readings, position = readings + step.deleted, step.position
            commands = await write(
                lambda db, books: retention.prune_commands(db, books, cutoff, clock.now())
            )
            await write(lambda db, _: update_ends.prune(db, cutoff))
        finally:
            if readings or commands:
                _log.info(
                    "retention deleted %d readings and %d commands from before %s",
                    *(readings, commands, format_time(cutoff)),
                )

    def _keep_outboxes(self, db: Database, books: Bookkeeping) -> None:
        for name in self._outbox_names:
            outboxes.keep(db, books, name, clock.now().wall)

    def _report(self, db: Database, books: Bookkeeping) -> None:
        links = [link.status for link in self._links]
        status.report_presence(db, self._id, self._name, links, clock.now())
        size.note_if_due(db, clock.now().wall)
        self._keep_outboxes(db, books)
        update_ends.give_up_on_lost_nodes(db, books, clock.now(), clock.steady() - self._started)

    def _withdraw(self, db: Database, _: Bookkeeping) -> None:
        status.withdraw_presence(db, self._id)
        outboxes.release(db, self._id)


def _prune_step(
    cutoff: float, position: int, db: Database, books: Bookkeeping
) -> retention.Step | None:
    most = _READINGS_PER_STEP_ON_A_FULL_DISK if db.short_of_room else _READINGS_PER_STEP
    return retention.prune_readings(db, books, cutoff, clock.now(), position, most)
