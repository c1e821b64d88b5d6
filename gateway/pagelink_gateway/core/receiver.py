"""Frames go in through `Core.receive`. The times that it is given are steady.

What they need stored gathers in a batch, which the caller takes, commits, and hands back to
`finish`. Only `finish` sends ACKs. A chunk of an image stores nothing, and goes out at once.
"""

from collections.abc import Callable, Iterable
from itertools import count
from random import Random, SystemRandom

from pagelink_protocol import notices
from pagelink_protocol.errors import Drop, Refused
from pagelink_protocol.frames import UP, FrameType, claimed_node_id, parse_header
from pagelink_protocol.hello_limits import Challenges
from pagelink_protocol.keys import counter_of
from pagelink_protocol.sealing import FrameKey
from pagelink_protocol.signal_notes import SignalNote

from ..events import Alarm, Connected, Dropped, Event, NodeChanged, OldCounter
from ..payloads.codec import codec_for
from . import downlinks, node_warnings
from .batch import Batch, OneWayFrame, Outcome, Stated, make_record
from .directory import Directory
from .gathering import MAX_BATCH, Gathering, Uplink
from .key_news import KeyNews
from .live_session import Address, LiveSession, Pacing, Sender, SessionFacts
from .one_way_bodies import read_body
from .parts import Parts
from .peer import Peer
from .recall import LostSession, Recall, lost_form_of
from .tally import NO_NODE, Tally, Totals
from .transfers import Transfers
from .uplinks import HANDLERS

_UPDATE = FrameType.UPDATE
_UNTAGGED_OPEN_BYTES = 20
_SWEEP_INTERVAL_S = 30.0


