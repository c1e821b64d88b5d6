"""From decoded readings to cells."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from operator import itemgetter
from typing import Any

from pagelink_protocol.channels import Kind

from ..model import Values
from .catalogue import Catalogue, Source
from .cells import Cell, Mark, Stat, merged, stat_of

UNDATED, UNDECODED = "undated", "undecoded"

Sample = tuple[int, int, bytes, int | None, int, tuple[Source, ...], Values | str]
"""A reading's time, message, stream, the number at which its one-way boot began, and position.
Then either what it can hold and its values, or no sources and why it is left out. Millions are
made, so it is a bare tuple."""
position_of: Callable[[Sample], int] = itemgetter(4)


def by_period(samples: Iterable[Sample], length: int) -> dict[int, list[Sample]]:
    periods: dict[int, list[Sample]] = {}
    for sample in samples:
        periods.setdefault(sample[0] // length, []).append(sample)
    return periods


def fold(samples: Sequence[Sample], catalogue: Catalogue) -> Cell:
    """The samples are of one node."""
    times, _, _, _, positions, sources, values = zip(*samples, strict=True)
    if sources.count(sources[0]) == len(samples):
        stats = _stats(sources[0], times, values, catalogue)
        counts = len(samples), values.count(UNDATED), values.count(UNDECODED)
        marks = _mark(min(samples)), _mark(max(samples))
        return Cell(*counts, *marks, min(positions), max(positions), stats)
    alike: dict[int, list[Sample]] = {}
    for sample in samples:
        alike.setdefault(id(sample[5]), []).append(sample)
    return merged([fold(group, catalogue) for group in alike.values()])


def _mark(sample: Sample) -> Mark:
    time, message, stream, boot_began = sample[:4]
    return Mark(time, message, zlib.crc32(stream, boot_began or 0))


def _stats(
    sources: Iterable[Source], times: Sequence[int], values: Sequence[Any], catalogue: Catalogue
) -> dict[int, Stat]:
    stats = {}
    for channel, path in sources:
        its_times, held = times, values
        for key in path:
            its_times, held = _column(key, its_times, held)
        if not held or (number := catalogue.number_of(channel)) is None:
            continue
        known = [value for value in held if value is not None] if None in held else held
        if channel.kind is Kind.CHOICE:
            options = catalogue.entries[number].options
            known = [options.index(option) for option in known if option in options]
        elif channel.kind is Kind.EVENT:
            known = [0] * len(known)
        stats[number] = stat_of(min(its_times), max(its_times), known)
    return stats


def _column(
    key: str, times: Sequence[int], values: Sequence[Any]
) -> tuple[Sequence[int], Sequence[Any]]:
    """Of those that have the key."""
    try:
        return times, list(map(itemgetter(key), values))
    except KeyError:
        having = [key in each for each in values]
        return list(compress(times, having)), [each[key] for each in compress(values, having)]
