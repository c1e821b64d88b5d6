"""Which nodes are online, and which have restarted."""

from .. import clock
from ..events import Connected, Event
from ..runtime.outbox import Outbox
from ..store import retained_topics

_NODES_PER_SECOND_OF_REST = 2000
_STORE_LAG_S = 5.0


class Availability:
    """A node that connects here counts at once. The store is asked less often the more it has."""

    def __init__(self, outbox: Outbox) -> None:
        self.online: set[int] = set()
        self._outbox = outbox
        self._connected: dict[int, float] = {}
        self._streams: dict[int, bytes | None] = {}
        self._changed: set[int] = set()
        self._next_poll = 0.0

    def note(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._connected[event.node_id] = clock.steady()
            if event.node_id not in self.online:
                self.online.add(event.node_id)
                self._changed.add(event.node_id)

    def poll_soon(self) -> None:
        self._next_poll = 0.0

    async def changes(self) -> set[int]:
        """The nodes that have come, gone or restarted since the last call."""
        if (now := clock.steady()) >= self._next_poll:
            online, streams = await self._outbox.read(
                lambda db, _: retained_topics.online_and_streams(db, clock.now())
            )
            self._connected = {
                n: at for n, at in self._connected.items() if now < at + _STORE_LAG_S
            }
            online.update(self._connected)
            self._changed |= online ^ self.online
            self._changed.update(n for n, _ in streams.items() - self._streams.items())
            self.online, self._streams = online, streams
            self._next_poll = clock.steady() + 0.5 + len(streams) / _NODES_PER_SECOND_OF_REST
        changed, self._changed = self._changed, set()
        return changed
