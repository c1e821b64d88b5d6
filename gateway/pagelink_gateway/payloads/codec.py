"""What a firmware's payloads mean: its channels, and the schema given for its node."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from google.protobuf.message import Message

from pagelink_protocol.channels import Channel, Kind, decode_description
from pagelink_protocol.errors import FormatError
from pagelink_protocol.messages import Content

from ..errors import UserError
from ..model import Schema, Values
from . import channels, protobuf
from .message_channels import message_channels

_CHANNELS, _PROTOBUF = int(Content.CHANNELS), int(Content.PROTOBUF)


@dataclass(frozen=True, slots=True)
class Codec:
    description: bytes | None
    channels: tuple[Channel, ...]
    schema: Schema | None
    _is_usual: Callable[[bytes], bool] = field(compare=False, repr=False)
    _decode_channels: Callable[[bytes], tuple[Values, dict[str, str]]] = field(
        compare=False, repr=False
    )
    _events: tuple[str, ...] = ()

    @property
    def fields(self) -> tuple[Channel, ...]:
        return message_channels(self.schema).fields if self.schema else ()

    @property
    def controls(self) -> tuple[Channel, ...]:
        """A command that names a channel goes to the channel, so such a field is left out."""
        names = {channel.name for channel in self.channels}
        controls = message_channels(self.schema).controls if self.schema else ()
        return tuple(control for control in controls if control.name not in names)

    def events_in(self, content: int, values: Values) -> tuple[str, ...]:
        """The names of those of a reading's values that are events."""
        names = _event_names(self.fields) if content == _PROTOBUF else self._events
        return names and tuple(name for name in names if name in values)

    def decode(self, content: int, payload: bytes) -> tuple[Values, dict[str, str]]:
        """A reading's values and units. Raises `FormatError`."""
        if content == _CHANNELS:
            return self._decode_channels(payload)
        if content == Content.RAW:
            return {"raw": payload.hex()}, {}
        if content != Content.PROTOBUF:
            raise FormatError(f"content type {content} is not known")
        if self.schema is None:
            raise FormatError("the node has no schema; give it one with `pagelink node schema`")
        kind = protobuf.message_class(self.schema.descriptors, self.schema.reading_type)
        return message_channels(self.schema).as_reading(protobuf.decode_message(kind, payload))

    def can_decode(self, content: int, payload: bytes) -> bool:
        if content == _CHANNELS and self._is_usual(payload):
            return True
        try:
            self.decode(content, payload)
        except FormatError:
            return False
        return True

    def encode_command(self, values: Values) -> tuple[Content, bytes]:
        """Raises `UserError`."""
        if self.schema and (kind := self._command_message(values)):
            in_steps = message_channels(self.schema).in_steps(values)
            return Content.PROTOBUF, protobuf.encode_message(kind, in_steps)
        if not self.channels:
            raise UserError("The node has no channels and no command message. Send raw bytes.")
        return Content.CHANNELS, channels.encode_command(self.channels, values)

    def rounded(self, values: Values) -> Values:
        """A command's numbers, each moved to its nearest step. Raises `UserError`."""
        if self.schema and self._command_message(values):
            return message_channels(self.schema).rounded(values)
        return channels.rounded(self.channels, values)

    def as_obeyed(self, values: Values) -> tuple[Values, dict[str, str]]:
        """A command's values and units, as a reading would give them. Raises `UserError`."""
        content, payload = self.encode_command(values)
        if self.schema and (kind := self._command_message(values)):
            decoded = protobuf.decode_message(kind, payload)
            given = {name: decoded[name] for name in values if name in decoded}
            return message_channels(self.schema).as_obeyed(given)
        return self.decode(content, payload)

    def _command_message(self, values: Values) -> type[Message] | None:
        names = {channel.name for channel in self.channels}
        if self.schema and self.schema.command_type and not names.issuperset(values):
            return protobuf.message_class(self.schema.descriptors, self.schema.command_type)
        return None


def _event_names(described: tuple[Channel, ...]) -> tuple[str, ...]:
    return tuple(channel.name for channel in described if channel.kind is Kind.EVENT)


@lru_cache(maxsize=1024)
def codec_for(description: bytes | None, schema: Schema | None) -> Codec:
    """Nodes with the same firmware share one. Raises `FormatError` for a bad description."""
    described = decode_description(description or b"")
    is_usual = channels.quick_check(described)
    decode = channels.reading_decoder(described, is_usual)
    return Codec(description, described, schema, is_usual, decode, _event_names(described))
