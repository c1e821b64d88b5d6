"""How each node stands: whether it is online, what it has lost, and why it needs attention."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pagelink_protocol.errors import Drop
from pagelink_protocol.one_way import WARN_FROM_SEQUENCE

from ..clock import Moment
from ..core import node_warnings
from ..events import FirmwareChanged
from ..fleet import Concern
from ..model import NodeState
from . import keys, update_views
from .database import Database
from .losses import Account, Ledger

LOSS_IS_RECENT_S = 86_400.0
FAILURE_IS_RECENT_S = 7 * 86_400.0
ROTATION_IS_STUCK_S = 3600.0
_ONE_WAY_SILENCE_S = 25 * 3600.0
_CLONE_WARNING_S = 86_400.0
_UPDATE_RECHECK_S = 600.0
_IDS_PER_QUERY = 512

_NODES = f"""
    SELECT n.node_id, n.name, n.note, n.heartbeat_s, k.one_way, k.mark, k.burnt, k.cloned,
        n.mtu, n.link_mtu, a.last_heard, a.heard_steady, a.heard_boot, a.link, a.gateway,
        a.frames, a.missed, a.sessions, a.rssi_dbm, a.snr_db, a.lost_counted, a.lost_at
    FROM nodes n {keys.JOIN_KEY_IN_USE}
    LEFT JOIN activity a ON a.node_id = n.node_id
"""
_ROTATIONS = f"""
    SELECT n.node_id, later.created FROM nodes n {keys.JOIN_KEY_IN_USE}
    JOIN keys later ON later.node_id = n.node_id AND later.generation > k.generation
    WHERE later.replaces IS NOT NULL AND later.secret IS NOT NULL AND later.heard = 0
        AND n.node_id IN
