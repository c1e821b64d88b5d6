"""What an UPDATE frame changes, and how it is to be answered (SPEC section 21)."""

import secrets
from collections.abc import Iterable
from hashlib import sha512

from pagelink_protocol.firmware_messages import (
    FIRST_REFUSAL,
    FIRST_REVERT,
    TRANSFER_ID_LENGTH,
    Update,
    UpdateStatus,
)

from ..clock import Moment
from ..core.batch import UpdateStated
from ..core.update_plan import Answer, Fetch, Install, Progress, Wait
from ..model import NodeUpdateState as State
from . import streams
from . import update_reasons as reasons
from .database import Bookkeeping, Database
from .directory import announce_firmware
from .firmware_reports import decoded
from .update_states import UNDER_WAY, Part, finish, latest_part, move, write

_SALT_LENGTH = 16


def note_progress(db: Database, progress: Iterable[Progress], now: Moment) -> None:
    for each in progress:
        db.run(
            "UPDATE update_nodes SET bytes_done = ?, bytes_per_s = COALESCE(?, bytes_per_s),"
            " moved = ?, moved_steady = ?, moved_boot = ?"
            " WHERE update_id = ? AND node_id = ? AND transfer_id = ? AND state = 'fetching'",
            *(each.offset, each.bytes_per_s, *now, each.update_id, each.node_id, each.transfer_id),
        )


def note_update(db: Database, books: Bookkeeping, stated: UpdateStated, now: Moment) -> Answer:
    session, update = stated.session, stated.update
    part = latest_part(db, session.node_id)
    if part is None or part.state.finished or not streams.is_present(db, session):
        return Wait()
    report = decoded(
        db.value(
            "SELECT report FROM firmware WHERE node_id = ? AND stream = ?",
            *(session.node_id, session.stream),
        )
    )
    if report is None or report.update_facts is None:
        return Wait()
    length, is_ours = part.release.bytes_for(report), update.transfer_id == part.transfer_id
    if part.release.is_run_by(report):
        _note_new_version(db, books, part, update, now)
    elif is_ours and update.status >= FIRST_REFUSAL:
        _note_failure(db, books, part, update.status, now)
    elif is_ours and update.status == UpdateStatus.CONFIRMED:
        finish(db, books, part, State.REVERTED, reasons.OTHER_VERSION, now.wall, halts=True)
    elif update.status in (UpdateStatus.INSTALLING, UpdateStatus.ON_TRIAL):
        # If it is not ours, the node takes no offer until that has its outcome.
        if is_ours and part.state is not State.INSTALLING:
            move(db, books, part, State.INSTALLING, now, bytes_done=length)
    elif is_ours and update.status == UpdateStatus.COMPLETE and part.state is State.INSTALLING:
        return Install(update.transfer_id, length)
    elif not part.is_running:
        # It was told to install, and has since been flashed by wire.
        finish(db, books, part, State.CANCELLED, reasons.CANCELLED, now.wall)
    else:
        return _go_on(db, books, part, stated, 1 - report.update_facts.running_slot, now)
    return Wait()


def _note_new_version(
    db: Database, books: Bookkeeping, part: Part, update: Update, now: Moment
) -> None:
    if update.status == UpdateStatus.ON_TRIAL:
        move(db, books, part, State.ON_TRIAL, now, transfer_id=update.transfer_id)
    elif (update.transfer_id, update.status) == (part.transfer_id, UpdateStatus.CONFIRMED):
        db.run("UPDATE updates SET proven = 1 WHERE id = ?", part.update_id)
        finish(db, books, part, State.DONE, reasons.NONE, now.wall)
    else:
        # It got the version some other way, which proves nothing about these images.
        write(db, part.update_id, part.node_id, bytes_done=0, bytes_total=0)
        finish(db, books, part, State.DONE, reasons.ALREADY_RUNS, now.wall)


def _note_failure(db: Database, books: Bookkeeping, part: Part, status: int, now: Moment) -> None:
    _draw_salt(db, part.node_id)
    state = State.REVERTED if status >= FIRST_REVERT else State.REFUSED
    halts = state is State.REVERTED or not part.proven
    finish(db, books, part, state, reasons.of_failure(status), now.wall, halts=halts)


def _go_on(
    db: Database, books: Bookkeeping, part: Part, stated: UpdateStated, slot: int, now: Moment
) -> Answer:
    update = stated.update
    is_complete = (update.transfer_id, update.status) == (part.transfer_id, UpdateStatus.COMPLETE)
    has_turn = stated.turn_s is not None or is_complete
    if not has_turn or not (part.proven or _take_first_place(db, books, part, now)):
        if part.state is not State.WAITING:
            move(db, books, part, State.WAITING, now)
        return Wait(for_first_node=has_turn)
    image: bytes = db.value(
        "SELECT image FROM update_images WHERE update_id = ? AND slot = ?", part.update_id, slot
    )
    salt = db.value("SELECT salt FROM firmware WHERE node_id = ?", part.node_id)
    transfer_id = _transfer_id(salt or _draw_salt(db, part.node_id), image)
    can_resume = update.status in (UpdateStatus.FETCHING, UpdateStatus.COMPLETE)
    if update.transfer_id == transfer_id and not can_resume:
        # The outcome of an earlier transfer, which a restore has made the store forget.
        transfer_id = _transfer_id(_draw_salt(db, part.node_id), image)
    facts = {"transfer_id": transfer_id, "bytes_total": len(image), "turn_s": stated.turn_s or 0}
    if (update.transfer_id, update.status) == (transfer_id, UpdateStatus.COMPLETE):
        move(db, books, part, State.INSTALLING, now, bytes_done=len(image), **facts)
        return Install(transfer_id, len(image))
    offset = min(update.offset, len(image)) if update.transfer_id == transfer_id else 0
    move(db, books, part, State.FETCHING, now, bytes_done=offset, **facts)
    return Fetch(transfer_id, image)


def _take_first_place(db: Database, books: Bookkeeping, part: Part, now: Moment) -> bool:
    """A node that has fallen silent loses it, unless it has been told to install."""
    others = db.rows(
        "SELECT node_id, state, turn_s, moved, moved_steady, moved_boot FROM update_nodes"
        f" WHERE update_id = ? AND {UNDER_WAY} AND node_id <> ?",
        *(part.update_id, part.node_id),
    )
    for _, state, turn_s, *moved in others:
        if state != State.FETCHING or now.since(Moment(*moved)) < turn_s:
            return False
    for node_id, *_ in others:
        write(db, part.update_id, node_id, state=str(State.WAITING))
        announce_firmware(db, books, node_id)
    return True


def _draw_salt(db: Database, node_id: int) -> bytes:
    salt = secrets.token_bytes(_SALT_LENGTH)
    db.run("UPDATE firmware SET salt = ? WHERE node_id = ?", salt, node_id)
    return salt


def _transfer_id(salt: bytes, image: bytes) -> bytes:
    return sha512(salt + image).digest()[:TRANSFER_ID_LENGTH]
