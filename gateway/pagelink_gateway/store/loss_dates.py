"""When each node last lost a reading, so that an old loss needs no attention.

Some losses are only gaps that `Ledger` works out, so no one moment records them. A gateway counts
now and then instead. A loss that has not been counted yet is recent.
"""

from collections.abc import Sequence

from .database import Bookkeeping, Database
from .losses import Ledger

_IDS_PER_QUERY = 512


def uncounted(db: Database, books: Bookkeeping) -> list[tuple[int, int]]:
    """The nodes whose losses are not as last counted, each with their number."""
    counted: dict[int, int | None] = dict(db.rows("SELECT node_id, lost_counted FROM activity"))
    ledger, ids = Ledger(db, books), list(counted)
    return [
        (node_id, account.lost)
        for start in range(0, len(ids), _IDS_PER_QUERY)
        for node_id, account in ledger.accounts(ids[start : start + _IDS_PER_QUERY]).items()
        if account.lost != counted[node_id]
    ]


def record(db: Database, books: Bookkeeping, counts: Sequence[tuple[int, int]], now: float) -> None:
    books.activity_revision += 1
    db.insert(
        "activity AS a (node_id, lost_counted, lost_at, revision)",
        [(node_id, lost, now, books.activity_revision) for node_id, lost in counts],
        "ON CONFLICT (node_id) DO UPDATE SET revision = excluded.revision,"
        " lost_counted = excluded.lost_counted, lost_at = CASE"
        " WHEN excluded.lost_counted > a.lost_counted THEN excluded.lost_at ELSE a.lost_at END",
    )
