"""A node's firmware and its update, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..model import Firmware, NodeStatus, NodeUpdate, NodeUpdateState, Update
from ..store.update_views import has_failed
from .text import duration

MOST_NAMED = 10
_FAILURES = NodeUpdateState.REFUSED, NodeUpdateState.REVERTED, NodeUpdateState.SILENT

_RESET_CAUSES = {
    "brown-out": "low voltage",
    "watchdog": "watchdog, after a hang",
    "software": "asked for by its program",
    "update": "firmware update",
    "trial": "new firmware timed out",
}


def reset_cause(firmware: Firmware) -> str | None:
    return firmware.reset_cause and _RESET_CAUSES.get(firmware.reset_cause, firmware.reset_cause)


def fetched(part: Update | NodeUpdate) -> str:
    """As in "40%, about 3 min left"."""
    share = f"{100 * part.bytes_done // max(1, part.bytes_total)}%"
    if part.seconds_left is None:
        return share
    return f"{share}, about {duration(max(1, part.seconds_left))} left"


def counts(update: Update) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in update.states.items() if count)


def progress(part: NodeUpdate) -> str:
    return f"fetching, {fetched(part)}" if part.state is NodeUpdateState.FETCHING else part.state


def standing(part: NodeUpdate) -> str:
    """How one node's update stands, with no full stop."""
    if part.state is NodeUpdateState.FETCHING:
        return progress(part)
    return f"{_outcome(part)}. {part.reason}".rstrip(". ")


def _outcome(part: NodeUpdate) -> str:
    return f"{part.state} ({part.code})" if part.state in _FAILURES and part.code else part.state


def update_to_mention(node: NodeStatus) -> NodeUpdate | None:
    """One that is under way, or that failed and has not been made up for with a cable."""
    part = node.update
    if part is None or not part.finished:
        return part
    return part if has_failed(node.firmware, part) else None


def about_firmware(node: NodeStatus) -> Iterator[str]:
    if (firmware := node.firmware) is not None:
        yield f"It runs firmware {firmware.version} on the board {firmware.board}."
        if cause := reset_cause(firmware):
            yield f"Its last reset: {cause}."
        yield firmware.why_not or "It can be updated over the link."
    if part := update_to_mention(node):
        yield f"Its update to {part.version}: {standing(part)}."


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def grouped(said: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Takes names with a text each, and gives each text once, after a list of its names."""
    names = defaultdict(list)
    for name, text in said:
        names[text].append(name)
    return ((listed(each), text) for text, each in names.items())
