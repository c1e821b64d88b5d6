"""The audit log: who did what, and to which node.

Entries go by their number and never by their age, so a wrong clock deletes none.
"""

import re
from collections.abc import Sequence

from .. import clock
from ..access import GATEWAY_TOKEN_NAME, MAX_AUDIT_PAGE, AuditEntry, AuditQuery, current_actor
from ..errors import NotFound, UserError
from ..formats.names import folded, normal_form, printable, quoted
from .database import Database, Row

ACTIONS = (
    *("command", "add", "import", "remove", "export", "flash", "replace", "rotate", "admit"),
    *("rename", "note", "schema", "update", "cancel", "backup", "restore", "backup-kept"),
    *("key-file", "token-add", "token-revoke", "port"),
)
ROUTINE_ACTIONS = "command", "note"
"""Those of the role operate. However many there are, they push out no other entry."""
KEPT_ROUTINE = 250_000
KEPT_OTHERS = 2_000_000
MAX_DETAIL_LENGTH = 200
_CONTENT = "time, actor, action, node_id, node, detail"
_AUDIT = f"audit (position, routine, ordinal, {_CONTENT})"

Subject = tuple[int | None, str | None, str]
"""A node's id and name, or None for both, and the detail."""


def record(db: Database, action: str, node_id: int | None = None, detail: str = "") -> None:
    """Call it in the transaction that makes the change. `detail` never holds a secret.

    `action` is one of `ACTIONS`. The entry names whoever called the operator.
    """
    name = db.value("SELECT name FROM nodes WHERE node_id = ?", node_id) if node_id else None
    record_each(db, action, [(node_id, name, detail)])


def record_each(db: Database, action: str, subjects: Sequence[Subject]) -> None:
    routine, position = int(action in ROUTINE_ACTIONS), _last_position(db)
    ordinal, now, actor = _ordinal(db, "MAX", routine), clock.now().wall, current_actor()
    values: list[object] = []
    for node_id, name, detail in subjects:
        position, ordinal = position + 1, ordinal + 1
        values += position, routine, ordinal, now, actor, action, node_id, name, _short(detail)
    db.insert_values(_AUDIT, values, len(subjects), "")
    _trim(db, routine, ordinal)


def query(db: Database, wanted: AuditQuery) -> list[AuditEntry]:
    if not 1 <= wanted.limit <= MAX_AUDIT_PAGE:
        raise UserError(f"Ask for 1 to {MAX_AUDIT_PAGE:,} entries at a time.")
    conditions = {
        "position > ?": wanted.after_position,
        "time >= ?": wanted.since,
        "time <= ?": wanted.until,
        "action = ?": None if wanted.action is None else _action(wanted.action),
    }
    given = {condition: value for condition, value in conditions.items() if value is not None}
    where, parameters = " AND ".join(given), list(given.values())
    if wanted.node is not None:
        ids = _nodes_called(db, wanted.node)
        where += f" AND node_id IN ({','.join('?' * len(ids))})"
        parameters += ids
    if wanted.actor is not None:
        actors = _actors_called(db, wanted.actor)
        where += f" AND actor IN ({','.join('?' * len(actors))})"
        parameters += actors
    order = "DESC" if wanted.newest else "ASC"
    rows = db.rows(
        f"SELECT position, {_CONTENT} FROM audit WHERE {where} ORDER BY position {order} LIMIT ?",
        *(*parameters, wanted.limit),
    )
    return [AuditEntry(*row) for row in (rows[::-1] if wanted.newest else rows)]


def take_in(db: Database, backup: Database) -> None:
    """Adds the entries that only the backup has. They are the first to go, if room is short."""
    # The time is to the microsecond, so it tells one change's entries from any other's.
    known = {time for part in db.scan("SELECT DISTINCT time FROM audit") for (time,) in part}
    shifts = [_ordinal(db, "MIN", kind) - 1 - _ordinal(backup, "MAX", kind) for kind in (0, 1)]
    for part in backup.scan(f"SELECT routine, ordinal, {_CONTENT} FROM audit ORDER BY position"):
        # Asked each time, since PostgreSQL ends a transaction that idles for long.
        position = _last_position(db)
        rows: list[Row] = []
        for routine, ordinal, time, *rest in part:
            if time not in known:
                position += 1
                rows.append((position, routine, ordinal + shifts[routine], time, *rest))
        db.insert(_AUDIT, rows)
    for kind in (0, 1):
        _trim(db, kind, _ordinal(db, "MAX", kind))


def _action(name: str) -> str:
    if (action := folded(name)) not in ACTIONS:
        raise UserError(f"There is no action {quoted(name)}. There are: {', '.join(ACTIONS)}.")
    return action


def _actors_called(db: Database, name: str) -> list[str]:
    """A slip in the name must not look as if that actor had done nothing."""
    known = {actor for (actor,) in db.rows("SELECT DISTINCT actor FROM audit")}
    known |= {f"token:{token}" for (token,) in db.rows("SELECT name FROM tokens")}
    known |= {f"token:{GATEWAY_TOKEN_NAME}", "mqtt", "schedule"}
    wanted = folded(name)
    if found := [each for each in known if wanted in map(folded, (each, each.partition(":")[2]))]:
        return found
    raise NotFound(f"No token is called {quoted(name)}, and the audit log knows no such actor.")


def _nodes_called(db: Database, name: str) -> list[int]:
    """Removed nodes too. If no node has this name, those that once had it."""
    name = printable(normal_form(name))
    node_id = int(name, 16) if re.fullmatch("[0-9a-fA-F]{8}", name) else 0
    for table, column in ("nodes", "name"), ("audit", "node"):
        if found := db.rows(
            f"SELECT DISTINCT node_id FROM {table} WHERE {column} = ? OR node_id = ? LIMIT 10000",
            *(name, node_id),
        ):
            return [each for (each,) in found]
    raise NotFound(f"There is no node {quoted(name)}, and the audit log knows of none.")


def _short(detail: str) -> str:
    shown = printable(detail)
    return shown if len(shown) <= MAX_DETAIL_LENGTH else shown[: MAX_DETAIL_LENGTH - 3] + "..."


def _last_position(db: Database) -> int:
    return db.value("SELECT MAX(position) FROM audit") or 0


def _ordinal(db: Database, end: str, routine: int) -> int:
    return db.value(f"SELECT {end}(ordinal) FROM audit WHERE routine = ?", routine) or 0


def _trim(db: Database, routine: int, newest: int) -> None:
    kept = KEPT_ROUTINE if routine else KEPT_OTHERS
    db.run("DELETE FROM audit WHERE routine = ? AND ordinal <= ?", routine, newest - kept)
