"""Subscribing to the command topics, and turning their messages into queued commands."""

import json
from collections.abc import Iterable
from typing import Any

from ..access import acting_as
from ..errors import StoreError, UserError
from ..formats.json_form import CommandRequest, from_json
from ..model import CommandState, Node
from ..operator.interface import Operator
from ..runtime.outbox import Outbox
from ..store import last_values, nodes
from .connection import Connection, Message
from .discovery import channels_of
from .refusal_log import RefusalLog
from .topics import Topics

MAX_PAYLOAD_BYTES = 32_768


class CommandSubscriptions:
    """The broadest kind that the broker allows: shared, with wildcards, or topic by topic."""

    def __init__(self, connection: Connection, topics: Topics, log: RefusalLog) -> None:
        self.shared = False
        """If so, the broker gives each command to only one of the gateways that share a store."""
        self._connection, self._topics, self._log = connection, topics, log
        self._by_topic: set[str] | None = None

    async def open(self, store_id: str) -> None:
        connection, filters = self._connection, self._topics.command_filters
        if connection.limits.wildcards:
            group = f"$share/pagelink{store_id}/"
            for start in (group, "") if connection.limits.shared else ("",):
                self.shared = start == group
                refused = await connection.subscribe([start + each for each in filters])
                for each in refused:
                    self._log.note("the subscription to", each)
                if len(refused) < len(filters):
                    return
        self._by_topic = set()

    async def cover(self, changed: Iterable[Node]) -> None:
        if self._by_topic is None:
            return
        for node in changed:
            wanted = self._topics.commands(node.name, channels_of(node))
            missing = [topic for topic in wanted if topic not in self._by_topic]
            if missing:
                for topic in await self._connection.subscribe(missing):
                    self._log.note("the subscription to", topic)
                self._by_topic.update(missing)


async def obey(
    operator: Operator, outbox: Outbox, topics: Topics, topic: str, payload: bytes
) -> Message | None:
    """A refusal to publish, if there is one. Results of queued commands come from the outbox."""
    parsed = topics.parse_command(topic)
    # An empty payload is how a retained message is cleared, and no command.
    if parsed is None or not payload:
        return None
    node, verb, channel = parsed
    token = None
    try:
        request = _request(verb, channel, payload)
        token, content = request.token, request.content
        if verb == "set" and isinstance(content, dict):
            # A dashboard that converts units cannot hit the steps.
            codec = await outbox.read(lambda db, _: last_values.codec(db, nodes.find(db, node)))
            content = codec.rounded(content)
        with acting_as("mqtt"):
            await operator.send(node, content, request.lifetime_s, token)
    except UserError as error:
        # A database that went away may have committed it first.
        state = CommandState.UNKNOWN if isinstance(error, StoreError) else CommandState.FAILED
        refusal = {"id": None, "node": node, "state": state, "detail": str(error), "token": token}
        return Message(topics.result(node), json.dumps(refusal))
    return None


def _request(verb: str, channel: str | None, payload: bytes) -> CommandRequest:
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise UserError(f"A command has at most {MAX_PAYLOAD_BYTES} bytes.")
    if verb == "command":
        return from_json(CommandRequest, payload)
    if channel is None:
        return CommandRequest(from_json(dict[str, Any], payload))
    try:
        return CommandRequest({channel: payload.decode()})
    except UnicodeDecodeError:
        raise UserError("The value is not UTF-8 text.") from None
