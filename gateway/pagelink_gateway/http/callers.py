"""Finding out whose token came with a request.

No answer is older than its question, so a revocation holds at once on every gateway. Questions
that wait together share one read, on a connection that nothing else uses.
"""

import asyncio
import hmac
import math

from ..access import GATEWAY_TOKEN_NAME, Caller, Role
from ..errors import StoreError
from ..store import tokens
from ..store.worker import Worker

UNKNOWN_TOKEN_GAP_S = 0.1
"""Tokens that were not valid at the last read cause at most one read in this time."""
STORE_WAIT_S = 5.0


class Callers:
    def __init__(self, own_token: str, store: Worker) -> None:
        self._own_token = own_token.encode()
        self._store = store
        self._valid: dict[bytes, Caller] = {}
        self._reads_begun = self._reads_ended = 0
        self._last_failed = False
        self._reading = asyncio.Lock()
        self._unknown_turn = asyncio.Lock()
        self._next_unknown_turn = -math.inf

    async def find(self, token: str) -> Caller | None:
        """Raises `StoreError` if only the store could tell, and it does not."""
        if hmac.compare_digest(token.encode(errors="replace"), self._own_token):
            return Caller(GATEWAY_TOKEN_NAME, Role.ADMIN)
        if (digest := tokens.digest_of(token)) is None:
            return None
        needed = self._reads_begun + 1
        if digest in self._valid:
            await self._read(needed)
        else:
            await self._read_in_turn(needed)
        if self._last_failed:
            # The cause names the database, and this caller is still a stranger.
            raise StoreError("The gateway cannot reach its store, so it cannot check this token.")
        return self._valid.get(digest)

    async def _read_in_turn(self, needed: int) -> None:
        now = asyncio.get_running_loop().time
        async with self._unknown_turn:
            if self._reads_ended < needed:
                await asyncio.sleep(max(0.0, self._next_unknown_turn - now()))
                self._next_unknown_turn = now() + UNKNOWN_TOKEN_GAP_S
                await self._read(needed)

    async def _read(self, needed: int) -> None:
        async with self._reading:
            if self._reads_ended >= needed:
                return
            self._reads_begun += 1
            try:
                async with asyncio.timeout(STORE_WAIT_S):
                    self._valid = await self._store.read(lambda db, _: tokens.callers(db))
                self._last_failed = False
            except (StoreError, TimeoutError):
                self._last_failed = True
            self._reads_ended = self._reads_begun
