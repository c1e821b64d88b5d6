"""What a running gateway tells its subscribers. Readings come from `Gateway.readings` instead."""

from dataclasses import dataclass

from pagelink_protocol.errors import Drop

from .model import Firmware, NodeUpdate, UpdateState


@dataclass(frozen=True, slots=True)
class Dropped:
    reason: Drop
    link: str
    node: str | None
    """The node's name, if the frame named a known one."""


@dataclass(frozen=True, slots=True)
class Connected:
    """A node has started a session with this gateway."""

    node: str
    node_id: int
    link: str


@dataclass(frozen=True, slots=True)
class NodeChanged:
    """A node was added, renamed or removed, or its keys, schema, channels or note changed.

    Every gateway on the store tells of it.
    """

    node: str
    node_id: int
    removed: bool
    old_name: str | None = None
    """The name by which this gateway knew the node, if it has another now."""


@dataclass(frozen=True, slots=True)
class Alarm:
    """A cloned identity, a burnt key, or a one-way counter near its end."""

    node: str
    text: str


@dataclass(frozen=True, slots=True)
class OldCounter:
    """A HELLO bore a counter that was seen before: a replay, a clone, or erased storage."""

    node: str
    counter: int


@dataclass(frozen=True, slots=True)
class KeyRotated:
    """A node was heard with the key that a rotation gave it. Both keys are fingerprints."""

    node: str
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class FirmwareChanged:
    """A node has reported, or the state of its update has changed, on any gateway.

    It holds both as they now are. Progress within a transfer is no such change.
    """

    node: str
    node_id: int
    firmware: Firmware | None
    update: NodeUpdate | None


@dataclass(frozen=True, slots=True)
class UpdateChanged:
    """An update has begun to run, or has stopped, on any gateway."""

    update_id: int
    version: str
    board: str
    state: UpdateState
    reason: str


@dataclass(frozen=True, slots=True)
class UpdateOutcome:
    """A node's part in an update has finished. It follows that node's `FirmwareChanged`."""

    update: NodeUpdate


Event = (
    Dropped
    | Connected
    | NodeChanged
    | Alarm
    | OldCounter
    | KeyRotated
    | FirmwareChanged
    | UpdateChanged
    | UpdateOutcome
)
