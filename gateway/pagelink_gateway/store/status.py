"""What `pagelink status` and the live page show."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from pagelink_protocol.errors import Drop
from pagelink_protocol.one_way import WARN_FROM_SEQUENCE

from ..clock import Moment
from ..core import node_warnings
from ..core.tally import NO_NODE
from ..events import FirmwareChanged
from ..model import (
    GatewayStatus,
    LinkDrops,
    LinkStatus,
    NodeState,
    NodeStatus,
    Overview,
    Reading,
    StatusQuery,
)
from . import keys, nodes, outboxes, readings, update_views
from .database import Bookkeeping, Database
from .losses import Account, Ledger

GATEWAY_SILENCE_S = 60.0
_ONE_WAY_SILENCE_S = 25 * 3600.0
_CLONE_WARNING_S = 86_400.0
_IDS_PER_QUERY = 512
_SEEN = "last_seen, seen_steady, seen_boot"

_NODES = f"""
    SELECT n.node_id, n.name, n.heartbeat_s, k.one_way, k.mark, k.burnt, k.cloned,
        n.mtu, n.link_mtu, a.last_heard, a.heard_steady, a.heard_boot, a.link, a.gateway,
        a.frames, a.missed, a.sessions, a.rssi_dbm, a.snr_db
    FROM nodes n {keys.JOIN_KEY_IN_USE}
    LEFT JOIN activity a ON a.node_id = n.node_id
