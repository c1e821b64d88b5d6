"""A channel's last value, as the text on its state topic."""

import zlib
from collections.abc import Iterable

from pagelink_protocol.channels import Channel, Kind

from ..store.last_values import Known

UNKNOWN = "None"
"""What Home Assistant shows as unknown."""
_TYPES = {
    Kind.NUMBER: (int, float),
    Kind.TOTAL: (int, float),
    Kind.BOOLEAN: (bool,),
    Kind.TEXT: (str,),
    Kind.CHOICE: (str,),
}


def unknown(channel: Channel) -> str:
    # Home Assistant's text field has no such payload, and would offer the word as its text.
    return "" if channel.kind is Kind.TEXT and channel.writable else UNKNOWN


def state(channel: Channel, known: Known, *, is_field: bool) -> str:
    value = known.value
    # A protobuf enum gives a number for a value that has no name.
    is_enum = is_field and channel.kind is Kind.TEXT and type(value) is int
    if known.unit != channel.unit or not (is_enum or type(value) in _TYPES[channel.kind]):
        return unknown(channel)
    if channel.kind is Kind.CHOICE and value not in channel.options:
        return UNKNOWN
    return ("off", "on")[value] if isinstance(value, bool) else str(value)


def meanings(channels: Iterable[Channel]) -> dict[str, str]:
    """For each name, a checksum of what decides which states its entities take, and as what."""
    sums: dict[str, int] = {}
    for each in channels:
        facts = int(each.kind), each.unit, each.options, each.exponent, each.minimum, each.maximum
        sums[each.name] = zlib.crc32(ascii(facts).encode(), sums.get(each.name, 0))
    return {name: f"{checksum:08x}" for name, checksum in sums.items()}
