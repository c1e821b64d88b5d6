"""Rotating keys that have reached an age."""

import logging

from ..access import acting_as
from ..clock import Moment
from ..store import rotation
from ..store.worker import Worker

BURST = 16
_HASTE = 10
"""A whole fleet takes at least the period divided by this, whatever the wall clock says."""
_SAVED_UP_S = 30.0
_log = logging.getLogger("pagelink.gateway")


class RotationSchedule:
    def __init__(self, writer: Worker, period_s: float) -> None:
        self._writer, self._period_s = writer, period_s
        self._allowance = float(BURST)
        self._last_steady: float | None = None

    async def start_due(self, now: Moment) -> None:
        """Only for a wall clock that is trusted."""
        period_s = self._period_s
        if not await self._writer.read(lambda db, _: rotation.due(db, now.wall, period_s, 1)):
            return
        fleet = await self._writer.read(lambda db, _: rotation.count_rotating(db))
        elapsed_s = 0.0 if self._last_steady is None else now.steady - self._last_steady
        self._last_steady = now.steady
        per_second = fleet * _HASTE / period_s
        ceiling = min(max(BURST, per_second * _SAVED_UP_S), rotation.NODES_PER_STEP)
        self._allowance = min(self._allowance + per_second * elapsed_s, ceiling)
        most = int(self._allowance)
        with acting_as("schedule"):
            started = await self._writer.write(
                lambda db, books: rotation.start_due(db, books, now.wall, period_s, most)
            )
        self._allowance -= len(started)
        for each in started[:BURST]:
            _log.info("%s is due for a new key, and is offered %s", each.node, each.fingerprint)
        if len(started) > BURST:
            _log.info("%d more nodes are offered a new key", len(started) - BURST)
