"""What each frame of a session adds to the batch, and how it is answered (SPEC section 6)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pagelink_protocol import backlog, batches, messages
from pagelink_protocol.channels import description_hash
from pagelink_protocol.errors import Drop, FormatError, Refused
from pagelink_protocol.firmware_messages import Firmware, FirmwareReport, Update
from pagelink_protocol.frames import FrameType
from pagelink_protocol.key_messages import KEY_PART_LENGTH, KeyRequest

from ..payloads.codec import codec_for
from .batch import (
    BootDescribed,
    ClockTied,
    CommandRan,
    Described,
    Heartbeat,
    KeyFetched,
    LoggedReadings,
    NewReading,
    Opened,
    Reopened,
    Report,
    Reported,
    Stated,
    UpdateStated,
    make_record,
)
from .gathering import Gathering
from .live_session import LiveSession, LoggedBoot
from .recall import lost_form_of


def _open(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    stream, base = opening = messages.Open.decode(body)
    if session.facts.stream and opening != (session.facts.stream, session.facts.base):
        raise Refused(Drop.MALFORMED)
    session.learn(stream=stream, base=base)
    batch.reports.append(Opened(session.facts))
    return 0


def _state(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    state, earlier = messages.State.decode(body), session.facts.state
    if not session.facts.stream:
        raise Refused(Drop.NOT_OPEN)
    if earlier is not None and state.description_hash != earlier.description_hash:
        raise Refused(Drop.MALFORMED)
    session.learn(state=state)
    session.note_command(state.mark)
    batch.reports.append(Stated(session.facts, state, lost_form_of(session)))
    return 0


def _describe(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    offset, total, part = messages.Describe.decode(body)
    facts, expected_hash = session.facts, _stated(session).description_hash
    report = Report(facts)
    if not session.described:
        if offset == len(session.description_so_far):
            session.description_so_far += part
        elif not session.description_so_far.startswith(part, offset):
            raise Refused(Drop.MALFORMED)
        if offset + len(part) == total:
            if _is_usable(session.description_so_far, expected_hash):
                report = Described(facts, session.description_so_far)
            else:
                session.description_so_far, session.described = b"", True
                batch.count_drop(Drop.BAD_DESCRIPTION, facts.link_name, now, facts.node_id)
    batch.reports.append(report)
    return offset


def _reading(
    session: LiveSession, body: bytes, batch: Gathering, now: float, confirmed: bool = True
) -> int:
    offset, content, age_ms, payload = messages.unpack_reading(body)
    facts = session.facts
    if facts.state is None:
        raise Refused(Drop.NOT_OPEN)
    if not facts.codec.can_decode(content, payload):
        batch.count_drop(Drop.UNDECODABLE_PAYLOAD, facts.link_name, now, facts.node_id)
    fields = facts, facts.base + offset, now, age_ms, content, payload, confirmed
    batch.readings.append(make_record(NewReading, fields))
    return offset


def _heartbeat(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    heartbeat = messages.Heartbeat.decode(body)
    _stated(session)
    batch.reports.append(Heartbeat(session.facts, heartbeat.lost))
    return heartbeat.reference


def _result(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    result = messages.Result.decode(body)
    _stated(session)
    session.note_command(result.number)
    batch.reports.append(CommandRan(session.facts, result))
    return result.number


def _batch(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    flags, offset, ticks, encoded = batches.Batch.decode(body)
    _stated(session)
    facts = session.facts
    if flags & batches.AFTER_PARTS:
        encoded = batch.parts.joined_with(facts.session_id, encoded)
    entries = batches.decode_entries(encoded)
    batch.make_room(len(entries))
    if flags & batches.FROM_BACKLOG:
        if session.reopened is None or session.logged_boot is None:
            raise Refused(Drop.NOT_OPEN)
        first = session.reopened.base + offset
        batch.reports.append(LoggedReadings(facts, session.logged_boot, first, ticks, entries, now))
        return session.highest_sequence
    for message, (later, content, payload) in enumerate(entries, facts.base + offset):
        if not facts.codec.can_decode(content, payload):
            batch.count_drop(Drop.UNDECODABLE_PAYLOAD, facts.link_name, now, facts.node_id)
        age_ms = max(0, ticks - later) * batches.TICK_MS
        batch.readings.append(NewReading(facts, message, now, age_ms, content, payload, True))
    return session.highest_sequence


def _part(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    part = batches.Part.decode(body)
    _stated(session)
    batch.parts.add(session.facts.session_id, part, session.highest_sequence, now)
    batch.reports.append(Report(session.facts))
    return session.highest_sequence


def _reopen(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    reopen = backlog.Reopen.decode(body)
    _stated(session)
    if session.reopened is None or session.reopened.stream_id != reopen.stream_id:
        session.logged_boot = None
    session.reopened = reopen
    batch.reports.append(Reopened(session.facts, reopen, session.highest_sequence))
    return session.highest_sequence


def _boot(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    digest, elapsed, length = backlog.Boot.decode(body)
    if session.reopened is None:
        raise Refused(Drop.NOT_OPEN)
    boot = LoggedBoot(session.reopened.stream_id, digest or None, elapsed, length, now)
    session.logged_boot = boot
    batch.reports.append(BootDescribed(session.facts, boot))
    return session.highest_sequence


def _clock(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    clock = backlog.Clock.decode(body)
    _stated(session)
    batch.reports.append(ClockTied(session.facts, clock, now))
    return session.highest_sequence


def _key_request(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    (position,), offer = KeyRequest.decode(body), session.offer
    _stated(session)
    if offer is None or position >= len(offer.root.secret):
        raise Refused(Drop.MALFORMED)
    is_last = position + KEY_PART_LENGTH == len(offer.root.secret)
    facts = session.facts
    batch.reports.append(KeyFetched(facts, offer.generation) if is_last else Report(facts))
    return position


def _firmware(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    position, reset_cause, part = Firmware.decode(body)
    _stated(session)
    facts, report = session.facts, session.report_so_far
    if position == len(report):
        report += part
    if not report.startswith(part, position) or len(report) > report[0]:
        raise Refused(Drop.MALFORMED)
    session.report_so_far = report
    if position + len(part) < report[0]:
        batch.reports.append(Report(facts))
        return position
    try:
        FirmwareReport.decode(report)
    except Refused as refused:
        # It is acknowledged all the same, since the node's readings wait behind it.
        batch.count_drop(refused.reason, facts.link_name, now, facts.node_id)
        report = b""
    batch.reports.append(Reported(facts, report, reset_cause))
    return position


def _update(session: LiveSession, body: bytes, batch: Gathering, now: float) -> int:
    update, sequence = Update.decode(body), session.highest_sequence
    _stated(session)
    batch.reports.append(UpdateStated(session.facts, update, sequence, session.turn_s))
    return sequence


def _stated(session: LiveSession) -> messages.State:
    if session.facts.state is None:
        raise Refused(Drop.NOT_OPEN)
    return session.facts.state


def _is_usable(description: bytes, expected_hash: int | None) -> bool:
    try:
        codec_for(description, None)
    except FormatError:
        return False
    return description_hash(description) == expected_hash


class Handler(NamedTuple):
    take_in: Callable[[LiveSession, bytes, Gathering, float], int]
    """Returns the reference for the frame's ACK, or raises `Refused`."""
    acknowledged: bool = True
    shows_ready: bool = False
    """A node that sends it is ready, so a command may follow the ACK."""
    in_order: bool = False
    """It is dropped if a later frame has overtaken it. So its number is the session's highest."""


HANDLERS: dict[FrameType, Handler] = {
    FrameType.OPEN: Handler(_open),
    FrameType.STATE: Handler(_state),
    FrameType.DESCRIBE: Handler(_describe),
    FrameType.READING: Handler(_reading, shows_ready=True),
    FrameType.READING_UNCONFIRMED: Handler(partial(_reading, confirmed=False), acknowledged=False),
    FrameType.HEARTBEAT: Handler(_heartbeat, shows_ready=True),
    FrameType.RESULT: Handler(_result, shows_ready=True),
    FrameType.BATCH: Handler(_batch, shows_ready=True, in_order=True),
    FrameType.PART: Handler(_part, in_order=True),
    FrameType.REOPEN: Handler(_reopen, in_order=True),
    FrameType.BOOT: Handler(_boot, in_order=True),
    FrameType.CLOCK: Handler(_clock, in_order=True),
    FrameType.KEY_REQUEST: Handler(_key_request),
    FrameType.FIRMWARE: Handler(_firmware),
    FrameType.UPDATE: Handler(_update, in_order=True),
}
