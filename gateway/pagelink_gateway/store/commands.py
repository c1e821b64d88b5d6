"""Queueing commands, and numbering them before they are sent (SPEC section 6)."""

import json
import math
from typing import NamedTuple

from pagelink_protocol.frames import MAX_FRAME
from pagelink_protocol.messages import (
    LONGEST_COMMAND_LIFETIME_S,
    MAX_COMMAND_NUMBER,
    Content,
    Extension,
)

from ..access import current_actor
from ..clock import Moment
from ..core.batch import NumberedCommand
from ..core.live_session import SessionFacts, command_room
from ..errors import NotFound, UserError
from ..formats.names import quoted
from ..model import Command, CommandState, Values
from ..payloads.codec import Codec
from . import audit, nodes
from .database import Bookkeeping, Database
from .payload_formats import Codecs, find_description
from .results import OPEN, end_open, finish

MAX_OPEN_PER_NODE = 1000
MAX_LIFETIME_S = 30 * 86_400
MAX_TOKEN_LENGTH = 128
MAX_ASKED_LENGTH = 32_768
MAX_LISTED = 500

_LIFE = "created, created_steady, created_boot, expires"
_SELECT = """
    SELECT c.id, n.name, c.node_id, c.asked, c.state, c.created, c.expires, c.status, c.detail,
        c.token, c.sent_by
    FROM commands c JOIN nodes n ON n.node_id = c.node_id
"""


class Waiting(NamedTuple):
    """The unfinished commands, as of one revision."""

    revision: tuple[str, int]
    nodes: frozenset[int]
    """Those to which one may still be sent."""
    first_expiry: float
    """When the next one expires or can no longer run, in steady time."""


def load_waiting(db: Database, books: Bookkeeping, known: Waiting | None, now: Moment) -> Waiting:
    revision = books.epoch, books.command_revision
    if known is not None and known.revision == revision:
        return known
    awaited, next_change = set(), math.inf
    for node_id, overrun_s, *life in db.rows(
        f"SELECT node_id, overrun_s, {_LIFE} FROM commands WHERE {OPEN}"
    ):
        if (expiry := _expiry(db, now, *life)) > now.steady:
            awaited.add(node_id)
        next_change = min(next_change, expiry if expiry > now.steady else expiry + overrun_s)
    return Waiting(revision, frozenset(awaited), next_change)


def is_overdue(db: Database, command_id: int, now: Moment) -> bool:
    return _any_overdue(db, "id", command_id, now)


def has_overdue(db: Database, name: str, now: Moment) -> bool:
    return _any_overdue(db, "node_id", nodes.find(db, name), now)


def _any_overdue(db: Database, column: str, value: int, now: Moment) -> bool:
    rows = db.rows(f"SELECT overrun_s, {_LIFE} FROM commands WHERE {column} = ? AND {OPEN}", value)
    return any(_expiry(db, now, *life) + overrun_s <= now.steady for overrun_s, *life in rows)


def expire(db: Database, books: Bookkeeping, now: Moment) -> None:
    """Ends those that no node can run any more."""
    # A clock may have been set since the expiries were worked out, so they are worked out again.
    books.command_revision += 1
    for command_id, overrun_s, *life in db.rows(
        f"SELECT id, overrun_s, {_LIFE} FROM commands WHERE {OPEN} ORDER BY id"
    ):
        if (expiry := _expiry(db, now, *life)) + overrun_s <= now.steady:
            why = "the node did not answer in time"
            if expiry == -math.inf:
                why = "its age is not known, since a clock was set or the computer restarted"
            end_open(db, books, why, "id = ?", command_id)


def _expiry(
    db: Database, now: Moment, created: float, steady: float, boot: str, expires: float
) -> float:
    """In this computer's steady time. In doubt, a command has expired."""
    age = now.at_most_since(Moment(created, steady, boot), same_computer=db.serves_one_computer)
    return now.steady + (expires - created) - age


def select(db: Database, condition: str, *parameters: object) -> list[Command]:
    return [
        Command(command_id, name, node_id, json.loads(asked), CommandState(state), *rest)
        for command_id, name, node_id, asked, state, *rest in db.rows(
            f"{_SELECT} WHERE {condition}", *parameters
        )
    ]


def load(db: Database, command_id: int) -> Command:
    found = select(db, "c.id = ?", command_id) if 0 < command_id < 1 << 63 else []
    if not found:
        raise NotFound(f"There is no command {command_id}.")
    return found[0]


def of_node(db: Database, name: str, limit: int, before: int | None) -> list[Command]:
    """All that wait, then `limit` that have ended, newest first. With `before`, none that wait."""
    if not 0 <= limit <= MAX_LISTED:
        raise UserError(f"One list has at most {MAX_LISTED} commands that have ended.")
    node_id = nodes.find(db, name)
    ended = select(
        db,
        f"c.node_id = ? AND c.id < ? AND NOT {OPEN} ORDER BY c.id DESC LIMIT ?",
        *(node_id, 1 << 62 if before is None else before, limit),
    )
    if before is not None:
        return ended
    return select(db, f"c.node_id = ? AND {OPEN} ORDER BY c.id DESC", node_id) + ended


