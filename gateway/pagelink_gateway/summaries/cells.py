"""A cell sums up some of one node's readings. Cells merge in any order with the same result.

Times are whole milliseconds since 1970.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cbor2

_THOUSANDTHS_BELOW = 1e12


class Mark(NamedTuple):
    """When a reading was taken, and where it stands in the node's numbering."""

    time: int
    message: int
    boot: int


class Stat(NamedTuple):
    """Of one series. Its times are those of any value, and the rest is of the known ones."""

    first: int
    last: int
    known: int
    least: float = math.inf
    mean: float = 0.0
    most: float = -math.inf


class Cell(NamedTuple):
    readings: int
    undated: int
    undecoded: int
    first: Mark
    last: Mark
    lowest_position: int
    highest_position: int
    stats: dict[int, Stat]
    """By the number of the series in the node's catalogue."""


def stat_of(first: int, last: int, values: Sequence[float]) -> Stat:
    if not values:
        return Stat(first, last, 0)
    count, least, most = len(values), float(min(values)), float(max(values))
    mean = sum(values) / count
    if not math.isfinite(mean):
        mean = sum(value / count for value in values)
    return Stat(first, last, count, least, min(max(mean, least), most), most)


def merged_stats(stats: Sequence[Stat]) -> Stat:
    if len(stats) == 1:
        return stats[0]
    firsts, lasts, counts, leasts, means, mosts = zip(*stats, strict=True)
    if not (count := sum(counts)):
        return Stat(min(firsts), max(lasts), 0)
    least, most = min(leasts), max(mosts)
    # Weighting first keeps the largest doubles from overflowing.
    mean = sum([part / count * its_mean for part, its_mean in zip(counts, means, strict=True)])
    return Stat(min(firsts), max(lasts), count, least, min(max(mean, least), most), most)


def merged(cells: Sequence[Cell]) -> Cell:
    if len(cells) == 1:
        return cells[0]
    readings, undated, undecoded, firsts, lasts, lowest, highest, each = zip(*cells, strict=True)
    by_series: dict[int, list[Stat]] = {}
    for stats in each:
        for number, stat in stats.items():
            by_series.setdefault(number, []).append(stat)
    return Cell(
        *(sum(readings), sum(undated), sum(undecoded)),
        *(min(firsts), max(lasts), min(lowest), max(highest)),
        {number: merged_stats(stats) for number, stats in by_series.items()},
    )


def pack(cell: Cell, start: int) -> bytes:
    """As a CBOR array, which is part of the store's format. `start` is that of its period.

    The array ends early for a single reading that has nothing special, as a slow node's are.
    """
    first, last = cell.first, cell.last
    stats: dict[int, object] = {}
    for number, stat in cell.stats.items():
        times = [stat.first - first.time, last.time - stat.last]
        if stat.known == 1 and times == [0, 0]:
            stats[number] = _short(stat.mean)
        elif stat.known:
            stats[number] = [*times, stat.known, _short(stat.least), stat.mean, _short(stat.most)]
        else:
            stats[number] = times
    items = [stats, first.time - start, first.message, first.boot, cell.lowest_position]
    if cell[:3] != (1, 0, 0):
        items += cell[:3]
        items += last.time - first.time, last.message - first.message, last.boot ^ first.boot
        items.append(cell.highest_position - cell.lowest_position)
    return cbor2.dumps(items)


def unpack(packed: bytes, start: int) -> Cell:
    items, offset, message, boot, position, *more = cbor2.loads(packed)
    readings, undated, undecoded, length, numbers, boots, positions = more or (1, 0, 0, 0, 0, 0, 0)
    first = Mark(start + offset, message, boot)
    last = Mark(first.time + length, message + numbers, boot ^ boots)
    stats = {number: _stat(item, first.time, last.time) for number, item in items.items()}
    return Cell(readings, undated, undecoded, first, last, position, position + positions, stats)


def _stat(item: Any, first: int, last: int) -> Stat:
    if type(item) is not list:
        value = _long(item)
        return Stat(first, last, 1, value, value, value)
    if len(item) == 2:
        return Stat(first + item[0], last - item[1], 0)
    after, before, known, least, mean, most = item
    return Stat(first + after, last - before, known, _long(least), mean, _long(most))


def _short(value: float) -> int | float:
    """Whole thousandths where that is exact, since they take half the bytes of a double."""
    if abs(value) < _THOUSANDTHS_BELOW and (whole := round(value * 1000)) / 1000 == value:
        return whole
    return value


def _long(value: int | float) -> float:
    return value / 1000 if type(value) is int else value
