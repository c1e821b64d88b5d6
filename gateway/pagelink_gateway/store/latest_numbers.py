"""The last number on each of a node's channels, for metrics.

A reading may hold only some channels, so the numbers of earlier ones are kept, until the node
restarts or is changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..model import Reading
from . import readings, status
from .database import Database
from .losses import Ledger

READINGS_LOOKED_AT = 16
MAX_PER_NODE = 128
MAX_LABEL_LENGTH = 128

Numbers = dict[str, tuple[float, str]]
"""By channel: the value and its unit."""


@dataclass(slots=True)
class _Known:
    origin: tuple[str, int]
    """The stream, and the node's revision, which rises with a new schema."""
    message: int = -1
    numbers: Numbers = field(default_factory=dict)

    def take_in(self, reading: Reading) -> None:
        self.message = reading.message
        for name, value in reading.values.items():
            unit = reading.units.get(name, "")
            if not isinstance(value, int | float):
                self.numbers.pop(name, None)
            elif max(len(name), len(unit)) <= MAX_LABEL_LENGTH and (
                name in self.numbers or len(self.numbers) < MAX_PER_NODE
            ):
                self.numbers[name] = float(value), unit


class LatestNumbers:
    def __init__(self) -> None:
        self._known: dict[int, _Known] = {}

    def keep_only(self, node_ids: set[int]) -> None:
        self._known = {i: known for i, known in self._known.items() if i in node_ids}

    def of(self, db: Database, ledger: Ledger, node_ids: Sequence[int]) -> dict[int, Numbers]:
        """For a few hundred nodes at a time."""
        revisions: dict[int, int] = dict(
            db.rows_among("SELECT node_id, revision FROM nodes WHERE node_id IN", node_ids)
        )
        latest = status.latest_readings(db, ledger, node_ids)
        behind: list[int] = []
        for node_id, reading in latest.items():
            origin, known = (reading.stream, revisions[node_id]), self._known.get(node_id)
            if known is None or known.origin != origin or known.message > reading.message:
                known = self._known[node_id] = _Known(origin)
            if reading.message > known.message + 1:
                behind.append(reading.position)
        earlier = _leading_up_to(db, behind) if behind else []
        for reading in sorted([*earlier, *latest.values()], key=lambda each: each.message):
            if reading.message > (known := self._known[reading.node_id]).message:
                known.take_in(reading)
        return {node_id: dict(self._known[node_id].numbers) for node_id in latest}


def _leading_up_to(db: Database, positions: Sequence[int]) -> list[Reading]:
    earlier = (
        "SELECT e.position FROM readings r JOIN readings e"
        " ON e.node_id = r.node_id AND e.stream = r.stream"
        f" AND e.message > r.message - {READINGS_LOOKED_AT} AND e.message < r.message"
        f" WHERE r.position IN ({','.join('?' * len(positions))})"
    )
    return readings.select(db, db.is_among("position", earlier), *positions)
