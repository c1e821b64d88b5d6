"""Committing what a gateway has received, as one transaction."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pagelink_protocol.errors import Drop

from ..clock import Moment
from ..core.batch import (
    Batch,
    BootDescribed,
    ClockTied,
    CommandRan,
    Described,
    Heartbeat,
    KeyFetched,
    LoggedReadings,
    NewReading,
    Opened,
    Outcome,
    Reopened,
    Report,
    Reported,
    Stated,
    UpdateStated,
)
from ..core.directory import Directory, Version
from ..core.live_session import SessionFacts
from ..core.recall import LostSession
from ..core.tally import Tally
from ..core.update_plan import UpdateNews
from ..events import KeyRotated
from . import (
    backlogs,
    commands,
    counters,
    firmware_reports,
    keys,
    losses,
    one_way,
    readings,
    reset_tokens,
    results,
    rotation,
    streams,
    update_steps,
    update_views,
)
from .database import Bookkeeping, Database
from .directory import load_directory
from .key_opener import KeyOpener

_SHOWS_READY = Heartbeat, CommandRan, LoggedReadings


class Intake:
    def __init__(self, db: Database, gateway_id: str = "") -> None:
        self._db, self._gateway_id = db, gateway_id
        self._opener = KeyOpener(db.cipher)
        self._waiting: commands.Waiting | None = None
        self._updates_seen = Version("", 0)
        self._core_has_tasks = False

    def directory(self, now: Moment) -> Directory:
        with self._db.reading() as books:
            self._db.cipher.check_suits(books.key_file_id)
            self._waiting = commands.load_waiting(self._db, books, self._waiting, now)
            self._updates_seen = Version(books.epoch, books.update_revision)
            self._core_has_tasks = False
            directory = load_directory(self._db, books, None, self._waiting.nodes, self._opener)
        self._opener.remember(directory)
        return directory

    def lost_sessions(self) -> list[LostSession]:
        """Those of this gateway's earlier runs. Ask before the first commit."""
        with self._db.reading():
            return reset_tokens.load(self._db, self._gateway_id)

    def commit(self, batch: Batch, now: Moment, *, must_write: bool = False) -> Outcome:
        """An empty batch only fetches the changes, unless a command is due to expire.

        `must_write` is to learn whether a store that has failed works again.
        """
        outcome, books = self._commit(batch, now, must_write)
        self._opener.remember(outcome.directory)
        if outcome.update_news is not None:
            self._updates_seen = Version(books.epoch, books.update_revision)
            self._core_has_tasks = True
        outcome.last_reading, outcome.last_result = books.last_reading, books.last_result
        return outcome

    def _commit(self, batch: Batch, now: Moment, must_write: bool) -> tuple[Outcome, Bookkeeping]:
        db, opener = self._db, self._opener
        if not (batch or must_write or batch.progress) and batch.tally is None:
            with db.reading() as books:
                waiting = self._waiting = commands.load_waiting(db, books, self._waiting, now)
                if waiting.first_expiry > now.steady:
                    changes = load_directory(db, books, batch.version, waiting.nodes, opener)
                    return Outcome(changes, update_news=self._update_news(books, now)), books
        with db.writing() as books:
            books.ticks += must_write
            waiting = commands.load_waiting(db, books, self._waiting, now)
            outcome = Outcome(load_directory(db, books, batch.version, waiting.nodes, opener))
            batch = _refuse_revoked(batch, outcome, now)
            _store_readings(db, books, batch, outcome, now)
            one_way.commit(db, books, batch.one_way, outcome, now)
            update_steps.note_progress(db, batch.progress, now)
            _store_reports(db, books, batch, outcome, now)
            for report in batch.reports:
                if isinstance(report, Stated) and report.if_lost is not None:
                    reset_tokens.keep(db, books, self._gateway_id, report.if_lost)
            if waiting.first_expiry <= now.steady:
                commands.expire(db, books, now)
            if waiting.nodes:
                _claim_commands(db, books, batch, outcome, now)
            _store_counters(db, books, batch, outcome, now)
            waiting = commands.load_waiting(db, books, waiting, now)
            outcome.directory = load_directory(db, books, batch.version, waiting.nodes, opener)
            outcome.update_news = self._update_news(books, now)
        self._waiting = waiting
        return outcome, books

    def _update_news(self, books: Bookkeeping, now: Moment) -> UpdateNews | None:
        whole = not self._core_has_tasks
        return update_views.load_news(self._db, books, self._updates_seen, now, whole=whole)


