"""`pagelink bench gateway`"""

import asyncio
import json
import tempfile
from pathlib import Path

import click

from pagelink_gateway.cli.options import key_file_option
from pagelink_gateway.location import Location
from pagelink_tools.bench.gateway.measure import measure
from pagelink_tools.paths import cache_dir


@click.command()
@click.option("--nodes", type=click.IntRange(100, 1_000_000), default=1000, show_default=True)
@click.option("--seconds", type=click.FloatRange(1, 60), default=10, show_default=True)
@click.option("--db", metavar="URL", help="An empty PostgreSQL database, which is left filled.")
@key_file_option
@click.option("--mqtt", metavar="URL", help="Measure again, publishing under pagelink-bench/.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    nodes: int,
    seconds: float,
    db: str | None,
    key_file: Path | None,
    mqtt: str | None,
    as_json: bool,
) -> None:
    """Load a gateway process with confirmed readings over UDP, each stored with fsync."""
    # Not in /tmp, which is often in RAM, where fsync is free.
    cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-gateway-", dir=cache_dir()) as folder:
        figures = asyncio.run(measure(Location(folder, db, key_file), nodes, seconds, mqtt))
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    width = max(map(len, figures)) + 3
    for name, value in figures.items():
        if isinstance(value, dict):
            value = ", ".join(f"{statistic} {figure}" for statistic, figure in value.items())
        click.echo(f"{name.replace('_', ' '):<{width}}{value}")
