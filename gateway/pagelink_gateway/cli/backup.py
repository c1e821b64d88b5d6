"""`pagelink backup`"""

import asyncio
from pathlib import Path

import click

from ..model import StatusQuery
from .options import PATH, Target, with_target


@click.command("backup")
@click.argument("file", type=PATH)
@with_target()
def command(target: Target, file: Path) -> None:
    """Copy the store, keys included, to a new FILE. The gateway may keep running.

    Encrypted keys stay encrypted, and it needs no key file.
    """
    asyncio.run(_back_up(target, file))


async def _back_up(target: Target, file: Path) -> None:
    # A backup job may share the gateway's settings, and yet be kept from its key file.
    async with target.operator(uses_key_setting=False) as operator:
        # Asked first, so that a store that is encrypted meanwhile gives no false assurance.
        overview = await operator.status(StatusQuery(limit=0))
        await operator.backup(file)
    if not (nodes := sum(overview.states.values())):
        click.echo("Warning: the store has no nodes. Is --data-dir right?", err=True)
    click.echo(f"Wrote {file}. It holds every node's key, {nodes:,} in all.")
    if overview.key_file_id:
        click.echo(f"They are encrypted under the key file with id {overview.key_file_id}.")
