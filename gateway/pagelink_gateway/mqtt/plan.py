"""Working out what some nodes should have retained, and how that differs from the broker."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelink_protocol.channels import Channel, Kind

from ..model import Node
from ..store import last_values, nodes, retained_topics
from ..store.database import Bookkeeping, Database
from ..store.last_values import Known, LastValues, Update
from ..store.retained_topics import Listing
from . import firmware, signals
from .discovery import Discovery, channels_of
from .holdings import Holdings
from .topics import Topics

UNKNOWN = "None"
"""What Home Assistant shows as unknown."""
_RAW = Channel("raw", kind=Kind.TEXT)
_TYPES = {
    Kind.NUMBER: (int, float),
    Kind.TOTAL: (int, float),
    Kind.BOOLEAN: (bool,),
    Kind.TEXT: (str,),
    Kind.CHOICE: (str,),
}

Step = tuple[int, str, str]
"""The node, topic and payload of a message to publish."""


@dataclass(slots=True)
class Due:
    """What to send of a node even if the broker has the same."""

    announce: bool = False
    channels: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Plan:
    redecoded: Update
    nodes: list[Node] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """In the order of publishing."""
    list_before: dict[str, Listing] = field(default_factory=dict)
    list_after: dict[str, Listing | None] = field(default_factory=dict)
    """How each topic is listed once the broker has taken its message. None strikes it off."""


class _Outlet(NamedTuple):
    """Where a channel's state goes. The topic is listed, and its node has been announced."""

    topic: str
    channel: Channel
    is_field: bool


