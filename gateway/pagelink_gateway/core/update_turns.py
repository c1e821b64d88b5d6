"""Which nodes may fetch an image now: a few on each link, and one until an update is proven."""

import math
from collections import defaultdict
from dataclasses import dataclass

from ..model import NodeUpdateState
from .live_session import LiveSession
from .update_plan import Task, UpdateNews

TURNS_PER_LINK = 4
_ASKING_S = 10.0
_SILENCE_S = 30.0
_PACES_OF_SILENCE = 12
"""Room for a chunk's rest, and for a few tries of the next request."""
_FIRST_NODE_ELSEWHERE_S = 10.0
_TURNS_TO_SIT_OUT = 4


def turn_s(session: LiveSession) -> float:
    """How long a node keeps its turn without making progress."""
    return _SILENCE_S + _PACES_OF_SILENCE * session.pace_s


@dataclass(slots=True)
class Turn:
    node_id: int
    link: str
    paced: bool
    until: float
    offset: int | None = None
    """Of the chunk that was last asked for, in whichever session."""


class Turns:
    def __init__(self) -> None:
        self.tasks: dict[int, Task] = {}
        self._proven: frozenset[int] = frozenset()
        self._by_node: dict[int, Turn] = {}
        self._by_link: defaultdict[str, list[Turn]] = defaultdict(list)
        self._sits_out_until: dict[int, float] = {}
        # These three are by update, and say who goes first.
        self._latest: dict[int, Turn] = {}
        self._installing: defaultdict[int, set[int]] = defaultdict(set)
        self._closed_until: dict[int, float] = {}

    def learn(self, news: UpdateNews) -> list[int]:
        """Returns the nodes whose task has changed."""
        self._proven = news.proven
        tasks = dict.fromkeys(self.tasks) | news.tasks if news.whole else news.tasks
        changed = [node_id for node_id, task in tasks.items() if task != self.tasks.get(node_id)]
        for node_id in changed:
            if (old := self.tasks.pop(node_id, None)) is not None:
                self._installing[old.update_id].discard(node_id)
            if (task := tasks[node_id]) is not None:
                self.tasks[node_id] = task
                if task.is_installing:
                    self._installing[task.update_id].add(node_id)
            else:
                self._sits_out_until.pop(node_id, None)
            if task is None or task.state is not NodeUpdateState.FETCHING:
                self.give_up(node_id)
        if not self.tasks:
            for by_update in (self._latest, self._installing, self._closed_until):
                by_update.clear()
        return changed

    def held_by(self, session: LiveSession, now: float) -> Turn | None:
        turn = self._by_node.get(session.facts.node_id)
        return turn if turn and turn.until > now and turn.link == session.facts.link_name else None

    def is_free_for(self, session: LiveSession, task: Task, now: float) -> bool:
        turns = self._by_link[session.facts.link_name]
        turns[:] = [turn for turn in turns if turn.until > now]
        is_paced = session.pace_s or any(turn.paced for turn in turns)
        return len(turns) < (1 if is_paced else TURNS_PER_LINK) and self._may_go(task, now)

    def take(self, session: LiveSession, task: Task, now: float) -> Turn | None:
        """A short turn, in which to ask the node. Its progress prolongs that."""
        if not self.is_free_for(session, task, now):
            return None
        node_id, link = session.facts.node_id, session.facts.link_name
        self.give_up(node_id)
        turn = Turn(node_id, link, bool(session.pace_s), now + _ASKING_S + 4 * session.pace_s)
        self._by_node[node_id] = self._latest[task.update_id] = turn
        self._by_link[link].append(turn)
        return turn

    def note_request(self, turn: Turn, session: LiveSession, offset: int, now: float) -> None:
        """A node that no chunk reaches asks for the same one in session after session."""
        if offset == turn.offset:
            return
        turn.until = now + turn_s(session)
        if turn.offset is None:
            self._sits_out_until[turn.node_id] = turn.until + _TURNS_TO_SIT_OUT * turn_s(session)
        else:
            self._sits_out_until.pop(turn.node_id, None)
        turn.offset = offset

    def sits_out_until(self, session: LiveSession) -> float:
        """After a turn in which the node got no further than its first chunk."""
        return self._sits_out_until.get(session.facts.node_id, -math.inf)

    def give_up(self, node_id: int) -> None:
        if (turn := self._by_node.pop(node_id, None)) is not None:
            turn.until = -math.inf

    def note_first_node_elsewhere(self, session: LiveSession, task: Task, now: float) -> None:
        """Only the store knows whether a node on another gateway is still making progress."""
        self._closed_until[task.update_id] = now + session.poll_gap_s(_FIRST_NODE_ELSEWHERE_S)

    def _may_go(self, task: Task, now: float) -> bool:
        update_id = task.update_id
        if update_id in self._proven or task.state is NodeUpdateState.FETCHING:
            return True
        latest = self._latest.get(update_id)
        return not (
            self._installing[update_id]
            or now < self._closed_until.get(update_id, -math.inf)
            or (latest is not None and now < latest.until)
        )
