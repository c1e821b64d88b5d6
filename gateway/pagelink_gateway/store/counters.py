"""Adding to the stored counters of frames."""

from ..clock import Moment
from ..core.tally import NO_NODE, Activity, Tally
from .database import Bookkeeping, Database

_LAST_HEARD = ("last_heard", "heard_steady", "heard_boot", "gateway", "link")
_COUNTS = ("frames", "missed", "sessions")
_SIGNAL = ("rssi_dbm", "snr_db")
# A frame may have lost its note, so the last one holds until the node moves to another link.
_KEEPS_SIGNAL = "excluded.rssi_dbm IS NULL AND excluded.link IN ('', a.link)"
_ACTIVITY = f"activity AS a (node_id, revision, {', '.join((*_LAST_HEARD, *_COUNTS, *_SIGNAL))})"
_ADD_ACTIVITY = "ON CONFLICT (node_id) DO UPDATE SET revision = excluded.revision, " + ", ".join(
    [f"{c} = CASE excluded.link WHEN '' THEN a.{c} ELSE excluded.{c} END" for c in _LAST_HEARD]
    + [f"{c} = a.{c} + excluded.{c}" for c in _COUNTS]
    + [f"{c} = CASE WHEN {_KEEPS_SIGNAL} THEN a.{c} ELSE excluded.{c} END" for c in _SIGNAL]
)
_ADD_DROPS = """
    ON CONFLICT (node_id, link, reason) DO UPDATE SET
        count = d.count + excluded.count,
        last_time = excluded.last_time,
        last_claimed_id = excluded.last_claimed_id
"""


def add_tally(db: Database, books: Bookkeeping, tally: Tally, gateway: str, now: Moment) -> None:
    offset, boot = now.wall_offset, now.boot
    # A node whose frames were all dropped has changed too.
    dropped = {node_id for node_id, _, _ in tally.drops} - {NO_NODE}
    active = dict.fromkeys(dropped, Activity()) | tally.nodes
    books.activity_revision += bool(active)
    db.insert(
        _ACTIVITY,
        [
            (
                *(node_id, books.activity_revision),
                *(a.last_heard + offset if a.link else 0.0, a.last_heard, boot),
                *(gateway, a.link, a.frames, a.missed, a.sessions),
                *((a.note.rssi_dbm, a.note.snr_db) if a.note else (None, None)),
            )
            for node_id, a in active.items()
        ],
        _ADD_ACTIVITY,
    )
    db.insert(
        "drops AS d (node_id, link, reason, count, last_time, last_claimed_id)",
        [
            (node_id, link, str(reason), d.count, d.last_time + offset, d.last_claimed_id)
            for (node_id, link, reason), d in tally.drops.items()
        ],
        _ADD_DROPS,
    )