class Planner:
    def __init__(
        self,
        topics: Topics,
        discovery: Discovery | None,
        holdings: Holdings,
        strengths: signals.Signals,
        firmwares: firmware.Firmwares,
    ) -> None:
        self.looking_back = discovery is not None
        """While so, a value that is missing may yet be found."""
        self.unresolved: set[int] = set()
        """The nodes that had such a value."""
        self._topics, self._discovery, self._holdings = topics, discovery, holdings
        self._strengths, self._firmwares = strengths, firmwares
        self._nodes: dict[int, tuple[int, Node]] = {}
        self._outlets: dict[int, dict[str, _Outlet | None]] = {}
        """For the values that each node had at its last plan. One that is no channel has None."""

    def shortcut(self, update: Update, due: Container[int]) -> tuple[list[Step], list[int]]:
        """The steps for nodes of which only values have changed, and the nodes that need a plan."""
        steps, unplanned = [], []
        for node_id, last in update.nodes.items():
            outlets, renewed = self._outlets.get(node_id), update.renewed[node_id]
            if outlets is None or node_id in due or not renewed <= outlets.keys():
                unplanned.append(node_id)
                continue
            for name, outlet in outlets.items():
                if outlet and name in renewed and name in last.known:
                    topic, channel, is_field = outlet
                    state = _state(channel, last.known[name], is_field=is_field)
                    steps.append((node_id, topic, state))
        return steps, unplanned

    def plan(
        self, db: Database, books: Bookkeeping, due: Mapping[int, Due], online: Container[str]
    ) -> Plan:
        node_ids, plan = list(due), Plan(Update(books.epoch))
        listed = retained_topics.listed(db, node_ids)
        values = last_values.load(db, node_ids) if self._discovery else {}
        undecided, needed = set(), set()
        for node_id, standing in retained_topics.standings(db, node_ids).items():
            self._outlets.pop(node_id, None)
            if standing.removed:
                self._nodes.pop(node_id, None)
                continue
            if standing.describing:
                undecided.add(node_id)
                node = nodes.load(db, node_id)
            else:
                node = self._node(db, node_id, standing.revision)
            plan.nodes.append(node)
            last = values.get(node_id)
            if last and node.reading_type and last.revision != standing.revision:
                last_values.decode_again(db, books, node, last)
                last.revision = standing.revision
                plan.redecoded.nodes[node_id] = last
            wanted: dict[str, str | None] = {}
            if self._discovery and not standing.describing:
                needed |= self._announce(plan, self._discovery, node, listed, due[node_id])
                wanted.update(self._states(node, last or LastValues(), listed))
                for name, state in self._diagnostics(node).items():
                    wanted[self._topics.state(node.name, name)] = state
            availability = "online" if node.name in online else "offline"
            wanted[self._topics.availability(node.name)] = availability
            needed.update(wanted)
            renewed = {self._topics.state(node.name, name) for name in due[node_id].channels}
            for topic, payload in wanted.items():
                if topic not in listed or listed[topic].node_id != node_id:
                    plan.list_before[topic] = Listing(node_id, {})
                if payload is not None and (topic in renewed or self._lacks(topic, payload)):
                    plan.steps.append((node_id, topic, payload))
        for topic, (node_id, _) in listed.items():
            if topic not in needed and node_id not in undecided:
                plan.list_after[topic] = None
                if topic not in self._holdings.foreign:
                    plan.steps.append((node_id, topic, ""))
        # A stale value goes first, or it would be shown under its channel's new unit or kind.
        plan.steps.sort(key=lambda step: step[2] not in (UNKNOWN, ""))
        self._holdings.unclaimed.difference_update(needed, listed)
        return plan

    def _node(self, db: Database, node_id: int, revision: int) -> Node:
        if node_id not in self._nodes or self._nodes[node_id][0] != revision:
            self._nodes[node_id] = revision, nodes.load(db, node_id)
        return self._nodes[node_id][1]

    def _diagnostics(self, node: Node) -> dict[str, str]:
        """The state of each diagnostic sensor that the node has."""
        runs = self._firmwares.of_node.get(node.node_id)
        states = {
            signals.CHANNEL: self._strengths.rssi_dbm.get(node.node_id),
            firmware.CHANNEL: runs.reset_cause if runs else None,
        }
        return {
            name: str(state)
            for name, state in states.items()
            if state is not None and name not in channels_of(node)
        }

    def _lacks(self, topic: str, payload: str) -> bool:
        return self._holdings.digests.get(topic) != hash(payload)

    def _announce(
        self,
        plan: Plan,
        discovery: Discovery,
        node: Node,
        listed: Mapping[str, Listing],
        due: Due,
    ) -> set[str]:
        """Returns the discovery topic, if the node needs it."""
        components, topic = discovery.components(node), discovery.topic(node)
        components |= {name: discovery.diagnostic(node, name) for name in self._diagnostics(node)}
        if not components:
            return set()
        entities = {key: component["platform"] for key, component in components.items()}
        recorded = listed[topic].entities if topic in listed else {}
        ever = self._holdings.entities.pop(topic, {}) | recorded | entities
        if ever != recorded:
            plan.list_before[topic] = Listing(node.node_id, ever)
        # An entity goes only when it is announced with nothing but its platform.
        gone = {key: {"platform": name} for key, name in ever.items() if key not in entities}
        runs = self._firmwares.of_node.get(node.node_id)
        if gone:
            farewell = discovery.device(node, runs, components | gone)
            plan.steps.append((node.node_id, topic, farewell))
            plan.list_after[topic] = Listing(node.node_id, entities)
        payload = discovery.device(node, runs, components)
        if gone or due.announce or self._lacks(topic, payload):
            plan.steps.append((node.node_id, topic, payload))
        return {topic}

    def _states(
        self, node: Node, last: LastValues, listed: Container[str]
    ) -> Iterator[tuple[str, str | None]]:
        """A payload of None leaves the topic as it is."""
        channels = channels_of(node)
        if _RAW.name in last.known:
            channels.setdefault(_RAW.name, _RAW)
        outlets = self._outlets[node.node_id] = dict.fromkeys(last.known)
        for name, channel in channels.items():
            if channel.kind is Kind.EVENT:
                continue
            topic = self._topics.state(node.name, name)
            if name in last.known:
                is_field = channel in node.fields
                outlets[name] = _Outlet(topic, channel, is_field)
                yield topic, _state(channel, last.known[name], is_field=is_field)
            elif topic in listed or topic in self._holdings.digests:
                if self.looking_back:
                    self.unresolved.add(node.node_id)
                yield topic, None if self.looking_back else _unknown(channel)


def _unknown(channel: Channel) -> str:
    # Home Assistant's text field has no such payload, and would offer the word as its text.
    return "" if channel.kind is Kind.TEXT and channel.writable else UNKNOWN


def _state(channel: Channel, known: Known, *, is_field: bool) -> str:
    value = known.value
    # A protobuf enum gives a number for a value that has no name.
    is_enum = is_field and channel.kind is Kind.TEXT and type(value) is int
    if known.unit != channel.unit or not (is_enum or type(value) in _TYPES[channel.kind]):
        return _unknown(channel)
    if channel.kind is Kind.CHOICE and value not in channel.options:
        return UNKNOWN
    return ("off", "on")[value] if isinstance(value, bool) else str(value)
