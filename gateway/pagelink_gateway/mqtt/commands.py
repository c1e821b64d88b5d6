"""Subscribing to the command topics, and turning their messages into queued commands."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..access import acting_as
from ..errors import StoreError, UserError
from ..formats.json_form import CommandRequest, from_json
from ..formats.names import quoted
from ..formats.times_and_ids import NodeId, format_node_id
from ..model import CommandState, Node
from ..operator.interface import Operator
from ..runtime.outbox import Outbox
from ..store import last_values, nodes
from ..store.database import Database
from .connection import Connection, Message
from .discovery import channels_of
from .refusal_log import RefusalLog
from .topics import Topics

MAX_PAYLOAD_BYTES = 32_768
_ADDRESSED = re.compile(rb'\{"node_id": "[0-9a-f]{8}", "value": .*\}', re.DOTALL)


@dataclass(frozen=True)
class _AddressedValue:
    """What `templates.command` gives."""

    node_id: NodeId
    value: bool | int | float | str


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
    token, receiver = None, node
    try:
        request, meant = _request(verb, channel, payload)
        if meant is not None:
            # From here on it goes by the id, which no rename can give to another node.
            receiver = format_node_id(meant)
            await outbox.read(lambda db, _: _check_bearer(db, node, meant))
        token, content = request.token, request.content
        if verb == "set" and isinstance(content, dict):
            # A dashboard that converts units cannot hit the steps.
            codec = await outbox.read(lambda db, _: last_values.codec(db, nodes.find(db, receiver)))
            content = codec.rounded(content)
        with acting_as("mqtt"):
            await operator.send(receiver, content, request.lifetime_s, token)
    except UserError as error:
        # A database that went away may have committed it first.
        state = CommandState.UNKNOWN if isinstance(error, StoreError) else CommandState.FAILED
        refusal = {"id": None, "node": node, "state": state, "detail": str(error), "token": token}
        return Message(topics.result(node), json.dumps(refusal))
    return None


def _check_bearer(db: Database, name: str, node_id: int) -> None:
    if not nodes.find(db, name) == node_id == nodes.find(db, format_node_id(node_id)):
        raise UserError(
            f"The command is for node {format_node_id(node_id)}, and {quoted(name)} is another."
        )


def _request(verb: str, channel: str | None, payload: bytes) -> tuple[CommandRequest, int | None]:
    """With the id of the node that it is meant for, if it says so."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise UserError(f"A command has at most {MAX_PAYLOAD_BYTES} bytes.")
    if verb == "command":
        return from_json(CommandRequest, payload), None
    if channel is None:
        return CommandRequest(from_json(dict[str, Any], payload)), None
    if _ADDRESSED.fullmatch(payload):
        addressed = from_json(_AddressedValue, payload)
        return CommandRequest({channel: addressed.value}), addressed.node_id
    try:
        return CommandRequest({channel: payload.decode()}), None
    except UnicodeDecodeError:
        raise UserError("The value is not UTF-8 text.") from None