def _refuse_revoked(batch: Batch, outcome: Outcome, now: Moment) -> Batch:
    """Returns what is left of the batch."""
    changes = outcome.directory
    if not (changes.nodes or changes.whole):
        return batch
    for session in _sessions_of((*batch.readings, *batch.reports)):
        if changes.revokes(session.node_id, session.generation):
            outcome.unanswered.add(session.session_id)
            outcome.reject_from(session, Drop.REVOKED, now.steady)
    revoked = outcome.unanswered
    return replace(
        batch,
        readings=tuple(each for each in batch.readings if each.session.session_id not in revoked),
        reports=tuple(each for each in batch.reports if each.session.session_id not in revoked),
    )


def _sessions_of(frames: Iterable[NewReading | Report]) -> Iterator[SessionFacts]:
    return (frame.session for frame in frames)


def _store_readings(
    db: Database, books: Bookkeeping, batch: Batch, outcome: Outcome, now: Moment
) -> None:
    duplicates = readings.insert_from_sessions(db, books, batch.readings, now)
    outcome.stored += len(batch.readings) - len(duplicates)
    for index in duplicates:
        outcome.reject_from(batch.readings[index].session, Drop.DUPLICATE, now.steady)


def _store_reports(
    db: Database, books: Bookkeeping, batch: Batch, outcome: Outcome, now: Moment
) -> None:
    latest_updates: dict[int, UpdateStated] = {}
    # Results go first, or a new boot's STATE would end as unknown a command that has its result.
    for report in sorted(batch.reports, key=lambda report: not isinstance(report, CommandRan)):
        match report:
            case CommandRan(session, result):
                results.note_result(db, books, session.node_id, session.stream, result)
            case Opened(session):
                _note_opened(db, books, session, outcome)
            case Stated(session, state):
                streams.note_state(db, books, session, state, outcome, now)
                if session.forward_secret:
                    rotation.note_state(db, books, session, state)
                if session.session_id not in outcome.unanswered:
                    firmware_reports.note_state(db, books, session, outcome, now)
            case Reported():
                firmware_reports.note_report(db, books, report, outcome, now)
            case UpdateStated(session):
                latest_updates[session.session_id] = report
            case KeyFetched(session, generation):
                rotation.note_sent(db, session, generation)
            case Described(session, description):
                streams.note_description(db, books, session, description, outcome)
            case Heartbeat(session, refused) if refused:
                losses.note_refused(db, session.node_id, session.stream, refused)
            case ClockTied():
                backlogs.note_clock(db, report, now)
            case Reopened(session, _, sequence):
                outcome.high_water_marks[session.session_id, sequence] = backlogs.reopen(db, report)
            case BootDescribed():
                backlogs.note_boot(db, report, now)
            case LoggedReadings():
                backlogs.store_readings(db, books, report, outcome, now)
    # An answer may hold an image, so a flood of these frames must not get one each.
    for session_id, stated in latest_updates.items():
        answer = update_steps.note_update(db, books, stated, now)
        outcome.update_answers[session_id, stated.sequence] = stated.update, answer


def _note_opened(db: Database, books: Bookkeeping, session: SessionFacts, outcome: Outcome) -> None:
    heard = keys.note_heard(db, books, session.node_id, session.generation)
    if heard is not None and heard.replaces is not None:
        name = db.value("SELECT name FROM nodes WHERE node_id = ?", session.node_id)
        outcome.rotations.append(KeyRotated(name, heard.replaces, heard.key))


def _claim_commands(
    db: Database, books: Bookkeeping, batch: Batch, outcome: Outcome, now: Moment
) -> None:
    from_ready_nodes: list[NewReading | Report] = [r for r in batch.readings if r.confirmed]
    from_ready_nodes += (r for r in batch.reports if isinstance(r, _SHOWS_READY))
    ready = {
        session.session_id: session
        for session in _sessions_of(from_ready_nodes)
        if session.node_id in outcome.directory.awaited
    }
    for session_id, session in ready.items():
        if not streams.is_present(db, session):
            outcome.superseded.add(session_id)
        elif command := commands.claim(db, books, session, now):
            outcome.commands[session_id] = command


def _store_counters(
    db: Database, books: Bookkeeping, batch: Batch, outcome: Outcome, now: Moment
) -> None:
    if batch.tally is None:
        return
    # The batch's own tally must stay as it is, in case this transaction fails.
    both = batch.tally
    if outcome.corrections:
        both = Tally()
        both.absorb(batch.tally)
        both.absorb(outcome.corrections)
    counters.add_tally(db, books, both, batch.gateway, now)
