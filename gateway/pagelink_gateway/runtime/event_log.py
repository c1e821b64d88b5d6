"""Logging the gateway's events, at a rate that no traffic can raise."""

import logging
from collections import Counter

from pagelink_protocol.errors import Drop

from ..events import (
    Alarm,
    Connected,
    Dropped,
    Event,
    KeyRotated,
    OldCounter,
    UpdateChanged,
    UpdateOutcome,
)
from ..model import NodeUpdateState, UpdateState

WINDOW_S = 60.0
LINES_PER_KIND = 5
_ROUTINE = (Drop.DUPLICATE, Drop.NO_SESSION, Drop.LINE_NOISE)
_log = logging.getLogger("pagelink.gateway")


class EventLog:
    """In each window, the first few events of a kind get a line, and the rest share one."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._window_start = 0.0

    def note(self, event: Event) -> None:
        match event:
            case Dropped(reason, link, node) if reason is not Drop.ECHO:
                if self._admits(reason):
                    level = logging.INFO if reason in _ROUTINE else logging.WARNING
                    source = f" from {node}" if node else ""
                    _log.log(level, "%s: a frame%s on %s", reason, source, link)
            case Connected(node, _, link) if self._admits("connections"):
                _log.info("%s connected on %s", node, link)
            case KeyRotated(node, old, new) if self._admits("rotations"):
                _log.info("%s rotated from the key %s to %s", node, old, new)
            case Alarm(node, text) if self._admits("alarms"):
                _log.error("%s: %s", node, text)
            case OldCounter(node, counter) if self._admits("old counters"):
                causes = "a replay, a clone, or erased storage"
                _log.warning("%s sent the old counter %d: %s", node, counter, causes)
            case UpdateChanged(update_id, version, board, state, reason):
                failed = state in (UpdateState.HALTED, UpdateState.FAILED)
                _log.log(
                    logging.WARNING if failed else logging.INFO,
                    "update %d, to %s for %s: %s%s",
                    *(update_id, version, board, state, reason and f". {reason}"),
                )
            case UpdateOutcome(update) if self._admits(f"updated nodes, {update.state}"):
                failed = update.state not in (NodeUpdateState.DONE, NodeUpdateState.CANCELLED)
                _log.log(
                    logging.WARNING if failed else logging.INFO,
                    "%s in update %d, to %s: %s%s",
                    *(update.node, update.update_id, update.version, update.state),
                    update.reason and f". {update.reason}",
                )

    def tick(self, now: float) -> None:
        if now - self._window_start < WINDOW_S:
            return
        for kind, count in self._counts.items():
            if count > LINES_PER_KIND:
                _log.info("%s: %d more in the last minute", kind, count - LINES_PER_KIND)
        self._counts.clear()
        self._window_start = now

    def _admits(self, kind: str) -> bool:
        self._counts[kind] += 1
        return self._counts[kind] <= LINES_PER_KIND
