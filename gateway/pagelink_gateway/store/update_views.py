"""Firmware and updates, as operators see them and as running gateways follow them."""

from collections.abc import Sequence
from dataclasses import replace

from pagelink_protocol.firmware_messages import ResetCause
from pagelink_protocol.versions import Version as FirmwareVersion

from ..clock import Moment
from ..core.directory import Version
from ..core.update_plan import Task, UpdateNews
from ..errors import NotFound
from ..events import FirmwareChanged, UpdateChanged
from ..formats.names import printable
from ..model import Firmware, NodeUpdate, NodeUpdateState, Update, UpdateState
from . import keys
from . import update_reasons as reasons
from .database import Bookkeeping, Database, Row
from .firmware_reports import decoded
from .releases import why_not_updatable
from .update_states import FAILED, STOPPABLE, UNDER_WAY, UNFINISHED

LISTED_UPDATES = 100
_CAUSES = {cause: cause.name.lower().replace("_", "-") for cause in ResetCause}
_CAUSES[ResetCause.RESET_PIN] = "reset pin"
_RATE = "p.bytes_per_s, p.turn_s, p.moved, p.moved_steady, p.moved_boot"
_PART = f"""
    n.name, n.node_id, p.update_id, u.version, p.state, p.bytes_done, p.bytes_total, p.code,
    p.reason, {_RATE}
"""
_NODES = f"""
    SELECT k.one_way, k.firmware_version, k.board, f.report, f.reset_cause, {_PART}
    FROM nodes n {keys.JOIN_KEY_IN_USE}
    LEFT JOIN firmware f ON f.node_id = n.node_id
    LEFT JOIN update_nodes p ON p.update_id = f.update_id AND p.node_id = n.node_id
    LEFT JOIN updates u ON u.id = p.update_id
"""
_UPDATES = "SELECT id, version, board, state, created, ended, code, reason FROM updates"


def of_nodes(db: Database, ids: Sequence[int], now: Moment) -> dict[int, FirmwareChanged]:
    rows = db.rows_among(f"{_NODES} WHERE n.node_id IN", ids)
    return {each.node_id: each for each in (_of_node(row, now) for row in rows)}


def of_all_nodes(db: Database, now: Moment) -> list[FirmwareChanged]:
    return [_of_node(row, now) for row in db.rows(_NODES)]


def has_failed(firmware: Firmware | None, part: NodeUpdate) -> bool:
    """Whether the node's part failed, and has not been made up for with a cable."""
    # A silent node's last report may have come from the image on trial.
    if part.state is NodeUpdateState.SILENT:
        return True
    return part.state in (NodeUpdateState.REFUSED, NodeUpdateState.REVERTED) and (
        firmware is None
        or FirmwareVersion.parse(firmware.version) < FirmwareVersion.parse(part.version)
    )


def list_updates(db: Database, now: Moment) -> list[Update]:
    rows = db.rows(f"{_UPDATES} ORDER BY id DESC LIMIT ?", LISTED_UPDATES)
    if len(rows) == LISTED_UPDATES:
        rows += db.rows(f"{_UPDATES} WHERE ended IS NULL AND id < ? ORDER BY id DESC", rows[-1][0])
    return [_summary(db, row, now) for row in rows]


def find(db: Database, update_id: int) -> Row:
    row = db.row(f"{_UPDATES} WHERE id = ?", update_id) if 0 < update_id < 1 << 63 else None
    if row is None:
        raise NotFound(f"There is no update {update_id}.")
    return row


def load(db: Database, update_id: int, limit: int | None, now: Moment) -> Update:
    row = find(db, update_id)
    parts = db.rows(
        f"SELECT {_PART} FROM update_nodes p JOIN nodes n ON n.node_id = p.node_id"
        " JOIN updates u ON u.id = p.update_id WHERE p.update_id = ?"
        f" ORDER BY CASE WHEN p.{UNDER_WAY} THEN 0 WHEN p.{FAILED} THEN 1 ELSE 2 END,"
        " LOWER(n.name) LIMIT ?",
        *(update_id, 1 << 62 if limit is None else min(max(limit, 0), 1 << 62)),
    )
    return replace(_summary(db, row, now), nodes=tuple(_part(part, now) for part in parts))


def counts(db: Database) -> tuple[dict[str, int], dict[str, int]]:
    """By state: all updates, and the nodes of those that are unfinished."""
    updates = db.rows("SELECT state, COUNT(*) FROM updates GROUP BY state")
    unfinished = db.is_among("update_id", "SELECT id FROM updates WHERE ended IS NULL")
    nodes = db.rows(f"SELECT state, COUNT(*) FROM update_nodes WHERE {unfinished} GROUP BY state")
    return (
        dict.fromkeys(map(str, UpdateState), 0) | dict(updates),
        dict.fromkeys(map(str, NodeUpdateState), 0) | dict(nodes),
    )


