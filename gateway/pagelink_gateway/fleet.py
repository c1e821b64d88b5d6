"""The fleet as the live page shows it: a page of nodes, and word of what has changed."""

from dataclasses import dataclass
from enum import StrEnum

from .formats.times_and_ids import NodeId, Time
from .history import StoreSize
from .model import GatewayStatus, LinkDrops, NodeState, NodeStatus

MAX_PAGE = 500
MAX_LISTED_CHANGES = 200


class Concern(StrEnum):
    """Why a node needs attention, the gravest first."""

    BURNT_KEY = "key burnt"
    CLONED = "cloned identity"
    LOCKED_OUT = "calls with a retired key"
    KEY_RUNS_OUT = "key runs out"
    MTU_TOO_SMALL = "link's mtu too small"
    UPDATE_FAILED = "update failed"
    OFFLINE = "offline"
    LOST_READINGS = "lost readings"
    ROTATION_STUCK = "rotation stuck"
    NEVER_HEARD = "never heard"


class Sort(StrEnum):
    ATTENTION = "attention"
    NAME = "name"
    STATE = "state"
    LAST_HEARD = "last_heard"
    READINGS = "readings"
    LOST = "lost"
    RSSI = "rssi"
    VERSION = "version"


@dataclass(frozen=True, slots=True)
class FleetQuery:
    search: str = ""
    sort: Sort = Sort.ATTENTION
    descending: bool = False
    offset: int = 0
    limit: int = 50


@dataclass(frozen=True, slots=True)
class FleetPage:
    now: Time
    matching: int
    """The nodes that the search finds, on this page or not. The other counts are of all nodes."""
    total: int
    states: dict[NodeState, int]
    needing_attention: int
    nodes: tuple[NodeStatus, ...]
    drops: tuple[LinkDrops, ...]
    gateways: tuple[GatewayStatus, ...]
    unpublished: dict[str, int]
    store: StoreSize


@dataclass(frozen=True, slots=True)
class Changes:
    nodes: frozenset[int] | None = frozenset()
    """None if they are too many to list, or not known."""
    updates: bool = False

    def __bool__(self) -> bool:
        return self.nodes is None or bool(self.nodes) or self.updates

    def __or__(self, other: "Changes") -> "Changes":
        both = None if self.nodes is None or other.nodes is None else self.nodes | other.nodes
        listed = both is not None and len(both) <= MAX_LISTED_CHANGES
        return Changes(both if listed else None, self.updates or other.updates)


ANYTHING = Changes(None, True)


@dataclass(frozen=True, slots=True)
class Push:
    """One message of the event stream."""

    now: Time
    store_error: str | None
    nodes: tuple[NodeId, ...] | None
    """Those that have changed since the last message. None if any may have."""
    updates: bool
    """Whether a firmware update may have moved."""
