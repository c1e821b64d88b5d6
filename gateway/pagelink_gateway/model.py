"""What the store holds, as plain frozen data. Times are seconds since the Unix epoch."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pagelink_protocol.channels import Channel
from pagelink_protocol.messages import Status

from .formats.times_and_ids import Hex, NodeId, Secret, Time, format_node_id, format_time
from .history import StoreSize

Values = dict[str, Any]
"""Names to numbers, booleans, text, and None for the unknown value. A choice or an event is the
name of its option. A protobuf message may also have lists and nested objects."""


@dataclass(frozen=True, slots=True)
class Schema:
    """A node's Protocol Buffers types. `schemas.compile_schema` makes one from a .proto file."""

    descriptors: Hex = field(repr=False)
    """A serialised FileDescriptorSet."""
    reading_type: str
    command_type: str | None = None


@dataclass(frozen=True, slots=True)
class NewNode:
    """A two-way node to add. Its key and id are drawn at random unless given."""

    name: str
    key: Secret | None = field(default=None, repr=False)
    node_id: NodeId | None = None
    key_bits: int = 128
    tag_length: int = 16
    schema: Schema | None = None
    origin: str = ""
    """Starts any error about this node, as in "nodes.csv, line 3"."""
    forward_secret: bool = False
    note: str = ""


@dataclass(frozen=True, slots=True)
class FirmwareLabel:
    """What a one-way node is flashed with. It sends no report of its own."""

    version: str
    """Such as "1.2.0"."""
    board: str


@dataclass(frozen=True, slots=True)
class NewKey:
    """A key to make for a node. Only a two-way key may be supplied."""

    one_way: bool = False
    key: Secret | None = field(default=None, repr=False)
    key_bits: int = 128
    tag_length: int = 16
    description: Hex | None = None
    """A one-way image's channel description. A two-way node sends its own."""
    schema: Schema | None = None
    """If None, the node's present schema carries over."""
    forward_secret: bool | None = None
    """If None, it is forward-secret if any of the node's present keys is."""
    firmware: FirmwareLabel | None = None
    """Kept only for a one-way key. A remote gateway that knows no updates is not told."""


@dataclass(frozen=True, slots=True)
class Key:
    """A valid key, without its secret."""

    generation: int
    one_way: bool
    key_bits: int
    tag_length: int
    created: Time
    heard: bool
    burnt: bool
    fingerprint: str = ""
    """Names the key in any store or backup."""
    forward_secret: bool = False
    replaces: str | None = None
    """For a key that a rotation made, the fingerprint of the one before it."""


class RotationState(StrEnum):
    WAITING = "waiting"
    """The node has not fetched its new key."""
    SENT = "sent"
    """It has, but has not been heard with it."""
    AWAITING_BACKUP = "awaiting backup"
    """It uses the new key, and keeps an old one until a backup holds the new."""
    ERASING = "erasing"
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Rotation:
    """One that was asked for. It has either the new key's fingerprint, or why there is none."""

    node: str
    node_id: NodeId
    fingerprint: str | None = None
    skipped: str | None = None
    heard: bool = False


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    node_id: NodeId
    created: Time
    keys: tuple[Key, ...]
    """Oldest first."""
    channels: tuple[Channel, ...]
    """Those of the firmware last heard."""
    reading_type: str | None = None
    command_type: str | None = None
    fields: tuple[Channel, ...] = ()
    """The reading type's plain fields, described as channels."""
    forward_secret: bool = False
    """The policy of the key in use: the one last heard, or else the newest for flashing."""
    key_created: Time | None = None
    """When that key was made."""
    rotation: RotationState | None = None
    """None if that key was flashed and none is to follow it."""
    retired_keys: tuple[str, ...] = ()
    """The fingerprints of flashed keys that rotations have replaced."""
    controls: tuple[Channel, ...] = ()
    """The command type's plain fields that can be set one by one, described as channels."""
    note: str = ""

    @property
    def one_way(self) -> bool:
        """The mode of the key last heard, or else of the newest."""
        return next((key for key in self.keys if key.heard), self.keys[-1]).one_way


