"""`pagelink bench history`"""

import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from pagelink_gateway.cli.options import json_option
from pagelink_gateway.cli.text import print_table
from pagelink_tools.bench.history.measure import build, compare, shapes
from pagelink_tools.paths import cache_dir


@click.command()
@click.option(
    "--readings",
    type=click.IntRange(3000, 30_000_000),
    default=3_000_000,
    show_default=True,
    help="In the smallest store. The other two hold ten times as many.",
)
@json_option
def command(readings: int, as_json: bool) -> None:
    """Time a year's plot of one node as the store grows. By default it needs 8 GB of disk."""
    cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-history-", dir=cache_dir()) as folder:
        with ProcessPoolExecutor(3) as pool:
            nodes, each = zip(*shapes(readings), strict=True)
            built = list(pool.map(partial(build, Path(folder)), nodes, each))
        rows = compare(built)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        header = [name.replace("_", " ").upper() for name in rows[0]]
        print_table(header, ([f"{figure:,}" for figure in row.values()] for row in rows))
