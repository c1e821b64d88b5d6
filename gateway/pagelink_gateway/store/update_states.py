"""Changing the state of an update, or of a node's part in one."""

from typing import NamedTuple

from ..clock import Moment
from ..formats.names import quoted
from ..model import NodeUpdateState, UpdateState
from . import update_reasons as reasons
from .database import Bookkeeping, Database
from .directory import announce_firmware
from .releases import Release
from .update_reasons import Reason

STOPPABLE = "state IN ('waiting', 'fetching')"
UNDER_WAY = "state IN ('fetching', 'installing', 'on trial')"
UNFINISHED = "state IN ('waiting', 'fetching', 'installing', 'on trial')"
FAILED = "state IN ('refused', 'reverted', 'silent')"


class Part(NamedTuple):
    """A node's part in its latest update."""

    update_id: int
    node_id: int
    state: NodeUpdateState
    transfer_id: bytes | None
    has_schema: int
    earlier_schema_id: str | None
    schema_id: str | None
    is_running: bool
    proven: int
    release: Release


def latest_part(db: Database, node_id: int) -> Part | None:
    row = db.row(
        "SELECT p.update_id, p.node_id, p.state, p.transfer_id, p.has_schema, p.earlier_schema_id,"
        f" u.schema_id, u.state = 'running', u.proven, {', '.join(Release._fields)}"
        " FROM firmware f"
        " JOIN update_nodes p ON p.update_id = f.update_id AND p.node_id = f.node_id"
        " JOIN updates u ON u.id = f.update_id WHERE f.node_id = ?",
        node_id,
    )
    if row is None:
        return None
    return Part._make((*row[:2], NodeUpdateState(row[2]), *row[3:9], Release._make(row[9:])))


def write(db: Database, update_id: int, node_id: int, **columns: object) -> None:
    assignments = ", ".join(f"{name} = ?" for name in columns)
    db.run(
        f"UPDATE update_nodes SET {assignments} WHERE update_id = ? AND node_id = ?",
        *(*columns.values(), update_id, node_id),
    )


def move(
    db: Database,
    books: Bookkeeping,
    part: Part,
    state: NodeUpdateState,
    now: Moment,
    **columns: object,
) -> None:
    """To a state that is not finished."""
    moment = {"moved": now.wall, "moved_steady": now.steady, "moved_boot": now.boot}
    write(db, part.update_id, part.node_id, state=str(state), **moment, **columns)
    if state is not part.state:
        announce_firmware(db, books, part.node_id)


def finish(
    db: Database,
    books: Bookkeeping,
    part: Part,
    state: NodeUpdateState,
    reason: Reason,
    now: float,
    *,
    halts: bool = False,
) -> None:
    write(db, part.update_id, part.node_id, state=str(state), code=reason.code, reason=reason.text)
    announce_firmware(db, books, part.node_id)
    if halts and part.is_running:
        name = db.value("SELECT name FROM nodes WHERE node_id = ?", part.node_id)
        why = Reason(reason.code, f"{quoted(name)}: {reason.text}")
        stop(db, books, part.update_id, UpdateState.HALTED, why, reasons.HALTED)
    end_if_finished(db, books, part.update_id, now)


def stop(
    db: Database,
    books: Bookkeeping,
    update_id: int,
    state: UpdateState,
    reason: Reason,
    for_nodes: Reason,
) -> None:
    """For a running update. No node is told to install after this."""
    books.update_revision += 1
    stoppable = f"update_id = ? AND {STOPPABLE}"
    stopped = db.is_among("node_id", f"SELECT node_id FROM update_nodes WHERE {stoppable}")
    db.run(f"UPDATE firmware SET revision = ? WHERE {stopped}", books.update_revision, update_id)
    db.run(
        f"UPDATE update_nodes SET state = 'cancelled', code = ?, reason = ? WHERE {stoppable}",
        *(*for_nodes, update_id),
    )
    db.run(
        "UPDATE updates SET state = ?, code = ?, reason = ?, revision = ? WHERE id = ?",
        *(str(state), *reason, books.update_revision, update_id),
    )
    db.run("DELETE FROM update_images WHERE update_id = ?", update_id)


def end_if_finished(db: Database, books: Bookkeeping, update_id: int, now: float) -> None:
    def any_node(condition: str) -> bool:
        query = f"SELECT 1 FROM update_nodes WHERE update_id = ? AND {condition} LIMIT 1"
        return db.row(query, update_id) is not None

    if any_node(UNFINISHED):
        return
    if db.value("SELECT state FROM updates WHERE id = ?", update_id) == UpdateState.RUNNING:
        state = UpdateState.DONE if any_node("state = 'done'") else UpdateState.CANCELLED
        reason = reasons.NONE
        if failures := db.rows(
            "SELECT name, code, reason FROM update_nodes p JOIN nodes n ON n.node_id = p.node_id"
            f" WHERE update_id = ? AND {FAILED} ORDER BY name",
            update_id,
        ):
            name, code, text = failures[0]
            others = f" In all, {len(failures):,} nodes failed." if len(failures) > 1 else ""
            state = UpdateState.FAILED
            reason = Reason(code, f"{quoted(name)}: {text}{others}")
        stop(db, books, update_id, state, reason, reasons.NONE)
    db.run("UPDATE updates SET ended = ? WHERE id = ? AND ended IS NULL", now, update_id)


def drop_node(db: Database, books: Bookkeeping, node_id: int, now: float) -> None:
    """For one that is removed."""
    if (part := latest_part(db, node_id)) is not None and not part.state.finished:
        finish(db, books, part, NodeUpdateState.CANCELLED, reasons.REMOVED, now)
    db.run(
        "UPDATE firmware SET report = NULL, stream = NULL, update_id = NULL WHERE node_id = ?",
        node_id,
    )