@dataclass(frozen=True, slots=True)
class Reading:
    id: str
    """The same wherever and however often this reading is delivered."""
    position: int
    """Rises in the order of storing, across all nodes and gateways."""
    node: str
    node_id: NodeId
    stream: str
    message: int
    time: Time
    """When the node queued it: `received` less its age."""
    received: Time
    content: int
    payload: Hex
    values: Values
    units: dict[str, str]
    problem: str | None = None
    """Why the payload could not be decoded. `values` is then empty."""
    earliest: Time | None = None
    """Set if its boot never met a gateway. It was then queued between this and `time`."""
    events: tuple[str, ...] = ()
    """The names of those `values` that tell of something that happened, and are no state."""

    def to_json(self) -> dict[str, Any]:
        row = {
            "node": self.node,
            "id": self.id,
            "time": format_time(self.time),
            "values": self.values,
            "units": self.units,
            "node_id": format_node_id(self.node_id),
            "received": format_time(self.received),
        }
        if self.earliest is not None:
            row |= {"earliest": format_time(self.earliest), "latest": row["time"]}
        if self.events:
            row["events"] = list(self.events)
        if self.problem is not None:
            row |= {"problem": self.problem, "payload": self.payload.hex()}
        return row


@dataclass(frozen=True, slots=True)
class ReadingQuery:
    """Readings come oldest first: the first `limit` that match, or with `newest` the last."""

    node: str | None = None
    since: float | None = None
    until: float | None = None
    after_position: int = 0
    limit: int = 1000
    newest: bool = False


class CommandState(StrEnum):
    QUEUED = "queued"
    SENT = "sent"
    DONE = "done"
    FAILED = "failed"
    """The node refused it, or it could not be put to the node. `detail` says which."""
    EXPIRED = "expired"
    """Never sent."""
    UNKNOWN = "unknown"
    """It may or may not have run, and is not sent again."""


def describe_status(status: int) -> str:
    if status in list(Status):
        return Status(status).name.lower().replace("_", " ")
    return f"status {status}"


@dataclass(frozen=True, slots=True)
class Command:
    id: int
    node: str
    node_id: NodeId
    values: Values
    """As they were asked for. Raw bytes stand in hex under "raw"."""
    state: CommandState
    created: Time
    expires: Time
    status: int | None = None
    """The node's own status byte."""
    detail: str = ""
    token: str | None = None
    sent_by: str = ""
    """As the audit log names them, such as "token:night-shift". Empty if that is not known."""

    @property
    def finished(self) -> bool:
        return self.state not in (CommandState.QUEUED, CommandState.SENT)


@dataclass(frozen=True, slots=True)
class Firmware:
    """What a node runs, as it last reported it, or as a one-way node was flashed."""

    version: str
    board: str
    reset_cause: str | None
    """Of its last reset: unknown, power-on, brown-out, reset pin, watchdog, crash, software,
    update or trial. None for a one-way node."""
    updatable: bool
    why_not: str = ""
    """A sentence, if it cannot be updated over the link."""


@dataclass(frozen=True, slots=True)
class ImageFile:
    """One .bin file of a release. Its name serves only for messages."""

    name: str
    data: Hex = field(repr=False)


class NodeUpdateState(StrEnum):
    WAITING = "waiting"
    """For its turn, for the first node to be confirmed, or to be heard."""
    FETCHING = "fetching"
    INSTALLING = "installing"
    """It has been told to install the image, so cancelling no longer stops it."""
    ON_TRIAL = "on trial"
    DONE = "done"
    REFUSED = "refused"
    """By the node, or by the gateway once the node had reported."""
    REVERTED = "reverted"
    SILENT = "silent"
    """It was told to install the image, and has not been heard for hours."""
    CANCELLED = "cancelled"
    """The update was cancelled or halted before this node installed anything."""

    @property
    def finished(self) -> bool:
        return self not in (self.WAITING, self.FETCHING, self.INSTALLING, self.ON_TRIAL)


@dataclass(frozen=True, slots=True)
class NodeUpdate:
    """One node's part in an update."""

    update_id: int
    node: str
    node_id: NodeId
    version: str
    """The one that it is to run."""
    state: NodeUpdateState
    bytes_done: int
    bytes_total: int
    """0 for a node that ran this version already."""
    seconds_left: float | None = None
    """Until it has the whole image, at the observed rate. None unless it is fetching now."""
    code: str = ""
    """Names the reason for programs, and stays the same from release to release."""
    reason: str = ""
    """A sentence on why it ended as it did. Empty until then, and after a plain success."""

    @property
    def finished(self) -> bool:
        return self.state.finished


