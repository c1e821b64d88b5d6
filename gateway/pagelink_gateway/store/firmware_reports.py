"""Storing what nodes say that they run (SPEC section 20), and what follows for their updates."""

from pagelink_protocol.firmware_messages import FirmwareReport, ResetCause
from pagelink_protocol.messages import Extension

from ..clock import Moment
from ..core.batch import Outcome, Reported
from ..core.live_session import SessionFacts
from ..model import NodeUpdateState
from . import keys, losses, streams, update_states
from . import update_reasons as reasons
from .database import Bookkeeping, Database
from .directory import announce_firmware
from .releases import why_unfit
from .update_states import Part


def decoded(stored: bytes | None) -> FirmwareReport | None:
    return FirmwareReport.decode(stored) if stored else None


def note_state(
    db: Database, books: Bookkeeping, session: SessionFacts, outcome: Outcome, now: Moment
) -> None:
    """For a STATE of the node's present stream."""
    stored = db.row("SELECT report, stream FROM firmware WHERE node_id = ?", session.node_id)
    if session.has(Extension.REPORT):
        if stored is not None and stored[0] and stored[1] == session.stream:
            outcome.reported.add(session.session_id)
        elif stored is not None and stored[0] == b"":
            db.run("UPDATE firmware SET report = NULL WHERE node_id = ?", session.node_id)
    elif stored is None:
        db.insert("firmware (node_id, revision, report)", [(session.node_id, 0, b"")])
    elif stored[0] != b"":
        _store(db, books, Reported(session, b"", 0), now)


def note_report(
    db: Database, books: Bookkeeping, reported: Reported, outcome: Outcome, now: Moment
) -> None:
    if not streams.is_present(db, reported.session):
        outcome.superseded.add(reported.session.session_id)
        return
    node_id = reported.session.node_id
    last_stream = db.value("SELECT stream FROM firmware WHERE node_id = ?", node_id)
    if reported.reset_cause == ResetCause.UPDATE and last_stream != reported.session.stream:
        losses.note_clean_reboot(db, node_id)
    _store(db, books, reported, now)
    if reported.report:
        outcome.reported.add(reported.session.session_id)


def _store(db: Database, books: Bookkeeping, reported: Reported, now: Moment) -> None:
    node_id = reported.session.node_id
    announce_firmware(db, books, node_id)
    db.run(
        "UPDATE firmware SET report = ?, stream = ?, reset_cause = ? WHERE node_id = ?",
        *(reported.report, reported.session.stream, reported.reset_cause, node_id),
    )
    part, report = update_states.latest_part(db, node_id), decoded(reported.report)
    if part is None or (part.state.finished and part.state is not NodeUpdateState.SILENT):
        return
    runs_it = part.release.is_run_by(report)
    _follow_with_schema(db, books, part, runs_it)
    if part.state.finished:
        return
    if not runs_it:
        if unfit := why_unfit(part.release, report):
            update_states.finish(db, books, part, NodeUpdateState.REFUSED, unfit, now.wall)
    # One with slots may be on trial, which only its UPDATE tells.
    elif report is not None and report.update_facts is None:
        update_states.finish(db, books, part, NodeUpdateState.DONE, reasons.ALREADY_RUNS, now.wall)


def _follow_with_schema(db: Database, books: Bookkeeping, part: Part, runs_it: bool) -> None:
    """A boot's report comes before its readings, so each is stored under the right schema."""
    if part.schema_id is None or runs_it == bool(part.has_schema):
        return
    present = keys.schema_of(db, part.node_id)
    if runs_it:
        keys.assign_schema(db, books, part.node_id, part.schema_id)
    elif present == part.schema_id:
        keys.assign_schema(db, books, part.node_id, part.earlier_schema_id)
    update_states.write(
        db, part.update_id, part.node_id, has_schema=int(runs_it), earlier_schema_id=present
    )
