"""Following an update until it ends, and saying why whenever it stands still."""

import asyncio
import math
from collections.abc import Set
from contextlib import suppress

from .. import clock
from ..errors import NotFound, UserError
from ..formats.times_and_ids import format_node_id
from ..model import NodeState, NodeStatus, NodeUpdate, NodeUpdateState, StatusQuery, Update
from ..operator.interface import Operator
from .firmware_text import MOST_NAMED
from .text import duration
from .update_display import Display

NO_GATEWAY = "No gateway is running on this store."

_POLL_S = 0.2
_ANSWER_S = 30.0
_STILL_S = 3.0
_MOST_EXPLAINED = 3
_SILENT_S = 10.0
_SILENT_ON_TRIAL_S = 30.0


class Watch:
    """`only` holds the ids of the nodes to wait for, if those are not all of the update's."""

    def __init__(
        self, operator: Operator, update: Update, only: Set[int] | None, display: Display
    ) -> None:
        self._operator, self._update, self._only, self._display = operator, update, only, display
        self._moved_at = clock.steady()
        self._next_look = -math.inf
        self._trouble = ""
        self._explained: set[tuple[int, NodeUpdateState]] = set()

    async def run(self, timeout_s: float) -> Update:
        """Returns it with all of its nodes, once it has ended or stood still for so long."""
        self._display.show(self._update)
        while True:
            began = clock.steady()
            is_late = began >= self._moved_at + timeout_s
            try:
                async with asyncio.timeout(_ANSWER_S):
                    if is_late or self._has_ended():
                        return await self._operator.show_update(self._update.id)
                    await self._poll()
            except NotFound:
                raise
            except (UserError, TimeoutError) as error:
                cause = str(error) or f"No answer has come in {_ANSWER_S:g} s."
                if is_late:
                    raise UserError(cause) from None
                self._note_trouble(f"{cause} Trying again.")
            # Looking at a large fleet is slow, and must leave the store time for its readings.
            await asyncio.sleep(min(max(_POLL_S, 4 * (clock.steady() - began)), _ANSWER_S))

    def _has_ended(self) -> bool:
        return self._update.finished or (self._only is not None and not self._unfinished())

    def _unfinished(self) -> list[NodeUpdate]:
        parts = (part for part in self._update.nodes if not part.finished)
        return [part for part in parts if self._only is None or part.node_id in self._only]

    async def _poll(self) -> None:
        limit = MOST_NAMED if self._only is None else None
        before, self._update = (
            self._update,
            await self._operator.show_update(self._update.id, limit),
        )
        self._display.show(self._update)
        now = clock.steady()
        if (before.bytes_done, before.states) != (self._update.bytes_done, self._update.states):
            self._moved_at, self._next_look, self._trouble = now, now + _STILL_S, ""
        elif now >= self._next_look:
            self._next_look = now + _STILL_S
            await self._explain()

    async def _explain(self) -> None:
        if not (await self._operator.status(StatusQuery(limit=0))).gateways:
            self._note_trouble(f"{NO_GATEWAY} Waiting for one.")
            return
        self._trouble = ""
        unfinished = self._unfinished()
        # Those that wait do so for the ones under way, if there are any.
        under_way = [part for part in unfinished if part.state is not NodeUpdateState.WAITING]
        for part in (under_way or unfinished)[:_MOST_EXPLAINED]:
            if (part.node_id, part.state) not in self._explained:
                with suppress(NotFound):  # it has just been removed
                    query = StatusQuery(format_node_id(part.node_id))
                    if why := _silence(part, (await self._operator.status(query)).nodes[0]):
                        self._explained.add((part.node_id, part.state))
                        self._display.note(f"{part.node} {why}")

    def _note_trouble(self, text: str) -> None:
        if text != self._trouble:
            self._trouble = text
            self._display.note(text)


def _silence(part: NodeUpdate, node: NodeStatus) -> str | None:
    if node.last_heard is None:
        return "has never been heard. Its update starts once it connects."
    silent_s = clock.now().wall - node.last_heard
    silence = f"has been silent for {duration(silent_s)}"
    if part.state in (NodeUpdateState.INSTALLING, NodeUpdateState.ON_TRIAL):
        if silent_s < _SILENT_ON_TRIAL_S:
            return None
        return f"{silence}. If its new firmware cannot reach the gateway, it returns to the old."
    if silent_s < _SILENT_S:
        return None
    guess = "is offline" if node.state is NodeState.OFFLINE else "may be asleep"
    return f"{silence}, and {guess}. Its update goes on when it is next heard."
