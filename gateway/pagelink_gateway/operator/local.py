"""The operator's calls, made on the store itself."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from pagelink_protocol.identity import Identity

from .. import clock
from ..access import AuditEntry, AuditQuery, Token, as_role, current_actor
from ..core.directory import Version
from ..errors import StoreError, UserError
from ..events import FirmwareChanged
from ..fleet import Changes, FleetPage, FleetQuery
from ..history import History, HistoryQuery
from ..location import Location
from ..model import (
    Command,
    ImageFile,
    NewKey,
    NewNode,
    Node,
    NodeState,
    Overview,
    Reading,
    ReadingQuery,
    Rotation,
    Schema,
    StatusQuery,
    Update,
    Values,
)
from ..payloads.schemas import check_schema
from ..ports import PortLoan, PortRequest
from ..store import (
    audit,
    backup,
    commands,
    history,
    nodes,
    port_loans,
    readings,
    releases,
    rotation,
    status,
    tokens,
    update_ends,
    update_start,
    update_views,
)
from ..store.ciphers import cipher_of
from ..store.database import Bookkeeping, Database
from ..store.fleet_index import FleetIndex
from ..store.latest_numbers import Numbers
from ..store.signals import Signal, weakest_first
from ..store.standings import Standing
from ..store.worker import Worker
from .interface import COMMAND_LIFETIME_S, MAX_NAMED_ROTATIONS, Operator, check_update_names

_log = logging.getLogger("pagelink.gateway")


class LocalOperator(Operator):
    def __init__(
        self, location: Location, writer: Worker, reader: Worker, viewer: Worker | None = None
    ) -> None:
        """`viewer` reads status and history, so that no page holds up the other readers."""
        self.location = location
        self._writer = writer
        self._reader = reader
        self._viewer = viewer or reader
        self._fleet = FleetIndex()

    @classmethod
    async def open(cls, location: Location) -> Self:
        """Works whether or not a gateway is running on the same store."""
        worker = await Worker.open(location)
        return cls(location, worker, worker)

    async def add_nodes(self, new: Sequence[NewNode]) -> list[Node]:
        return await self._writer.write(
            lambda db, books: nodes.add_all(db, books, new, clock.now().wall)
        )

    async def list_nodes(self) -> list[Node]:
        return await self._reader.read(lambda db, _: nodes.load_all(db))

    async def show_node(self, name: str) -> Node:
        return await self._reader.read(lambda db, _: nodes.load(db, nodes.find(db, name)))

    async def export_node(self, name: str) -> Identity:
        return await self._writer.write(lambda db, _: nodes.export(db, name))

    async def add_key(self, name: str, key: NewKey) -> Identity:
        now = clock.now().wall
        return await self._writer.write(lambda db, books: nodes.add_key(db, books, name, key, now))

    async def replace_node(self, name: str, key: NewKey) -> Node:
        now = clock.now().wall
        return await self._writer.write(lambda db, books: nodes.replace(db, books, name, key, now))

    async def rotate(self, names: Sequence[str], *, erase_now: bool = False) -> list[Rotation]:
        if len(names) > MAX_NAMED_ROTATIONS:
            raise UserError(f"Name at most {MAX_NAMED_ROTATIONS:,} nodes, or rotate them all.")

        def start(db: Database, books: Bookkeeping) -> list[Rotation]:
            ids = dict.fromkeys(nodes.find(db, name) for name in names)
            return [rotation.start(db, books, i, erase_now, clock.now().wall) for i in ids]

        return await self._writer.write(start)

    async def rotate_all(self, *, erase_now: bool = False) -> list[Rotation]:
        started: list[Rotation] = []
        while True:
            began, after_id = clock.now(), started[-1].node_id if started else 0
            step = await self._writer.write(
                partial(rotation.start_next, after_id=after_id, erase_now=erase_now, now=began.wall)
            )
            started += step
            if len(step) < rotation.NODES_PER_STEP:
                return sorted(started, key=lambda each: each.node.casefold())
            # A gateway in another process gets the store only if it finds it free.
            await asyncio.sleep(clock.steady() - began.steady)

    async def admit_node(self, name: str) -> Node:
        def admit(db: Database, books: Bookkeeping) -> Node:
            node_id = nodes.find(db, name)
            rotation.admit(db, books, node_id, clock.now().wall)
            return nodes.load(db, node_id)

        return await self._writer.write(admit)

    async def remove_node(self, name: str) -> None:
        await self._writer.write(lambda db, books: nodes.remove(db, books, name))

    async def knows_notes(self) -> bool:
        return True

    async def rename_node(self, name: str, new_name: str) -> Node:
        return await self._writer.write(lambda db, books: nodes.rename(db, books, name, new_name))

    async def set_note(self, name: str, note: str) -> Node:
        return await self._writer.write(lambda db, books: nodes.set_note(db, books, name, note))

    async def set_schema(self, name: str, schema: Schema | None, correct: bool = False) -> Node:
        return await self._writer.write(
            lambda db, books: nodes.set_schema(db, books, name, schema, correct)
        )

    async def status(self, query: StatusQuery | None = None) -> Overview:
        wanted = query or StatusQuery()
        return await self._viewer.read(
            lambda db, books: status.overview(db, books, wanted, clock.now())
        )

    async def fleet(self, query: FleetQuery) -> FleetPage:
        """The first call reads every node, and later ones only those that have changed."""
        return await self._viewer.read(
            lambda db, books: self._fleet.page(db, books, query, clock.now())
        )

    async def fleet_changes(self) -> Changes:
        """Those since the last call, so it serves one caller."""
        return await self._viewer.read(
            lambda db, books: self._fleet.take_changes(db, books, clock.now())
        )

    async def standings(self) -> list[Standing]:
        """Of all nodes, in order of name."""
        return await self._viewer.read(
            lambda db, books: self._fleet.by_name(db, books, clock.now())
        )

    async def latest_numbers(self, node_ids: Sequence[int]) -> dict[int, Numbers]:
        """For a few hundred nodes at a time."""
        return await self._viewer.read(
            lambda db, books: self._fleet.numbers(db, books, node_ids, clock.now())
        )

    async def node_states(self) -> dict[str, NodeState]:
        """Far cheaper than `status`."""
        return await self._reader.read(lambda db, _: status.node_states(db, clock.now()))

    async def firmware_of_all(self) -> list[FirmwareChanged]:
        """What the latest event about each node would hold. Far cheaper than `status`."""
        return await self._reader.read(lambda db, _: update_views.of_all_nodes(db, clock.now()))

    async def update_counts(self) -> tuple[dict[str, int], dict[str, int]]:
        """By state: all updates, and the nodes of those that are unfinished."""
        return await self._reader.read(lambda db, _: update_views.counts(db))

    async def signals(self) -> list[Signal]:
        """Of the nodes that a bridge has measured, the weakest first."""
        return await self._viewer.read(lambda db, _: weakest_first(db))

    async def readings(self, query: ReadingQuery) -> list[Reading]:
        return await self._reader.read(lambda db, books: readings.query(db, books, query))

    async def history(self, query: HistoryQuery) -> History:
        return await self._viewer.read(
            lambda db, books: history.query(db, books, query, clock.now().wall)
        )

    async def send(
        self,
        name: str,
        values: Values | bytes,
        lifetime_s: float = COMMAND_LIFETIME_S,
        token: str | None = None,
    ) -> Command:
        return await self._writer.write(
            lambda db, books: commands.queue(
                db, books, name, values, lifetime_s, token, clock.now()
            )
        )

    async def command(self, command_id: int) -> Command:
        found = await self._reader.read(lambda db, _: commands.load(db, command_id))
        if found.finished or not await self._reader.read(
            lambda db, _: commands.is_overdue(db, command_id, clock.now())
        ):
            return found
        # No gateway may be running to notice.
        await self._writer.write(lambda db, books: commands.expire(db, books, clock.now()))
        return await self._reader.read(lambda db, _: commands.load(db, command_id))

    async def list_commands(
        self, name: str, limit: int = 50, before: int | None = None
    ) -> list[Command]:
        if await self._viewer.read(lambda db, _: commands.has_overdue(db, name, clock.now())):
            await self._writer.write(lambda db, books: commands.expire(db, books, clock.now()))
        return await self._viewer.read(lambda db, _: commands.of_node(db, name, limit, before))

    async def knows_updates(self) -> bool:
        return True

    async def start_update(
        self,
        names: Sequence[str],
        images: Sequence[ImageFile],
        schema: Schema | None = None,
        mtu: int | None = None,
    ) -> Update:
        check_update_names(names)
        release = await asyncio.to_thread(releases.read_release, images)
        if schema is not None:
            await asyncio.to_thread(check_schema, schema)
        update_id = await self._writer.write(
            lambda db, books: update_start.start(
                db, books, names, *release, schema, clock.now().wall, mtu
            )
        )
        return await self.show_update(update_id)

    async def list_updates(self) -> list[Update]:
        return await self._reader.read(lambda db, _: update_views.list_updates(db, clock.now()))

    async def show_update(self, update_id: int, limit: int | None = None) -> Update:
        return await self._reader.read(
            lambda db, _: update_views.load(db, update_id, limit, clock.now())
        )

    async def cancel_update(self, update_id: int) -> Update:
        await self._writer.write(
            lambda db, books: update_ends.cancel(db, books, update_id, clock.now().wall)
        )
        return await self.show_update(update_id)

    async def add_token(self, name: str, role: str) -> str:
        now = clock.now().wall
        return await self._writer.write(lambda db, _: tokens.add(db, name, as_role(role), now))

    async def list_tokens(self) -> list[Token]:
        return await self._reader.read(lambda db, _: tokens.load_all(db))

    async def revoke_token(self, name: str) -> None:
        await self._writer.write_in_any_room(lambda db, _: tokens.revoke(db, name))

    async def audit(self, query: AuditQuery) -> list[AuditEntry]:
        return await self._reader.read(lambda db, _: audit.query(db, query))

    async def borrow_port(self, asked: PortRequest) -> PortLoan:
        return await self._writer.write(lambda db, _: port_loans.borrow(db, asked, clock.now()))

    async def return_port(self, asked: PortRequest) -> None:
        await self._writer.write(lambda db, _: port_loans.give_back(db, asked))

    async def backup(self, path: Path) -> None:
        taken_at = await self.copy(path)
        # A store on a full disk can still be saved. Its nodes then keep their old keys for longer.
        with suppress(StoreError):
            await self.confirm_backup(taken_at)

    async def confirm_backup(self, taken_at: Version) -> None:
        await self._writer.call(backup.confirm, self._writer.db, taken_at)

    async def copy(self, path: Path) -> Version:
        """A backup that lets no node erase a key, until it is confirmed."""
        # On a connection of its own, since it can take minutes. It copies keys as they are stored.
        worker = await Worker.open(replace(self.location, key_file=None))
        try:
            taken_at = await worker.call(backup.back_up, worker.db, path)
        finally:
            await worker.close()
        try:
            await self._writer.write_in_any_room(lambda db, _: audit.record(db, "backup"))
        except StoreError as error:
            # A store that cannot be written is the one that most needs saving.
            _log.warning("the audit log lacks a backup by %s: %s", current_actor(), error)
        return taken_at

    async def restore(
        self, path: Path, *, exact: bool = False, backup_key_file: Path | None = None
    ) -> list[str]:
        """Replaces what the store holds, in one transaction, while no gateway can commit.

        Newer keys, revocations and command tokens stay, unless `exact`. Returns a sentence for
        each key on which the store and the backup differ. `backup_key_file` is for a backup that
        is encrypted under another file than the store.
        """
        db, cipher = self._writer.db, cipher_of(backup_key_file)
        return await self._writer.call(
            lambda: backup.restore(db, path, exact=exact, backup_cipher=cipher)
        )

    async def close(self) -> None:
        await self._reader.close()
        if self._writer is not self._reader:
            await self._writer.close()
