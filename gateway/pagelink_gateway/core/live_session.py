"""What the gateway knows within one live session."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from pagelink_protocol.backlog import Reopen
from pagelink_protocol.frames import HEADER_LENGTH
from pagelink_protocol.messages import COMMAND_PREFIX_LENGTH, Extension, State
from pagelink_protocol.sessions import Session

from ..payloads.codec import Codec
from .directory import KeyRecord

Address = Any
"""Whatever a link needs to answer the sender of a frame."""


class Sender(Protocol):
    """The part of a link that the core uses."""

    name: str
    mtu: int

    def send(self, frame: bytes, address: Address) -> None: ...


def command_room(mtu: int, tag_length: int) -> int:
    return mtu - HEADER_LENGTH - COMMAND_PREFIX_LENGTH - tag_length


@dataclass(frozen=True, slots=True)
class SessionFacts:
    """A session as it stood when a frame came. This is all that the store's thread sees of it."""

    session_id: int
    node_id: int
    generation: int
    tag_length: int
    handshake: tuple[int, int]
    """The store's tick and the node's counter at the HELLO. A later handshake has a higher pair."""
    codec: Codec
    link_name: str
    link_mtu: int
    stream: bytes = b""
    """Empty until OPEN."""
    base: int = 0
    state: State | None = None
    highest_command: int = 0
    """The highest command number that the node has reported or been sent."""
    forward_secret: bool = False

    def has(self, extension: Extension) -> bool:
        return self.state is not None and extension in self.state.extensions

    @property
    def mtu(self) -> int:
        return min(self.link_mtu, self.state.mtu) if self.state else self.link_mtu

    @property
    def command_room(self) -> int:
        return command_room(self.mtu, self.tag_length)


class LoggedBoot(NamedTuple):
    """The boot whose readings a node is sending from its log, as its BOOT frame gave it."""

    stream: bytes
    description_hash: int | None
    elapsed: int
    length: int
    described_at: float


@dataclass(slots=True)
class Pacing:
    """When a node may next be polled, or be sent a command that it has missed."""

    next_poll: float = 0.0
    poll_gap_s: float = 0.0
    offered_number: int = 0
    offers: int = 0
    next_offer: float = 0.0


@dataclass(slots=True)
class UpdateCalls:
    """When a node may next be asked for an UPDATE, or be polled so that it can be asked."""

    next_ask: float = 0.0
    pauses: int = 0
    next_poll: float = 0.0
    polls: int = 0


class LiveSession:
    """Only the event loop's thread touches one."""

    __slots__ = (
        "address",
        "described",
        "description_so_far",
        "facts",
        "highest_sequence",
        "key_news",
        "keys",
        "link",
        "logged_boot",
        "next_key_turn",
        "offer",
        "pace_s",
        "pacing",
        "reopened",
        "report_so_far",
        "reported",
        "turn_s",
        "update_calls",
    )

    def __init__(
        self, session_id: int, keys: Session, key: KeyRecord, link: Sender, address: Address
    ) -> None:
        self.keys = keys
        self.facts = SessionFacts(
            session_id=session_id,
            node_id=key.root.node_id,
            generation=key.generation,
            tag_length=key.root.tag_length,
            handshake=(keys.tick, keys.counter),
            codec=key.codec,
            link_name=link.name,
            link_mtu=link.mtu,
            forward_secret=key.root.forward_secret,
        )
        self.link, self.address = link, address
        self.highest_sequence = -1
        self.description_so_far = b""
        self.described = False
        """The store has the STATE, and no more description is to come."""
        self.pacing = Pacing()
        self.pace_s = 0
        """What a frame costs the node's bridge in time, if it has said so."""
        self.reopened: Reopen | None = None
        self.logged_boot: LoggedBoot | None = None
        self.key_news = 0
        """The flags about keys that its ACKs are to bear."""
        self.offer: KeyRecord | None = None
        self.next_key_turn = 0.0
        self.report_so_far = b""
        self.reported = False
        """The store has the firmware report of this stream."""
        self.update_calls: UpdateCalls | None = None
        self.turn_s: float | None = None
        """The length of the turn that it had when its latest UPDATE came."""

    def poll_gap_s(self, usual_s: float) -> float:
        """Polls take at most half of what a slow bridge may send."""
        return max(usual_s, 2 * self.pace_s)

    def learn(self, **facts: Any) -> None:
        self.facts = replace(self.facts, **facts)

    def note_command(self, number: int) -> None:
        if number > self.facts.highest_command:
            self.learn(highest_command=number)

    def move_to(self, link: Sender) -> None:
        self.link = link
        self.learn(link_name=link.name, link_mtu=link.mtu)