class Core:
    def __init__(
        self,
        directory: Directory,
        name: str,
        *,
        lost_sessions: Iterable[LostSession] = (),
        random: Random | None = None,
        on_event: Callable[[Event], None] = lambda event: None,
        on_key: Callable[[int, FrameKey], None] = lambda node_id, key: None,
    ) -> None:
        self.totals = Totals()
        self._name = name
        self._random = random or SystemRandom()
        self._emit = on_event
        self._on_key = on_key
        self._peers = {node_id: Peer(record) for node_id, record in directory.nodes.items()}
        self._version = directory.version
        self._awaited, self._ticks = directory.awaited, directory.ticks
        self._recall = Recall(lost_sessions)
        self._challenges = Challenges(self._random)
        self._parts = Parts()
        self._key_news = KeyNews(self._live_session)
        self._transfers = Transfers(self._live_session, on_event)
        self._gathering = self._new_gathering()
        self._being_committed: list[Uplink] = []
        self._session_ids = count()
        self._tally = Tally()
        self._tally_taken_at = self._swept_at = 0.0
        self._handshaking: set[Peer] = set()

    @property
    def queued(self) -> int:
        """The frames that wait for a commit."""
        return len(self._gathering)

    @property
    def live_sessions(self) -> int:
        return sum(peer.live is not None for peer in self._peers.values())

    @property
    def update_bytes(self) -> int:
        return self._transfers.bytes_sent

    def receive(
        self,
        frame: bytes,
        link: Sender,
        address: Address,
        now: float,
        note: SignalNote | None = None,
    ) -> bool:
        """Whether the frame was a fresh one from a live session, or a one-way frame in order."""
        self.totals.frames += 1
        try:
            if len(frame) > link.mtu:
                raise Refused(Drop.OVERSIZE)
            kind, node_id, sequence = parse_header(frame, UP)
            peer = self._peers.get(node_id)
            if peer is None:
                raise Refused(Drop.UNKNOWN_NODE)
            if kind in HANDLERS:
                self._receive_in_session(peer, frame, kind, sequence, link, address, now)
                if note is not None and peer.live is not None:
                    self._tally.nodes[node_id].note = note
                    peer.live.pace_s = note.pace_s
            elif kind is FrameType.HELLO:
                self._greet(peer, frame, link, address, now)
                return False
            elif kind is FrameType.EXCHANGE:
                self._exchange(peer, frame, sequence, link, address, now)
                return False
            else:
                self._receive_one_way(peer, frame, kind, sequence, link.name, now, note)
        except Refused as refused:
            named = None if refused.reason is Drop.ECHO else claimed_node_id(frame)
            self.count_drop(refused.reason, link.name, now, named)
            if named is not None and refused.reason is Drop.RATE_LIMITED:
                self._challenge(named, link, address, now)
            elif named is not None and refused.reason in (Drop.NO_SESSION, Drop.BAD_TAG):
                self._recall.answer(named, link, address)
            return False
        return True

    def link_up(self, link: Sender, now: float, per_second: float, *, announce: bool) -> None:
        """Starts to call back the nodes that were on this link, at that many frames a second."""
        self._recall.link_up(link, per_second, announce, now)

    def count_drop(self, reason: Drop, link: str, now: float, node_id: int | None = None) -> None:
        known = node_id if node_id in self._peers else NO_NODE
        self._tally.count_drop(reason, link, known, now, node_id)
        self._announce_drop(reason, link, known)

    def take_batch(self, now: float, *, with_counters: bool = False) -> Batch:
        """Hand it back to `finish` or `fail` before taking another."""
        gathered, self._gathering = self._gathering, self._new_gathering()
        self._being_committed = gathered.uplinks
        # Counters cost a row for each node, so the more nodes are active, the longer they wait.
        patience_s = min(1.0, 0.1 + len(self._tally) / 1000)
        tally = None
        if self._tally and (with_counters or now - self._tally_taken_at >= patience_s):
            tally, self._tally = self._tally, Tally()
            self._tally_taken_at = now
        return gathered.freeze(self._name, tally, self._transfers.take_progress(now))

    def finish(self, batch: Batch, outcome: Outcome, now: float) -> None:
        uplinks, self._being_committed = self._being_committed, []
        self.totals.readings += outcome.stored
        self.totals.commits += bool(batch)
        if batch.tally is None:
            self._tally.absorb(outcome.corrections)
        for rejection in outcome.rejected:
            self._announce_drop(*rejection)
        for alarm in outcome.alarms:
            self._emit(alarm)
        for rotation in outcome.rotations:
            self._emit(rotation)
        sessions = {}
        if batch.reports or outcome.superseded:
            sessions = {uplink.session.facts.session_id: uplink.session for uplink in uplinks}
        self._note_descriptions(batch, outcome, sessions)
        for report in batch.reports:
            if isinstance(report, Stated) and report.session.forward_secret:
                self._review_keys(sessions[report.session.session_id], outcome.directory, now)
        if outcome.update_news is not None:
            self._transfers.learn(outcome.update_news, now)
        for session_id in outcome.reported:
            self._transfers.note_reported(sessions[session_id], now)
        ended = downlinks.acknowledge(uplinks, outcome, self._key_news, self._transfers, now)
        for session in (*ended, *map(sessions.__getitem__, outcome.superseded)):
            peer = self._peers.get(session.facts.node_id)
            if peer is not None and peer.live is session:
                peer.end_session()
        self._update(outcome.directory, now)
        self._tick(now)

    def fail(self, batch: Batch, now: float) -> None:
        """Acknowledges nothing. Readings that no node will send again stay for the next batch."""
        uplinks, self._being_committed = self._being_committed, []
        if batch.tally is not None:
            self._tally.absorb(batch.tally)
        self._tally_taken_at = 0.0
        unconfirmed = []
        for uplink in uplinks:
            if HANDLERS[uplink.kind].acknowledged:
                node_id = uplink.session.facts.node_id
                self.count_drop(Drop.STORE_FAILED, uplink.link.name, now, node_id)
            else:
                unconfirmed.append(uplink)
        self._gathering.take_over(batch, unconfirmed)

    def _greet(self, peer: Peer, hello: bytes, link: Sender, address: Address, now: float) -> None:
        origin, challenges = (link.name, address), self._challenges.valid(now)
        greeting = peer.sessions.greet(
            hello, peer.roots, now, self._random, origin, challenges, peer.record.retired
        )
        self._recall.note_hello(peer.record.node_id)
        if greeting.session is not None:
            self.totals.handshakes += 1
            self._handshaking.add(peer)
            greeting.session.tick = self._ticks
            if link.mtu < (needed := _UNTAGGED_OPEN_BYTES + greeting.session.root.tag_length):
                warning = node_warnings.mtu_too_small_to_connect(needed, link.mtu)
                self._emit(Alarm(peer.record.name, warning))
            self._on_key(peer.record.node_id, greeting.session.first_key)
        if greeting.counter_is_old:
            self._emit(OldCounter(peer.record.name, counter_of(hello)))
        link.send(greeting.welcome, address)
        if greeting.flooded:
            self._challenge(peer.record.node_id, link, address, now)

    def _exchange(
        self, peer: Peer, frame: bytes, sequence: int, link: Sender, address: Address, now: float
    ) -> None:
        reply = peer.sessions.exchange(frame, sequence, now, self._random)
        if reply.session_key is not None:
            self._on_key(peer.record.node_id, reply.session_key)
        link.send(reply.frame, address)

    def _challenge(self, node_id: int, link: Sender, address: Address, now: float) -> None:
        link.send(notices.challenge(node_id, self._challenges.present(now)), address)

    def _new_gathering(self) -> Gathering:
        return Gathering(self._version, self.count_drop, self._parts)

    def _receive_in_session(
        self,
        peer: Peer,
        frame: bytes,
        kind: FrameType,
        sequence: int,
        link: Sender,
        address: Address,
        now: float,
    ) -> None:
        keys, body = peer.sessions.open(frame, sequence, now)
        session = peer.live
        activity = self._tally.nodes[peer.record.node_id]
        if session is None or session.keys is not keys:
            if session is not None:
                self._parts.forget(session.facts.session_id)
            session_id = next(self._session_ids)
            session = peer.live = LiveSession(session_id, keys, peer.key_of(keys), link, address)
            activity.sessions += 1
            self._recall.note_session(peer.record.node_id)
        activity.frames += 1
        activity.last_heard, activity.link = now, link.name
        if sequence > session.highest_sequence:
            activity.missed += sequence - session.highest_sequence - 1
            session.highest_sequence, session.address = sequence, address
            if link is not session.link:
                session.move_to(link)
        else:
            activity.missed -= 1
            if HANDLERS[kind].in_order:
                raise Refused(Drop.LATE)

        if kind is _UPDATE and self._transfers.serve(session, body, now):
            return
        gathering = self._gathering
        if len(gathering.uplinks) >= MAX_BATCH:
            raise Refused(Drop.OVERLOADED)
        reference = HANDLERS[kind].take_in(session, body, gathering, now)
        gathering.uplinks.append(
            make_record(Uplink, (session, link, address, kind, reference, sequence))
        )

    def _receive_one_way(
        self,
        peer: Peer,
        frame: bytes,
        kind: FrameType,
        sequence: int,
        link: str,
        now: float,
        note: SignalNote | None,
    ) -> None:
        (key, frame_key, stream), body = peer.open_one_way(frame)
        node_id, first_of_boot = peer.record.node_id, kind is FrameType.ONE_WAY_FIRST
        self._on_key(node_id, frame_key)
        if carried := read_body(body, stream, sequence, first_of_boot, self._parts, now):
            tag = frame[-frame_key.tag_length :]
            self._gathering.add_one_way(
                OneWayFrame(key, link, stream, sequence, now, tag, *carried, note)
            )

    def _announce_drop(self, reason: Drop, link: str, node_id: int) -> None:
        self.totals.drops[reason] += 1
        peer = self._peers.get(node_id)
        self._emit(Dropped(reason, link, peer.record.name if peer else None))

    def _note_descriptions(
        self, batch: Batch, outcome: Outcome, sessions: dict[int, LiveSession]
    ) -> None:
        for session_id, description in outcome.known_descriptions.items():
            session = sessions[session_id]
            session.learn(codec=codec_for(description, session.facts.codec.schema))
            session.description_so_far, session.described = b"", True
        for report in batch.reports:
            if isinstance(report, Stated):
                facts = report.session
                sessions[facts.session_id].described |= report.state.description_hash is None
                if facts.session_id not in outcome.unanswered:
                    self._announce_connected(facts)

    def _review_keys(self, session: LiveSession, changes: Directory, now: float) -> None:
        node_id = session.facts.node_id
        peer = self._peers.get(node_id)
        if peer is not None and peer.live is session and not changes.whole:
            self._key_news.review(session, changes.nodes.get(node_id, peer.record), now)

    def _announce_connected(self, session: SessionFacts) -> None:
        if (peer := self._peers.get(session.node_id)) is not None:
            self._emit(Connected(peer.record.name, session.node_id, session.link_name))

    def _update(self, directory: Directory, now: float) -> None:
        seen_already = directory.version == self._version
        for node_id in self._awaited - directory.awaited:
            if (session := self._live_session(node_id)) is not None:
                session.pacing = Pacing()
        self._version, self._awaited = directory.version, directory.awaited
        self._ticks = directory.ticks
        if not self._gathering:
            self._gathering.version = directory.version
        if seen_already:
            return
        gone = []
        known = (self._peers[i].record for i in directory.nodes.keys() & self._peers.keys())
        old_names = {r.node_id: r.name for r in known if r.name != directory.nodes[r.node_id].name}
        if directory.whole:
            gone = [p.record for i, p in self._peers.items() if i not in directory.nodes]
            lost = (lost_form_of(peer.live) for peer in self._peers.values() if peer.live)
            self._recall.add(filter(None, lost), now)
            self._peers.clear()
        for node_id, record in directory.nodes.items():
            if not record.keys:
                self._peers.pop(node_id, None)
                gone.append(record)
                continue
            self._peers.setdefault(node_id, Peer(record)).update(record)
            if (session := self._live_session(node_id)) is not None:
                self._key_news.review(session, record, now)
            self._emit(NodeChanged(record.name, node_id, False, old_names.get(node_id)))
        for record in gone:
            self._emit(
                NodeChanged(record.name, record.node_id, True, old_names.get(record.node_id))
            )

    def _tick(self, now: float) -> None:
        for node_id in self._awaited:
            if (session := self._live_session(node_id)) is not None:
                downlinks.poll_if_due(session, now)
        self._recall.tick(now)
        self._key_news.tick(now)
        self._transfers.tick(now)
        if now - self._swept_at >= _SWEEP_INTERVAL_S:
            self._swept_at = now
            self._parts.expire(now)
            for peer in self._handshaking:
                peer.sessions.expire(now)
            self._handshaking = {
                peer for peer in self._handshaking if len(peer.sessions.pending) > 1
            }

    def _live_session(self, node_id: int) -> LiveSession | None:
        peer = self._peers.get(node_id)
        return None if peer is None else peer.live
