"""Ending updates for reasons that no frame brings: a cancel, a restore, silence, and age."""

from ..clock import EARLIEST_REAL_TIME, Moment
from ..model import NodeUpdateState, UpdateState
from . import audit, keys, update_states, update_views
from . import update_reasons as reasons
from .database import Bookkeeping, Database
from .update_states import UNFINISHED

SILENCE_S = 7200.0
"""Twice a trial on LoRa. Three heartbeats are added, which grow with the pace as a trial does."""
_OF_UNFINISHED_UPDATES = """
    FROM updates u JOIN update_nodes p ON p.update_id = u.id JOIN nodes n ON n.node_id = p.node_id
"""


def cancel(db: Database, books: Bookkeeping, update_id: int, now: float) -> None:
    _, _, _, state, *_ = update_views.find(db, update_id)
    if state == UpdateState.RUNNING:
        audit.record(db, "cancel", detail=f"update {update_id}")
        stopped = UpdateState.CANCELLED
        update_states.stop(db, books, update_id, stopped, reasons.NONE, reasons.CANCELLED)
        update_states.end_if_finished(db, books, update_id, now)


def halt_all_after_restore(db: Database, books: Bookkeeping, now: float) -> None:
    """One that ran when the backup was made may since have been cancelled, or have halted."""
    for (update_id,) in db.rows("SELECT id FROM updates WHERE ended IS NULL AND state = 'running'"):
        halted = UpdateState.HALTED
        update_states.stop(db, books, update_id, halted, reasons.RESTORED, reasons.RESTORED)
        update_states.end_if_finished(db, books, update_id, now)
    for (node_id,) in db.rows(
        f"SELECT n.node_id {_OF_UNFINISHED_UPDATES} WHERE u.ended IS NULL AND n.removed = 1"
    ):
        update_states.drop_node(db, books, node_id, now)


def give_up_on_lost_nodes(db: Database, books: Bookkeeping, now: Moment, uptime_s: float) -> None:
    """Silence counts only while this gateway has been there to hear."""
    for node_id, one_way, state, heartbeat_s, *heard in db.rows(
        "SELECT n.node_id, k.one_way, p.state, n.heartbeat_s,"
        f" a.last_heard, a.heard_steady, a.heard_boot {_OF_UNFINISHED_UPDATES}"
        f" {keys.JOIN_KEY_IN_USE} LEFT JOIN activity a ON a.node_id = n.node_id"
        f" WHERE u.ended IS NULL AND p.{UNFINISHED}"
        " AND (k.one_way = 1 OR p.state IN ('installing', 'on trial'))"
    ):
        silent_s = uptime_s if heard[2] is None else min(uptime_s, now.since(Moment(*heard)))
        if not one_way and silent_s < SILENCE_S + 3 * (heartbeat_s or 0):
            continue
        if (part := update_states.latest_part(db, node_id)) is None or part.state != state:
            continue
        if one_way:
            end = NodeUpdateState.REFUSED, reasons.ONE_WAY
        else:
            end = NodeUpdateState.SILENT, reasons.SILENT
        update_states.finish(db, books, part, *end, now.wall, halts=not one_way)


def prune(db: Database, older_than: float) -> None:
    old = f"SELECT id FROM updates WHERE ended < ? AND ended >= {EARLIEST_REAL_TIME}"
    db.run(f"DELETE FROM update_nodes WHERE {db.is_among('update_id', old)}", older_than)
    db.run(f"DELETE FROM updates WHERE {db.is_among('id', old)}", older_than)
