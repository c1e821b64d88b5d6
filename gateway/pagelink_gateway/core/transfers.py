"""Answering UPDATE frames (SPEC section 21). A chunk goes out at once, and waits for no commit."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from pagelink_protocol.firmware_messages import (
    CHUNK_ALIGNMENT,
    CHUNK_PREFIX_LENGTH,
    Chunk,
    Offer,
    Update,
    UpdateStatus,
    rest_of_at_least,
)
from pagelink_protocol.frames import FrameType
from pagelink_protocol.messages import SEND_UPDATE, pack_ack
from pagelink_protocol.room import body_room

from ..events import Event, FirmwareChanged, UpdateOutcome
from ..model import NodeUpdateState
from .live_session import LiveSession, UpdateCalls
from .update_calls import Caller
from .update_plan import Answer, Fetch, Install, Progress, Task, UpdateNews, Wait
from .update_turns import Turn, Turns, turn_s

_PROGRESS_EVERY_S = 1.0
_RATE_SAMPLES = 30


@dataclass(slots=True)
class _Transfer:
    """It lasts for one turn in one session."""

    session: LiveSession
    turn: Turn
    update_id: int
    transfer_id: bytes
    image: bytes
    offset: int = -1
    samples: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=_RATE_SAMPLES))
    bytes_per_s: float | None = None

    def move_to(self, offset: int, now: float) -> None:
        if offset < self.offset:
            self.samples.clear()
        self.offset = offset
        if not self.samples or now - self.samples[-1][0] >= _PROGRESS_EVERY_S:
            self.samples.append((now, offset))
        since, earlier_offset = self.samples[0]
        if now > since:
            self.bytes_per_s = (offset - earlier_offset) / (now - since)


class Transfers:
    def __init__(
        self, live_session: Callable[[int], LiveSession | None], emit: Callable[[Event], None]
    ) -> None:
        self._live_session, self._emit = live_session, emit
        self._turns = Turns()
        self._caller = Caller(self._turns, live_session)
        self.tasks = self._turns.tasks
        self.bytes_sent = 0
        self._transfers: dict[int, _Transfer] = {}
        self._moved: dict[int, _Transfer] = {}
        self._progress_taken_at = -math.inf

    def learn(self, news: UpdateNews, now: float) -> None:
        for event in news.events:
            self._emit(event)
            update = event.update if isinstance(event, FirmwareChanged) else None
            if update is not None and update.finished and update.node_id in self.tasks:
                self._emit(UpdateOutcome(update))
        for node_id in self._turns.learn(news):
            if (session := self._live_session(node_id)) is not None and session.reported:
                self._caller.begin(session, now)

    def note_reported(self, session: LiveSession, now: float) -> None:
        session.reported = True
        if session.facts.node_id in self.tasks:
            self._caller.begin(session, now)

    def flags_for(self, session: LiveSession, now: float) -> int:
        task = self.tasks.get(session.facts.node_id)
        if task is None or self._under_way(session, now):
            return 0
        return SEND_UPDATE * self._caller.may_ask(session, task, now)

    def serve(self, session: LiveSession, body: bytes, now: float) -> bool:
        """Whether it has answered the frame. If not, the store must, by `session.turn_s`."""
        update, task = Update.decode(body), self.tasks.get(session.facts.node_id)
        transfer = self._under_way(session, now)
        if transfer and _asks_for_chunk(update, transfer) and not session.keys.sealer.exhausted:
            self._send_chunk(transfer, update.offset, session.highest_sequence, now)
            return True
        has_turn = task and task.needs_turn and self._caller.may_ask(session, task, now)
        session.turn_s = turn_s(session) if has_turn else None
        return False

    def answer(
        self, session: LiveSession, sequence: int, update: Update, answer: Answer, now: float
    ) -> None:
        """What the store has decided and committed. Call `learn` first."""
        task = self.tasks.get(session.facts.node_id)
        if isinstance(answer, Install):
            _send(session, FrameType.OFFER, Offer(sequence, *answer).encode())
            self._caller.pause(session, now)
            return
        if (
            isinstance(answer, Fetch)
            and task
            and (fetch := self._begin(session, task, answer, now))
        ):
            if update.transfer_id != fetch.transfer_id:
                offer = Offer(sequence, fetch.transfer_id, len(fetch.image))
                _send(session, FrameType.OFFER, offer.encode())
                return
            if _asks_for_chunk(update, fetch):
                self._send_chunk(fetch, update.offset, sequence, now)
                return
        _send(session, FrameType.ACK, pack_ack(0, FrameType.UPDATE, sequence))
        if task is not None:
            self._turns.give_up(session.facts.node_id)
            self._caller.pause(session, now)
            if answer == Wait(for_first_node=True):
                self._turns.note_first_node_elsewhere(session, task, now)

    def take_progress(self, now: float) -> tuple[Progress, ...]:
        if not self._moved or now - self._progress_taken_at < _PROGRESS_EVERY_S:
            return ()
        moved, self._moved, self._progress_taken_at = self._moved, {}, now
        return tuple(
            Progress(node_id, each.update_id, each.transfer_id, each.offset, each.bytes_per_s)
            for node_id, each in moved.items()
        )

    def tick(self, now: float) -> None:
        self._caller.tick(now)
        if self._transfers:
            self._transfers = {i: t for i, t in self._transfers.items() if t.turn.until > now}

    def _under_way(self, session: LiveSession, now: float) -> _Transfer | None:
        transfer = self._transfers.get(session.facts.node_id)
        if transfer is None or transfer.session is not session:
            return None
        return transfer if transfer.turn is self._turns.held_by(session, now) else None

    def _begin(
        self, session: LiveSession, task: Task, fetch: Fetch, now: float
    ) -> _Transfer | None:
        turn = self._turns.held_by(session, now)
        if turn is None or task.state is not NodeUpdateState.FETCHING:
            return None
        transfer = self._under_way(session, now)
        if transfer is None or transfer.transfer_id != fetch.transfer_id:
            in_memory = (each.image for each in self._transfers.values())
            image = next(filter(fetch.image.__eq__, in_memory), fetch.image)
            transfer = _Transfer(session, turn, task.update_id, fetch.transfer_id, image)
            self._transfers[session.facts.node_id] = transfer
            if turn.offset is None:
                turn.until = now + turn_s(session)
            self._pause_after_turn(transfer)
        return transfer

    def _pause_after_turn(self, transfer: _Transfer) -> None:
        """If the turn lapses, others get the next one."""
        transfer.session.update_calls = UpdateCalls()
        self._caller.pause(transfer.session, transfer.turn.until)

    def _send_chunk(self, transfer: _Transfer, offset: int, sequence: int, now: float) -> None:
        session, facts = transfer.session, transfer.session.facts
        if offset != transfer.offset:
            transfer.move_to(offset, now)
            self._moved[facts.node_id] = transfer
            self._turns.note_request(transfer.turn, session, offset, now)
            self._pause_after_turn(transfer)
        room = max(body_room(facts.mtu, facts.tag_length) - CHUNK_PREFIX_LENGTH, CHUNK_ALIGNMENT)
        part = transfer.image[offset : offset + room - room % CHUNK_ALIGNMENT]
        chunk = Chunk(sequence, rest_of_at_least(2 * session.pace_s), part)
        _send(session, FrameType.CHUNK, chunk.encode())
        self.bytes_sent += len(part)


def _asks_for_chunk(update: Update, transfer: _Transfer) -> bool:
    is_fetching = update.status == UpdateStatus.FETCHING and update.offset < len(transfer.image)
    return is_fetching and update.transfer_id == transfer.transfer_id


def _send(session: LiveSession, kind: FrameType, body: bytes) -> None:
    session.link.send(session.keys.sealer.seal(kind, body), session.address)
