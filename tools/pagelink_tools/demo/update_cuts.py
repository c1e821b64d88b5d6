"""Power cuts that are spread over one node's transfer and trial."""

import random

from pagelink_protocol.firmware_messages import Update, UpdateStatus
from pagelink_tools.sim import SimulatedBoard
from pagelink_tools.sim.radio.stations import Station

_MOST_ON_TRIAL = 4
"""After 16 trials the bootloader gives up."""
_LONGEST_DELAY_S = {UpdateStatus.FETCHING: 0.05, UpdateStatus.ON_TRIAL: 2.0}


class UpdateCuts:
    """It follows the node's own UPDATE frames, since the store hears of them only later."""

    def __init__(
        self, board: SimulatedBoard | Station, count: int, image_bytes: int, seed: int
    ) -> None:
        self.phases: list[str] = []
        """What the node last said that it was doing, for each cut that is planned."""
        self._board, self._count, self._random = board, count, random.Random(seed)
        fetching = count - min(_MOST_ON_TRIAL, (count + 2) // 4)
        self._offsets = [
            image_bytes * (index + self._random.random()) / (fetching + 1)
            for index in range(fetching)
        ]

    def note(self, said: Update) -> None:
        planned = len(self.phases)
        if planned == self._count or planned > self._board.power_cuts:
            return
        if said.status == UpdateStatus.FETCHING:
            if planned < len(self._offsets) and said.offset >= self._offsets[planned]:
                self._plan(UpdateStatus.FETCHING, f"while fetching, at byte {said.offset:,}")
        elif said.status == UpdateStatus.ON_TRIAL and self._count - planned <= _MOST_ON_TRIAL:
            self._plan(UpdateStatus.ON_TRIAL, "on trial")

    def use_up(self) -> None:
        """For the cuts that the update has outrun."""
        if self._board.power_cuts == len(self.phases) < self._count:
            self._plan(UpdateStatus.ON_TRIAL, "after the update")

    def _plan(self, status: UpdateStatus, phase: str) -> None:
        self.phases.append(phase)
        self._board.cut_power(after=self._random.uniform(0, _LONGEST_DELAY_S[status]))
