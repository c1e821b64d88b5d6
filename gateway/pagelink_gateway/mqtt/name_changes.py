"""The retained topics under names that nodes have given up, by a rename or by their removal."""

from collections.abc import Mapping

from ..store.retained_topics import STRAY, Listing
from .pauses import Pauses
from .topics import Topics


class NameChanges:
    """`names` has those of the listed topics' nodes that are not removed."""

    def __init__(
        self, topics: Topics, names: Mapping[int, str], listed: Mapping[str, Listing]
    ) -> None:
        self._topics, self._names, self._listed = topics, names, listed
        self.left = {
            topic: node_id
            for topic, (node_id, _) in listed.items()
            if node_id != STRAY and topics.retained_for(topic) not in (None, names.get(node_id))
        }

    def pause(self, pauses: Pauses) -> dict[str, int]:
        """Pauses the old names and the new. Returns the old availability topics of the renamed."""
        renamed = {}
        for topic, node_id in self.left.items():
            if not self._topics.is_availability(topic):
                continue
            pauses.start(topic)
            if node_id not in self._names:
                continue
            new = self._topics.availability(self._names[node_id])
            # Only the first time, or a broker that refuses the old name would keep it offline.
            if new not in self._listed or self._listed[new].node_id != node_id:
                pauses.start(new)
                renamed[topic] = node_id
        return renamed
