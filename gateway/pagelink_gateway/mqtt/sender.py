"""Publishing so that each message gets a verdict of its own, however the broker refuses.

Some brokers refuse by hanging up, with or without a word first. Once one has, a topic is sent to
alone until it has proved harmless, which shows the message to blame. That one is held back for a
while, since each try costs the connection.
"""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from .. import clock
from .connection import ACCEPTED, Connection, Message, Verdict
from .refusal_log import RefusalLog

WHOLE_TOPIC_REFUSED = ("Not authorized", "Topic name invalid", "Quota exceeded")
_MOST_AT_ONCE = 2000
"""Messages are encoded on the event loop, where nodes wait for their ACKs."""
_FIRST_BAN_S = 10.0
_LONGEST_BAN_S = 600.0
_SIZE_MARGIN = 8
"""Bytes by which two readings of one kind may differ."""


class _Ban(NamedTuple):
    """On the messages of one topic, from a size upwards."""

    packet_bytes: int
    reason: str
    seconds: float
    until: float


class Sender:
    """It outlives the connections."""

    def __init__(self, log: RefusalLog) -> None:
        self._log = log
        self._turn = asyncio.Lock()
        self._bans: dict[str, _Ban] = {}
        self._no_ban_ends_before = 0.0
        self._harmless: set[str] | None = None
        """None while the broker has not hung up."""
        self._largest_accepted = 0
        self._last_word: tuple[str, int, str] | None = None
        """The topic, size and reason, if the broker's last answer was a refusal."""
        self._hung_up = False

    def connection_ended(self) -> bool:
        """Returns whether a message may be to blame. If not, the broker may return changed."""
        self._blame_last_word()
        hung_up, self._hung_up = self._hung_up, False
        if not hung_up:
            self._bans.clear()
            self._harmless, self._largest_accepted = None, 0
        return hung_up

    async def send(self, connection: Connection, messages: Sequence[Message]) -> list[Verdict]:
        verdicts: list[Verdict] = []
        async with self._turn:
            for start in range(0, len(messages), _MOST_AT_ONCE):
                verdicts += await self._send(connection, messages[start : start + _MOST_AT_ONCE])
        if any(verdicts):
            for message, verdict in zip(messages, verdicts, strict=True):
                if verdict:
                    self._log.note("a message on", message.topic, verdict)
        return verdicts

    async def _send(self, connection: Connection, messages: Sequence[Message]) -> list[Verdict]:
        packets = connection.encode(messages)
        by_id = dict(zip(packets, messages, strict=True))
        verdicts: dict[int, str] = {}
        together: dict[int, bytes] = {}

        async def publish(some: dict[int, bytes]) -> None:
            verdicts.update(await self._publish(connection, by_id, some))

        if self._trusts_all(connection, max(map(len, packets.values()))):
            together = packets
        else:
            for packet_id, packet in packets.items():
                size, topic = len(packet), by_id[packet_id].topic
                if reason := self._reason_to_withhold(connection, topic, size):
                    verdicts[packet_id] = reason
                elif self._is_doubted(topic, size):
                    await publish(together)
                    together = {}
                    await publish({packet_id: packet})
                    if verdicts.get(packet_id) == ACCEPTED:
                        self._clear_of_blame(topic, size)
                else:
                    together[packet_id] = packet
        await publish(together)
        return list(map(verdicts.get, packets))

    def _trusts_all(self, connection: Connection, largest: int) -> bool:
        fits = largest <= min(self._largest_accepted, connection.limits.packet_bytes)
        return fits and self._harmless is None and not self._bans

    def _reason_to_withhold(self, connection: Connection, topic: str, size: int) -> str | None:
        if size > connection.limits.packet_bytes:
            return f"it takes packets of at most {connection.limits.packet_bytes} bytes"
        ban = self._bans.get(topic)
        if ban is None or size < ban.packet_bytes - _SIZE_MARGIN:
            return None
        return ban.reason if clock.steady() < max(ban.until, self._no_ban_ends_before) else None

    def _is_doubted(self, topic: str, size: int) -> bool:
        if self._harmless is not None and topic not in self._harmless:
            return True
        return size > self._largest_accepted or topic in self._bans

    def _clear_of_blame(self, topic: str, size: int) -> None:
        self._largest_accepted = max(self._largest_accepted, size)
        if self._harmless is not None:
            self._harmless.add(topic)
        if topic in self._bans and size >= self._bans[topic].packet_bytes:
            del self._bans[topic]

    async def _publish(
        self, connection: Connection, by_id: Mapping[int, Message], packets: dict[int, bytes]
    ) -> dict[int, str]:
        if not packets or connection.failure is not None:
            return {}

        def topic_and_size(packet_id: int) -> tuple[str, int]:
            return by_id[packet_id].topic, len(packets[packet_id])

        verdicts, sent = await connection.publish(packets)
        if verdicts:
            last = max(verdicts)
            self._last_word = (*topic_and_size(last), verdicts[last]) if verdicts[last] else None
        if len(verdicts) == sent or self._blame_last_word():
            return verdicts
        unanswered = [each for each in islice(packets, sent) if each not in verdicts]
        self._doubt([topic_and_size(each)[0] for each in unanswered])
        if len(unanswered) == 1:
            # An outage looks the same, but a message that is blamed wrongly is only delayed.
            reason = verdicts[unanswered[0]] = str(connection.failure)
            self._ban(*topic_and_size(unanswered[0]), reason)
        return verdicts

    def _blame_last_word(self) -> bool:
        if self._last_word is None:
            return False
        (topic, size, reason), self._last_word = self._last_word, None
        self._doubt([topic])
        self._ban(topic, 0 if reason in WHOLE_TOPIC_REFUSED else size, reason)
        return True

    def _doubt(self, topics: list[str]) -> None:
        self._hung_up = True
        self._harmless = self._harmless or set()
        self._harmless.difference_update(topics)

    def _ban(self, topic: str, size: int, reason: str) -> None:
        earlier, now = self._bans.get(topic), clock.steady()
        seconds = min(2 * earlier.seconds, _LONGEST_BAN_S) if earlier else _FIRST_BAN_S
        self._bans[topic] = _Ban(size, reason, seconds, now + seconds)
        # However many topics are banned, trying them again costs few connections.
        self._no_ban_ends_before = now + _FIRST_BAN_S / 2
