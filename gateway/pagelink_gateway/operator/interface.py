"""All that an operator can do. The commands use nothing else, so they work locally or remotely."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from pagelink_protocol.identity import Identity

from ..access import AuditEntry, AuditQuery, Token
from ..errors import UpdateRefused, UserError
from ..formats.names import quoted
from ..history import History, HistoryQuery
from ..model import (
    Command,
    ImageFile,
    NewKey,
    NewNode,
    Node,
    Overview,
    Reading,
    ReadingQuery,
    Rotation,
    Schema,
    StatusQuery,
    Update,
    Values,
)
from ..ports import PortLoan, PortRequest

COMMAND_LIFETIME_S = 300.0
MAX_NAMED_ROTATIONS = 1000
MAX_NODES_PER_UPDATE = 10_000
MAX_IMAGE_BYTES = 1 << 20
IMAGES_PER_RELEASE = 2
_RESULT_POLL_S = 0.05


def check_image_limits(files: Sequence[ImageFile]) -> None:
    if len(files) > IMAGES_PER_RELEASE:
        raise UpdateRefused(
            f"A release has {IMAGES_PER_RELEASE} images, one for each slot, not {len(files):,}.",
            "too_many_files",
        )
    for file in files:
        if len(file.data) > MAX_IMAGE_BYTES:
            limit = f"{MAX_IMAGE_BYTES >> 20} MB"
            raise UpdateRefused(f"{quoted(file.name)} is larger than {limit}.", "too_large")


def check_update_names(names: Sequence[str]) -> None:
    if not 1 <= len(names) <= MAX_NODES_PER_UPDATE:
        raise UserError(f"Name 1 to {MAX_NODES_PER_UPDATE:,} nodes to update.")


class Operator(ABC):
    """Changes take effect at once on every gateway. Methods raise `UserError` for bad input.

    Wherever a method takes a name, the node's id in 8 hex digits serves as well.
    """

    @abstractmethod
    async def add_nodes(self, new: Sequence[NewNode]) -> list[Node]:
        """Adds all of them, or none."""

    @abstractmethod
    async def list_nodes(self) -> list[Node]:
        """In order of name."""

    @abstractmethod
    async def show_node(self, name: str) -> Node: ...

    @abstractmethod
    async def export_node(self, name: str) -> Identity:
        """The identity for the node's newest key, which must be two-way.

        A forward-secret one has a fresh seed each time.
        """

    @abstractmethod
    async def add_key(self, name: str, key: NewKey) -> Identity:
        """Makes a fresh key for flashing, and the node too if it is new.

        Older keys work until this one is heard. A one-way identity is given out only this once.
        """

    @abstractmethod
    async def replace_node(self, name: str, key: NewKey) -> Node:
        """Revokes all of the node's keys and gives it a new one. Its id and history stay."""

    @abstractmethod
    async def rotate(self, names: Sequence[str], *, erase_now: bool = False) -> list[Rotation]:
        """Starts to give each a new key over its link, or none if one of them cannot rotate.

        A node erases its old key once a backup holds the new one, or with `erase_now` at once.
        """

    @abstractmethod
    async def rotate_all(self, *, erase_now: bool = False) -> list[Rotation]:
        """As `rotate`, but it skips the nodes that cannot."""

    @abstractmethod
    async def admit_node(self, name: str) -> Node:
        """Accepts the node's retired flashed key again, and rotates away from it."""

    @abstractmethod
    async def remove_node(self, name: str) -> None:
        """Revokes the node's keys and frees its name. Its readings stay."""

    @abstractmethod
    async def set_schema(self, name: str, schema: Schema | None, correct: bool = False) -> Node:
        """Applies to later readings and to those that had no schema; with `correct`, to all."""

    @abstractmethod
    async def status(self, query: StatusQuery | None = None) -> Overview: ...

    @abstractmethod
    async def readings(self, query: ReadingQuery) -> list[Reading]:
        """At most 10,000 at a time; `all_readings` goes through any number."""

    @abstractmethod
    async def send(
        self,
        name: str,
        values: Values | bytes,
        lifetime_s: float = COMMAND_LIFETIME_S,
        token: str | None = None,
    ) -> Command:
        """Queues a command: channels or protobuf fields by name, or raw bytes.

        Values may be typed or spelled as text ("on", "21.5"). If the node already has a command
        with this `token`, that one is returned and nothing is queued.
        """

    @abstractmethod
    async def command(self, command_id: int) -> Command: ...

    @abstractmethod
    async def backup(self, path: Path) -> None:
        """Writes a consistent copy of the store, keys included, to a new file of mode 0600.

        Nodes may then erase the keys that are older than those in it.
        """

    @abstractmethod
    async def close(self) -> None: ...

    async def knows_forward_secrecy(self) -> bool:
        """False for a remote gateway of release 0.1."""
        return True

    # The calls for updates are not abstract, so that a subclass from before them still works.

    async def knows_updates(self) -> bool:
        """False for a remote gateway that needs an upgrade. The next four calls then say so."""
        return False

    async def start_update(
        self,
        names: Sequence[str],
        images: Sequence[ImageFile],
        schema: Schema | None = None,
        mtu: int | None = None,
    ) -> Update:
        """Stores an update of these nodes to a release, which is a signed image for each slot.

        Raises `UpdateRefused`, and stores nothing, if a file or a node is unfit. A node that has
        not reported is checked when it does, and one that runs this version counts as done. If an
        update to this release has not finished, the nodes join it, and it runs again if it was
        stopped. `schema` becomes a node's schema once the node runs the release. `mtu` is the
        release's, if it is known: a node whose key needs a larger one is unfit.
        """
        raise NotImplementedError

    async def list_updates(self) -> list[Update]:
        """All that are unfinished and the latest 100, newest first, without their `nodes`."""
        raise NotImplementedError

    async def show_update(self, update_id: int, limit: int | None = None) -> Update:
        """With at most `limit` of its nodes."""
        raise NotImplementedError

    async def cancel_update(self, update_id: int) -> Update:
        """Stops every node that has not been told to install. The others go on to their outcome.

        Nodes keep what they have fetched, for the next update to this release.
        """
        raise NotImplementedError

    async def add_token(self, name: str, role: str) -> str:
        """Makes a token with the role read, operate or admin. It is given out only this once."""
        raise NotImplementedError

    async def list_tokens(self) -> list[Token]:
        """Those that are valid, in order of name. A gateway's own token is not among them."""
        raise NotImplementedError

    async def revoke_token(self, name: str) -> None:
        """Frees its name too."""
        raise NotImplementedError

    async def audit(self, query: AuditQuery) -> list[AuditEntry]:
        """At most 10,000 entries of the audit log at a time."""
        raise NotImplementedError

    async def knows_notes(self) -> bool:
        """False for a remote gateway that needs an upgrade. It cannot rename a node either."""
        return False

    async def rename_node(self, name: str, new_name: str) -> Node:
        """The node keeps its id, keys, session, readings and commands."""
        raise NotImplementedError

    async def set_note(self, name: str, note: str) -> Node:
        """A note is one line of at most 1,000 characters. An empty one removes it."""
        raise NotImplementedError

    async def borrow_port(self, asked: PortRequest) -> PortLoan:
        """Has any gateway on the store close a serial port. Call it again to renew the loan."""
        raise NotImplementedError

    async def return_port(self, asked: PortRequest) -> None:
        raise NotImplementedError

    async def history(self, query: HistoryQuery) -> History:
        """The least, mean and most of each of a node's channels over time, beyond retention too."""
        raise NotImplementedError

    async def add_node(self, node: NewNode | str) -> Node:
        return (await self.add_nodes([NewNode(node) if isinstance(node, str) else node]))[0]

    async def all_readings(self, query: ReadingQuery) -> AsyncIterator[Reading]:
        """Every reading that matches, fetched `query.limit` at a time."""
        while page := await self.readings(query):
            for reading in page:
                yield reading
            query = replace(query, after_position=page[-1].position)

    async def wait_for_result(self, command: Command, timeout_s: float) -> Command:
        """The command once it has finished, or as it stands when the time is up."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + timeout_s
        while not command.finished and clock() < deadline:
            await asyncio.sleep(_RESULT_POLL_S)
            command = await self.command(command.id)
        return command

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
