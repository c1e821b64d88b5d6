"""A node's history: from summaries, from the readings that they lack, or from single readings."""

import math
from collections.abc import Iterator, Sequence

from ..errors import UserError
from ..history import MAX_POINTS, History, HistoryQuery
from ..summaries.cells import Cell, merged
from ..summaries.folding import Sample, by_period, fold, position_of
from ..summaries.lines import NEIGHBOURS, Point, draw
from . import indexes, nodes, samples, stale_days, summaries
from .database import Bookkeeping, Database, Row
from .indexes import Span
from .stale_days import milliseconds
from .summaries import DAY, HOUR, LEAF, LENGTHS, LEVELS, TIMES, Summary

MAX_DECODED = 50_000
"""The most readings that one request decodes, of those that are summarised and of the others."""
_MOST_EFFORT = MAX_DECODED * samples.USUAL_EFFORT
_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


def query(db: Database, books: Bookkeeping, wanted: HistoryQuery, now: float) -> History:
    if not 1 <= wanted.points <= MAX_POINTS:
        raise UserError(f"A history has 1 to {MAX_POINTS:,} points, not {wanted.points:,}.")
    if not all(math.isfinite(1000 * (time or 0)) for time in (wanted.since, wanted.until)):
        raise UserError("The start and the end of a history must be finite times.")
    node = _Node(db, books, nodes.find(db, wanted.node, or_removed=True))
    until = milliseconds(now) + 1 if wanted.until is None else milliseconds(wanted.until)
    if wanted.since is None:
        since = min(until - 1, until if node.first is None else node.first)
    elif (since := milliseconds(wanted.since)) >= until:
        raise UserError("The start of a history (since) must come before its end (until).")
    return node.history(range(since, until), wanted.points)


