"""Topics that are about to mean something else: another node's, or another kind of value.

Home Assistant takes in a state at once, but a discovery message only some time later. A value that
followed hard on the message would be shown by the entity that used to read its topic.
"""

from .. import clock

PAUSE_S = 2.0


class Pauses:
    def __init__(self) -> None:
        self._ends: dict[str, float] = {}
        self._waiting: dict[int, float] = {}

    def start(self, topic: str) -> None:
        self._ends[topic] = clock.steady() + PAUSE_S

    def holds_back(self, topic: str, node_id: int) -> bool:
        """If so, `ended` will name the node."""
        if topic in self._ends:
            self._waiting[node_id] = max(self._ends[topic], self._waiting.get(node_id, 0.0))
        return topic in self._ends

    def ended(self) -> list[int]:
        """The nodes that need wait no longer."""
        now = clock.steady()
        self._ends = {topic: end for topic, end in self._ends.items() if now < end}
        ready = [node_id for node_id, end in self._waiting.items() if end <= now]
        for node_id in ready:
            del self._waiting[node_id]
        return ready
