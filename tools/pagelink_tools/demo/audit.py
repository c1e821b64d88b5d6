"""Follows one node's traffic with its key, and holds the link to its promises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pagelink_gateway.model import Reading
from pagelink_protocol.errors import Refused
from pagelink_protocol.firmware_messages import Update
from pagelink_protocol.frames import TRAITS, FrameType, Protection, direction_of, parse_header
from pagelink_protocol.identity import Identity, Mode
from pagelink_protocol.key_messages import Exchange
from pagelink_protocol.keys import counter_of, nonce_of
from pagelink_protocol.sealing import FrameKey
from pagelink_tools.demo.ledger import Bookkeeper, Ledger, ReadingId

_EXCHANGE_TYPES = (FrameType.EXCHANGE, FrameType.EXCHANGE_REPLY)


@dataclass
class _Session:
    key: FrameKey
    bookkeeper: Bookkeeper
    for_exchange: bool = False
    """The root key of a forward-secret node yields it, so it must seal no data."""
    used: set[tuple[int, int]] = field(default_factory=set)


class Audit:
    """Give it every frame once, as it was sent. `on_key` is told each key that comes into being.

    It derives the keys from the handshakes itself, and so does not take the gateway's word.
    The exception is a key that an exchange gives, which nobody can derive. `exchanged` tells those.
    """

    def __init__(
        self,
        identity: Identity,
        on_key: Callable[[FrameKey], None] = lambda key: None,
        exchanged: Callable[[], Iterable[FrameKey]] = tuple,
    ) -> None:
        self.violations: list[str] = []
        self.sealed_frames = 0
        self.ledger = Ledger()
        self.on_update: Callable[[Update], None] = lambda update: None
        self._identity = identity
        self._on_key, self._exchanged = on_key, exchanged
        self._public_keys: dict[bytes, _Session] = {}
        self._hellos: list[bytes] = []
        self._sessions: dict[bytes, _Session] = {}
        if identity.mode is Mode.ONE_WAY:
            self._add_session(identity.frame_key(), stream=identity.binding.hex() + "00")

    @property
    def keys(self) -> int:
        return len(self._sessions)

    def observe(self, frame: bytes) -> FrameType | None:
        try:
            direction = direction_of(frame)
            kind, _, sequence = parse_header(frame, direction)
            if kind is FrameType.HELLO:
                self._hello(frame)
            elif kind is FrameType.WELCOME:
                self._welcome(frame)
            elif TRAITS[kind].protection is not Protection.NONE:
                self._sealed(frame, kind, direction, sequence)
        except (Refused, LookupError):
            self.violations.append(f"A malformed frame was sent: {frame.hex()}.")
            return None
        return kind

    def compare(self, stored: Iterable[Reading]) -> None:
        """Checks all that the store gained from this node against what was on the wire."""
        seen: set[ReadingId] = set()
        for reading in stored:
            identifier = reading.stream, reading.message
            if identifier in seen:
                self.violations.append(f"Reading {reading.id} is stored twice.")
            elif self.ledger.sent.get(identifier) != reading.payload:
                self.violations.append(f"Reading {reading.id} is not what the node sent.")
            elif reading.problem:
                self.violations.append(f"Reading {reading.id} was not decoded: {reading.problem}.")
            seen.add(identifier)
        for stream, message in sorted(self.ledger.acknowledged - seen):
            self.violations.append(f"Reading {stream}-{message} was acknowledged but not stored.")
        for stream, message in sorted(self.ledger.conflicting):
            self.violations.append(f"Two readings were sent as {stream}-{message}.")

    def learn_exchanged_keys(self) -> None:
        for key in self._exchanged():
            self._add_session(key)

    def _add_session(self, key: FrameKey, stream: str = "") -> _Session:
        if key.key not in self._sessions:
            self._sessions[key.key] = _Session(key, Bookkeeper(self.ledger, stream))
            self._on_key(key)
        return self._sessions[key.key]

    def _hello(self, hello: bytes) -> None:
        if self._hellos[-1:] == [hello]:
            return
        last = self._hellos[-1] if self._hellos else None
        if last and counter_of(hello) <= counter_of(last) and not _same_attempt(hello, last):
            self.violations.append(f"The node's counter fell back to {counter_of(hello)}.")
        self._hellos.append(hello)

    def _welcome(self, welcome: bytes) -> None:
        root = self._identity.root_key()
        for hello in reversed(self._hellos):
            if root.verifies_welcome(hello, welcome):
                session = self._add_session(root.session_key(hello, welcome))
                session.for_exchange = root.forward_secret
                return
        self.violations.append("A WELCOME answers no HELLO.")

    def _sealed(self, frame: bytes, kind: FrameType, direction: int, sequence: int) -> None:
        self.sealed_frames += 1
        if kind is FrameType.OPEN:
            self.learn_exchanged_keys()
        for session in reversed(self._sessions.values()):
            if (body := session.key.open(frame)) is not None:
                break
        else:
            self.violations.append(f"A {kind.name} frame opens under no key.")
            return
        if (direction, sequence) in session.used:
            self.violations.append(f"Frame number {direction | sequence:#08x} was used twice.")
        session.used.add((direction, sequence))
        if kind in _EXCHANGE_TYPES:
            self._exchange(session, Exchange.decode(body))
        elif session.for_exchange:
            self.violations.append(f"A {kind.name} frame opens with the root key alone.")
        if kind is FrameType.UPDATE:
            self.on_update(Update.decode(body))
        session.bookkeeper.enter(kind, sequence, body)

    def _exchange(self, session: _Session, sent: Exchange) -> None:
        if sent.position == 0 and self._public_keys.setdefault(sent.part, session) is not session:
            self.violations.append("A public key served two exchanges.")


def _same_attempt(hello: bytes, other: bytes) -> bool:
    """The tries of one attempt differ if one of them answers a challenge."""
    return (counter_of(hello), nonce_of(hello)) == (counter_of(other), nonce_of(other))
