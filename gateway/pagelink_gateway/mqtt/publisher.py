"""What the gateway that holds the outbox does, in turns so short that nothing waits for long."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from .. import clock
from ..errors import StoreError
from ..model import Node
from ..runtime.gateway import Gateway
from ..runtime.outbox import Outbox
from ..runtime.progress import wait_at_most
from ..store import last_values, retained_topics
from .availability import Availability
from .connection import BrokerError, Connection
from .discovery import Discovery
from .feed import Feed
from .firmware import Firmwares
from .holdings import Holdings, survey
from .roster import Roster
from .sender import Sender
from .topics import Topics
from .turn_size import TurnSize

_IDLE_S = 0.25
_SURVEY_ATTEMPTS = 2
_ALWAYS_SURVEYED = 2000
_LONGEST_SURVEY_S = 20.0


class Publisher:
    def __init__(
        self,
        gateway: Gateway,
        outbox: Outbox,
        sender: Sender,
        topics: Topics,
        discovery: Discovery,
        *,
        home_assistant: bool,
    ) -> None:
        self.announcement_due = False
        self._store_id = gateway.store_id
        self._outbox, self._sender = outbox, sender
        self._topics, self._discovery = topics, discovery
        self._home_assistant = home_assistant
        self._feed = Feed(outbox, topics, sender)
        self._availability = Availability(outbox)
        self._firmwares = Firmwares(gateway.operator)
        self._turn_size = TurnSize()
        self._roster: Roster | None = None
        self._basis: tuple[Connection, int, str] | None = None
        self._failed_surveys = 0
        self._completing = False
        gateway.add_listener(self._availability.note)
        gateway.add_listener(self._firmwares.note)

    async def run(
        self, connection: Connection, on_nodes: Callable[[Iterable[Node]], Awaitable[None]]
    ) -> None:
        """Raises `BrokerError` once the connection is lost, and what it achieved is recorded."""
        while True:
            connection.check()
            move = self._outbox.progress.next_move
            try:
                await self._feed.record()
                if not self._outbox.held:
                    await asyncio.sleep(_IDLE_S)
                elif not await self._take_turn(connection, on_nodes):
                    await wait_at_most(move, _IDLE_S)
            except StoreError:
                await asyncio.sleep(1)

    async def _take_turn(
        self, connection: Connection, on_nodes: Callable[[Iterable[Node]], Awaitable[None]]
    ) -> bool:
        """Returns whether more is waiting."""
        books = await self._outbox.read(lambda _, books: books)
        basis, roster = (connection, self._outbox.term, books.epoch), self._roster
        # A revision that has gone back means that the file was swapped for a copy.
        if roster is None or basis != self._basis or books.revision < roster.revision:
            roster = self._roster = await self._start_over(connection)
            self._basis = basis
        await roster.notice_changes(books.revision)
        if self.announcement_due:
            self.announcement_due = False
            roster.announce_all_again()
        mended = []
        if delivery := await self._outbox.peek(self._turn_size.readings):
            began = clock.steady()
            mended = await roster.follow(delivery)
            await self._feed.publish(connection, delivery)
            self._turn_size.note(len(delivery.readings), clock.steady() - began)
        await on_nodes(mended + await roster.step())
        if self._completing and not roster.busy:
            await self._outbox.write(lambda db, _: retained_topics.note_complete(db, books.epoch))
            self._completing = False
        retrying = await self._feed.retry(connection)
        return delivery is not None or retrying or roster.busy

    async def _start_over(self, connection: Connection) -> Roster:
        if self._home_assistant:
            await self._outbox.write(lambda db, _: last_values.note_gaps(db, self._outbox.name))
            await self._firmwares.load()
        self._availability.poll_soon()
        found = await self._survey(connection)
        holdings, self._completing = found or Holdings(), found is not None
        if self._roster is not None:
            holdings.published = self._roster.holdings.published - holdings.foreign
            holdings.unclaimed |= holdings.published
        discovery = self._discovery if self._home_assistant else None
        return Roster(
            connection,
            self._sender,
            self._outbox,
            self._availability,
            self._firmwares,
            self._topics,
            discovery,
            holdings,
        )

    async def _survey(self, connection: Connection) -> Holdings | None:
        limits = connection.limits
        # A broker may hang up on a subscription that it forbids.
        if not (limits.wildcards and limits.retain) or self._failed_surveys >= _SURVEY_ATTEMPTS:
            return None
        known = await self._outbox.read(lambda db, _: retained_topics.changed_nodes(db, -1))
        names = {name for _, name, removed in known if not removed}
        # Readings wait during a survey, and not while everything is sent again.
        if len(names) > _ALWAYS_SURVEYED and await self._outbox.read(retained_topics.is_complete):
            return None
        node_ids = {node_id for node_id, _, _ in known}
        self._failed_surveys += 1
        try:
            async with asyncio.timeout(_LONGEST_SURVEY_S):
                found = await survey(
                    connection, self._topics, self._discovery, self._store_id, node_ids, names
                )
        except TimeoutError:
            # Only a new connection gets ahead of what the broker has yet to send.
            self._failed_surveys = _SURVEY_ATTEMPTS
            with suppress(StoreError):
                await self._outbox.write(lambda db, h: retained_topics.note_complete(db, h.epoch))
            raise BrokerError("it retains too much to read, so stale topics may remain") from None
        self._failed_surveys = 0
        return found