"""


class Counts(NamedTuple):
    frames: int
    missed: int
    sessions: int


class NodeRow(NamedTuple):
    """All from `last_heard` on are None for a node that has no activity."""

    node_id: int
    name: str
    note: str
    heartbeat_s: int | None
    one_way: int
    mark: int
    burnt: int
    cloned: float | None
    mtu: int | None
    link_mtu: int | None
    last_heard: float
    heard_steady: float
    heard_boot: str
    link: str
    gateway: str
    frames: int
    missed: int
    sessions: int
    rssi_dbm: int | None
    snr_db: float | None
    lost_counted: int | None
    lost_at: float | None

    @property
    def heard(self) -> Moment | None:
        return Moment(self.last_heard, self.heard_steady, self.heard_boot) if self.link else None

    @property
    def counts(self) -> Counts:
        return Counts._make(max(0, n or 0) for n in (self.frames, self.missed, self.sessions))

    def online_for_s(self, now: Moment) -> float | None:
        """How much longer it counts as online if it stays silent. None if it was never heard."""
        if (heard := self.heard) is None:
            return None
        silence_s = _ONE_WAY_SILENCE_S if self.one_way else 3 * (self.heartbeat_s or 60) + 30
        return silence_s - now.since(heard)

    def state(self, now: Moment) -> NodeState:
        return _state(self.online_for_s(now))


class Standing(NamedTuple):
    row: NodeRow
    account: Account
    runs: FirmwareChanged
    state: NodeState
    last_heard: float | None
    concerns: tuple[Concern, ...]
    holds_until: float
    """The steady time at which mere waiting changes its state or its concerns."""

    def warnings(self) -> Iterator[str]:
        if Concern.BURNT_KEY in self.concerns:
            yield node_warnings.BURNT
        if Concern.CLONED in self.concerns:
            yield node_warnings.CLONED
        if Concern.KEY_RUNS_OUT in self.concerns:
            yield node_warnings.running_out(self.row.mark)
        if Concern.MTU_TOO_SMALL in self.concerns:
            yield node_warnings.mtu_too_small(self.row.mtu or 0, self.row.link_mtu or 0)
        if Concern.LOCKED_OUT in self.concerns:
            yield node_warnings.RETIRED_KEY


def all_rows(db: Database) -> list[NodeRow]:
    return list(map(NodeRow._make, db.rows(_NODES)))


def rows_of(db: Database, node_ids: Sequence[int]) -> list[NodeRow]:
    """A removed node has none."""
    return list(map(NodeRow._make, db.rows_among(f"{_NODES} WHERE n.node_id IN", node_ids)))


def judge(db: Database, ledger: Ledger, rows: Sequence[NodeRow], now: Moment) -> Iterator[Standing]:
    for start in range(0, len(rows), _IDS_PER_QUERY):
        part = rows[start : start + _IDS_PER_QUERY]
        ids = [row.node_id for row in part]
        accounts, firmware = ledger.accounts(ids), update_views.of_nodes(db, ids, now)
        rotations: dict[int, float] = dict(db.rows_among(_ROTATIONS, ids))
        locked_out = _locked_out(db, part)
        updates = {runs.update.update_id for runs in firmware.values() if runs.update}
        ends: dict[int, float | None] = dict(
            db.rows_among("SELECT id, ended FROM updates WHERE id IN", list(updates))
        )
        for row in part:
            runs = firmware[row.node_id]
            failed_at = None
            if runs.update and update_views.has_failed(runs.firmware, runs.update):
                failed_at = ends[runs.update.update_id] or now.wall
            yield _standing(
                *(row, accounts[row.node_id], runs, row.node_id in locked_out),
                *(failed_at, rotations.get(row.node_id), now),
            )


def _standing(
    row: NodeRow,
    account: Account,
    runs: FirmwareChanged,
    locked_out: bool,
    failed_at: float | None,
    rotating_since: float | None,
    now: Moment,
) -> Standing:
    online_for_s = row.online_for_s(now)
    state = _state(online_for_s)
    waits = [online_for_s if online_for_s and online_for_s > 0 else math.inf]

    def within(period_s: float, since: float | None) -> bool:
        # A time far ahead came from a wrong clock, and must not hold for years.
        if since is None or abs(now.wall - since) >= period_s:
            return False
        waits.append(since + period_s - now.wall)
        return True

    concerns = []
    if row.burnt:
        concerns.append(Concern.BURNT_KEY)
    if within(_CLONE_WARNING_S, row.cloned):
        concerns.append(Concern.CLONED)
    if locked_out:
        concerns.append(Concern.LOCKED_OUT)
    if row.mark >= WARN_FROM_SEQUENCE:
        concerns.append(Concern.KEY_RUNS_OUT)
    if not row.one_way and row.mtu and row.link_mtu and row.mtu > row.link_mtu:
        concerns.append(Concern.MTU_TOO_SMALL)
    if within(FAILURE_IS_RECENT_S, failed_at):
        concerns.append(Concern.UPDATE_FAILED)
        # Retention may delete the update, and that moves no revision.
        waits.append(_UPDATE_RECHECK_S)
    if state is NodeState.OFFLINE:
        concerns.append(Concern.OFFLINE)
    if account.lost and (
        (row.lost_counted is not None and account.lost > row.lost_counted)
        or within(LOSS_IS_RECENT_S, row.lost_at)
    ):
        concerns.append(Concern.LOST_READINGS)
    # A node that sleeps gets three heartbeats to fetch its key.
    if rotating_since is not None and not within(
        ROTATION_IS_STUCK_S + 3 * (row.heartbeat_s or 0), rotating_since
    ):
        concerns.append(Concern.ROTATION_STUCK)
    if state is NodeState.NEVER_HEARD:
        concerns.append(Concern.NEVER_HEARD)
    last_heard = None if (heard := row.heard) is None else now.wall_time_of(heard)
    return Standing(row, account, runs, state, last_heard, tuple(concerns), now.steady + min(waits))


def _state(online_for_s: float | None) -> NodeState:
    if online_for_s is None:
        return NodeState.NEVER_HEARD
    return NodeState.ONLINE if online_for_s > 0 else NodeState.OFFLINE


def _locked_out(db: Database, rows: Sequence[NodeRow]) -> set[int]:
    """Those from which the last that came was under a retired key, which is still refused."""
    heard = {row.node_id: row.last_heard or 0.0 for row in rows}
    calls = db.rows_among(
        f"SELECT node_id, last_time FROM drops WHERE reason = '{Drop.RETIRED_KEY}' AND node_id IN",
        list(heard),
    )
    return {
        node_id
        for node_id, last_call in calls
        if last_call > heard[node_id] and _refuses_a_retired_key(db, node_id)
    }


def _refuses_a_retired_key(db: Database, node_id: int) -> bool:
    refused = db.row(
        "SELECT 1 FROM keys k WHERE node_id = ? AND retired IS NOT NULL AND NOT EXISTS"
        " (SELECT 1 FROM keys WHERE node_id = k.node_id AND secret = k.retired)",
        node_id,
    )
    return refused is not None
