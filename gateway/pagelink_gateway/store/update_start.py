"""Starting an update, or joining one. Every node is checked before anything is stored."""

from collections.abc import Sequence
from typing import NamedTuple

from pagelink_protocol.firmware_messages import FirmwareReport

from ..errors import UnfitNode, UpdateRefused
from ..formats.names import quoted
from ..model import NodeUpdateState, Schema
from . import audit, keys, nodes, update_states
from . import update_reasons as reasons
from .database import Bookkeeping, Database, Row
from .firmware_reports import decoded
from .payload_formats import put_schema
from .releases import Release, why_mtu_unfit, why_unfit
from .update_reasons import Reason

_NAMED_IN_A_REFUSAL = 5
_CANDIDATES = f"""
    SELECT n.node_id, n.name, k.one_way, k.tag_length, k.schema_id, f.report,
        f.stream = n.stream OR LENGTH(f.report) = 0, f.update_id, p.state, p.code
    FROM nodes n {keys.JOIN_KEY_IN_USE}
    LEFT JOIN firmware f ON f.node_id = n.node_id
    LEFT JOIN update_nodes p ON p.update_id = f.update_id AND p.node_id = n.node_id
    WHERE n.node_id IN
"""
_PARTS = "update_nodes (update_id, node_id, state, code, reason, bytes_done, bytes_total)"
_AFRESH = """
    ON CONFLICT (update_id, node_id) DO UPDATE SET state = excluded.state, code = excluded.code,
    reason = excluded.reason, bytes_done = 0, bytes_total = excluded.bytes_total,
    transfer_id = NULL, has_schema = 0
"""
_AS_LATEST = """
    ON CONFLICT (node_id) DO UPDATE SET revision = excluded.revision, update_id = excluded.update_id
"""


class _Candidate(NamedTuple):
    node_id: int
    name: str
    one_way: int
    tag_length: int
    schema_id: str | None
    stored_report: bytes | None
    report_is_present: bool | None
    update_id: int | None
    state: str | None
    code: str | None

    @property
    def has_reported(self) -> bool:
        return self.stored_report is not None and bool(self.report_is_present)

    @property
    def report(self) -> FirmwareReport | None:
        return decoded(self.stored_report) if self.has_reported else None

    @property
    def may_be_on_trial(self) -> bool:
        """The store has lost track of its last update, and a report does not tell."""
        return self.code in (reasons.RESTORED.code, reasons.SILENT.code)

    @property
    def is_updating(self) -> bool:
        return self.state is not None and not NodeUpdateState(self.state).finished


def start(
    db: Database,
    books: Bookkeeping,
    names: Sequence[str],
    release: Release,
    images: Sequence[bytes],
    schema: Schema | None,
    now: float,
    mtu: int | None = None,
) -> int:
    """Returns the update's id."""
    candidates = list(map(_Candidate._make, db.rows_among(_CANDIDATES, nodes.find_all(db, names))))
    joined = db.value("SELECT id FROM updates WHERE ended IS NULL AND digest = ?", release.digest)
    _refuse_unfit(candidates, release, mtu, joined)
    books.update_revision += 1
    update_id = joined or _create(db, books, release, now)
    _run(db, books, update_id, images)
    if (schema_id := put_schema(db, schema)) is not None:
        db.run("UPDATE updates SET schema_id = ? WHERE id = ?", schema_id, update_id)
    parts: list[Row] = []
    for node in candidates:
        if node.is_updating:
            continue
        if not release.is_run_by(report := node.report) or node.may_be_on_trial:
            parts.append((update_id, node.node_id, "waiting", "", "", 0, release.bytes_for(report)))
            continue
        if (node.update_id, node.state) != (update_id, NodeUpdateState.DONE):
            parts.append((update_id, node.node_id, "done", *reasons.ALREADY_RUNS, 0, 0))
        if schema_id not in (None, node.schema_id):
            keys.assign_schema(db, books, node.node_id, schema_id)
    db.insert(_PARTS, parts, _AFRESH)
    detail = f"{update_id}: to version {release.version}"
    audit.record_each(db, "update", [(node.node_id, node.name, detail) for node in candidates])
    latest = [(node_id, books.update_revision, update_id) for _, node_id, *_ in parts]
    db.insert("firmware (node_id, revision, update_id)", latest, _AS_LATEST)
    update_states.end_if_finished(db, books, update_id, now)
    return update_id


def _refuse_unfit(
    candidates: Sequence[_Candidate], release: Release, mtu: int | None, joined: int | None
) -> None:
    found = (
        (node.name, _why_not(node, release, joined) or why_mtu_unfit(mtu, node.tag_length))
        for node in candidates
    )
    if unfit := sorted((name, reason) for name, reason in found if reason is not None):
        lines = [f"{quoted(name)}: {reason.text}" for name, reason in unfit[:_NAMED_IN_A_REFUSAL]]
        if len(unfit) > _NAMED_IN_A_REFUSAL:
            lines.append(f"In all, {len(unfit):,} nodes cannot take this release.")
        every = [UnfitNode(name, *reason) for name, reason in unfit]
        raise UpdateRefused(" ".join(lines), every[0].code, every)


def _why_not(node: _Candidate, release: Release, joined: int | None) -> Reason | None:
    if node.one_way:
        return reasons.ONE_WAY
    if node.is_updating and node.update_id != joined:
        advice = "Let that finish, or cancel it."
        return Reason("busy", f"It is already in update {node.update_id}. {advice}")
    if node.is_updating or not node.has_reported or release.is_run_by(node.report):
        return None
    return why_unfit(release, node.report)


def _create(db: Database, books: Bookkeeping, release: Release, now: float) -> int:
    books.last_update += 1
    db.insert(
        f"updates (id, {', '.join(Release._fields)}, state, created, revision)",
        [(books.last_update, *release, "cancelled", now, 0)],
    )
    return books.last_update


def _run(db: Database, books: Bookkeeping, update_id: int, images: Sequence[bytes]) -> None:
    """Nothing changes if it runs already. After a stop, one node goes first again."""
    if db.run(
        "UPDATE updates SET state = 'running', code = '', reason = '', proven = 0, revision = ?"
        " WHERE id = ? AND state <> 'running'",
        *(books.update_revision, update_id),
    ):
        rows = [(update_id, slot, image) for slot, image in enumerate(images)]
        db.insert("update_images (update_id, slot, image)", rows)
