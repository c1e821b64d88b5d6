"""Publishing readings and results, and trying again those that the broker has refused."""

import asyncio
import json
import logging
from collections.abc import Callable
from itertools import islice

from .. import clock
from ..formats.json_form import to_json
from ..model import Delivery
from ..runtime.outbox import Outbox
from ..store import outboxes, refused
from ..store.database import Bookkeeping, Database
from .connection import ACCEPTED, Connection, Message, Verdict
from .event_messages import event_messages
from .reading_text import reading_text
from .sender import WHOLE_TOPIC_REFUSED, Sender
from .topics import Topics

_TOPICS_PER_STEP = 20
_log = logging.getLogger("pagelink.mqtt")


def rest_after(refusals: int) -> float:
    """Seconds until the next try, so that many refusals cost little."""
    return 5.0 + refusals / 200


class Feed:
    def __init__(self, outbox: Outbox, topics: Topics, sender: Sender) -> None:
        self._outbox, self._topics, self._sender = outbox, topics, sender
        self._unrecorded: Callable[[Database, Bookkeeping], None] | None = None
        # What a lost connection left of a delivery, by whether it is a reading, and its number.
        self._verdicts: dict[tuple[bool, int], str] = {}
        self._last_tried: dict[str, int] = {}
        self._next_round = 0.0
        self._refusals = self._given_up = 0
        self._next_warning = 0.0

    async def record(self) -> None:
        """Comes before anything else is taken from the store, or that would be sent twice."""
        if self._unrecorded is not None:
            await self._outbox.write(self._unrecorded)
            self._unrecorded = None
        if self._given_up and clock.steady() >= self._next_warning:
            _log.error(
                "gave up the %d oldest refused messages, since at most %d are kept",
                self._given_up,
                refused.MAX_KEPT,
            )
            self._given_up, self._next_warning = 0, clock.steady() + 60

    async def publish(self, connection: Connection, delivery: Delivery) -> None:
        messages = await asyncio.to_thread(self._messages, delivery)
        verdicts = await self._send_rest(connection, delivery, messages)
        if None in verdicts:
            keys = _keys(delivery)
            self._verdicts |= {k: v for k, v in zip(keys, verdicts, strict=True) if v is not None}
            delivery = _first_part(delivery, verdicts.index(None))
            del verdicts[len(delivery.readings) :]
            for key in _keys(delivery):
                del self._verdicts[key]
        else:
            self._verdicts.clear()
        kept = [
            (index < len(delivery.readings), messages[index].topic, messages[index].payload)
            for index, verdict in enumerate(verdicts)
            if verdict
        ]

        def confirm(db: Database, _: Bookkeeping) -> None:
            outboxes.confirm(db, self._outbox.name, delivery)
            self._given_up += refused.keep(db, self._outbox.name, kept)

        self._unrecorded = confirm
        await self.record()
        # Only now, when their readings cannot come again, so that no event fires twice.
        if events := event_messages(self._topics, delivery.readings, clock.now().wall):
            await self._sender.send(connection, events)

    async def retry(self, connection: Connection) -> bool:
        """One step of a round over the refused messages. Returns whether the round goes on."""
        name = self._outbox.name
        if not self._last_tried:
            if clock.steady() < self._next_round:
                return False
            topics = await self._outbox.read(lambda db, _: refused.topics(db, name))
            self._last_tried, self._refusals = dict.fromkeys(topics, 0), 0
        step = dict(islice(self._last_tried.items(), _TOPICS_PER_STEP))
        rows = await self._outbox.read(lambda db, _: refused.following(db, name, step))
        verdicts = await self._sender.send(connection, [Message(*row[1:]) for row in rows])
        for topic in step:
            del self._last_tried[topic]
        published = []
        for row, verdict in zip(rows, verdicts, strict=True):
            self._last_tried[row[1]] = row[0]
            if verdict is None or verdict in WHOLE_TOPIC_REFUSED:
                del self._last_tried[row[1]]
            if verdict == ACCEPTED:
                published.append(row)
        self._refusals += len(rows) - len(published)
        self._next_round = clock.steady() + rest_after(self._refusals)
        if published:
            self._unrecorded = lambda db, _: refused.forget(db, published)
            await self.record()
        return bool(self._last_tried)

    async def _send_rest(
        self, connection: Connection, delivery: Delivery, messages: list[Message]
    ) -> list[Verdict]:
        """A verdict for each message. One that had it before a connection was lost is not sent."""
        if not self._verdicts:
            return await self._sender.send(connection, messages)
        earlier = [self._verdicts.get(key) for key in _keys(delivery)]
        due = [each for each, verdict in zip(messages, earlier, strict=True) if verdict is None]
        answers = iter(await self._sender.send(connection, due))
        return [next(answers) if verdict is None else verdict for verdict in earlier]

    def _messages(self, delivery: Delivery) -> list[Message]:
        """Those of the readings, and then those of the results."""
        topics = self._topics
        messages = [Message(topics.reading(r.node), reading_text(r)) for r in delivery.readings]
        for command in delivery.results:
            messages.append(Message(topics.result(command.node), json.dumps(to_json(command))))
        return messages


def _keys(delivery: Delivery) -> list[tuple[bool, int]]:
    keys = [(True, reading.position) for reading in delivery.readings]
    return keys + [(False, command.id) for command in delivery.results]


def _first_part(delivery: Delivery, most_readings: int) -> Delivery:
    readings = delivery.readings[:most_readings]
    return Delivery(readings, (), readings[-1].position if readings else 0, 0)
