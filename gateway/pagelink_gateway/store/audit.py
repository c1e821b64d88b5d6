"""The audit log: who did what, and to which node."""

from .. import clock
from ..access import current_actor
from .database import Database


def record(db: Database, action: str, node_id: int | None = None, detail: str = "") -> None:
    """Call it in the transaction that makes the change. `detail` never holds a secret.

    `action` is a word such as "rename". The entry names whoever called the operator.
    """
    position = (db.value("SELECT MAX(position) FROM audit") or 0) + 1
    name = db.value("SELECT name FROM nodes WHERE node_id = ?", node_id or 0)
    db.insert(
        "audit (position, time, actor, action, node_id, node, detail)",
        [(position, clock.now().wall, current_actor(), action, node_id, name, detail)],
    )
