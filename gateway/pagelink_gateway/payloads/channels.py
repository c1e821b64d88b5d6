"""Channel numbers and scaled integers, to and from names and real values."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

import cbor2

from pagelink_protocol.channels import (
    INT32,
    MAX_TEXT,
    MAX_TOTAL,
    Channel,
    Kind,
    RawValue,
    decode_values,
    encode_values,
)
from pagelink_protocol.errors import FormatError

from ..errors import UserError
from ..formats.names import printable, quoted
from ..model import Values
from .command_values import as_boolean, as_number, as_option, as_text, nearest_whole

_TYPES = dict.fromkeys(Kind, int) | {Kind.BOOLEAN: bool, Kind.TEXT: str}
_LONGEST_SHORT_MAP = 23
_ENCODINGS = {
    Kind.NUMBER: rb"[\x00-\x17\x20-\x37]|[\x18\x38].|[\x19\x39]..|[\x1a\x3a][\x00-\x7f]...",
    Kind.BOOLEAN: rb"[\xf4\xf5]",
    Kind.TOTAL: rb"[\x00-\x17]|\x18.|\x19..|\x1a....|\x1b\x00\x00......",
}


def scaled(integer: int, exponent: int) -> int | float:
    # Dividing gives the double nearest to the decimal; multiplying by 0.001 does not.
    power: int = 10 ** abs(exponent)
    return integer * power if exponent >= 0 else integer / power


def checked_values(channels: Sequence[Channel], payload: bytes) -> dict[int, RawValue]:
    raw_values = decode_values(payload)
    for number, raw in raw_values.items():
        if number >= len(channels):
            raise FormatError(f"the node has not described channel {number}")
        channel = channels[number]
        if raw is not None and type(raw) is not _TYPES[channel.kind]:
            raise FormatError(f"channel {number} holds a value of another kind")
        if type(raw) is int and raw not in _integers(channel):
            raise FormatError(f"channel {number} cannot hold {raw}")
    return raw_values


def _integers(channel: Channel) -> range:
    if channel.options:
        return range(len(channel.options))
    return range(MAX_TOTAL + 1) if channel.kind is Kind.TOTAL else INT32


def quick_check(channels: Sequence[Channel]) -> Callable[[bytes], bool]:
    """Passes the usual reading far sooner than `checked_values`, and nothing that fails that.

    That is a map of numbers, totals and booleans, in the order of their channels.
    """
    pairs = (
        b"(\\x%02x(?:%s))?" % (number, _ENCODINGS[channel.kind])
        for number, channel in enumerate(channels[:_LONGEST_SHORT_MAP])
        if channel.kind in _ENCODINGS
    )
    match = re.compile(b"[\\xa0-\\xb7]" + b"".join(pairs), re.DOTALL).fullmatch

    def check(payload: bytes) -> bool:
        if (found := match(payload)) is None:
            return False
        groups = found.groups()
        return len(groups) - groups.count(None) == payload[0] & 0x1F

    return check


def decode_reading(channels: Sequence[Channel], payload: bytes) -> tuple[Values, dict[str, str]]:
    values: Values = {}
    units = {}
    for number, raw in checked_values(channels, payload).items():
        channel = channels[number]
        if type(raw) is not int:
            values[channel.name] = raw
        elif channel.options:
            values[channel.name] = channel.options[raw]
        else:
            values[channel.name] = scaled(raw, channel.exponent)
        if channel.unit:
            units[channel.name] = channel.unit
    return values, units


def reading_decoder(
    channels: Sequence[Channel], is_usual: Callable[[bytes], bool]
) -> Callable[[bytes], tuple[Values, dict[str, str]]]:
    """`decode_reading` for these channels, with a short way for what `quick_check` passes."""
    meanings = [
        (c.name, c.unit, 0 if c.kind is Kind.BOOLEAN else c.exponent, 10 ** abs(c.exponent))
        for c in channels
    ]

    def decode(payload: bytes) -> tuple[Values, dict[str, str]]:
        if not is_usual(payload):
            return decode_reading(channels, payload)
        values: Values = {}
        units = {}
        for number, raw in cbor2.loads(payload).items():
            name, unit, exponent, power = meanings[number]
            values[name] = raw if not exponent else raw / power if exponent < 0 else raw * power
            if unit:
                units[name] = unit
        return values, units

    return decode


def encode_command(channels: Sequence[Channel], values: Values) -> bytes:
    numbers = {channel.name: number for number, channel in enumerate(channels)}
    raw_values = {}
    for name, value in values.items():
        if name not in numbers or not channels[numbers[name]].writable:
            writable = ", ".join(printable(c.name) for c in channels if c.writable) or "none"
            fault = "is read-only" if name in numbers else "is not one of the node's channels"
            raise UserError(f"{quoted(name)} {fault}. Writable channels: {writable}.")
        raw_values[numbers[name]] = _raw_value(channels[numbers[name]], value)
    return encode_values(raw_values)


def rounded(channels: Sequence[Channel], values: Values) -> Values:
    numeric = {c.name: c for c in channels if c.kind is Kind.NUMBER and c.writable}
    return {
        name: _nearest_step(numeric[name], value) if name in numeric else value
        for name, value in values.items()
    }


def _nearest_step(channel: Channel, value: object) -> object:
    steps = as_number(channel.name, value).scaleb(-channel.exponent)
    low, high = _bounds(channel)
    nearest = min(max(nearest_whole(steps), low), high)
    # What is further out of range stays as it was written, for the refusal to quote.
    if nearest == steps or abs(nearest - steps) > Decimal("0.5"):
        return value
    return scaled(nearest, channel.exponent)


def _bounds(channel: Channel) -> tuple[int, int]:
    """In steps."""
    if channel.minimum == channel.maximum:
        return INT32[0], INT32[-1]
    return channel.minimum, channel.maximum


def _raw_value(channel: Channel, value: object) -> RawValue:
    name = channel.name
    if channel.kind is Kind.BOOLEAN:
        return as_boolean(name, value)
    if channel.kind is Kind.CHOICE:
        return as_option(name, value, channel.options)
    if channel.kind is Kind.TEXT:
        text = as_text(name, value)
        if len(text.encode()) > MAX_TEXT:
            raise UserError(f"{quoted(name)} takes at most {MAX_TEXT} bytes of text.")
        return text
    step = Decimal(1).scaleb(channel.exponent)
    steps = as_number(name, value) / step
    low, high = _bounds(channel)
    if not low <= steps <= high:
        raise UserError(f"{quoted(name)} takes {low * step:f} to {high * step:f}, not {value}.")
    # A slider's 0.30000000000000004 is meant as 0.3.
    if abs(steps - round(steps)) > Decimal("1e-5"):
        raise UserError(f"{quoted(name)} goes in steps of {step:f}, which {value} is not.")
    return round(steps)
