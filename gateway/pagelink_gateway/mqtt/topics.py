"""The topics. A node's name is safe in one; a channel's name is made so."""

from collections.abc import Iterable
from urllib.parse import quote, unquote


def level(text: str) -> str:
    """Percent-encodes what would split a topic, act as a wildcard, or make a broker hang up."""
    return "".join(
        quote(letter, safe="") if letter in "/+#%" or not letter.isprintable() else letter
        for letter in text
    )


class Topics:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        # No node's name starts with an underscore.
        self.gateway = f"{prefix}/_gateway/availability"
        self.command_filters = (f"{prefix}/+/set/#", f"{prefix}/+/command")
        self.retained_filters = (f"{prefix}/+/availability", f"{prefix}/+/state/+")

    def reading(self, node: str) -> str:
        return f"{self._prefix}/{node}/reading"

    def availability(self, node: str) -> str:
        return f"{self._prefix}/{node}/availability"

    def result(self, node: str) -> str:
        return f"{self._prefix}/{node}/result"

    def state(self, node: str, channel: str) -> str:
        return f"{self._prefix}/{node}/state/{level(channel)}"

    def event(self, node: str, channel: str) -> str:
        return f"{self._prefix}/{node}/event/{level(channel)}"

    def set(self, node: str, channel: str) -> str:
        return f"{self._prefix}/{node}/set/{level(channel)}"

    def commands(self, node: str, channels: Iterable[str]) -> list[str]:
        """What `command_filters` match of one node, for a broker that has no wildcards."""
        whole = [f"{self._prefix}/{node}/set", f"{self._prefix}/{node}/command"]
        return whole + [self.set(node, channel) for channel in channels]

    def is_availability(self, topic: str) -> bool:
        return topic == self.availability(self.retained_for(topic) or "")

    def retained_for(self, topic: str) -> str | None:
        """The node's name, if this is a topic of its availability or state."""
        node, *rest = topic.removeprefix(f"{self._prefix}/").split("/")
        matches = rest == ["availability"] or (len(rest) == 2 and rest[0] == "state")
        ours = topic.startswith(f"{self._prefix}/") and topic != self.gateway
        return node if matches and ours else None

    def parse_command(self, topic: str) -> tuple[str, str, str | None] | None:
        """The node, "set" or "command", and the channel if the topic names one."""
        node, _, rest = topic.removeprefix(f"{self._prefix}/").partition("/")
        verb, slash, channel = rest.partition("/")
        if not topic.startswith(f"{self._prefix}/") or verb not in ("set", "command"):
            return None
        return node, verb, unquote(channel) if slash else None
