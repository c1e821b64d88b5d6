"""What each node runs, which Home Assistant shows on its device, and why it was last reset."""

from typing import Any

from ..events import Event, FirmwareChanged
from ..model import Firmware
from ..operator.local import LocalOperator

CHANNEL = "reset_cause"
"""Its state topic is named as a channel's is. A node's own channel of this name takes its place."""
COMPONENT: dict[str, Any] = {
    "platform": "sensor",
    "name": "Last reset cause",
    "icon": "mdi:restart",
    "entity_category": "diagnostic",
}


class Firmwares:
    """The store is read once, and events tell the rest."""

    def __init__(self, operator: LocalOperator) -> None:
        self.of_node: dict[int, Firmware] = {}
        self._operator = operator
        self._news: dict[int, Firmware | None] = {}

    def note(self, event: Event) -> None:
        if isinstance(event, FirmwareChanged):
            self._news[event.node_id] = event.firmware

    async def load(self) -> None:
        self._news.clear()
        found = await self._operator.firmware_of_all()
        self.of_node = {each.node_id: each.firmware for each in found if each.firmware}

    def changes(self) -> set[int]:
        """The nodes whose report has changed, come or gone since the last call."""
        news, self._news = self._news, {}
        changed = {node_id for node_id, now in news.items() if now != self.of_node.get(node_id)}
        for node_id, firmware in news.items():
            if firmware is None:
                self.of_node.pop(node_id, None)
            else:
                self.of_node[node_id] = firmware
        return changed
