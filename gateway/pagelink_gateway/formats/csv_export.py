"""Readings as CSV that a spreadsheet shows as data, and never runs."""

import csv
import io
import json
import re
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from ..model import Reading
from .names import printable
from .times_and_ids import format_time

MAX_VALUE_COLUMNS = 1000
# A spreadsheet may be told to split at any sign, and then it ignores our quotes. So a cell can
# start wherever no letter or digit stands in front.
_FORMULA_START = re.compile(r"(?<![^\W_])[-=+@\uff1d\uff0b\uff0d\uff20]")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_SIGNED_WORD = re.compile(r"[+-][0-9][0-9A-Za-z.]*")


class _Column(NamedTuple):
    channel: str
    unit: str


class Table:
    """`values` and `units` hold each reading whole, as JSON. Between them is a column for each
    channel and unit. So every reading must be noted before the header is asked for."""

    def __init__(self) -> None:
        self._found: dict[_Column, None] = {}
        self._has_ranges = False

    def note(self, reading: Reading) -> None:
        for name in reading.values:
            if len(self._found) < MAX_VALUE_COLUMNS:
                self._found[_Column(name, reading.units.get(name, ""))] = None
        self._has_ranges |= reading.earliest is not None

    def header(self) -> str:
        titles = [*_titled(self._found), "units", *["earliest"] * self._has_ranges]
        return "node,id,time,values,undecoded," + csv_lines([titles])

    def rows(self, records: Iterable[Sequence[Any]]) -> Iterator[list[object]]:
        """Each record is as `record_of` gives it."""
        columns = _titled(self._found).values()
        for *cells, values, units, undecoded, earliest in records:
            each = (
                _cell(values.get(name)) if units.get(name, "") == unit else None
                for name, unit in columns
            )
            ending = _json(units), *[earliest] * self._has_ranges
            yield [*cells, _json(values), undecoded, *each, *ending]


def record_of(reading: Reading) -> Sequence[Any]:
    undecoded = "" if reading.problem is None else reading.payload.hex(" ")
    earliest = None if reading.earliest is None else format_time(reading.earliest)
    start = reading.node, reading.id, format_time(reading.time)
    return *start, reading.values, reading.units, undecoded, earliest


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


async def write_csv(readings: AsyncIterator[Reading], output: TextIO) -> None:
    """Nothing is written until the last reading has come. Till then the rows wait in a file."""
    table = Table()
    with tempfile.TemporaryFile("w+") as waiting:
        async for reading in readings:
            table.note(reading)
            waiting.write(json.dumps(record_of(reading)) + "\n")
        waiting.seek(0)
        output.write(table.header())
        for row in table.rows(map(json.loads, waiting)):
            output.write(csv_lines([row]))


def _titled(found: Iterable[_Column]) -> dict[str, _Column]:
    """A channel's further units come last, so that they move no other channel's column."""
    units: Counter[str] = Counter()
    rank = {}
    for column in found:
        units[column.channel] += 1
        rank[column] = units[column.channel]
    columns: dict[str, _Column] = {}
    for column in sorted(rank, key=rank.__getitem__):
        name, unit = column
        label = f"{name} ({unit})" if unit and units[name] > 1 else name
        # A supply rail such as +5V can call nothing, and keeps its name.
        title = "values." + (label if _SIGNED_WORD.fullmatch(label) else guarded(label))
        while title in columns:
            title += "_"
        columns[title] = column
    return columns


def _cell(value: object) -> object:
    if isinstance(value, bool | list | dict):
        return _json(value)
    return guarded(value) if isinstance(value, str) else value


def guarded(text: str) -> str:
    return _FORMULA_START.sub(r"'\g<0>", printable(text))


def _json(value: object) -> str:
    """Guarded with JSON's own escapes, so that it reads back exactly."""

    def escaped(string: re.Match[str]) -> str:
        return _FORMULA_START.sub(lambda sign: f"\\u{ord(sign[0]):04x}", string[0])

    text = json.dumps(value, separators=(",", ":"))
    return _JSON_STRING.sub(escaped, text).replace(";", "\\u003b")