def queue(
    db: Database,
    books: Bookkeeping,
    name: str,
    values: Values | bytes,
    lifetime_s: float,
    token: str | None,
    now: Moment,
) -> Command:
    node_id = nodes.find(db, name)
    if token is not None:
        if not (0 < len(token) <= MAX_TOKEN_LENGTH and token.isprintable()):
            raise UserError(f"A command's token has 1 to {MAX_TOKEN_LENGTH} printable characters.")
        if earlier := select(db, "c.node_id = ? AND c.token = ?", node_id, token):
            return earlier[0]
    if not 0 < lifetime_s <= MAX_LIFETIME_S:
        raise UserError("A command's lifetime is more than 0 seconds and at most 30 days.")
    asked = _as_json(values)
    _check_against_last_firmware(db, node_id, name, values)
    waiting = db.value(f"SELECT COUNT(*) FROM commands WHERE node_id = ? AND {OPEN}", node_id)
    if waiting >= MAX_OPEN_PER_NODE:
        raise UserError(f"{quoted(name)} already has {MAX_OPEN_PER_NODE} commands waiting.")
    books.last_command += 1
    books.command_revision += 1
    raw = values if isinstance(values, bytes) else None
    life = *now, now.wall + lifetime_s
    db.insert(
        f"commands (id, node_id, asked, raw, token, sent_by, state, {_LIFE})",
        [(books.last_command, node_id, asked, raw, token, current_actor(), "queued", *life)],
    )
    command = load(db, books.last_command)
    spelled = json.dumps(command.values, ensure_ascii=False)
    audit.record(db, "command", node_id, f"{command.id}: {spelled}")
    return command


def claim(
    db: Database, books: Bookkeeping, session: SessionFacts, now: Moment
) -> NumberedCommand | None:
    """The command to send in this session, whose stream must be the node's present one."""
    passed = 0
    while row := db.row(
        f"SELECT id, asked, raw, number, content, payload, {_LIFE} FROM commands"
        f" WHERE node_id = ? AND id > ? AND {OPEN} ORDER BY id LIMIT 1",
        session.node_id,
        passed,
    ):
        command_id, asked, raw, number, content, payload, *life = row
        if (expires := _expiry(db, now, *life)) <= now.steady:
            passed = command_id
            continue
        if number is not None:
            return NumberedCommand(number, content, payload, expires)
        try:
            # The firmware may have changed since it was queued, so only now are names resolved.
            values = json.loads(asked) if raw is None else raw
            content, payload = _encode(session.codec, values, session.command_room)
            number = _next_number(db, session)
        except UserError as error:
            finish(db, books, command_id, CommandState.FAILED, str(error))
            continue
        db.run(
            "UPDATE commands SET state = 'sent', stream = ?, number = ?, content = ?, payload = ?,"
            " overrun_s = ? WHERE id = ?",
            session.stream,
            number,
            content,
            payload,
            0.0 if session.has(Extension.TIMED_COMMANDS) else LONGEST_COMMAND_LIFETIME_S,
            command_id,
        )
        return NumberedCommand(number, content, payload, expires)
    return None


def _next_number(db: Database, session: SessionFacts) -> int:
    given: int | None = db.value(
        "SELECT MAX(number) FROM commands WHERE node_id = ? AND stream = ?",
        session.node_id,
        session.stream,
    )
    number = max(session.highest_command, given or 0) + 1
    if number > MAX_COMMAND_NUMBER:
        raise UserError(
            "The node has used up the command numbers of this boot. Restart it if this goes on."
        )
    return number


def _as_json(values: Values | bytes) -> str:
    if values == {}:
        raise UserError("A command needs at least one value.")
    try:
        shown = {"raw": values.hex()} if isinstance(values, bytes) else values
        asked = json.dumps(shown, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise UserError("A command's values are finite numbers, booleans and text.") from None
    if len(asked) > MAX_ASKED_LENGTH:
        raise UserError(f"A command takes at most {MAX_ASKED_LENGTH} characters as JSON.")
    return asked


def _encode(codec: Codec, values: Values | bytes, room: int) -> tuple[int, bytes]:
    if isinstance(values, bytes):
        content, payload = Content.RAW, values
    else:
        content, payload = codec.encode_command(values)
    if len(payload) > room:
        raise UserError(
            f"The command takes {len(payload)} bytes, and the node's MTU leaves room for {room}."
        )
    return int(content), payload


def _check_against_last_firmware(
    db: Database, node_id: int, name: str, values: Values | bytes
) -> None:
    held = db.rows(
        "SELECT one_way, heard, tag_length, schema_id, n.description_hash, mtu"
        " FROM keys k JOIN nodes n ON n.node_id = k.node_id"
        " WHERE k.node_id = ? AND secret IS NOT NULL ORDER BY heard DESC, generation DESC",
        node_id,
    )
    one_way, heard, tag_length, schema_id, digest, mtu = held[0]
    if one_way:
        raise UserError(f"{quoted(name)} is a one-way node, so it takes no commands.")
    description = find_description(db, node_id, digest)
    # Until a node has described itself, the check waits for `claim`.
    if heard and mtu is not None and (description is not None or digest is None):
        room = command_room(min(mtu, MAX_FRAME), tag_length)
        _encode(Codecs(db).get(description, schema_id), values, room)
