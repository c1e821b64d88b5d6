"""Showing things in a terminal. Whatever came from a node is made printable first."""

import io
import json
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

import click
from rich.cells import cell_len

from .. import clock
from ..formats.names import printable
from ..model import Reading


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Never wraps or cuts a cell, so that the output can be searched."""
    cells = [list(header), *([_as_shown(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for index, row in enumerate(cells):
        padded = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        click.secho("  ".join(padded).rstrip(), bold=index == 0 or None)


def print_table_with_notes(
    header: Sequence[str], rows: Iterable[Sequence[object]], notes: Sequence[str]
) -> None:
    """They make a last column, if there are any."""
    if any(notes):
        print_table(
            (*header, "NOTE"), ((*row, note) for row, note in zip(rows, notes, strict=True))
        )
    else:
        print_table(header, rows)


def _as_shown(text: str) -> str:
    """A letter that the terminal lacks is spelled out, and then takes more room."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def widen_output_for(*texts: object) -> None:
    """CSV has no escapes, so its encoding must hold every letter."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        try:
            repr(texts).encode(sys.stdout.encoding)
        except UnicodeEncodeError:
            lacking = sys.stdout.encoding
            click.echo(f"The CSV is in UTF-8, as {lacking} lacks some letters.", err=True)
            sys.stdout.reconfigure(encoding="utf-8")


def local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def ago(seconds: float | None) -> str:
    return "never" if seconds is None else f"{duration(max(0.0, clock.now().wall - seconds))} ago"


def spelled_values(reading: Reading) -> str:
    if reading.problem is not None:
        return printable(f"undecoded ({reading.problem}): {reading.payload.hex()}")
    shown = (
        f"{name}=unknown"
        if value is None
        else f"{name}={_spelled(value)} {reading.units.get(name, '')}".rstrip()
        for name, value in reading.values.items()
    )
    return printable("  ".join(shown))


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
