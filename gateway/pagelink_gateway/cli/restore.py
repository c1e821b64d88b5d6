"""`pagelink restore`"""

import asyncio
from pathlib import Path

import click

from .. import clock
from ..errors import UserError
from ..location import Location
from ..model import ReadingQuery, StatusQuery
from ..operator.local import LocalOperator
from ..store.backup_keys import check_key_files
from .options import PATH, Target, with_target


@click.command("restore")
@click.argument("file", type=PATH)
@click.option("--exact", is_flag=True, help="Undo later keys, revocations and command tokens too.")
@click.option("--discard", is_flag=True, help="Keep no copy of what the store holds now.")
@click.option("--backup-key-file", type=PATH, help="The backup's key file, if not the store's.")
@with_target(remote=False)
def command(
    target: Target, file: Path, exact: bool, discard: bool, backup_key_file: Path | None
) -> None:
    """Replace what the store holds with a backup. The gateway may keep running.

    Later readings are undone, so what the store holds now is first saved in the data directory.
    Later keys, revocations and command tokens are kept.
    """
    location = target.location
    check_key_files(location, file, backup_key_file)
    asyncio.run(_restore(location, file, exact, discard, backup_key_file))


async def _restore(
    location: Location, file: Path, exact: bool, discard: bool, backup_key_file: Path | None
) -> None:
    async with await LocalOperator.open(location) as operator:
        if (await operator.status(StatusQuery(limit=0))).gateways:
            click.echo("The running gateway acknowledges nothing until the restore ends.", err=True)
        holds_data = await operator.node_states() or await operator.readings(ReadingQuery(limit=1))
        saved = await _save_present(operator) if holds_data and not discard else None
        try:
            notes = await operator.restore(file, exact=exact, backup_key_file=backup_key_file)
        except UserError:
            if saved:
                saved.unlink()
            raise
        if holds_data and not await operator.readings(ReadingQuery(limit=1)):
            click.echo("Warning: the backup holds no readings.", err=True)
        key_file_id = (await operator.status(StatusQuery(limit=0))).key_file_id
    click.echo(f"Restored {location} from {file}.")
    if key_file_id:
        click.echo(f"Its node keys are encrypted under the key file with id {key_file_id}.")
    elif backup_key_file:
        click.echo("Warning: the store has no key file, so its keys are not encrypted.", err=True)
    for note in notes:
        click.echo(note)
    if saved:
        click.echo(f"What it held before is in {saved}.")


async def _save_present(operator: LocalOperator) -> Path:
    folder = Path(operator.location.data_dir).expanduser()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make {folder}: {error.strerror}. See --discard.") from None
    saved = folder / f"before-restore-{clock.now().wall * 1000:.0f}.db"
    await operator.copy(saved)
    return saved
