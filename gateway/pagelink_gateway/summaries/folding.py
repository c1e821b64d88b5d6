"""From decoded readings to cells."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from pagelink_protocol.channels import Kind

from ..model import Values
from .catalogue import Catalogue, Source
from .cells import Cell, Mark, Stat, merged_stats, stat_of

UNDATED, UNDECODED = "undated", "undecoded"

Sample = tuple[int, int, bytes, int | None, int, tuple[Source, ...], Values | str]
"""A reading's time, message, stream, the number at which its one-way boot began, its position,
what it can hold, and its values or why it has none. Millions are made, so it is a bare tuple."""


def by_period(samples: Iterable[Sample], length: int) -> dict[int, list[Sample]]:
    periods: dict[int, list[Sample]] = {}
    for sample in samples:
        periods.setdefault(sample[0] // length, []).append(sample)
    return periods


def fold(samples: Sequence[Sample], catalogue: Catalogue) -> Cell:
    """The samples are of one node, in the order of their positions."""
    marks = [(sample[0], sample[1], sample[2], sample[3] or 0) for sample in samples]
    left_out = {UNDATED: 0, UNDECODED: 0}
    alike: dict[int, tuple[tuple[Source, ...], list[tuple[int, Values]]]] = {}
    for time, _, _, _, _, sources, values in samples:
        if isinstance(values, str):
            left_out[values] += 1
        elif (group := alike.get(id(sources))) is None:
            alike[id(sources)] = sources, [(time, values)]
        else:
            group[1].append((time, values))
    stats: dict[int, Stat] = {}
    for sources, timed in alike.values():
        for source in sources:
            held = _held(source, timed)
            if held and (number := catalogue.number_of(source.channel)) is not None:
                stat = _stat(source.channel.kind, held, catalogue.entries[number].options)
                stats[number] = merged_stats([stats[number], stat]) if number in stats else stat
    counts = len(samples), left_out[UNDATED], left_out[UNDECODED]
    first, last = _mark(*min(marks)), _mark(*max(marks))
    return Cell(*counts, first, last, samples[0][4], samples[-1][4], stats)


def _mark(time: int, message: int, stream: bytes, boot_began: int) -> Mark:
    return Mark(time, message, zlib.crc32(stream, boot_began))


def _held(source: Source, timed: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    for key in (*source.within, source.key):
        timed = [(time, values[key]) for time, values in timed if key in values]
    return timed


def _stat(kind: Kind, held: list[tuple[int, Any]], options: list[str]) -> Stat:
    times, values = zip(*held, strict=True)
    known: Sequence[Any] = [v for v in values if v is not None] if None in values else values
    if kind is Kind.CHOICE:
        known = [options.index(option) for option in known if option in options]
    elif kind is Kind.EVENT:
        known = [0] * len(known)
    return stat_of(min(times), max(times), known)
