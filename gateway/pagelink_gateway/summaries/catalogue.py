"""Which series a payload feeds, and the numbers that a node's series go by."""

import json
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from pagelink_protocol.channels import Channel, Kind
from pagelink_protocol.messages import Content

from ..model import Schema
from ..payloads.codec import Codec
from ..payloads.protobuf import message_class

MAX_SERIES = 128
MAX_OPTIONS = 256
MAX_NESTED_MESSAGES = 64
_TEXT_TYPES = FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES, FieldDescriptor.TYPE_ENUM


class Source(NamedTuple):
    channel: Channel
    path: tuple[str, ...]
    """The keys that lead to it in a reading's values."""


class Entry(NamedTuple):
    name: str
    unit: str
    kind: Kind
    options: list[str]


class Catalogue:
    """One node's series. Entries and options are only ever added, so their numbers hold."""

    def __init__(self, text: str = "[]") -> None:
        self.entries = [
            Entry(name, unit, Kind(kind), options) for name, unit, kind, options in json.loads(text)
        ]
        self.changed = False
        self._numbers = {entry[:3]: number for number, entry in enumerate(self.entries)}

    @property
    def text(self) -> str:
        return json.dumps(self.entries, separators=(",", ":"))

    @property
    def is_full(self) -> bool:
        return len(self.entries) >= MAX_SERIES

    def number_of(self, channel: Channel) -> int | None:
        """None if it is new and there is no room."""
        identity = channel.name, channel.unit, channel.kind
        number = self._numbers.get(identity)
        if number is None:
            if self.is_full:
                return None
            number = self._numbers[identity] = len(self.entries)
            self.entries.append(Entry(*identity, []))
            self.changed = True
        known = self.entries[number].options
        for option in channel.options[:MAX_OPTIONS]:
            if option not in known and len(known) < MAX_OPTIONS:
                known.append(option)
                self.changed = True
        return number


def sources(codec: Codec, content: int) -> tuple[Source, ...]:
    if content == Content.CHANNELS:
        return _plain(codec.channels)
    if content == Content.PROTOBUF and codec.schema is not None:
        return _of_message(codec.fields, codec.schema)
    return ()


def _plain(channels: tuple[Channel, ...]) -> tuple[Source, ...]:
    return tuple(Source(each, (each.name,)) for each in channels if each.kind is not Kind.TEXT)


@lru_cache(maxsize=256)
def _of_message(fields: tuple[Channel, ...], schema: Schema) -> tuple[Source, ...]:
    return (*_plain(fields), *_nested(schema))


def _nested(schema: Schema) -> Iterator[Source]:
    """Breadth first, so that the limit falls on the deepest. A type may hold itself."""
    top = message_class(schema.descriptors, schema.reading_type).DESCRIPTOR
    for path, message in islice(_messages_in(top), MAX_NESTED_MESSAGES):
        for field in message.fields:
            if not (field.is_repeated or field.message_type or field.type in _TEXT_TYPES):
                kind = Kind.BOOLEAN if field.type == FieldDescriptor.TYPE_BOOL else Kind.NUMBER
                keys = *path, field.name
                yield Source(Channel(".".join(keys), kind=kind), keys)


def _messages_in(top: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    waiting: deque[tuple[tuple[str, ...], Any]] = deque([((), top)])
    while waiting:
        path, message = waiting.popleft()
        for field in message.fields:
            if field.message_type is not None and not field.is_repeated:
                waiting.append(((*path, field.name), field.message_type))
                yield waiting[-1]
