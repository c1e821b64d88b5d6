"""Every node's standing, kept in memory so that a page of the fleet need not read them all.

The store's revisions tell which nodes have changed, by whomever. Only those are read again.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from pagelink_protocol.versions import Version

from ..clock import JUMP_S, Moment
from ..errors import UserError
from ..fleet import ANYTHING, MAX_PAGE, Changes, Concern, FleetPage, FleetQuery, Sort
from ..formats.names import folded, natural_order
from ..formats.times_and_ids import format_node_id
from ..model import NodeState
from . import outboxes, size, standings, status
from .database import Bookkeeping, Database
from .indexes import UNINDEXED_READINGS
from .latest_numbers import LatestNumbers, Numbers
from .losses import Ledger
from .standings import Standing

MAX_SEARCH_LENGTH = 256
BUSY_NODES_PER_SECOND = 1000
"""Of the nodes that only traffic has changed, no more are read again, on average."""
_FEWEST_ID_DIGITS = 4
"""Fewer would be found in many ids by chance."""
_GRAVITY = {concern: rank for rank, concern in enumerate(Concern)}
_STATE_ORDER = {NodeState.OFFLINE: 0, NodeState.NEVER_HEARD: 1, NodeState.ONLINE: 2}
_EDITS = {
    "revision": "nodes WHERE revision",
    "update_revision": "firmware WHERE revision",
}
"""For each of the store's counters, where to find the nodes that it has counted."""
_TRAFFIC = {
    "activity_revision": "activity WHERE revision",
    "last_command": "commands WHERE id",
    "last_result": "commands WHERE result_position",
    "last_reading": "readings WHERE position",
}
_version = lru_cache(maxsize=256)(Version.parse)
_SORT_VALUES: dict[Sort, Callable[[Standing], Any]] = {
    Sort.ATTENTION: lambda node: _GRAVITY[node.concerns[0]] if node.concerns else len(_GRAVITY),
    Sort.STATE: lambda node: _STATE_ORDER[node.state],
    Sort.LAST_HEARD: lambda node: node.last_heard,
    Sort.READINGS: lambda node: node.account.stored,
    Sort.LOST: lambda node: node.account.lost,
    Sort.RSSI: lambda node: node.row.rssi_dbm,
    Sort.VERSION: lambda node: node.runs.firmware and _version(node.runs.firmware.version),
}


class _Label(NamedTuple):
    name: str
    note: str
    order: str
    text: str
    """The name and the note, as they are searched."""
    id: str


