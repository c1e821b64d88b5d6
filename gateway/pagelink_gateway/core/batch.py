"""What the core asks the store to commit as one, and what comes back. Times are steady.

A batch crosses to the store's thread, so nothing in it changes once it is made.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from pagelink_protocol.backlog import Clock, Reopen
from pagelink_protocol.batches import Entry
from pagelink_protocol.errors import Drop
from pagelink_protocol.firmware_messages import Update
from pagelink_protocol.messages import Result, State
from pagelink_protocol.signal_notes import SignalNote

from ..events import Alarm, KeyRotated
from .directory import Directory, KeyRecord, Version
from .live_session import LoggedBoot, SessionFacts
from .recall import LostSession
from .tally import Tally
from .update_plan import Answer, Progress, UpdateNews

make_record = tuple.__new__
"""`make_record(Kind, fields)` makes a NamedTuple in a third of the time, for once per reading."""


class NewReading(NamedTuple):
    session: SessionFacts
    message: int
    received: float
    age_ms: int
    content: int
    payload: bytes
    confirmed: bool


@dataclass(frozen=True, slots=True)
class Report:
    """A confirmed frame other than a reading. One of this class itself has nothing to store."""

    session: SessionFacts


@dataclass(frozen=True, slots=True)
class Opened(Report):
    pass


@dataclass(frozen=True, slots=True)
class Stated(Report):
    state: State
    if_lost: LostSession | None
    """What would call the node back, if it takes RESET."""


@dataclass(frozen=True, slots=True)
class Described(Report):
    description: bytes


@dataclass(frozen=True, slots=True)
class Heartbeat(Report):
    refused: int


@dataclass(frozen=True, slots=True)
class CommandRan(Report):
    result: Result


@dataclass(frozen=True, slots=True)
class ClockTied(Report):
    clock: Clock
    received: float


@dataclass(frozen=True, slots=True)
class Reopened(Report):
    reopen: Reopen
    sequence: int


@dataclass(frozen=True, slots=True)
class BootDescribed(Report):
    boot: LoggedBoot


@dataclass(frozen=True, slots=True)
class LoggedReadings(Report):
    boot: LoggedBoot
    first_message: int
    first_uptime: int
    entries: tuple[Entry, ...]
    received: float


@dataclass(frozen=True, slots=True)
class KeyFetched(Report):
    generation: int


@dataclass(frozen=True, slots=True)
class Reported(Report):
    report: bytes
    """The whole firmware report, or nothing if it breaks the grammar."""
    reset_cause: int


@dataclass(frozen=True, slots=True)
class UpdateStated(Report):
    update: Update
    sequence: int
    turn_s: float | None
    """None unless the node has a turn on its link."""


class OneWayReading(NamedTuple):
    age_ms: int
    content: int
    payload: bytes


class OneWayFrame(NamedTuple):
    key: KeyRecord
    link: str
    stream: bytes
    sequence: int
    received: float
    tag: bytes
    first_number: int
    """The frame stands for all the numbers from this one to its own."""
    first_of_boot: bool
    readings: tuple[OneWayReading, ...]
    """Empty in a frame that only stands for a reading that the node refused."""
    in_parts: bool
    note: SignalNote | None = None


@dataclass(frozen=True, slots=True)
class Batch:
    version: Version
    """The directory under which its oldest frame verified."""
    gateway: str
    readings: tuple[NewReading, ...]
    reports: tuple[Report, ...]
    one_way: tuple[OneWayFrame, ...]
    tally: Tally | None
    """The core has started a new one, and leaves this one alone."""
    progress: tuple[Progress, ...] = ()

    def __len__(self) -> int:
        return len(self.readings) + len(self.reports) + len(self.one_way)


class NumberedCommand(NamedTuple):
    """A command whose stream and number are committed, so that it may be sent."""

    number: int
    content: int
    payload: bytes
    expires: float


class Rejection(NamedTuple):
    reason: Drop
    link: str
    node_id: int


@dataclass(slots=True)
class Outcome:
    """Sessions are named by their ids."""

    directory: Directory
    last_reading: int = 0
    last_result: int = 0
    stored: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    corrections: Tally = field(default_factory=Tally)
    """What `rejected` adds to the counters."""
    unanswered: set[int] = field(default_factory=set)
    """Sessions whose key is revoked, or whose STATE came too late."""
    superseded: set[int] = field(default_factory=set)
    """Sessions of a stream that the node has since left."""
    known_descriptions: dict[int, bytes] = field(default_factory=dict)
    commands: dict[int, NumberedCommand] = field(default_factory=dict)
    high_water_marks: dict[tuple[int, int], int] = field(default_factory=dict)
    """For each REOPEN, by its session and its sequence number."""
    alarms: list[Alarm] = field(default_factory=list)
    rotations: list[KeyRotated] = field(default_factory=list)
    reported: set[int] = field(default_factory=set)
    """Sessions of a stream whose firmware report is stored."""
    update_answers: dict[tuple[int, int], tuple[Update, Answer]] = field(default_factory=dict)
    """For each session's last UPDATE, by the session and its sequence number."""
    update_news: UpdateNews | None = None

    def reject(self, reason: Drop, link: str, node_id: int, now: float) -> None:
        self.rejected.append(Rejection(reason, link, node_id))
        self.corrections.count_drop(reason, link, node_id, now)

    def reject_from(self, session: SessionFacts, reason: Drop, now: float) -> None:
        self.reject(reason, session.link_name, session.node_id, now)
