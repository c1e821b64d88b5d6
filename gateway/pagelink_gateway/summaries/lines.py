"""From a row of cells to lines, which break where the node was out. See docs/history.md."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from pagelink_protocol.channels import Kind

from ..history import Series
from .catalogue import Entry
from .cells import Cell, Stat

NEIGHBOURS = 16
"""The rows on either side from which a node's habits are judged."""
_LEAST_FOR_A_HABIT = 8
_LOST_IN_A_ROW = 3
_SILENT_INTERVALS = 4
_MOST_SPREAD = 25
_SHORTEST_SILENCE = 1000

_Row = tuple[float, float | None, float | None, float | None, int]


class Point(NamedTuple):
    time: int
    cell: Cell


def draw(
    points: Sequence[Point], entries: Sequence[Entry], step: int, shown: range
) -> Iterator[Series]:
    """The points rise in time. Those whose time is not `shown` serve only as neighbours."""
    breaks = list(accumulate(_breaks_before([point.cell for point in points], step)))
    for number, entry in enumerate(entries):
        line = [
            (point.time, broken, stat)
            for point, broken in zip(points, breaks, strict=True)
            if (stat := point.cell.stats.get(number))
        ]
        rows = _counts(line, shown) if entry.kind is Kind.EVENT else _rows(line, step, shown)
        if columns := tuple(zip(*rows, strict=True)):
            yield Series(entry.name, entry.unit, entry.kind, tuple(entry.options), *columns)


def _counts(line: Sequence[tuple[int, int, Stat]], shown: range) -> Iterator[_Row]:
    for time, _, stat in line:
        if time in shown and stat.known:
            yield time / 1000, None, None, None, stat.known


def _rows(line: Sequence[tuple[int, int, Stat]], step: int, shown: range) -> Iterator[_Row]:
    stats = [stat for _, _, stat in line]
    for index, (time, broken, stat) in enumerate(line):
        if time not in shown:
            continue
        if not stat.known:
            yield time / 1000, None, None, None, 0
            continue
        earlier, broken_earlier, before = line[max(index - 1, 0)]
        follows_a_value = index > 0 and earlier in shown and before.known
        if follows_a_value and (broken != broken_earlier or _is_silence(stats, index, step)):
            after_it = earlier + step
            gap = after_it if earlier < after_it < time else (earlier + time) / 2
            yield gap / 1000, None, None, None, 0
        yield time / 1000, stat.least, stat.mean, stat.most, stat.known


def _breaks_before(cells: Sequence[Cell], step: int) -> Iterator[bool]:
    """For each cell, whether every line of the node breaks before it."""
    if not cells:
        return
    joints = [(before.last, after.first) for before, after in pairwise(cells)]
    within = [cell.first.boot != cell.last.boot for cell in cells]
    between = [False, *(end.boot != start.boot for end, start in joints)]
    skips = [False, *(start.message - end.message > _LOST_IN_A_ROW for end, start in joints)]
    restarts = _unless_a_habit([a or b for a, b in zip(within, between, strict=True)])
    losses = _unless_a_habit([a and not b for a, b in zip(skips, between, strict=True)])
    yield False
    for index, (end, start) in enumerate(joints, 1):
        # A step that holds values from both sides of a restart is joined to neither.
        restarted = restarts[index] or (restarts[index - 1] and within[index - 1])
        yield restarted or (losses[index] and start.time - end.time >= step)


def _unless_a_habit(happened: list[bool]) -> list[bool]:
    def is_a_habit(index: int) -> bool:
        around = happened[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]
        return sum(around) >= max(_LEAST_FOR_A_HABIT, len(around) // 2 + 1)

    return [did and not is_a_habit(index) for index, did in enumerate(happened)]


def _is_silence(stats: Sequence[Stat], index: int, step: int) -> bool:
    """Whether the wait for this row is far longer than the waits around it."""
    wait = stats[index].first - stats[index - 1].last
    if wait <= max(step, _SHORTEST_SILENCE):
        return False
    waits: list[float] = []
    for side in (stats[max(0, index - NEIGHBOURS) : index], stats[index : index + NEIGHBOURS]):
        waits += [after.first - before.last for before, after in pairwise(side)]
        waits += [(each.last - each.first) / (each.known - 1) for each in side if each.known > 1]
    if not waits:
        return False
    waits.sort(reverse=True)
    # The longest twelfth may be outages themselves.
    usual, median = waits[len(waits) // 12], waits[len(waits) // 2]
    spread = min(usual / max(median, 1), _MOST_SPREAD)
    return usual > 0 and wait > _SILENT_INTERVALS * usual * spread
