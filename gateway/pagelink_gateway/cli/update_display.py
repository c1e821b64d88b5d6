"""Showing an update as it goes: bars on a terminal, and plain lines anywhere else."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import click
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from .. import clock
from ..formats.names import printable
from ..model import NodeUpdate, NodeUpdateState, Update
from .firmware_text import MOST_NAMED, counts, fetched, progress

_PLAIN_STEPS = 10
_PLAIN_EVERY_S = 30.0


class Display(Protocol):
    def show(self, update: Update) -> None: ...

    def note(self, text: str) -> None: ...


@contextmanager
def display(*, err: bool) -> Iterator[Display]:
    console = Console(stderr=err)
    if not console.is_interactive:
        yield _Lines(err=err)
        return
    with Live(
        console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
    ) as live:
        yield _Bars(live)


def _size(update: Update) -> int:
    return sum(update.states.values())


class _Bars:
    """A fleet gets one bar for all, and one for each of the first nodes that are under way."""

    def __init__(self, live: Live) -> None:
        self._live = live

    def show(self, update: Update) -> None:
        width = self._live.console.width
        table = Table.grid(
            Column(no_wrap=True, max_width=width // 4),
            Column(width=min(30, width // 4)),
            Column(),
            padding=(0, 2),
        )
        size = _size(update)
        if size > 1:
            table.add_row(f"{size:,} nodes", _bar(update), fetched(update))
        for part in update.nodes[:MOST_NAMED]:
            if size <= MOST_NAMED or not (part.finished or part.state is NodeUpdateState.WAITING):
                table.add_row(Text(printable(part.node)), _bar(part), progress(part))
        self._live.update(Group(table, counts(update)) if size > 1 else table, refresh=True)

    def note(self, text: str) -> None:
        self._live.console.print(Text(printable(text)), soft_wrap=True)


def _bar(part: Update | NodeUpdate) -> ProgressBar:
    return ProgressBar(part.bytes_total, part.bytes_done)


class _Lines:
    """A line for each tenth, or each half minute with progress, and for a few nodes each step."""

    def __init__(self, *, err: bool) -> None:
        self._err = err
        self._said: dict[int | None, tuple[object, str, float]] = {}

    def show(self, update: Update) -> None:
        if (size := _size(update)) > MOST_NAMED:
            finished = sum(count for state, count in update.states.items() if state.finished)
            step = _step(update), _PLAIN_STEPS * finished // size
            self._say(None, step, f"{size:,} nodes: {fetched(update)}: {counts(update)}")
            return
        for part in update.nodes:
            if not part.finished:
                self._say(part.node_id, (part.state, _step(part)), f"{part.node}: {progress(part)}")

    def note(self, text: str) -> None:
        click.echo(printable(text), err=True)

    def _say(self, subject: int | None, step: object, line: str) -> None:
        last_step, last_line, said_at = self._said.get(subject, (None, "", -math.inf))
        now = clock.steady()
        if line != last_line and (step != last_step or now >= said_at + _PLAIN_EVERY_S):
            self._said[subject] = step, line, now
            click.echo(printable(line), err=self._err)


def _step(part: Update | NodeUpdate) -> int:
    return _PLAIN_STEPS * part.bytes_done // max(1, part.bytes_total)
