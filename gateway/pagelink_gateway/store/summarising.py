"""Adding readings to the summaries: in rounds behind the commits, and as retention deletes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..summaries.catalogue import Catalogue
from ..summaries.folding import Sample, by_period, fold, position_of
from . import samples, stale_days, summaries
from .database import Bookkeeping, Database, Row
from .indexes import Span
from .samples import USUAL_EFFORT, Decoded, Decoder
from .summaries import DAY, LEAF, LENGTHS, TIMES, Addition

LEAVES_OUTLIVE_READINGS_BY = 7 * LENGTHS[DAY]
_READINGS_PER_ROUND = 32_768
_LEAVES_PER_ROUND = 2048
_STALE_DAYS_PER_ROUND = 256
_READINGS_PER_SLICE = 512
_LEAVES_PER_SLICE = 32


def waiting(db: Database, books: Bookkeeping) -> int:
    """At most so many readings are not in the summaries."""
    stale = db.value("SELECT COALESCE(SUM(last_position - after_position), 0) FROM stale_days")
    return books.last_reading - stale_days.summarised_position(db) + int(stale)


def _version(db: Database, books: Bookkeeping) -> tuple[str, int]:
    return books.epoch, db.value("SELECT revision FROM summarised")


@dataclass(slots=True)
class _Gathered:
    leaves: dict[tuple[int, int], list[Sample]] = field(default_factory=dict)
    effort: int = 0

    @property
    def is_enough(self) -> bool:
        most_effort = _READINGS_PER_ROUND * USUAL_EFFORT
        return self.effort >= most_effort or len(self.leaves) >= _LEAVES_PER_ROUND

    def take(self, decoder: Decoder, rows: list[Row], span: Span) -> tuple[Decoded, Span]:
        """Decodes a slice's worth of the span's first rows. Also returns the rest of the span."""
        decoded = decoder.decode(rows, _READINGS_PER_SLICE * USUAL_EFFORT)
        self.effort += decoded.effort
        is_all = decoded.rows == len(rows) < _READINGS_PER_SLICE
        return decoded, Span(span.last if is_all else rows[decoded.rows - 1][0], span.last)

    def add(self, node_id: int, found: list[Sample]) -> None:
        for leaf, its in by_period(found, LENGTHS[LEAF]).items():
            self.leaves.setdefault((node_id, leaf), []).extend(its)


class Round:
    """Worked out in slices of a few milliseconds, each in a reading transaction, and then saved.

    It is dropped if anything has changed what it rests on, as another gateway's round does.
    """

    def __init__(self, db: Database, books: Bookkeeping) -> None:
        self._version = _version(db, books)
        self._books = books
        self._position = stale_days.summarised_position(db)
        self._stale: dict[tuple[int, int], Span] = {}
        self._catalogues: dict[int, Catalogue] = {}
        self._rows: list[Row] = []
        self.was_the_last = False
        """It has taken in all that waited when it began."""
        self._slices = self._work(db)

    def advance(self, db: Database, books: Bookkeeping) -> bool:
        """Whether there is more to do before `save`."""
        self._books = books
        return self._version == _version(db, books) and next(self._slices, False)

    def save(self, db: Database, books: Bookkeeping) -> bool:
        """False if the round is dropped."""
        if self._version != _version(db, books):
            return False
        summaries.save(db, self._rows, self._catalogues)
        for key, rest in self._stale.items():
            this_day = "WHERE node_id = ? AND day = ?"
            if rest.after < rest.last:
                db.run(f"UPDATE stale_days SET after_position = ? {this_day}", rest.after, *key)
            else:
                db.run(f"DELETE FROM stale_days {this_day}", *key)
        db.run("UPDATE summarised SET position = ?, revision = revision + 1", self._position)
        return True

    def _work(self, db: Database) -> Iterator[bool]:
        gathered, decoder = _Gathered(), Decoder(db)
        yield from self._gather_stale(db, decoder, gathered)
        yield from self._gather_new(db, decoder, gathered)
        self.was_the_last = not gathered.is_enough and len(self._stale) < _STALE_DAYS_PER_ROUND
        self._catalogues = summaries.catalogues(db, list({key[0] for key in gathered.leaves}))
        additions: dict[int, dict[int, Addition]] = {}
        leaves = readings = 0
        last_day = None
        for (node_id, leaf), found in sorted(gathered.leaves.items()):
            # The rows of one day are changed together.
            day = node_id, leaf * LENGTHS[LEAF] // LENGTHS[DAY]
            if day != last_day and leaves >= _LEAVES_PER_SLICE:
                self._rows += summaries.changed_rows(db, additions)
                additions, leaves, readings = {}, 0, 0
                yield True
            elif readings >= 4 * _READINGS_PER_SLICE:
                readings = 0
                yield True
            cell = fold(found, self._catalogues[node_id])
            additions.setdefault(node_id, {})[leaf] = Addition(cell)
            last_day, leaves, readings = day, leaves + 1, readings + len(found)
        self._rows += summaries.changed_rows(db, additions)

    def _gather_stale(self, db: Database, decoder: Decoder, gathered: _Gathered) -> Iterator[bool]:
        for node_id, day, after, last in db.rows(
            "SELECT node_id, day, after_position, last_position FROM stale_days"
            " ORDER BY node_id, day LIMIT ?",
            _STALE_DAYS_PER_ROUND,
        ):
            span = Span(after, last)
            while not gathered.is_enough:
                rows = samples.rows_of_node(db, self._books, node_id, span, _READINGS_PER_SLICE)
                decoded, span = gathered.take(decoder, rows, span)
                days = by_period(decoded.by_node.get(node_id, []), LENGTHS[DAY])
                gathered.add(node_id, days.get(day, []))
                self._stale[node_id, day] = span
                yield True
                if span.after >= last:
                    break

    def _gather_new(self, db: Database, decoder: Decoder, gathered: _Gathered) -> Iterator[bool]:
        span = Span(self._position, self._books.last_reading)
        while span.after < span.last and not gathered.is_enough:
            rows = samples.next_rows(db, span, _READINGS_PER_SLICE)
            decoded, span = gathered.take(decoder, rows, span)
            for node_id, found in decoded.by_node.items():
                gathered.add(node_id, found)
            self._position = span.after
            yield True


def catch_up(db: Database) -> None:
    """Summarises all that waits, without a pause. Call it outside any transaction."""
    while True:
        with db.writing() as books:
            if not waiting(db, books):
                return
            work = Round(db, books)
            while work.advance(db, books):
                pass
            work.save(db, books)


def note_deleting(db: Database, condition: str, *parameters: object) -> None:
    """Call it in the transaction that deletes these readings, which need not be summarised yet."""
    doomed = Decoder(db).decode(samples.rows_where(db, condition, *parameters)).by_node
    catalogues = summaries.catalogues(db, list(doomed))
    position, stale = stale_days.summarised_position(db), stale_days.of_nodes(db, list(doomed))
    additions: dict[int, dict[int, Addition]] = {node_id: {} for node_id in doomed}
    for node_id, found in doomed.items():
        for leaf, its in by_period(found, LENGTHS[LEAF]).items():
            after, last = stale.get((node_id, its[0][0] // LENGTHS[DAY]), (0, 0))
            new = [s for s in its if position_of(s) > position or after < position_of(s) <= last]
            deleted = fold(its, catalogues[node_id])
            part = deleted if len(new) == len(its) else new and fold(new, catalogues[node_id])
            additions[node_id][leaf] = Addition(part or None, deleted)
    summaries.save(db, summaries.changed_rows(db, additions), catalogues)
    for node_id, leaves in additions.items():
        first, last = min(leaves) * LENGTHS[LEAF], max(leaves) * LENGTHS[LEAF]
        before = last - LEAVES_OUTLIVE_READINGS_BY
        old = range(TIMES.start, before - before % LENGTHS[DAY])
        # Leaves can be larger than their readings, and then deleting would take room.
        _drop_leaves(db, node_id, range(first, last + 1) if db.short_of_room else old)
    db.run(
        "UPDATE summarised SET revision = revision + 1, deleted_readings = deleted_readings + ?",
        sum(map(len, doomed.values())),
    )


def _drop_leaves(db: Database, node_id: int, times: range) -> None:
    """Those whose readings have all been deleted."""
    if times:
        db.run(
            "DELETE FROM summaries WHERE id BETWEEN ? AND ? AND whole IS NULL",
            *summaries.ids_between(node_id, LEAF, times),
        )
