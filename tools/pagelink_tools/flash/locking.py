"""What `--lock` and `--unlock` do around the writing of a board."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import click

from pagelink_gateway.errors import UserError
from pagelink_tools.boards import Board
from pagelink_tools.flash import probes
from pagelink_tools.flash.programmers import LockedError, OpenOcd, Programmer


@dataclass(frozen=True)
class Locking:
    """What the user asked for."""

    lock: bool = False
    unlock: bool = False

    def check(self, board: Board, *, makes_key: bool) -> None:
        """Refuses what cannot be done, without touching the board."""
        if (self.lock or self.unlock) and probes.protection(board) is None:
            reason = (
                "its serial bootloader cannot change the lock bits, and reads the flash out to "
                "anyone who asks. Locking it takes an ISP programmer, and an image without the "
                "bootloader"
                if board.arch == "avr"
                else "it does not set this chip's read-out protection. docs/flashing.md says more"
            )
            raise UserError(
                f"pagelink cannot {'lock' if self.lock else 'unlock'} the {board.title}: {reason}. "
                "Nothing was written, and no key was made."
            )
        if self.unlock and not makes_key:
            raise UserError(
                "--unlock erases the counter that keeps a key's nonces from repeating, so it needs "
                "a fresh key, which --identity cannot promise. Use --gateway URL instead."
            )


class Lock:
    """One board's read-out protection. Making this probes the board, and writes nothing."""

    def __init__(self, programmer: Programmer, asked: Locking) -> None:
        self._programmer, self._asked = programmer, asked
        self._closed = False
        try:
            programmer.probe()
        except LockedError:
            if not asked.unlock:
                raise
            self._closed = True

    @property
    def will_erase(self) -> bool:
        return self._closed

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Locks last: a locked board takes no second image, and may stop until a power cycle."""
        programmer = self._programmer
        if not isinstance(programmer, OpenOcd):
            yield
            return
        if self._closed:
            click.echo("Unlocking the board, which erases all of its flash.")
            programmer.unlock()
        try:
            yield
            if self._asked.lock:
                protection = programmer.lock()
                click.echo(f"The board is locked: {protection.name} was set and read back.")
                click.echo(protection.caveat)
            elif self._closed:
                click.echo("The board is no longer locked. Give --lock too to lock it again.")
        except BaseException:
            if self._asked.lock or self._closed:
                click.echo("Warning: treat the board as NOT locked.", err=True)
            raise
