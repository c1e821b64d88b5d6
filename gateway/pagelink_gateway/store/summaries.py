"""The rows of the summaries: for each node a tree of days, hours and five-minute leaves.

A row whose readings all fall in one leaf has no rows beneath it, or none that count. So a node that
reports rarely costs one row for each reading, and not three.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..summaries.catalogue import Catalogue
from ..summaries.cells import Cell, merged, pack, unpack
from .database import Database, Row

LEAF, HOUR, DAY = LEVELS = range(3)
LENGTHS = 300_000, 3_600_000, 86_400_000
"""Of each level's periods, in milliseconds."""
TIMES = range(-365_000 * LENGTHS[DAY], 1_095_000 * LENGTHS[DAY])
"""What an id has room for: about the years 970 to 4970."""
_PERIOD_BITS, _LEVEL_BITS = 29, 2
_ROWS = "SELECT id, whole, deleted FROM summaries WHERE"
_REPLACE = """
    ON CONFLICT (id) DO UPDATE
    SET whole = excluded.whole, deleted = excluded.deleted, undecoded = excluded.undecoded
"""


class Summary(NamedTuple):
    whole: Cell
    deleted: Cell | None = None

    @property
    def leaf(self) -> int | None:
        """The one leaf that holds all of its readings, if there is one."""
        first = self.whole.first.time // LENGTHS[LEAF]
        return first if first == self.whole.last.time // LENGTHS[LEAF] else None


class Addition(NamedTuple):
    """The readings of one leaf that are new to the summaries, and those that are being deleted."""

    new: Cell | None
    deleted: Cell | None = None


def row_id(node_id: int, level: int, time: int) -> int:
    """One number, since a table that is keyed so is the smallest and the quickest to search."""
    period = (time - TIMES.start) // LENGTHS[level]
    return ((node_id << _LEVEL_BITS | level) << _PERIOD_BITS) + period


def node_of(row: int) -> int:
    return row >> _LEVEL_BITS + _PERIOD_BITS


def start_of(row: int) -> int:
    level, period = divmod(row % (1 << _LEVEL_BITS + _PERIOD_BITS), 1 << _PERIOD_BITS)
    return TIMES.start + period * LENGTHS[level]


def ids_between(node_id: int, level: int, times: range) -> tuple[int, int]:
    """The first and the last of the rows that touch these times."""
    return row_id(node_id, level, times.start), row_id(node_id, level, times.stop - 1)


def catalogues(db: Database, node_ids: Sequence[int]) -> dict[int, Catalogue]:
    rows = db.rows_among("SELECT node_id, entries FROM series WHERE node_id IN", node_ids)
    texts: dict[int, str] = dict(rows)
    return {node_id: Catalogue(texts.get(node_id, "[]")) for node_id in node_ids}


def first_time(db: Database, node_id: int) -> int | None:
    row = db.row(
        f"{_ROWS} id BETWEEN ? AND ? ORDER BY id LIMIT 1", *ids_between(node_id, DAY, TIMES)
    )
    return None if row is None else _summary(row).whole.first.time


def covering(db: Database, node_id: int, level: int, times: range) -> list[Summary] | None:
    """Summaries that hold each reading of these times once, none wider than the level's periods.

    None if the leaves that this would take are no longer kept.
    """
    found = _between(db, node_id, DAY, times)
    for finer in range(DAY - 1, level - 1, -1):
        wide = {each.whole.first.time // LENGTHS[finer + 1]: each for each in found}
        found = [each for each in found if each.leaf is not None]
        wide = {period: each for period, each in wide.items() if each.leaf is None}
        if not wide:
            break
        whole_periods = range(min(wide) * LENGTHS[finer + 1], (max(wide) + 1) * LENGTHS[finer + 1])
        parts = _between(db, node_id, finer, whole_periods)
        parts = [each for each in parts if each.whole.first.time // LENGTHS[finer + 1] in wide]
        if _readings(parts) != _readings(wide.values()):
            return None
        found += parts
        found = [each for each in found if _touches(each.whole, times, LENGTHS[finer])]
    return found


def changed_rows(db: Database, additions: Mapping[int, Mapping[int, Addition]]) -> list[Row]:
    """What `save` needs to take in these additions, which are by node and leaf."""
    wanted = {
        row_id(node_id, level, leaf * LENGTHS[LEAF])
        for node_id, leaves in additions.items()
        for leaf in leaves
        for level in LEVELS
    }
    stored = {row[0]: row for row in db.rows_among(f"{_ROWS} id IN", sorted(wanted))}
    return [
        _packed(*changed)
        for node_id, leaves in additions.items()
        for changed in _grown(node_id, DAY, leaves, stored, None)
    ]


def save(db: Database, rows: Sequence[Row], used: Mapping[int, Catalogue]) -> None:
    db.insert("summaries (id, whole, deleted, undecoded)", sorted(rows), _REPLACE)
    db.insert(
        "series (node_id, entries)",
        [(node_id, catalogue.text) for node_id, catalogue in used.items() if catalogue.changed],
        "ON CONFLICT (node_id) DO UPDATE SET entries = excluded.entries",
    )


def _grown(
    node_id: int,
    level: int,
    leaves: Mapping[int, Addition],
    stored: Mapping[int, Row],
    handed_down: Summary | None,
) -> Iterator[tuple[int, Summary]]:
    """`handed_down` is what the row above held while it needed no rows beneath it."""
    groups: dict[int, dict[int, Addition]] = {}
    for leaf, addition in leaves.items():
        groups.setdefault(row_id(node_id, level, leaf * LENGTHS[LEAF]), {})[leaf] = addition
    heir = None if handed_down is None else row_id(node_id, level, handed_down.whole.first.time)
    if heir is not None and handed_down is not None and heir not in groups:
        yield heir, handed_down
    for row, group in groups.items():
        old = handed_down if row == heir else _summary(stored[row]) if row in stored else None
        parts: list[tuple[Cell | None, Cell | None]] = [*group.values(), *([old] if old else [])]
        new, deleted = ([cell for cell in cells if cell] for cells in zip(*parts, strict=True))
        summary = Summary(merged(new or deleted), merged(deleted) if deleted else None)
        yield row, summary
        if summary.leaf is None:
            narrow = old if old and old.leaf is not None else None
            yield from _grown(node_id, level - 1, group, stored, narrow)


def _between(db: Database, node_id: int, level: int, times: range) -> list[Summary]:
    rows = db.rows(f"{_ROWS} id BETWEEN ? AND ?", *ids_between(node_id, level, times))
    return list(map(_summary, rows))


def _touches(cell: Cell, times: range, length: int) -> bool:
    return times.start // length <= cell.first.time // length <= (times.stop - 1) // length


def _readings(summaries: Iterable[Summary]) -> int:
    return sum(summary.whole.readings for summary in summaries)


def _summary(row: Row) -> Summary:
    start = start_of(row[0])
    deleted = None if row[2] is None else unpack(row[2], start)
    return Summary(deleted if row[1] is None and deleted else unpack(row[1], start), deleted)


def _packed(row: int, summary: Summary) -> Row:
    whole, deleted = summary
    start = start_of(row)
    if deleted is None:
        return row, pack(whole, start), None, int(whole.undecoded > 0)
    rest = pack(whole, start) if whole.readings > deleted.readings else None
    return row, rest, pack(deleted, start), int(whole.undecoded > deleted.undecoded)
