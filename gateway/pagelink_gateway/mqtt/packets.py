"""PUBLISH and PUBACK, the two packets that every reading costs. paho handles all the others.

paho spends more on one message than the gateway does on a whole reading. docs/performance.md
compares the other libraries.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode

from .limits import Limits

ACCEPTED = ""
LAST_PACKET_ID = 65_535
_PUBLISH, _PUBACK = 0x30, 0x40
_FIRST_FAILURE = 0x80
_LONGEST_HEADER = 5


class Message(NamedTuple):
    topic: str
    payload: str
    retain: bool = False


class MalformedPacket(Exception):
    pass


def encode(
    messages: Iterable[Message], first_id: int, limits: Limits, signature: bytes
) -> dict[int, bytes]:
    """By their packet ids, which count up from `first_id`.

    `signature` is the MQTT 5 properties of a retained message, and is empty for MQTT 3.1.1.
    """
    plain = _PUBLISH | limits.qos << 1
    first_bytes = plain, plain | limits.retain
    properties = b"\0" if signature else b"", signature
    id_bytes, packets = 2 * limits.qos, {}
    for packet_id, (topic, payload, retain) in enumerate(messages, first_id):
        name, rest = topic.encode(), properties[retain] + payload.encode()
        header = _header(first_bytes[retain], len(name), id_bytes + len(rest))
        number = packet_id.to_bytes(2) if id_bytes else b""
        packets[packet_id] = b"".join((header, name, number, rest))
    return packets


@lru_cache(maxsize=1024)
def _header(first_byte: int, topic_bytes: int, bytes_after_topic: int) -> bytes:
    """All that comes before the topic."""
    length: bytes = VariableByteIntegers.encode(2 + topic_bytes + bytes_after_topic)  # type: ignore[no-untyped-call]
    return bytes([first_byte]) + length + topic_bytes.to_bytes(2)


class Batch:
    """Packets that are sent in order, with no more unanswered than the broker allows."""

    def __init__(self, packets: Mapping[int, bytes], limits: Limits) -> None:
        self.verdicts: dict[int, str] = {}
        """By packet id: `ACCEPTED`, or why the broker refused it."""
        self.sent = 0
        self._ids, self._packets = list(packets), list(packets.values())
        self._sent_ids: set[int] = set()
        self._expects_answers = limits.qos > 0
        self._window = limits.in_flight if limits.qos else len(packets)

    @property
    def done(self) -> bool:
        return (len(self.verdicts) if self._expects_answers else self.sent) == len(self._packets)

    def take_due(self) -> list[bytes]:
        due = self._packets[self.sent : len(self.verdicts) + self._window]
        self._sent_ids.update(self._ids[self.sent : self.sent + len(due)])
        self.sent += len(due)
        return due

    def note(self, verdicts: Mapping[int, str]) -> None:
        if not self._sent_ids.issuperset(verdicts):
            if any(each in verdicts for each in self._ids[self.sent :]):
                raise MalformedPacket("it confirmed a message that it was not sent")
            # The others repeat answers to an earlier batch.
            verdicts = {each: verdicts[each] for each in self._sent_ids.intersection(verdicts)}
        self.verdicts.update(verdicts)


def split(received: bytearray) -> tuple[dict[int, str], list[bytearray]]:
    """Takes the whole packets out. Returns the PUBACKs' verdicts, and the other packets."""
    verdicts, others = {}, []
    start, available = 0, len(received)
    while start + 1 < available:
        body, length = start + 2, received[start + 1]
        if length > 0x7F:
            body, length = _long_length(received, start)
        if (end := body + length) > available:
            break
        if received[start] != _PUBACK:
            others.append(received[start:end])
        elif length < 2:
            raise MalformedPacket("it sent a confirmation that names no message")
        else:
            refused = length > 2 and received[body + 2] >= _FIRST_FAILURE
            verdict = _reason(received[body + 2]) if refused else ACCEPTED
            verdicts[received[body] << 8 | received[body + 1]] = verdict
        start = end
    del received[:start]
    return verdicts, others


def _long_length(received: bytearray, start: int) -> tuple[int, int]:
    """Where the body starts, and its length. An unfinished header gives a body past the end."""
    length = 0
    for place, byte in enumerate(received[start + 1 : start + _LONGEST_HEADER]):
        length |= (byte & 0x7F) << 7 * place
        if byte <= 0x7F:
            return start + place + 2, length
    if len(received) >= start + _LONGEST_HEADER:
        raise MalformedPacket("it sent something that is not MQTT")
    return len(received), 1


def _reason(code: int) -> str:
    try:
        return str(ReasonCode(PacketTypes.PUBACK, identifier=code))
    except (KeyError, ValueError):
        return f"reason code {code}"
