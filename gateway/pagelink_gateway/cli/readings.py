"""`pagelink readings`"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from dataclasses import replace

import click

from ..formats.csv_export import write_csv
from ..formats.times_and_ids import parse_time
from ..model import Reading, ReadingQuery
from ..operator.interface import Operator
from ..store.readings import MAX_PER_QUERY
from .options import with_operator
from .text import local_time, print_table, spelled_values, widen_output_for

_TABLE_ROWS = 50
_FOLLOW_S = 0.25


@click.command("readings")
@click.argument("name", required=False)
@click.option("--node", help="The same as NAME.")
@click.option(
    "--format",
    "form",
    type=click.Choice(("table", "jsonl", "csv")),
    default="table",
    show_default=True,
)
@click.option("--since", help="A time such as 2026-03-01T12:00, or how long ago, such as 2h.")
@click.option("--until", help="The same.")
@click.option(
    "--last",
    "--limit",
    "last",
    type=click.IntRange(1, MAX_PER_QUERY),
    help=f"Only the newest.  [default: {_TABLE_ROWS} in a table, else all]",
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing readings as they are stored.")
@with_operator
async def command(
    operator: Operator,
    name: str | None,
    node: str | None,
    form: str,
    since: str | None,
    until: str | None,
    last: int | None,
    follow: bool,
) -> None:
    """Print stored readings, oldest first: all nodes', or those of NAME."""
    if follow and form == "csv":
        raise click.UsageError("CSV needs all its columns first. Follow with --format jsonl.")
    start, end = (None if text is None else parse_time(text) for text in (since, until))
    query = ReadingQuery(name or node, start, end)
    if form == "table":
        shown = await _print_table(operator, query, last)
    elif form == "csv":
        await write_csv(_widening_output(_selected(operator, query, last)), sys.stdout)
        return
    else:
        shown = 0
        async for reading in _selected(operator, query, last):
            shown = _print_line(reading, form)
    while follow:
        sys.stdout.flush()
        await asyncio.sleep(_FOLLOW_S)
        async for reading in operator.all_readings(replace(query, after_position=shown)):
            shown = _print_line(reading, form)


async def _selected(
    operator: Operator, query: ReadingQuery, last: int | None
) -> AsyncIterator[Reading]:
    if last is None:
        async for reading in operator.all_readings(query):
            yield reading
    else:
        for reading in await operator.readings(replace(query, limit=last, newest=True)):
            yield reading


async def _widening_output(readings: AsyncIterator[Reading]) -> AsyncIterator[Reading]:
    """None of the CSV is written yet."""
    async for reading in readings:
        widen_output_for(reading.node, reading.values, reading.units)
        yield reading


async def _print_table(operator: Operator, query: ReadingQuery, last: int | None) -> int:
    rows = await operator.readings(replace(query, limit=last or _TABLE_ROWS + 1, newest=True))
    if last is None and len(rows) > _TABLE_ROWS:
        del rows[0]
        click.echo(f"The newest {_TABLE_ROWS}; --last and --format give more.", err=True)
    print_table(("TIME", "NODE", "ID", "VALUES"), map(_cells, rows))
    return rows[-1].position if rows else 0


def _cells(reading: Reading) -> tuple[str, ...]:
    time = local_time(reading.time)
    if reading.earliest is not None:
        time = f"{local_time(reading.earliest)} to {time}"
    return time, reading.node, reading.id, spelled_values(reading)


def _print_line(reading: Reading, form: str) -> int:
    print(json.dumps(reading.to_json()) if form == "jsonl" else "  ".join(_cells(reading)))
    return reading.position