"""


class _NodeRow(NamedTuple):
    """All from `last_heard` on are None for a node that has no activity."""

    node_id: int
    name: str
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

    @property
    def heard(self) -> Moment | None:
        return Moment(self.last_heard, self.heard_steady, self.heard_boot) if self.link else None


def overview(db: Database, books: Bookkeeping, wanted: StatusQuery, now: Moment) -> Overview:
    if wanted.node is None:
        found = db.rows(_NODES)
    else:
        found = db.rows(f"{_NODES} WHERE n.node_id = ?", nodes.find(db, wanted.node))
    rows = list(map(_NodeRow._make, found))
    states = Counter(_state(row, now) for row in rows)
    part = wanted.containing.casefold()
    rows = sorted((r for r in rows if part in r.name.casefold()), key=lambda r: r.name.casefold())
    statuses: list[NodeStatus] = []
    if shown := rows[: wanted.limit]:
        ledger = Ledger(db, books)
        for start in range(0, len(shown), _IDS_PER_QUERY):
            statuses += _statuses(db, books, ledger, shown[start : start + _IDS_PER_QUERY], now)
    stray = db.rows(
        "SELECT link, reason, count, last_time,"
        " CASE reason WHEN 'unknown_node' THEN last_claimed_id END"
        " FROM drops WHERE node_id = ? ORDER BY link, reason",
        NO_NODE,
    )
    return Overview(
        tuple(statuses),
        {state: states[state] for state in NodeState},
        tuple(LinkDrops(*row) for row in stray),
        _gateways(db, now),
        outboxes.backlogs(db),
    )


def node_states(db: Database, now: Moment) -> dict[str, NodeState]:
    return {row.name: _state(row, now) for row in map(_NodeRow._make, db.rows(_NODES))}


def report_presence(
    db: Database, gateway_id: str, name: str, links: Sequence[LinkStatus], now: Moment
) -> None:
    db.run("DELETE FROM gateways WHERE id = ? OR last_seen < ?", gateway_id, now.wall - 86_400)
    listed = json.dumps([asdict(link) for link in links])
    db.insert(f"gateways (id, name, links, {_SEEN})", [(gateway_id, name, listed, *now)])


def withdraw_presence(db: Database, gateway_id: str) -> None:
    db.run("DELETE FROM gateways WHERE id = ?", gateway_id)


def _gateways(db: Database, now: Moment) -> tuple[GatewayStatus, ...]:
    running = []
    for name, links, *seen in db.rows(f"SELECT name, links, {_SEEN} FROM gateways ORDER BY name"):
        if now.since(Moment(*seen)) < GATEWAY_SILENCE_S:
            statuses = tuple(LinkStatus(**link) for link in json.loads(links))
            running.append(GatewayStatus(name, now.wall_time_of(Moment(*seen)), statuses))
    return tuple(running)


def _state(row: _NodeRow, now: Moment) -> NodeState:
    if (heard := row.heard) is None:
        return NodeState.NEVER_HEARD
    silence_s = _ONE_WAY_SILENCE_S if row.one_way else 3 * (row.heartbeat_s or 60) + 30
    return NodeState.ONLINE if now.since(heard) < silence_s else NodeState.OFFLINE


def _statuses(
    db: Database, books: Bookkeeping, ledger: Ledger, rows: Sequence[_NodeRow], now: Moment
) -> list[NodeStatus]:
    ids = [row.node_id for row in rows]
    among = f"node_id IN ({','.join('?' * len(ids))})"
    drops: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for node_id, reason, count in db.rows(
        f"SELECT node_id, reason, count FROM drops WHERE {among} ORDER BY reason", *ids
    ):
        drops[node_id][reason] += count
    latest = {reading.node_id: reading for reading in readings.latest(db, books, ids)}
    accounts = ledger.accounts(ids)
    firmware = update_views.of_nodes(db, ids, now)
    statuses = []
    for node_id, row in zip(ids, rows, strict=True):
        status = _status(
            row,
            accounts[node_id],
            dict(drops[node_id]),
            latest.get(node_id),
            firmware[node_id],
            now,
        )
        if Drop.RETIRED_KEY in status.drops and _is_locked_out(db, row):
            status = replace(status, warnings=(*status.warnings, node_warnings.RETIRED_KEY))
        statuses.append(status)
    return statuses


def _is_locked_out(db: Database, row: _NodeRow) -> bool:
    """Whether the last that came from the node was under a retired key, which is still refused."""
    last_call: float = db.value(
        "SELECT MAX(last_time) FROM drops WHERE node_id = ? AND reason = ?",
        *(row.node_id, str(Drop.RETIRED_KEY)),
    )
    refused = db.row(
        "SELECT 1 FROM keys k WHERE node_id = ? AND retired IS NOT NULL AND NOT EXISTS"
        " (SELECT 1 FROM keys WHERE node_id = k.node_id AND secret = k.retired)",
        row.node_id,
    )
    return refused is not None and last_call > (row.last_heard or 0.0)


def _status(
    row: _NodeRow,
    account: Account,
    drops: dict[str, int],
    latest: Reading | None,
    runs: FirmwareChanged,
    now: Moment,
) -> NodeStatus:
    frames, missed, sessions = (max(0, n or 0) for n in (row.frames, row.missed, row.sessions))
    return NodeStatus(
        name=row.name,
        node_id=row.node_id,
        one_way=bool(row.one_way),
        state=_state(row, now),
        last_heard=None if row.heard is None else now.wall_time_of(row.heard),
        link=row.link or None,
        gateway=row.gateway if row.link else None,
        frames=frames,
        missed=missed,
        sessions=sessions,
        readings=account.stored,
        lost=account.lost,
        drops=drops,
        warnings=tuple(_warnings(row, now)),
        last_reading=latest,
        lost_is_exact=account.is_exact,
        reboots=account.reboots,
        rssi_dbm=row.rssi_dbm,
        snr_db=row.snr_db,
        firmware=runs.firmware,
        update=runs.update,
    )


def _warnings(row: _NodeRow, now: Moment) -> Iterator[str]:
    if row.burnt:
        yield node_warnings.BURNT
    if row.cloned is not None and now.wall - row.cloned < _CLONE_WARNING_S:
        yield node_warnings.CLONED
    if row.mark >= WARN_FROM_SEQUENCE:
        yield node_warnings.running_out(row.mark)
    if not row.one_way and row.mtu and row.link_mtu and row.mtu > row.link_mtu:
        yield node_warnings.mtu_too_small(row.mtu, row.link_mtu)
