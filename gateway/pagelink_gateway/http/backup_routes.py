"""The routes that download a backup, and confirm it."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from typing import BinaryIO

from aiohttp import web

from ..access import Role
from ..core.directory import Version
from ..errors import UserError
from ..formats.json_form import RECEIPT_HEADER, BackupReceipt
from ..operator.local import LocalOperator
from .backups import Backups
from .bodies import Bodies, parse
from .connections import PART_BYTES
from .routes import API, SQLITE, Route

_RECEIPT_BYTES = 128 << 10


async def _parts(file: BinaryIO) -> AsyncIterator[bytes]:
    while part := await asyncio.to_thread(file.read, PART_BYTES):
        yield part


class BackupRoutes:
    def __init__(self, operator: LocalOperator, bodies: Bodies, backups: Backups) -> None:
        self._operator = operator
        self._bodies = bodies
        self._backups = backups

    def routes(self) -> list[Route]:
        admin = Role.ADMIN
        # fmt: off
        return [
            Route("GET", f"{API}/backup", self._backup, admin, "Download a backup, keys included",
                  reply=SQLITE, head=False, headers={RECEIPT_HEADER: "To post once it is kept."}),
            Route("POST", f"{API}/backup", self._confirm_backup, admin,
                  "Confirm that a backup is safely kept", body=BackupReceipt, status=204),
        ]
        # fmt: on

    async def _backup(self, request: web.Request) -> web.StreamResponse:
        async with self._backups.opened() as (file, taken_at):
            response = web.StreamResponse(headers={"Content-Type": SQLITE.content_type})
            response.headers[RECEIPT_HEADER] = f"{taken_at.epoch}-{taken_at.revision}"
            response.content_length = os.fstat(file.fileno()).st_size
            return await self._bodies.send(request, response, _parts(file))

    async def _confirm_backup(self, request: web.Request) -> web.StreamResponse:
        """Only the client knows whether its download has reached a disk."""
        given = parse(BackupReceipt, await self._bodies.read(request, _RECEIPT_BYTES))
        if not (parts := re.fullmatch("([0-9a-f]{16})-([0-9]{1,18})", given.receipt)):
            raise UserError(f"The receipt must be the {RECEIPT_HEADER} header of a backup.")
        await self._operator.confirm_backup(Version(parts[1], int(parts[2])))
        return web.Response(status=204)
