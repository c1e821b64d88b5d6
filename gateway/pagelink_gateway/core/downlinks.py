"""What the gateway seals after a commit: ACKs, commands, polls and new keys."""

from collections.abc import Iterable

from pagelink_protocol import messages
from pagelink_protocol.errors import KeyExhausted
from pagelink_protocol.frames import FrameType
from pagelink_protocol.key_messages import KEY_PART_LENGTH, KeyPart

from .batch import NumberedCommand, Outcome
from .gathering import Uplink
from .key_news import KeyNews
from .live_session import LiveSession, Pacing
from .transfers import Transfers
from .uplinks import HANDLERS

_ACK, _OPEN = FrameType.ACK, FrameType.OPEN
_PLAINLY_ACKNOWLEDGED = frozenset(HANDLERS) - {
    FrameType.STATE,
    FrameType.REOPEN,
    FrameType.KEY_REQUEST,
    FrameType.UPDATE,
}
_NO_CALL_FOR_UPDATE = frozenset({_OPEN, FrameType.KEY_REQUEST, FrameType.UPDATE})
_SHARE_OF_LIFE = 7 / 8
"""Of what remains, since the node's clock may be slow."""
_ACKNOWLEDGED = frozenset(kind for kind, handler in HANDLERS.items() if handler.acknowledged)
_FIRST_POLL_GAP_S = 2.0
_LONGEST_GAP_S = 30.0
_PROMPT_OFFERS = 4


def acknowledge(
    uplinks: Iterable[Uplink], outcome: Outcome, news: KeyNews, transfers: Transfers, now: float
) -> list[LiveSession]:
    """Answers frames that are on disk. Returns the sessions whose numbers have run out."""
    exhausted = []
    unanswered, commands, tasks = outcome.unanswered, outcome.commands, transfers.tasks
    for uplink in uplinks:
        session, link, address, kind, reference, _ = uplink
        if kind not in _ACKNOWLEDGED or (unanswered and session.facts.session_id in unanswered):
            continue
        command = commands.get(session.facts.session_id) if commands else None
        flags = news.flags_for(session, now) if session.key_news and kind is not _OPEN else 0
        if tasks and session.facts.node_id in tasks and kind not in _NO_CALL_FOR_UPDATE:
            flags |= transfers.flags_for(session, now)
        try:
            if command and HANDLERS[kind].shows_ready and _is_due(command, session.pacing, now):
                _send_command(uplink, command, flags, now)
            elif kind in _PLAINLY_ACKNOWLEDGED:
                ack = messages.pack_ack(flags, kind, reference)
                link.send(session.keys.sealer.seal(_ACK, ack), address)
            elif kind is FrameType.KEY_REQUEST:
                _send_key_part(uplink)
            elif kind is FrameType.UPDATE:
                if decided := outcome.update_answers.get((session.facts.session_id, reference)):
                    transfers.answer(session, reference, *decided, now)
            else:
                ack = _ack_with_news(uplink, outcome, flags)
                link.send(session.keys.sealer.seal(_ACK, ack), address)
        except KeyExhausted:
            exhausted.append(session)
    return exhausted


def poll_if_due(session: LiveSession, now: float) -> None:
    """Prompts a listening node for an uplink, which a command can then name."""
    state, pacing, sealer = session.facts.state, session.pacing, session.keys.sealer
    if not (session.described and state and state.listens):
        return
    if now < pacing.next_poll or sealer.exhausted:
        return
    pacing.poll_gap_s = min(max(2 * pacing.poll_gap_s, _FIRST_POLL_GAP_S), _LONGEST_GAP_S)
    pacing.next_poll = now + session.poll_gap_s(pacing.poll_gap_s)
    session.link.send(sealer.seal(FrameType.POLL, b""), session.address)


def _send_key_part(uplink: Uplink) -> None:
    session, position = uplink.session, uplink.reference
    if session.offer is not None:
        part = KeyPart(position, session.offer.root.secret[position : position + KEY_PART_LENGTH])
        frame = session.keys.sealer.seal(FrameType.KEY_PART, part.encode())
        uplink.link.send(frame, uplink.address)


def _ack_with_news(uplink: Uplink, outcome: Outcome, flags: int) -> bytes:
    session, kind, reference = uplink.session, uplink.kind, uplink.reference
    if kind is FrameType.REOPEN:
        mark = outcome.high_water_marks[session.facts.session_id, uplink.sequence]
        return messages.Ack(flags, kind, reference, mark).encode()
    flags |= 0 if session.described else messages.SEND_DESCRIPTION
    facts = session.facts
    if facts.has(messages.Extension.REPORT) and not session.reported:
        flags |= messages.SEND_REPORT
    # A batch fills the node's MTU, so none would pass a link with a smaller one.
    if facts.state and facts.state.mtu <= facts.link_mtu and facts.has(messages.Extension.BATCHES):
        flags |= messages.KNOWS_BATCHES
    return messages.pack_ack(flags, kind, reference)


def _life_ms(command: NumberedCommand, now: float) -> int:
    return int((command.expires - now) * 1000 * _SHARE_OF_LIFE)


def _is_due(command: NumberedCommand, pacing: Pacing, now: float) -> bool:
    is_new = command.number != pacing.offered_number
    return _life_ms(command, now) >= messages.SHORTEST_LIFE_MS and (
        is_new or now >= pacing.next_offer
    )


def _send_command(uplink: Uplink, command: NumberedCommand, flags: int, now: float) -> None:
    session = uplink.session
    session.note_command(command.number)
    # A node that misses an announced command asks again at once, so only we can slow that down.
    offers = session.pacing.offers + 1 if command.number == session.pacing.offered_number else 1
    rest_s = 0.0
    if offers >= _PROMPT_OFFERS:
        rest_s = min(2.0 ** min(offers - _PROMPT_OFFERS, 8), _LONGEST_GAP_S)
    session.pacing = Pacing(
        next_poll=now + session.poll_gap_s(max(rest_s, _FIRST_POLL_GAP_S)),
        offered_number=command.number,
        offers=offers,
        next_offer=now + rest_s,
    )
    ack = messages.pack_ack(flags | messages.COMMAND_FOLLOWS, uplink.kind, uplink.reference)
    fields = command.number, uplink.sequence, command.content, command.payload
    if session.facts.has(messages.Extension.TIMED_COMMANDS):
        frame = (
            FrameType.TIMED_COMMAND,
            messages.TimedCommand(*fields, _life_ms(command, now)).encode(),
        )
    else:
        frame = FrameType.COMMAND, messages.Command(*fields).encode()
    for kind, plaintext in ((_ACK, ack), frame):
        uplink.link.send(session.keys.sealer.seal(kind, plaintext), uplink.address)
