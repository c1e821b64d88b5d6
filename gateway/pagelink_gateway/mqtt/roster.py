"""Making what the broker retains converge on the store: availability, state and discovery.

Whatever happens to a node only makes it due. Mending a node that is due is how its retained
messages are sent or cleared. Only a new value for a topic that is in order takes a shorter way.
"""

from collections.abc import Iterable
from itertools import islice

from .. import clock
from ..model import Delivery, Node
from ..runtime.outbox import Outbox
from ..store import last_values, retained_topics
from ..store.database import Bookkeeping, Database
from ..store.last_values import Update
from ..store.retained_topics import STRAY
from .availability import Availability
from .connection import ACCEPTED, Connection, Message
from .discovery import Discovery
from .feed import rest_after
from .firmware import Firmwares
from .holdings import Holdings
from .plan import Due, Plan, Planner, Step
from .sender import Sender
from .signals import Signals
from .topics import Topics

_NODES_PER_STEP = 200
_NODES_PER_PLAN = 1000
"""While a plan is made, nothing else can read the store."""


class Roster:
    """Lasts while one connection, one hold on the outbox and one epoch of the store all do."""

    def __init__(
        self,
        connection: Connection,
        sender: Sender,
        outbox: Outbox,
        availability: Availability,
        firmwares: Firmwares,
        topics: Topics,
        discovery: Discovery | None,
        holdings: Holdings,
    ) -> None:
        self.holdings = holdings
        self.revision = -1
        self._connection, self._sender, self._outbox = connection, sender, outbox
        self._availability, self._firmwares = availability, firmwares
        self._has_state = discovery is not None
        self._signals = Signals(outbox)
        self._planner = Planner(topics, discovery, holdings, self._signals, firmwares)
        self._present: set[int] = set()
        self._due: dict[int, Due] = {}
        self._refused: set[int] = set()
        self._next_retry = 0.0
        self._strays_due = True

    def announce_all_again(self) -> None:
        if not self._connection.limits.retain:
            self.holdings.digests.clear()
        for node_id in self._present:
            self._make_due(node_id).announce = True

    async def notice_changes(self, revision: int) -> None:
        if revision != self.revision:
            since = self.revision
            changed = await self._outbox.read(
                lambda db, _: retained_topics.changed_nodes(db, since)
            )
            for node_id, _, removed in changed:
                self._make_due(node_id).announce |= since >= 0
                if removed:
                    self._present.discard(node_id)
                else:
                    self._present.add(node_id)
            self.revision = revision
        for node_id in await self._availability.changes() & self._present:
            self._make_due(node_id)
        for node_id in self._planner.pauses.ended():
            self._make_due(node_id)
        if self._has_state:
            for node_id in await self._signals.changes() | self._firmwares.changes():
                self._make_due(node_id)
        if self._refused and clock.steady() >= self._next_retry:
            self._next_retry = clock.steady() + rest_after(len(self._refused))
            while self._refused:
                self._make_due(self._refused.pop())

    async def follow(self, delivery: Delivery) -> list[Node]:
        """Must come before the delivery is confirmed, after which retention may delete it."""
        if not self._has_state:
            return []

        def work_out(db: Database, books: Bookkeeping) -> tuple[Update, list[Step], list[int]]:
            update = last_values.follow(db, books, delivery)
            # After a rename, no event may fire on a topic at which another's entity still listens.
            firing = {reading.node_id for reading in delivery.readings if reading.events}
            if books.revision != self.revision:
                return update, [], [*update.nodes, *firing]
            steps, unplanned = self._planner.shortcut(update, self._due)
            return update, steps, [*unplanned, *(each for each in firing if each in self._due)]

        update, steps, unplanned = await self._outbox.read(work_out)
        await self._save(update)
        await self._take(steps)
        for node_id in unplanned:
            self._make_due(node_id).channels |= update.renewed[node_id]
        mended = []
        for start in range(0, len(unplanned), _NODES_PER_PLAN):
            mended += await self._mend(unplanned[start : start + _NODES_PER_PLAN])
        return mended

    @property
    def busy(self) -> bool:
        return bool(self._due) or self._planner.looking_back or self._strays_due

    async def step(self) -> list[Node]:
        """Does a bounded part of what is left. Returns the nodes that it has looked at."""
        if self._planner.looking_back:
            if update := await self._outbox.read(last_values.look_back):
                await self._save(update)
            else:
                self._planner.looking_back = False
            for node_id in update.nodes if update else self._planner.unresolved:
                self._make_due(node_id)
        elif self._strays_due and not self._due:
            if strays := list(islice(self.holdings.unclaimed, 5 * _NODES_PER_STEP)):
                await self._outbox.write(lambda db, _: retained_topics.put_strays(db, strays))
                self.holdings.unclaimed.difference_update(strays)
            self._strays_due = bool(self.holdings.unclaimed)
            self._make_due(STRAY)
        return await self._mend(islice(self._due, _NODES_PER_STEP))

    def _make_due(self, node_id: int) -> Due:
        return self._due.setdefault(node_id, Due())

    async def _save(self, update: Update) -> None:
        await self._outbox.write(lambda db, books: last_values.save(db, books, update))

    async def _take(self, steps: list[Step]) -> set[str]:
        """Returns the topics whose last message the broker did not accept."""
        messages = [Message(topic, payload, retain=True) for _, topic, payload in steps]
        verdicts = await self._sender.send(self._connection, messages)
        failed = set()
        for (node_id, topic, payload), verdict in zip(steps, verdicts, strict=True):
            if verdict != ACCEPTED:
                failed.add(topic)
                self._refused.add(node_id)
                continue
            failed.discard(topic)
            self.holdings.foreign.discard(topic)
            self.holdings.digests[topic] = hash(payload)
            self.holdings.published.add(topic)
        return failed

    async def _mend(self, node_ids: Iterable[int]) -> list[Node]:
        due = {node_id: self._make_due(node_id) for node_id in list(node_ids)}
        if not due:
            return []
        online = self._availability.online
        plan = await self._outbox.read(lambda db, books: self._planner.plan(db, books, due, online))
        if plan.list_before or plan.redecoded.nodes:
            await self._outbox.write(lambda db, books: _prepare(db, books, plan))
        failed = await self._take(plan.steps)
        done = {topic: after for topic, after in plan.list_after.items() if topic not in failed}
        cleared = [topic for topic, after in done.items() if after is None]
        for topic in cleared:
            self.holdings.digests.pop(topic, None)
            self.holdings.published.discard(topic)

        def finish(db: Database, _: Bookkeeping) -> None:
            retained_topics.strike_off(db, cleared)
            retained_topics.put(db, {topic: after for topic, after in done.items() if after})

        if done:
            await self._outbox.write(finish)
        for node_id in due:
            del self._due[node_id]
        return plan.nodes


def _prepare(db: Database, books: Bookkeeping, plan: Plan) -> None:
    last_values.save(db, books, plan.redecoded)
    retained_topics.put(db, plan.list_before)
