"""Asking nodes for an UPDATE frame: with a flag in an ACK, after a POLL if they listen."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from pagelink_protocol.frames import FrameType

from .live_session import LiveSession, UpdateCalls
from .update_plan import Task
from .update_turns import Turns

_FIRST_PAUSE_S = 4.0
_MOST_DOUBLINGS = 4
_POLLS = 6
"""Then a node that has not answered hears with its next uplink."""
_POLL_SPACING_S = 0.25
_NO_TURN = 0


@dataclass(slots=True)
class _Queue:
    """The nodes to poll, each at the earliest time for which it was added."""

    due: dict[int, float] = field(default_factory=dict)
    heap: list[tuple[float, int]] = field(default_factory=list)

    def add(self, node_id: int, due: float) -> None:
        if due < self.due.get(node_id, math.inf):
            self.due[node_id] = due
            heapq.heappush(self.heap, (due, node_id))

    def first(self, now: float) -> int | None:
        while self.heap and self.due.get(self.heap[0][1]) != self.heap[0][0]:
            heapq.heappop(self.heap)
        return self.heap[0][1] if self.heap and self.heap[0][0] <= now else None


class Caller:
    """A POLL takes no turn, so that nodes which have gone never hold up those that are there."""

    def __init__(self, turns: Turns, live_session: Callable[[int], LiveSession | None]) -> None:
        self._turns, self._live_session = turns, live_session
        self._queues: defaultdict[tuple[str, int], _Queue] = defaultdict(_Queue)
        """By link and update, since the nodes in one all wait for the same thing."""
        self._next_poll: dict[str, float] = {}

    def begin(self, session: LiveSession, now: float) -> None:
        """After a report, and after a change to the node's task."""
        session.update_calls = UpdateCalls()
        self._poll_at(session, now)

    def may_ask(self, session: LiveSession, task: Task, now: float) -> bool:
        """For a node that has just been heard. It then has a turn, if it needs one."""
        calls = session.update_calls
        if calls is None:
            return False
        calls.polls = 0
        if self._turns.held_by(session, now):
            return True
        if task.needs_turn:
            calls.next_ask = max(calls.next_ask, self._turns.sits_out_until(session))
        if now >= calls.next_ask:
            if not task.needs_turn:
                return True
            if turn := self._turns.take(session, task, now):
                # A node that makes nothing of its turn must not get the next one too.
                self.pause(session, turn.until)
                if not turn.paced:
                    self._next_poll.pop(turn.link, None)
                return True
        self._poll_at(session, now)
        return False

    def pause(self, session: LiveSession, start: float) -> None:
        if (calls := session.update_calls) is not None:
            calls.next_ask = start + _backoff_s(session, calls.pauses)
            calls.pauses += 1
            self._poll_at(session, calls.next_ask)

    def tick(self, now: float) -> None:
        for key, queue in list(self._queues.items()):
            while (node_id := queue.first(now)) is not None and self._call(key, node_id, now):
                pass
            if not queue.due:
                del self._queues[key]

    def _call(self, key: tuple[str, int], node_id: int, now: float) -> bool:
        """Whether the node has left the head of its queue."""
        session, task = self._live_session(node_id), self._turns.tasks.get(node_id)
        calls, queue = session and session.update_calls, self._queues[key]
        if not (session and task and calls) or _key(session, task) != key or calls.polls >= _POLLS:
            del queue.due[node_id]
            return True
        turn = self._turns.held_by(session, now)
        if now >= max(calls.next_ask, calls.next_poll) and turn is None:
            if now < self._next_poll.get(key[0], -math.inf):
                return False
            if task.needs_turn and not self._turns.is_free_for(session, task, now):
                return False
            if not session.keys.sealer.exhausted:
                session.link.send(session.keys.sealer.seal(FrameType.POLL, b""), session.address)
            self._next_poll[key[0]] = now + session.poll_gap_s(_POLL_SPACING_S)
            calls.next_poll = now + _backoff_s(session, calls.polls)
            calls.polls += 1
        del queue.due[node_id]
        queue.add(node_id, max(calls.next_ask, calls.next_poll, turn.until if turn else now))
        return True

    def _poll_at(self, session: LiveSession, due: float) -> None:
        facts, task = session.facts, self._turns.tasks.get(session.facts.node_id)
        if task is not None and facts.state is not None and facts.state.listens:
            self._queues[_key(session, task)].add(facts.node_id, due)


def _key(session: LiveSession, task: Task) -> tuple[str, int]:
    return session.facts.link_name, task.update_id if task.needs_turn else _NO_TURN


def _backoff_s(session: LiveSession, times: int) -> float:
    return session.poll_gap_s(_FIRST_PAUSE_S) * (1 << min(times, _MOST_DOUBLINGS))
