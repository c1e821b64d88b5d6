"""Committing one-way frames with their replay marks (SPEC section 7)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pagelink_protocol.errors import Drop
from pagelink_protocol.one_way import WARN_FROM_SEQUENCE, count_lost, judge_old_frame

from ..clock import Moment
from ..core import node_warnings
from ..core.batch import OneWayFrame, Outcome
from . import keys, losses, nodes, readings
from .database import Bookkeeping, Database
from .directory import announce_change
from .fingerprints import holds
from .retention import KEPT_TAG_BYTES


def commit(
    db: Database, books: Bookkeeping, frames: Sequence[OneWayFrame], outcome: Outcome, now: Moment
) -> None:
    by_key: defaultdict[tuple[int, int, bytes], list[OneWayFrame]] = defaultdict(list)
    for frame in frames:
        by_key[frame.key.root.node_id, frame.key.generation, frame.stream].append(frame)
    for key in sorted(by_key):
        _commit_under_one_key(db, books, by_key[key], outcome, now)


def _commit_under_one_key(
    db: Database, books: Bookkeeping, frames: Sequence[OneWayFrame], outcome: Outcome, now: Moment
) -> None:
    key = frames[0].key
    node_id = key.root.node_id
    this_key = "node_id = ? AND generation = ?", node_id, key.generation
    row = db.row(
        "SELECT secret, mark, boot_began, sends_parts, burnt, description_hash FROM keys"
        f" WHERE {this_key[0]}",
        *this_key[1:],
    )
    secret, first_mark, boot_began, sends_parts, was_burnt, digest = row or (None, -1, 0, 0, 0, 0)
    is_valid = holds(secret, key.root.secret)
    mark, burnt = first_mark, was_burnt
    lost, reboots, unsure = 0, 0, False
    fresh: dict[int, readings.ReadingRow] = {}
    for frame in frames:
        reason = None
        if not is_valid:
            reason = Drop.REVOKED
        elif burnt:
            reason = Drop.KEY_BURNT
        elif frame.first_number <= mark:
            tag = fresh[frame.sequence].tag if frame.sequence in fresh else _stored_tag(db, frame)
            reason = judge_old_frame(frame.tag[: len(tag or b"")], tag)
            burnt = int(reason is Drop.KEY_BURNT)
        if reason is not None:
            outcome.reject(reason, frame.link, node_id, frame.received)
            continue
        sends_parts |= frame.in_parts
        missing = count_lost(frame.first_number, mark, frame.first_of_boot, boot_began)
        missing = min(missing, 1) if sends_parts else missing
        lost, unsure = lost + missing, unsure or missing < frame.first_number - mark - 1
        if frame.first_of_boot:
            reboots += mark >= 0
            boot_began = frame.first_number
        mark = frame.sequence
        _count(frame, outcome)
        fresh |= {row.message: row for row in _rows(frame, digest, boot_began)}
        if not frame.readings:
            lost += 1
            tag_row = node_id, key.generation, mark, frame.tag[:KEPT_TAG_BYTES]
            db.insert("pruned_tags (node_id, generation, message, tag)", [tag_row])
    if (mark, burnt) == (first_mark, was_burnt):
        return
    readings.insert(db, books, list(fresh.values()), now)
    outcome.stored += len(fresh)
    db.run(
        f"UPDATE keys SET mark = ?, boot_began = ?, sends_parts = ?, burnt = ? WHERE {this_key[0]}",
        *(mark, boot_began, int(sends_parts), burnt, *this_key[1:]),
    )
    losses.add(db, node_id, lost, reboots, unsure)
    outcome.corrections.nodes[node_id].missed += lost
    if first_mark < 0 and keys.note_heard(db, books, node_id, key.generation):
        db.run("UPDATE nodes SET description_hash = ? WHERE node_id = ?", digest, node_id)
        announce_change(db, books, node_id)
    if burnt:
        announce_change(db, books, node_id)
        outcome.alarms.append(nodes.alarm(db, node_id, node_warnings.BURNT))
    elif first_mark < WARN_FROM_SEQUENCE <= mark:
        outcome.alarms.append(nodes.alarm(db, node_id, node_warnings.running_out(mark)))


def _rows(
    frame: OneWayFrame, digest: int | None, boot_began: int | None
) -> Iterator[readings.ReadingRow]:
    """The frame's own number is that of its last reading, which keeps its tag."""
    origin = frame.key.root.node_id, frame.key.generation, frame.stream
    for message, reading in enumerate(frame.readings, frame.sequence + 1 - len(frame.readings)):
        tag = frame.tag if message == frame.sequence else None
        yield readings.ReadingRow(
            *origin, message, frame.received, *reading, digest, tag, boot_began=boot_began
        )


def _stored_tag(db: Database, frame: OneWayFrame) -> bytes | None:
    """Or its start, if retention has deleted the reading."""
    tag: bytes | None = db.value(
        "SELECT tag FROM readings WHERE node_id = ? AND stream = ? AND message = ?",
        frame.key.root.node_id,
        frame.stream,
        frame.sequence,
    ) or db.value(
        "SELECT tag FROM pruned_tags WHERE node_id = ? AND generation = ? AND message = ?",
        frame.key.root.node_id,
        frame.key.generation,
        frame.sequence,
    )
    return tag


def _count(frame: OneWayFrame, outcome: Outcome) -> None:
    """The core leaves this to the store, since a replay must not make a node look alive."""
    node_id = frame.key.root.node_id
    activity = outcome.corrections.nodes[node_id]
    activity.last_heard, activity.link = frame.received, frame.link
    activity.note = frame.note or activity.note
    activity.frames += 1
    activity.sessions += frame.first_of_boot
    for _, content, payload in frame.readings:
        if not frame.key.codec.can_decode(content, payload):
            outcome.reject(Drop.UNDECODABLE_PAYLOAD, frame.link, node_id, frame.received)
