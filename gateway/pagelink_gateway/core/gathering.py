"""The next batch, while frames are still being added to it."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from pagelink_protocol.errors import Drop, Refused
from pagelink_protocol.frames import FrameType

from .batch import Batch, NewReading, OneWayFrame, Report
from .directory import Version
from .live_session import Address, LiveSession, Sender
from .parts import Parts
from .tally import Tally
from .update_plan import Progress

MAX_BATCH = 16_384
MAX_ONE_WAY_PER_NODE = 1024
"""In one batch. Only the store can tell a replayed one-way frame, so replays need a bound here."""

CountDrop = Callable[[Drop, str, float, int], None]
"""Takes the reason, the link's name, the time and the node's id."""


class Uplink(NamedTuple):
    """A sealed frame that verified, and what its answer needs."""

    session: LiveSession
    link: Sender
    address: Address
    kind: FrameType
    reference: int
    sequence: int


class Gathering:
    __slots__ = (
        "_counts",
        "batched",
        "count_drop",
        "one_way",
        "parts",
        "readings",
        "reports",
        "uplinks",
        "version",
    )

    def __init__(self, version: Version, count_drop: CountDrop, parts: Parts) -> None:
        self.version = version
        self.count_drop = count_drop
        self.parts = parts
        self.batched = 0
        """The readings that have come in batches."""
        self.uplinks: list[Uplink] = []
        self.readings: list[NewReading] = []
        self.reports: list[Report] = []
        self.one_way: list[OneWayFrame] = []
        self._counts: Counter[int] = Counter()

    def __len__(self) -> int:
        return len(self.uplinks) + len(self.one_way)

    def make_room(self, readings: int) -> None:
        """For those of a batch, of which one frame can hold many."""
        if self.batched >= MAX_BATCH:
            raise Refused(Drop.OVERLOADED)
        self.batched += readings

    def add_one_way(self, frame: OneWayFrame) -> None:
        node_id = frame.key.root.node_id
        self._counts[node_id] += 1
        if self._counts[node_id] > MAX_ONE_WAY_PER_NODE or len(self.one_way) >= MAX_BATCH:
            raise Refused(Drop.OVERLOADED)
        self.make_room(len(frame.readings))
        self.one_way.append(frame)

    def take_over(self, failed: Batch, unconfirmed: list[Uplink]) -> None:
        """Puts first those frames of a failed batch that no node will send again."""
        self.version = failed.version
        self.uplinks[:0] = unconfirmed
        self.readings[:0] = [reading for reading in failed.readings if not reading.confirmed]
        self.one_way[:0] = failed.one_way

    def freeze(self, gateway: str, tally: Tally | None, progress: tuple[Progress, ...]) -> Batch:
        readings, reports, one_way = tuple(self.readings), tuple(self.reports), tuple(self.one_way)
        return Batch(self.version, gateway, readings, reports, one_way, tally, progress)