class _Node:
    def __init__(self, db: Database, books: Bookkeeping, node_id: int) -> None:
        self._db, self._books, self._id = db, books, node_id
        self._decoder = samples.Decoder(db)
        self._catalogue = summaries.catalogues(db, [node_id])[node_id]
        self._position = stale_days.summarised_position(db)
        self._stale = {day: span for (_, day), span in stale_days.of_nodes(db, [node_id]).items()}
        self._partial = False
        oldest = self._decoded(self._rows(Span(0, books.last_reading), 1))
        firsts = [summaries.first_time(db, node_id), *(sample[0] for sample in oldest)]
        self.first = min((time for time in firsts if time is not None), default=None)

    def history(self, asked: range, most: int) -> History:
        step = next(step for step in _steps() if len(_widened(asked, step)) <= most * step)
        found = self._covering(asked, step)
        if found is None:
            # Retention has left only hours.
            step = LENGTHS[HOUR]
            found = self._covering(asked, step) or []
        shown = _widened(asked, step)
        waiting = self._waiting(shown)
        inside = [each for each in found if _share(each.whole, shown)]
        expected = len(waiting) + sum(s.whole.readings * _share(s.whole, shown) for s in inside)
        worth_decoding = MAX_DECODED if step < LENGTHS[LEAF] else 2 * most
        if expected <= worth_decoding and not any(each.deleted for each in inside):
            single = self._single_readings([each.whole for each in inside], waiting, shown)
            if single is not None and sum(sample[0] in asked for sample in single) <= most:
                points = [Point(s[0], fold([s], self._catalogue)) for s in sorted(single)]
                return self._drawn(points, 0, asked)
            if single is not None:
                return self._drawn(self._in_steps([], single, step), step, shown)
        if step < LENGTHS[LEAF]:
            return self._in_leaves(asked, found)
        return self._drawn(self._in_steps(found, waiting, step), step, shown)

    def _in_leaves(self, asked: range, found: list[Summary]) -> History:
        step = LENGTHS[LEAF]
        shown = _widened(asked, step)
        return self._drawn(self._in_steps(found, self._waiting(shown), step), step, shown)

    def _covering(self, asked: range, step: int) -> list[Summary] | None:
        """With some neighbours on either side, if they are kept."""
        level = max((level for level in LEVELS if not step % LENGTHS[level]), default=LEAF)
        step = max(step, LENGTHS[level])
        found = summaries.covering(self._db, self._id, level, _widened(asked, step, NEIGHBOURS))
        if found is None:
            return summaries.covering(self._db, self._id, level, _widened(asked, step))
        return found

    def _waiting(self, times: range) -> list[Sample]:
        """The readings that the summaries lack; or if they are too many, the newest of them."""
        db, books = self._db, self._books
        bounds = times.start / 1000 - 1, times.stop / 1000 + 1
        spans = [*indexes.spans_between(db, books, *bounds, after=self._position)]
        spans.append(Span(books.last_indexed, books.last_reading))
        wanted = [(Span(max(after, self._position), last), times) for after, last in spans[::-1]]
        for day, span in sorted(self._stale.items(), reverse=True):
            start, stop = day * LENGTHS[DAY], (day + 1) * LENGTHS[DAY]
            if both := range(max(start, times.start), min(stop, times.stop)):
                wanted.append((span, both))
        found: list[Sample] = []
        effort = _MOST_EFFORT
        for span, within in wanted:
            rows = self._rows(span, effort // samples.USUAL_EFFORT + 2, within, newest=True)
            decoded = self._decoder.decode(rows[::-1], effort)
            found += (each for each in decoded.by_node.get(self._id, []) if each[0] in within)
            effort = max(0, effort - decoded.effort)
            if decoded.rows < len(rows):
                self._partial = True
                break
        return found

    def _single_readings(
        self, cells: Sequence[Cell], waiting: list[Sample], times: range
    ) -> list[Sample] | None:
        """Those of these times and their neighbours, or None if they are too many."""
        found = waiting
        if cells:
            lowest = min(cell.lowest_position for cell in cells)
            highest = max(cell.highest_position for cell in cells)
            rows = self._rows(Span(lowest - 1, highest), MAX_DECODED + 1, times)
            decoded = self._decoder.decode(rows, _MOST_EFFORT)
            if decoded.rows < len(rows):
                return None
            found = [*waiting, *decoded.by_node.get(self._id, [])]
        # A reading that is to be summarised again can come both ways.
        inside = {position_of(sample): sample for sample in found if sample[0] in times}
        if not inside:
            return []
        rows = self._rows(Span(0, min(inside) - 1), NEIGHBOURS, newest=True)
        rows += self._rows(Span(max(inside), self._books.last_reading), NEIGHBOURS)
        return [*inside.values(), *(each for each in self._decoded(rows) if each[0] not in times)]

    def _in_steps(self, found: Sequence[Summary], more: list[Sample], step: int) -> list[Point]:
        steps: dict[int, list[Cell]] = {}
        for summary in found:
            steps.setdefault(summary.whole.first.time // step, []).append(summary.whole)
        for period, its in by_period(more, step).items():
            steps.setdefault(period, []).append(fold(its, self._catalogue))
        return [Point(period * step, merged(steps[period])) for period in sorted(steps)]

    def _drawn(self, points: list[Point], step: int, shown: range) -> History:
        cells = [point.cell for point in points if point.time in shown]
        firsts = [cell.first.time for cell in cells[:1]]
        first = min(firsts if self.first is None else [*firsts, self.first], default=None)
        return History(
            since=shown.start / 1000,
            until=shown.stop / 1000,
            first=None if first is None else first / 1000,
            step_s=step // 1000,
            series=tuple(draw(points, self._catalogue.entries, step, shown)),
            partial=self._partial,
            undated=sum(cell.undated for cell in cells),
            undecoded=sum(cell.undecoded for cell in cells),
            more_series=self._catalogue.is_full,
        )

    def _rows(
        self, span: Span, limit: int, times: range = TIMES, *, newest: bool = False
    ) -> list[Row]:
        return samples.rows_of_node(
            self._db, self._books, self._id, span, limit, times, newest=newest
        )

    def _decoded(self, rows: list[Row]) -> list[Sample]:
        return self._decoder.decode(rows).by_node.get(self._id, [])


def _steps() -> Iterator[int]:
    yield from (seconds * 1000 for seconds in _STEPS_S)
    days = 1
    while True:
        yield days * LENGTHS[DAY]
        days += 1 + days // 1000


def _widened(times: range, step: int, more_steps: int = 0) -> range:
    start = (times.start // step - more_steps) * step
    stop = ((times.stop - 1) // step + 1 + more_steps) * step
    return range(max(start, TIMES.start), min(stop, TIMES.stop))


def _share(cell: Cell, times: range) -> float:
    """How much of the time from its first reading to its last is among these times."""
    overlap = min(cell.last.time + 1, times.stop) - max(cell.first.time, times.start)
    return max(overlap, 0) / (cell.last.time + 1 - cell.first.time)