class FleetIndex:
    """Use it on one connection's thread, in reading transactions. It is empty until it is asked."""

    def __init__(self) -> None:
        self._books: Bookkeeping | None = None
        self._wall_offset = 0.0
        self._nodes: dict[int, Standing] = {}
        self._labels: dict[int, _Label] = {}
        self._by_name: list[int] = []
        self._sorted: dict[tuple[Sort, bool], list[int]] = {}
        self._states: Counter[NodeState] = Counter()
        self._needing_attention = 0
        self._first_lapse = math.inf
        self._changes = Changes()
        self._numbers = LatestNumbers()
        self._stale: set[int] = set()
        self._paid_until = -math.inf

    def page(self, db: Database, books: Bookkeeping, wanted: FleetQuery, now: Moment) -> FleetPage:
        if not 0 <= wanted.limit <= MAX_PAGE:
            raise UserError(f"A page has at most {MAX_PAGE} nodes.")
        if len(wanted.search) > MAX_SEARCH_LENGTH:
            raise UserError(f"A search has at most {MAX_SEARCH_LENGTH} characters.")
        self._refresh(db, books, now)
        found = self._in_order(wanted.sort, wanted.descending)
        if part := folded(wanted.search):
            labels, in_ids = self._labels, len(part) >= _FEWEST_ID_DIGITS
            found = [
                i for i in found if part in labels[i].text or (in_ids and part in labels[i].id)
            ]
        shown = found[wanted.offset : wanted.offset + wanted.limit]
        # The order may lag behind a busy fleet, but those that are shown are read afresh.
        rows = {row.node_id: row for row in standings.rows_of(db, shown)}
        fresh = standings.judge(db, self._ledger, [rows[node_id] for node_id in shown], now)
        return FleetPage(
            now=now.wall,
            matching=len(found),
            total=len(self._nodes),
            states={state: self._states[state] for state in NodeState},
            needing_attention=self._needing_attention,
            nodes=tuple(status.in_full(db, self._ledger, list(fresh))),
            drops=status.stray_drops(db),
            gateways=status.running_gateways(db, now),
            unpublished=outboxes.backlogs(db),
            store=size.measure(db, books, now.wall),
        )

    def take_changes(self, db: Database, books: Bookkeeping, now: Moment) -> Changes:
        """Those since the last call."""
        self._refresh(db, books, now)
        changes, self._changes = self._changes, Changes()
        return changes

    def by_name(self, db: Database, books: Bookkeeping, now: Moment) -> list[Standing]:
        self._refresh(db, books, now, whatever_it_costs=True)
        self._numbers.keep_only(set(self._nodes))
        return [self._nodes[node_id] for node_id in self._in_order(Sort.NAME, descending=False)]

    def numbers(
        self, db: Database, books: Bookkeeping, node_ids: Sequence[int], now: Moment
    ) -> dict[int, Numbers]:
        self._refresh(db, books, now)
        return self._numbers.of(db, self._ledger, node_ids)

    def _refresh(
        self, db: Database, books: Bookkeeping, now: Moment, whatever_it_costs: bool = False
    ) -> None:
        before, self._books = self._books, None  # so that a failure here leaves nothing half done
        if before is None or self._is_void(before, books, now):
            self._load_all(db, books, now)
        else:
            self._load_changed(db, before, books, now)
            if self._stale and (whatever_it_costs or self._can_afford(len(self._stale), now)):
                self._load(db, self._stale, now)
        self._books = replace(books)

    def _is_void(self, before: Bookkeeping, books: Bookkeeping, now: Moment) -> bool:
        return (
            before.epoch != books.epoch
            # A counter that has gone back means that the file was swapped for a copy.
            or any(getattr(books, name) < getattr(before, name) for name in _EDITS | _TRAFFIC)
            or books.last_reading - before.last_reading > 8 * UNINDEXED_READINGS
            or books.last_pruned > before.last_reading
            or abs(now.wall_offset - self._wall_offset) > JUMP_S
        )

    def _load_all(self, db: Database, books: Bookkeeping, now: Moment) -> None:
        self._ledger, self._wall_offset = Ledger(db, books), now.wall_offset
        self._nodes, self._labels, self._by_name, self._sorted = {}, {}, [], {}
        self._states, self._needing_attention, self._first_lapse = Counter(), 0, math.inf
        for node in standings.judge(db, self._ledger, standings.all_rows(db), now):
            self._put(node)
        self._changes, self._stale = ANYTHING, set()

    def _load_changed(
        self, db: Database, before: Bookkeeping, books: Bookkeeping, now: Moment
    ) -> None:
        self._ledger.follow(books)
        edited, busy = (_counted(db, kinds, before, books) for kinds in (_EDITS, _TRAFFIC))
        if self._first_lapse <= now.steady:
            edited.update(i for i, node in self._nodes.items() if node.holds_until <= now.steady)
            lapses = (node.holds_until for i, node in self._nodes.items() if i not in edited)
            self._first_lapse = min(lapses, default=math.inf)
        self._stale |= busy
        if edited:
            self._load(db, edited, now)
        updates = before.update_revision != books.update_revision or any(
            (part := self._nodes[node_id].runs.update) is not None and not part.finished
            for node_id in busy & self._nodes.keys()
        )
        self._changes |= Changes(frozenset(edited | busy), updates)

    def _can_afford(self, count: int, now: Moment) -> bool:
        """Time without traffic is saved up, until it would pay for the whole fleet twice."""
        most_saved_s = (
            2 * max(len(self._nodes), count, BUSY_NODES_PER_SECOND) / BUSY_NODES_PER_SECOND
        )
        paid_until = (
            max(self._paid_until, now.steady - most_saved_s) + count / BUSY_NODES_PER_SECOND
        )
        if paid_until <= now.steady:
            self._paid_until = paid_until
        return paid_until <= now.steady

    def _load(self, db: Database, node_ids: set[int], now: Moment) -> None:
        for node_id in node_ids:
            self._take_out(node_id)
        for node in standings.judge(db, self._ledger, standings.rows_of(db, list(node_ids)), now):
            self._put(node)
        for node_id in node_ids:
            if node_id in self._labels and node_id not in self._nodes:
                del self._labels[node_id]
                self._by_name = []
        self._sorted, self._stale = {}, self._stale - node_ids

    def _take_out(self, node_id: int) -> None:
        if (node := self._nodes.pop(node_id, None)) is not None:
            self._states[node.state] -= 1
            self._needing_attention -= bool(node.concerns)

    def _put(self, node: Standing) -> None:
        node_id, name, note = node.row[:3]
        self._nodes[node_id] = node
        self._states[node.state] += 1
        self._needing_attention += bool(node.concerns)
        self._first_lapse = min(self._first_lapse, node.holds_until)
        if self._labels.get(node_id, ())[:2] != (name, note):
            searched = f"{folded(name)}\n{folded(note)}", format_node_id(node_id)
            self._labels[node_id] = _Label(name, note, natural_order(name), *searched)
            self._by_name = []

    def _in_order(self, sort: Sort, descending: bool) -> list[int]:
        """Equal nodes come in order of name. Those that lack the value come last, either way."""
        if not self._by_name:
            self._by_name = sorted(self._labels, key=lambda node_id: self._labels[node_id].order)
        if sort is Sort.NAME:
            return self._by_name[::-1] if descending else self._by_name
        if (sort, descending) not in self._sorted:
            value_of, nodes = _SORT_VALUES[sort], self._nodes
            values = {node_id: value_of(nodes[node_id]) for node_id in self._by_name}
            known = [node_id for node_id, value in values.items() if value is not None]
            known.sort(key=values.__getitem__, reverse=descending)
            self._sorted[sort, descending] = known + [i for i, v in values.items() if v is None]
        return self._sorted[sort, descending]


def _counted(
    db: Database, sources: dict[str, str], before: Bookkeeping, books: Bookkeeping
) -> set[int]:
    """The nodes for which these counters have moved."""
    changed: set[int] = set()
    for counter, source in sources.items():
        if (seen := getattr(before, counter)) != getattr(books, counter):
            # The + keeps the database from going through the whole table in order of id.
            found = db.rows(f"SELECT DISTINCT node_id + 0 FROM {source} > ?", seen)
            changed.update(node_id for (node_id,) in found)
    return changed
