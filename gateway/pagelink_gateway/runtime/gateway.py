"""The running gateway: links in, the core, and the loop that commits before anything is ACKed."""

import asyncio
import hashlib
import logging
import socket
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Self

from pagelink_protocol.errors import Drop
from pagelink_protocol.sealing import FrameKey
from pagelink_protocol.signal_notes import SignalNote

from .. import clock
from ..core.live_session import Address, Sender
from ..core.receiver import Core
from ..errors import StoreError, UserError
from ..events import Event
from ..links import Link, parse_link
from ..location import Location
from ..model import Health, Reading, ReadingQuery
from ..operator.local import LocalOperator
from ..store.intake import Intake
from ..store.worker import Worker
from .background import in_background
from .event_log import EventLog
from .housekeeping import Housekeeping
from .loss_count import keep_counting_losses
from .outbox import Outbox
from .port_lending import PortLending
from .progress import Progress, wait_at_most
from .summariser import Summariser

MAX_LINKS = 256
_POLL_S = 0.1
_RETRY_S = 0.25
_log = logging.getLogger("pagelink.gateway")


class Gateway:
    """Runs within `async with`.

    `outboxes` names the outputs that must miss nothing. `on_event` and `on_frame` are called on
    the event loop, so they must be quick. `on_key` is told each session key, for a key log.
    A forward-secret key is rotated when it is `rotation_s` old.
    """

    def __init__(
        self,
        location: Location,
        links: Sequence[str],
        *,
        name: str | None = None,
        retention_s: float | None = None,
        rotation_s: float | None = None,
        outboxes: Sequence[str] = (),
        on_event: Callable[[Event], None] | None = None,
        on_frame: Callable[[bytes], None] | None = None,
        on_key: Callable[[int, FrameKey], None] | None = None,
    ) -> None:
        if len(links) > MAX_LINKS:
            raise UserError(f"A gateway has at most {MAX_LINKS} links.")
        self.name = name or socket.gethostname()
        self._location = location
        self._links = [parse_link(url) for url in links]
        # The same after a restart, so that the gateway takes its outboxes back at once.
        self._id = hashlib.sha256(repr((self.name, sorted(links))).encode()).hexdigest()[:16]
        self._retention_s, self._rotation_s = retention_s, rotation_s
        self._outboxes = tuple(outboxes)
        self._listeners = [on_event] if on_event else []
        self._on_frame, self._on_key = on_frame, on_key
        self._event_log = EventLog()
        self._progress = Progress()
        self._work = asyncio.Event()
        self._stopping = False
        self._store_error: str | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self._writer = await Worker.open(self._location)
            stack.push_async_callback(self._writer.close)
            self._reader = await Worker.open(self._location)
            stack.push_async_callback(self._reader.close)
            viewer = await Worker.open(self._location)
            stack.push_async_callback(viewer.close)
            self.operator = LocalOperator(self._location, self._writer, self._reader, viewer)
            await self._load()
            housekeeping = self._housekeeping = Housekeeping(
                *(self._writer, self._id, self.name, self._links, self._outboxes),
                *(self._retention_s, self._rotation_s),
            )
            await housekeeping.prepare()
            sink = _Sink(self._core, self._work, housekeeping.report_soon, self._on_frame)
            for link in self._links:
                link.sink = sink
            lending = PortLending(self._writer, self._reader, self.name, self._links)
            await stack.enter_async_context(lending.running())
            for link in self._links:
                await link.open()
                stack.push_async_callback(link.close)
            await stack.enter_async_context(housekeeping)
            self._summariser = Summariser(self._writer)
            for work in (self._summariser.run(), keep_counting_losses(viewer, self._writer)):
                await stack.enter_async_context(in_background(work))
            self._turned_at = clock.steady()
            self._committer = asyncio.create_task(self._commit_until_stopped())
            stack.push_async_callback(self._stop_committing)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def run_forever(self) -> None:
        """Returns only by being cancelled, or by raising a fault of the gateway itself."""
        await asyncio.shield(self._committer)

    def readings(self, after_position: int | None = None) -> AsyncIterator[Reading]:
        """Each reading that any gateway stores from now on, or after the given position."""
        now = self._progress.last_reading
        return self._follow(now if after_position is None else after_position)

    def outbox(self, name: str) -> Outbox:
        if name not in self._outboxes:
            raise ValueError(f"the gateway was not given the outbox {name!r}")
        return Outbox(name, self._id, self._writer, self._reader, self._progress)

    def add_listener(self, listener: Callable[[Event], None]) -> None:
        self._listeners.append(listener)

    def health(self) -> Health:
        totals = self._core.totals
        return Health(
            store_error=self._store_error,
            links=tuple(link.status for link in self._links),
            frames=totals.frames,
            readings=totals.readings,
            handshakes=totals.handshakes,
            commits=totals.commits,
            drops={str(reason): count for reason, count in totals.drops.items()},
            sessions=self._core.live_sessions,
            queued=self._core.queued,
            update_bytes=self._core.update_bytes,
        )

    def stalled_s(self) -> float:
        """How long the commit loop has not turned. A healthy one turns several times a second."""
        return clock.steady() - self._turned_at

    async def try_the_lock(self) -> None:
        """Writes nothing. The commit loop stalls with it if another program holds the store."""
        await self._writer.write(lambda db, books: None)

    async def _load(self) -> None:
        self._intake = Intake(self._writer.db, self._id)
        books = await self._reader.read(lambda _, books: books)
        self.store_id = books.id
        self._progress.update(books.last_reading, books.last_result)
        self._core = Core(
            await self._writer.call(self._intake.directory, clock.now()),
            self.name,
            lost_sessions=await self._writer.call(self._intake.lost_sessions),
            on_event=self._emit,
            on_key=self._on_key or (lambda node_id, key: None),
        )

    async def _follow(self, position: int) -> AsyncIterator[Reading]:
        while True:
            move = self._progress.next_move
            with suppress(StoreError):
                query = ReadingQuery(after_position=position)
                async for reading in self.operator.all_readings(query):
                    position = reading.position
                    yield reading
            await wait_at_most(move, 1.0)

    def _emit(self, event: Event) -> None:
        self._event_log.note(event)
        for listener in self._listeners:
            try:
                listener(event)
            except Exception:
                _log.exception("an event listener failed")

    async def _commit_until_stopped(self) -> None:
        while not self._stopping:
            if not self._core.queued:
                self._work.clear()
                await wait_at_most(self._work, _POLL_S)
            if not await self._commit():
                await asyncio.sleep(_RETRY_S)
            self._turned_at = clock.steady()
        await self._commit(with_counters=True)

    async def _stop_committing(self) -> None:
        self._stopping = True
        self._work.set()
        await self._committer

    async def _commit(self, *, with_counters: bool = False) -> bool:
        now = clock.now()
        self._housekeeping.notice_clock_jump(now)
        self._event_log.tick(now.steady)
        batch = self._core.take_batch(now.steady, with_counters=with_counters)
        self._summariser.note_commit(len(batch))
        # A full disk can still be read, so only a write shows that the trouble is over.
        failing = self._store_error is not None
        try:
            outcome = await self._writer.call(
                lambda: self._intake.commit(batch, clock.now(), must_write=failing)
            )
        except StoreError as error:
            if self._store_error != str(error):
                _log.error("%s Nothing is acknowledged until it works again.", error)
            self._store_error = str(error)
            self._core.fail(batch, clock.steady())
            return False
        self._core.finish(batch, outcome, clock.steady())
        self._progress.update(outcome.last_reading, outcome.last_result)
        if failing:
            _log.info("the store works again")
            self._store_error = None
        return True