def load_news(
    db: Database, books: Bookkeeping, seen: Version, now: Moment, *, whole: bool
) -> UpdateNews | None:
    """What has changed since that revision of updates. With `whole`, every task as well."""
    if not whole and (books.epoch, books.update_revision) == seen:
        return None
    since = seen.revision
    if books.epoch != seen.epoch or books.update_revision < since:
        since, whole = -1, True
    ids = [i for (i,) in db.rows("SELECT node_id FROM firmware WHERE revision > ?", since)]
    nodes = of_nodes(db, ids, now)
    began_or_stopped = db.rows(
        "SELECT id, version, board, state, reason FROM updates"
        f" WHERE revision > ? {'AND ended IS NULL' * (since < 0)} ORDER BY revision",
        since,
    )
    events: list[FirmwareChanged | UpdateChanged] = [*nodes.values()]
    for update_id, version, board, state, reason in began_or_stopped:
        events.append(UpdateChanged(update_id, version, board, UpdateState(state), reason))
    if whole:
        unfinished = db.rows(
            "SELECT p.node_id FROM updates u JOIN update_nodes p ON p.update_id = u.id"
            f" WHERE u.ended IS NULL AND p.{UNFINISHED}"
        )
        nodes = of_nodes(db, [node_id for (node_id,) in unfinished], now)
    tasks = dict.fromkeys(ids) | {node_id: _task(node) for node_id, node in nodes.items()}
    proven = db.rows("SELECT id FROM updates WHERE ended IS NULL AND proven = 1")
    return UpdateNews(tasks, whole, frozenset(update_id for (update_id,) in proven), events)


def _task(node: FirmwareChanged) -> Task | None:
    if node.update is None or node.update.finished:
        return None
    runs_it = node.firmware is not None and node.firmware.version == node.update.version
    return Task(node.update.update_id, node.update.state, runs_it)


def _of_node(row: Row, now: Moment) -> FirmwareChanged:
    name, node_id, update_id, *_ = part = row[5:]
    update = None if update_id is None else _part(part, now)
    return FirmwareChanged(name, node_id, _firmware(*row[:5]), update)


def _firmware(
    one_way: int, version: str | None, board: str, stored: bytes | None, reset_cause: int
) -> Firmware | None:
    if one_way:
        return Firmware(version, board, None, False, reasons.ONE_WAY.text) if version else None
    if (report := decoded(stored)) is None:
        return None
    why_not = why_not_updatable(report)
    return Firmware(
        *(str(report.version), printable(report.board), _CAUSES[ResetCause(reset_cause)]),
        updatable=why_not is None,
        why_not="" if why_not is None else why_not.text,
    )


def _part(row: Row, now: Moment) -> NodeUpdate:
    name, node_id, update_id, version, state, done, total, code, reason, *timing = row
    rate = _present_rate(now, *timing) if state == NodeUpdateState.FETCHING else 0.0
    return NodeUpdate(
        *(update_id, name, node_id, version, NodeUpdateState(state), done, total),
        *(_seconds(total - done, rate), code, reason),
    )


def _summary(db: Database, row: Row, now: Moment) -> Update:
    update_id, version, board, state, created, ended, code, reason = row
    groups = db.rows(
        "SELECT state, COUNT(*), CAST(SUM(bytes_done) AS INTEGER),"
        f" CAST(SUM(bytes_total) AS INTEGER), {STOPPABLE}"
        " FROM update_nodes WHERE update_id = ? GROUP BY state",
        update_id,
    )
    fetching = db.rows(
        f"SELECT {_RATE} FROM update_nodes p WHERE update_id = ? AND state = 'fetching'", update_id
    )
    rate = sum(_present_rate(now, *timing) for timing in fetching)
    to_fetch = sum(total - done for _, _, done, total, is_to_fetch in groups if is_to_fetch)
    return Update(
        *(update_id, version, board, UpdateState(state), created, ended),
        states=dict.fromkeys(NodeUpdateState, 0) | {group[0]: group[1] for group in groups},
        bytes_done=sum(group[2] for group in groups),
        bytes_total=sum(group[3] for group in groups),
        seconds_left=_seconds(to_fetch, rate),
        code=code,
        reason=reason,
    )


def _present_rate(
    now: Moment, bytes_per_s: float | None, turn_s: float, wall: float, steady: float, boot: str
) -> float:
    """0 for a node that has fallen silent."""
    return bytes_per_s if bytes_per_s and now.since(Moment(wall, steady, boot)) < turn_s else 0.0


def _seconds(length: int, bytes_per_s: float) -> float | None:
    return round(length / bytes_per_s, 1) if bytes_per_s > 0 else None
