"""Getting the board's port from a running gateway, for as long as the flashing takes."""

import asyncio
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click

from pagelink_gateway.cli.options import Target
from pagelink_gateway.errors import UserError
from pagelink_gateway.formats.names import printable
from pagelink_gateway.model import LinkStatus, StatusQuery
from pagelink_gateway.ports import LENT, LOAN_S, PortLoan, PortRequest, device_id
from pagelink_tools.flash.ports import PortInUse, device_name, open_port

_PATIENCE_S = 10.0
_POLL_S = 0.2
_RENEWAL_S = LOAN_S / 10


def check_port(target: Target, port: Path, baud: int) -> None:
    """Fails early, unless the port is free or a gateway may lend it."""
    try:
        open_port(port, baud).close()
    except PortInUse:
        if not asyncio.run(_serial_links(target)):
            raise


@contextmanager
def borrowed(target: Target, port: Path, baud: int) -> Iterator[PortLoan | None]:
    """Gives None if the port is no gateway's."""
    # A port may be free only under an earlier loan, which would end in the midst of this flashing.
    any_is_lent, in_use = False, None
    with suppress(UserError):
        any_is_lent = any(link.detail == LENT for link in asyncio.run(_serial_links(target)))
    try:
        open_port(port, baud).close()
    except PortInUse as error:
        in_use = error
    if in_use is None and not any_is_lent:
        yield None
        return
    asked = PortRequest(device_id(device_name(port)) or str(port), secrets.token_hex(8))
    with ExitStack() as stack:
        stack.callback(lambda: asyncio.run(_give_back(target, asked)))
        loan = asyncio.run(_borrow(target, asked))
        if loan.gateway is None:
            if in_use is not None:
                raise in_use
            yield None
            return
        click.echo(f"The gateway {printable(loan.gateway)} has lent {port}.")
        # The programmers block this thread.
        renewer, done = stack.enter_context(ThreadPoolExecutor(1)), threading.Event()
        stack.callback(done.set)
        renewer.submit(asyncio.run, _renew(target, asked, done))
        yield loan


async def _serial_links(target: Target) -> list[LinkStatus]:
    if not target.exists:
        return []
    async with target.operator() as operator:
        gateways = (await operator.status(StatusQuery(limit=0))).gateways
    return [link for each in gateways for link in each.links if link.url.startswith("serial:")]


async def _borrow(target: Target, asked: PortRequest) -> PortLoan:
    deadline = time.monotonic() + _PATIENCE_S
    async with target.operator() as operator:
        while (loan := await operator.borrow_port(asked)).gateway is None:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(_POLL_S)
    return loan


async def _renew(target: Target, asked: PortRequest, done: threading.Event) -> None:
    async with target.operator() as operator:
        while not await asyncio.to_thread(done.wait, _RENEWAL_S):
            # A gateway may restart meanwhile, and the loan outlasts several misses.
            with suppress(UserError):
                await operator.borrow_port(asked)


async def _give_back(target: Target, asked: PortRequest) -> None:
    """If that fails, the loan runs out by itself."""
    with suppress(UserError):
        async with target.operator() as operator:
            await operator.return_port(asked)