class UpdateState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    """Every node runs the version, but for any that was removed or cancelled."""
    FAILED = "failed"
    """It went through all of its nodes, and some do not run the version."""
    HALTED = "halted"
    """The first node refused the image, a node reverted or fell silent, or the store was
    restored."""
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class Update:
    """One run of one release over a list of nodes. The sums are over all of its nodes."""

    id: int
    version: str
    board: str
    state: UpdateState
    created: Time
    ended: Time | None
    """None while any node is unfinished, as one on trial is even after a halt."""
    states: dict[NodeUpdateState, int]
    """How many nodes are in each state, shown or not."""
    bytes_done: int
    bytes_total: int
    seconds_left: float | None = None
    """Until all have the image, at the observed rate. None while no node is fetching."""
    code: str = ""
    reason: str = ""
    """Why it halted or failed. `code` is that of the node which caused it, or "restored"."""
    nodes: tuple[NodeUpdate, ...] = ()
    """Those under way, then those that failed, then the rest, each in order of name."""

    @property
    def finished(self) -> bool:
        return self.ended is not None


class NodeState(StrEnum):
    NEVER_HEARD = "never heard"
    ONLINE = "online"
    OFFLINE = "offline"


@dataclass(frozen=True, slots=True)
class NodeStatus:
    """Counters run from the node's adding. A crash can lose the last second of frames and drops."""

    name: str
    node_id: NodeId
    one_way: bool
    state: NodeState
    last_heard: Time | None
    link: str | None
    gateway: str | None
    frames: int
    """Frames that verified."""
    missed: int
    """Frames that never came, going by gaps in the sequence numbers."""
    sessions: int
    readings: int
    lost: int
    """Readings that are known to be lost: the node refused them, or they never came."""
    drops: dict[str, int]
    warnings: tuple[str, ...]
    last_reading: Reading | None
    lost_is_exact: bool = False
    """False if more may have been lost, as when a reset may have emptied the node's queue."""
    reboots: int = 0
    rssi_dbm: int | None = None
    """Of the latest frame, if a bridge said so. Like `snr_db`, it is not authenticated."""
    snr_db: float | None = None
    firmware: Firmware | None = None
    """None until it has reported, and for firmware that sends no report."""
    update: NodeUpdate | None = None
    """Its latest."""
    note: str = ""
    attention: tuple[str, ...] = ()
    """Why it needs attention, in short phrases, the gravest first."""


@dataclass(frozen=True, slots=True)
class LinkStatus:
    url: str
    up: bool
    detail: str = ""


@dataclass(frozen=True, slots=True)
class GatewayStatus:
    name: str
    last_seen: Time
    links: tuple[LinkStatus, ...]


@dataclass(frozen=True, slots=True)
class LinkDrops:
    """Frames that belong to no node."""

    link: str
    reason: str
    count: int
    last_time: Time
    last_node_id: NodeId | None = None
    """For `unknown_node`: the id that the latest such frame named."""


@dataclass(frozen=True, slots=True)
class StatusQuery:
    node: str | None = None
    containing: str = ""
    """A part of the name, in any case, spacing and Unicode form."""
    limit: int | None = None


@dataclass(frozen=True, slots=True)
class Overview:
    nodes: tuple[NodeStatus, ...]
    states: dict[NodeState, int]
    """How many nodes are in each state, shown or not."""
    drops: tuple[LinkDrops, ...]
    gateways: tuple[GatewayStatus, ...]
    """Those that are running."""
    unpublished: dict[str, int]
    """For each outbox, the readings that wait in it."""
    key_file_id: str = ""
    """That of the file under which the node keys are encrypted. It is empty if they are not."""
    store: StoreSize | None = None
    """None from a remote gateway that does not measure it."""


@dataclass(frozen=True, slots=True)
class Delivery:
    """What an outbox holds next. Publish it all, then confirm it."""

    readings: tuple[Reading, ...]
    results: tuple[Command, ...]
    reading_position: int
    result_position: int


@dataclass(frozen=True, slots=True)
class Health:
    """One running gateway. Counters run from its start."""

    store_error: str | None
    links: tuple[LinkStatus, ...]
    frames: int
    readings: int
    handshakes: int
    commits: int
    drops: dict[str, int]
    sessions: int
    queued: int
    """Frames that wait for a commit."""
    update_bytes: int = 0
    """Of images, sent to nodes."""
