"""Working out what some nodes should have retained, and how that differs from the broker."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pagelink_protocol.channels import Channel, Kind

from ..model import Node
from ..store import last_values, nodes, retained_topics
from ..store.database import Bookkeeping, Database
from ..store.last_values import Known, LastValues, Update
from ..store.retained_topics import STRAY, Listing, Standing
from . import firmware, signals, states
from .discovery import Discovery, channels_of
from .holdings import Holdings
from .name_changes import NameChanges
from .pauses import Pauses
from .topics import Topics

_RAW = Channel("raw", kind=Kind.TEXT)
_OFFLINE = "offline"
_FIRST = {_OFFLINE: 0, states.UNKNOWN: 1, "": 1}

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
    boot: str | None
    """If set, a value from any other boot is forgotten."""

    def forgets(self, known: Known) -> bool:
        return self.boot is not None and known.stream not in (self.boot, "")

    def state(self, known: Known) -> str:
        if self.forgets(known):
            return states.unknown(self.channel)
        return states.state(self.channel, known, is_field=self.is_field)


class _Subject(NamedTuple):
    node: Node
    standing: Standing
    meanings: dict[str, str]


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
        self.pauses = Pauses()
        self._topics, self._discovery, self._holdings = topics, discovery, holdings
        self._strengths, self._firmwares = strengths, firmwares
        self._subjects: dict[int, _Subject] = {}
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
            values = [
                (outlet, last.known[name])
                for name, outlet in outlets.items()
                if outlet and name in renewed and name in last.known
            ]
            if any(outlet.forgets(known) for outlet, known in values):
                unplanned.append(node_id)
            else:
                steps += [(node_id, outlet.topic, outlet.state(known)) for outlet, known in values]
        return steps, unplanned

    def plan(
        self, db: Database, books: Bookkeeping, due: Mapping[int, Due], online: Container[int]
    ) -> Plan:
        plan = Plan(Update(books.epoch))
        subjects, listed = self._gather(db, list(due))
        plan.nodes = [subject.node for subject in subjects.values()]
        values = last_values.load(db, list(subjects)) if self._discovery else {}
        names = NameChanges(self._topics, {each.node_id: each.name for each in plan.nodes}, listed)
        if self._discovery:
            for topic, node_id in names.pause(self.pauses).items():
                if topic not in self._holdings.foreign:
                    plan.steps.append((node_id, topic, _OFFLINE))
        needed = set()
        for node_id, subject in subjects.items():
            node, revision = subject.node, subject.standing.revision
            asked, last = due.get(node_id) or Due(), values.get(node_id)
            if last and node.reading_type and last.revision != revision:
                last_values.decode_again(db, books, node, last)
                last.revision = revision
                plan.redecoded.nodes[node_id] = last
            wanted: dict[str, str | None] = {}
            availability = self._topics.availability(node.name)
            paused = self.pauses.holds_back(availability, node_id)
            if self._discovery and not subject.standing.describing:
                needed |= self._announce(plan, self._discovery, node, listed, asked)
                if not paused:
                    wanted.update(self._states(plan, subject, last or LastValues(), listed))
            wanted[availability] = "online" if node_id in online and not paused else _OFFLINE
            needed.update(wanted)
            renewed = {self._topics.state(node.name, name) for name in asked.channels}
            for topic, payload in wanted.items():
                if topic not in listed or listed[topic].node_id != node_id:
                    plan.list_before.setdefault(topic, Listing(node_id, {}))
                if payload is not None and (topic in renewed or self._lacks(topic, payload)):
                    plan.steps.append((node_id, topic, payload))
        for topic, (node_id, _) in listed.items():
            undecided = node_id in subjects and subjects[node_id].standing.describing
            if topic not in needed and (topic in names.left or not undecided):
                plan.list_after[topic] = None
                if topic not in self._holdings.foreign:
                    plan.steps.append((node_id, topic, ""))
        # A stale value goes before discovery, or it would be shown under a new unit, kind or node.
        plan.steps.sort(key=lambda step: _FIRST.get(step[2], len(_FIRST)))
        self._holdings.unclaimed.difference_update(needed, listed)
        return plan

    def _gather(
        self, db: Database, node_ids: list[int]
    ) -> tuple[dict[int, _Subject], dict[str, Listing]]:
        """Those that are not removed, and the topics of all. It adds any whose name one has taken.

        So a name is always left in the same plan as it is taken, or in an earlier one.
        """
        subjects: dict[int, _Subject] = {}
        listed: dict[str, Listing] = {}
        seen = {STRAY}
        while node_ids:
            seen.update(node_ids)
            listed |= retained_topics.listed(db, node_ids)
            claimed = []
            for node_id, standing in retained_topics.standings(db, node_ids).items():
                self._outlets.pop(node_id, None)
                if standing.removed:
                    self._subjects.pop(node_id, None)
                    continue
                subject = subjects[node_id] = self._subject(db, node_id, standing)
                if (topic := self._topics.availability(subject.node.name)) not in listed:
                    claimed.append(topic)
            node_ids = list(retained_topics.owners(db, claimed) - seen)
        return subjects, listed

    def _subject(self, db: Database, node_id: int, standing: Standing) -> _Subject:
        known = self._subjects.get(node_id)
        if known is None or known.standing != standing:
            node = nodes.load(db, node_id)
            meanings = states.meanings((*node.controls, *node.fields, *node.channels))
            known = self._subjects[node_id] = _Subject(node, standing, meanings)
        return known

    def _diagnostics(self, node: Node) -> dict[str, str]:
        """The state of each diagnostic sensor that the node has."""
        runs = self._firmwares.of_node.get(node.node_id)
        found = {
            signals.CHANNEL: self._strengths.rssi_dbm.get(node.node_id),
            firmware.CHANNEL: runs.reset_cause if runs else None,
        }
        return {
            name: str(state)
            for name, state in found.items()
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
        self, plan: Plan, subject: _Subject, last: LastValues, listed: Mapping[str, Listing]
    ) -> Iterator[tuple[str, str | None]]:
        """A payload of None leaves the topic as it is."""
        node, channels = subject.node, channels_of(subject.node)
        if _RAW.name in last.known:
            channels.setdefault(_RAW.name, _RAW)
        outlets = self._outlets[node.node_id] = dict.fromkeys(last.known)
        settable = {each.name for each in (*node.channels, *node.controls) if each.writable}
        for name, channel in channels.items():
            topic, known = self._topics.state(node.name, name), last.known.get(name)
            is_held = topic in listed or topic in self._holdings.digests
            if channel.kind is Kind.EVENT or not (known or is_held):
                continue
            self._note_meaning(plan, subject, name, topic, listed.get(topic))
            if self.pauses.holds_back(topic, node.node_id):
                outlets.pop(name, None)
                yield topic, states.unknown(channel)
            elif known is None:
                if self.looking_back:
                    self.unresolved.add(node.node_id)
                yield topic, None if self.looking_back else states.unknown(channel)
            else:
                # What can be set may have fallen back to its default when the node restarted.
                boot = subject.standing.stream if name in settable and not node.one_way else None
                outlet = outlets[name] = _Outlet(topic, channel, channel in node.fields, boot)
                yield topic, outlet.state(known)
        for name, state in self._diagnostics(node).items():
            yield self._topics.state(node.name, name), state

    def _note_meaning(
        self, plan: Plan, subject: _Subject, name: str, topic: str, before: Listing | None
    ) -> None:
        now = Listing(subject.node.node_id, {name: subject.meanings.get(name, "")})
        if before is None or not before.entities:
            plan.list_before[topic] = now
        elif before != now:
            self.pauses.start(topic)
            plan.list_after[topic] = now
