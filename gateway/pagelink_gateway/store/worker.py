"""A database connection on a thread of its own, so that the event loop never waits for a disk."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Self, TypeVar

from ..location import Location
from .database import Bookkeeping, Database
from .opening import open_database

T = TypeVar("T")


class Worker:
    def __init__(self, db: Database, thread: ThreadPoolExecutor) -> None:
        self.db = db
        self._thread = thread

    @classmethod
    async def open(cls, location: Location) -> Self:
        thread = ThreadPoolExecutor(1, "pagelink-store")
        try:
            return cls(await asyncio.wrap_future(thread.submit(open_database, location)), thread)
        except BaseException:
            thread.shutdown(wait=False)
            raise

    async def call(self, function: Callable[..., T], *arguments: object) -> T:
        # The context tells the audit log who is calling.
        in_context = copy_context().run
        return await asyncio.wrap_future(self._thread.submit(in_context, function, *arguments))

    async def read(self, function: Callable[[Database, Bookkeeping], T]) -> T:
        return await self.call(self._read, function)

    async def write(self, function: Callable[[Database, Bookkeeping], T]) -> T:
        return await self.call(self._write, function)

    async def write_in_any_room(self, function: Callable[[Database, Bookkeeping], T]) -> T:
        """For a small change that must work on a full disk too."""

        def write() -> T:
            with self.db.using_reserve():
                return self._write(function)

        return await self.call(write)

    async def close(self) -> None:
        await self.call(self.db.close)
        self._thread.shutdown()

    def _read(self, function: Callable[[Database, Bookkeeping], T]) -> T:
        with self.db.reading() as books:
            return function(self.db, books)

    def _write(self, function: Callable[[Database, Bookkeeping], T]) -> T:
        with self.db.writing() as books:
            return function(self.db, books)
