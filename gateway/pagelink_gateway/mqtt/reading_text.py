"""A reading's JSON. Most readings are put into a template, which takes a third of the time."""

import json
from functools import lru_cache
from json.encoder import encode_basestring_ascii as quoted

from ..formats.times_and_ids import format_time
from ..model import Reading

_NUMBERS = frozenset((int, float))
"""Their `repr` is their JSON, since no decoded value is NaN or infinite."""
_format_arrival = lru_cache(maxsize=16)(format_time)
"""Frames that are read from a link together have one time of arrival."""


def reading_text(reading: Reading) -> str:
    """The same text as `json.dumps(reading.to_json())`."""
    if reading.events or reading.problem is not None or reading.earliest is not None:
        return json.dumps(reading.to_json())
    values = reading.values.values()
    usual = _NUMBERS.issuperset(map(type, values))
    return _template(tuple(reading.values), *reading.units.items()) % (
        quoted(reading.node),
        reading.id,
        format_time(reading.time),
        *(values if usual else map(_value_text, values)),
        reading.node_id,
        _format_arrival(reading.received),
    )


def _value_text(value: object) -> object:
    if type(value) is bool:
        return "true" if value else "false"
    return value if type(value) in _NUMBERS else json.dumps(value)


@lru_cache(maxsize=1024)
def _template(names: tuple[str, ...], *units: tuple[str, str]) -> str:
    def literal(value: object) -> str:
        return json.dumps(value).replace("%", "%%")

    values = ", ".join(f"{literal(name)}: %s" for name in names)
    return (
        f'{{"node": %s, "id": "%s", "time": "%s", "values": {{{values}}},'
        f' "units": {literal(dict(units))}, "node_id": "%08x", "received": "%s"}}'
    )
