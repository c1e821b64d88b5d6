"""What `pagelink status` and the live page show."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from pagelink_protocol.backlog import LOG_ID_LENGTH

from ..clock import Moment
from ..core.tally import NO_NODE
from ..formats.names import folded, natural_order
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
from . import nodes, outboxes, readings, size, standings
from .database import Bookkeeping, Database
from .losses import Ledger
from .standings import Standing

GATEWAY_SILENCE_S = 60.0
_IDS_PER_QUERY = 512
_SEEN = "last_seen, seen_steady, seen_boot"
_LAST_INDEXED = """
    SELECT (SELECT MAX(position) FROM node_readings WHERE node_id = n.node_id)
    FROM nodes n WHERE n.node_id IN
"""
# The reading that was stored last may come from a backlog. The boots of one log are numbered, and
# so are the readings of a boot, so no clock need be trusted to find the one that was taken last.
_TAKEN_LAST = f"""
    SELECT COALESCE((
        SELECT position FROM readings
        WHERE node_id = r.node_id AND stream >= r.stream AND stream <= CASE
            WHEN SUBSTR(n.stream, 1, {LOG_ID_LENGTH}) = SUBSTR(r.stream, 1, {LOG_ID_LENGTH})
            THEN n.stream ELSE r.stream END
        ORDER BY stream DESC, message DESC LIMIT 1
    ), r.position)
    FROM readings r JOIN nodes n ON n.node_id = r.node_id WHERE r.position IN
"""


def overview(db: Database, books: Bookkeeping, wanted: StatusQuery, now: Moment) -> Overview:
    only = None if wanted.node is None else nodes.find(db, wanted.node)
    rows = standings.all_rows(db) if only is None else standings.rows_of(db, [only])
    states = Counter(row.state(now) for row in rows)
    if part := folded(wanted.containing):
        rows = [row for row in rows if part in folded(row.name)]
    statuses: tuple[NodeStatus, ...] = ()
    if rows and wanted.limit != 0:
        shown = sorted(rows, key=lambda row: natural_order(row.name))[: wanted.limit]
        ledger = Ledger(db, books, only)
        statuses = tuple(in_full(db, ledger, list(standings.judge(db, ledger, shown, now))))
    return Overview(
        statuses,
        {state: states[state] for state in NodeState},
        stray_drops(db),
        running_gateways(db, now),
        outboxes.backlogs(db),
        key_file_id=books.key_file_id,
        store=size.measure(db, books, now.wall),
    )


def node_states(db: Database, now: Moment) -> dict[str, NodeState]:
    return {row.name: row.state(now) for row in standings.all_rows(db)}


def stray_drops(db: Database) -> tuple[LinkDrops, ...]:
    rows = db.rows(
        "SELECT link, reason, count, last_time,"
        " CASE reason WHEN 'unknown_node' THEN last_claimed_id END"
        " FROM drops WHERE node_id = ? ORDER BY link, reason",
        NO_NODE,
    )
    return tuple(LinkDrops(*row) for row in rows)


def report_presence(
    db: Database, gateway_id: str, name: str, links: Sequence[LinkStatus], now: Moment
) -> None:
    db.run("DELETE FROM gateways WHERE id = ? OR last_seen < ?", gateway_id, now.wall - 86_400)
    listed = json.dumps([asdict(link) for link in links])
    columns = f"id, name, links, knows_key_files, {_SEEN}"
    db.insert(f"gateways ({columns})", [(gateway_id, name, listed, 1, *now)])


def withdraw_presence(db: Database, gateway_id: str) -> None:
    db.run("DELETE FROM gateways WHERE id = ?", gateway_id)


def running_gateways(db: Database, now: Moment) -> tuple[GatewayStatus, ...]:
    running = []
    for name, links, *seen in db.rows(f"SELECT name, links, {_SEEN} FROM gateways ORDER BY name"):
        if now.since(Moment(*seen)) < GATEWAY_SILENCE_S:
            statuses = tuple(LinkStatus(**link) for link in json.loads(links))
            running.append(GatewayStatus(name, now.wall_time_of(Moment(*seen)), statuses))
    return tuple(running)


def running_without_key_files(db: Database, now: Moment) -> list[str]:
    """The names of the running gateways whose release knows of none."""
    rows = db.rows(f"SELECT name, {_SEEN} FROM gateways WHERE knows_key_files = 0")
    return [name for name, *seen in rows if now.since(Moment(*seen)) < GATEWAY_SILENCE_S]


def in_full(db: Database, ledger: Ledger, judged: Sequence[Standing]) -> Iterator[NodeStatus]:
    """Adds each node's dropped frames and latest reading."""
    for start in range(0, len(judged), _IDS_PER_QUERY):
        part = judged[start : start + _IDS_PER_QUERY]
        ids = [node.row.node_id for node in part]
        drops: defaultdict[int, Counter[str]] = defaultdict(Counter)
        counts = db.rows_among("SELECT reason, node_id, count FROM drops WHERE node_id IN", ids)
        for reason, node_id, count in sorted(counts):
            drops[node_id][reason] += count
        latest = latest_readings(db, ledger, ids)
        for node_id, node in zip(ids, part, strict=True):
            yield _status(node, dict(drops[node_id]), latest.get(node_id))


def latest_readings(db: Database, ledger: Ledger, ids: Sequence[int]) -> dict[int, Reading]:
    recent = ledger.last_stored
    indexed = db.rows_among(_LAST_INDEXED, [i for i in ids if i not in recent])
    stored_last = [recent[i] for i in ids if i in recent] + [p for (p,) in indexed if p]
    positions = [position for (position,) in db.rows_among(_TAKEN_LAST, stored_last)]
    if not positions:
        return {}
    found = readings.select(db, f"position IN ({','.join('?' * len(positions))})", *positions)
    return {reading.node_id: reading for reading in found}


def _status(node: Standing, drops: dict[str, int], latest: Reading | None) -> NodeStatus:
    row, account = node.row, node.account
    frames, missed, sessions = row.counts
    return NodeStatus(
        name=row.name,
        node_id=row.node_id,
        one_way=bool(row.one_way),
        state=node.state,
        last_heard=node.last_heard,
        link=row.link or None,
        gateway=row.gateway if row.link else None,
        frames=frames,
        missed=missed,
        sessions=sessions,
        readings=account.stored,
        lost=account.lost,
        drops=drops,
        warnings=tuple(node.warnings()),
        last_reading=latest,
        lost_is_exact=account.is_exact,
        reboots=account.reboots,
        rssi_dbm=row.rssi_dbm,
        snr_db=row.snr_db,
        firmware=node.runs.firmware,
        update=node.runs.update,
        note=row.note,
        attention=tuple(map(str, node.concerns)),
    )