class _Recorded:
    """A link whose outgoing frames are shown to a recorder too."""

    def __init__(self, link: Link, record: Callable[[bytes], None]) -> None:
        self.name, self.mtu = link.name, link.mtu
        self._link, self._record = link, record

    def send(self, frame: bytes, address: Address) -> None:
        self._record(frame)
        self._link.send(frame, address)


class _Sink:
    def __init__(
        self,
        core: Core,
        work: asyncio.Event,
        link_changed: Callable[[], None],
        record: Callable[[bytes], None] | None,
    ) -> None:
        self._core, self._work, self._record = core, work, record
        self._link_changed = link_changed

    def receive(
        self, link: Link, frames: Iterable[tuple[bytes, Address]], note: SignalNote | None = None
    ) -> bool:
        receive, record, now = self._core.receive, self._record, clock.steady()
        sender: Sender = link if record is None else _Recorded(link, record)
        verified = False
        for frame, address in frames:
            if record is not None:
                record(frame)
            verified |= receive(frame, sender, address, now, note)
        if verified:
            self._work.set()
        return verified

    def drop(self, link: Link, reason: Drop) -> None:
        self._core.count_drop(reason, link.name, clock.steady())

    def link_changed(self, link: Link) -> None:
        if link.status.up and link.calls_per_second:
            sender = link if self._record is None else _Recorded(link, self._record)
            self._core.link_up(
                sender, clock.steady(), link.calls_per_second, announce=link.is_one_line
            )
        self._link_changed()
