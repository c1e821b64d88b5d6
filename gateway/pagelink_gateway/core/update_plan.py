"""What the core and the store tell each other about updates (SPEC section 21).

The store decides each change of state. The core hands out turns, and serves the chunks.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ..events import FirmwareChanged, UpdateChanged
from ..model import NodeUpdateState


class Task(NamedTuple):
    """A node's unfinished part in an update."""

    update_id: int
    state: NodeUpdateState
    runs_the_version: bool

    @property
    def is_installing(self) -> bool:
        return self.state in (NodeUpdateState.INSTALLING, NodeUpdateState.ON_TRIAL)

    @property
    def needs_turn(self) -> bool:
        """Otherwise only the outcome is to be learnt."""
        return not (self.is_installing or self.runs_the_version)


@dataclass(frozen=True, slots=True)
class UpdateNews:
    tasks: dict[int, Task | None]
    """By node. None for one that has none."""
    whole: bool
    """If false, `tasks` holds only those that have changed."""
    proven: frozenset[int]
    """The unfinished updates whose first node is confirmed."""
    events: list[FirmwareChanged | UpdateChanged]


class Fetch(NamedTuple):
    """The node may fetch this image."""

    transfer_id: bytes
    image: bytes


class Install(NamedTuple):
    transfer_id: bytes
    length: int


class Wait(NamedTuple):
    for_first_node: bool = False


Answer = Fetch | Install | Wait


class Progress(NamedTuple):
    node_id: int
    update_id: int
    transfer_id: bytes
    offset: int
    bytes_per_s: float | None
