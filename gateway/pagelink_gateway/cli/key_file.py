"""`pagelink key-file`"""

import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click

from ..errors import StoreError, UserError
from ..formats.key_file import KeyFile, make_durable, make_key_file, read_key_file
from ..location import Location
from ..store import encryption
from ..store.ciphers import PLAIN, Cipher, FileCipher, cipher_of
from ..store.opening import check_opens_keys, look_at_keys, open_database
from .options import PATH, Target, with_target

_KEEP_A_COPY = (
    "Keep a copy of it in a safe place, apart from the backups. If it is lost, no store or backup "
    "gives the keys back, and every node must be flashed again."
)


@click.group("key-file")
def command() -> None:
    """Encrypt the store's node keys, so that a backup or a dump alone opens nothing."""


@command.command()
@click.argument("file", type=PATH, required=False)
@with_target(remote=False)
def encrypt(target: Target, file: Path | None) -> None:
    """Make the key file FILE, and encrypt the node keys under it. The gateway may keep running.

    FILE is the setting key_file unless it is given. One that exists already is used as it is.
    """
    if file and target.key_file:
        raise click.UsageError("Give FILE or --key-file, not both.")
    location = target.location
    if (named := file or location.key_file) is None:
        raise click.UsageError("Give FILE, the key file to make.")
    path = Path(os.path.expanduser(named))
    existing = _existing(path)
    present_id, has_keys, _ = look_at_keys(location)
    if present_id and not (existing and existing.id == present_id):
        raise UserError(
            f"The store's node keys are encrypted already, under the key file with id {present_id}."
            f" {path} is not that file. `pagelink key-file change` replaces it."
        )
    _move_to(location, PLAIN, path, existing)
    if has_keys:
        click.echo("Backups from before still hold the keys unencrypted. Make a new one.")
    else:
        click.echo("The store has no nodes yet. If it should, is --data-dir right?")


@command.command()
@click.argument("new_file", type=PATH)
@with_target(remote=False)
def change(target: Target, new_file: Path) -> None:
    """Make the key file NEW_FILE, and move the node keys to it from the present one.

    A NEW_FILE that exists already is used as it is.
    """
    location, path = target.location, Path(os.path.expanduser(new_file))
    old, existing = cipher_of(location.key_file), _existing(path)
    present_id = _id_of_encrypted(location)
    if existing and existing.id == old.id:
        raise UserError(f"{path} holds the same key as the present key file. Give a new name.")
    # The same command finishes the work of one that was killed.
    if not (existing and existing.id == present_id):
        old.check_suits(present_id)
    _move_to(location, old, path, existing)
    click.echo("Keep the old key file for as long as you keep backups that were made under it.")


@command.command()
@with_target(remote=False)
def decrypt(target: Target) -> None:
    """Store the node keys unencrypted again. It needs the present key file."""
    location = target.location
    old = cipher_of(location.key_file)
    old.check_suits(_id_of_encrypted(location))
    with closing(open_database(location)) as db:
        encryption.convert(db, old, PLAIN)
    click.echo(f"The node keys in {location} are no longer encrypted.")
    click.echo("Take the key file out of the settings, and restart each gateway.")
    click.echo("Keep the file for as long as you keep backups that were made under it.")


@command.command()
@click.argument("file", type=PATH, required=False)
@with_target(remote=False)
def check(target: Target, file: Path | None) -> None:
    """Exit with 0 if the node keys are encrypted, and the key file FILE opens them all.

    FILE is the setting key_file unless it is given.
    """
    location = replace(target.location, key_file=file) if file else target.location
    state = check_opens_keys(location)
    _id_of_encrypted(location)
    with closing(open_database(location)) as db:
        encryption.check_keys(db)
    if state.holds_traces:
        raise UserError(encryption.TRACES_REMAIN)
    click.echo(f"{location.key_file}, with id {state.key_file_id}, opens every key in {location}.")


def _existing(path: Path) -> KeyFile | None:
    return read_key_file(path) if os.path.lexists(path) else None


def _id_of_encrypted(location: Location) -> str:
    if key_file_id := look_at_keys(location).key_file_id:
        return key_file_id
    raise UserError(
        f"The node keys in {location} are not encrypted. `pagelink key-file encrypt` does that."
    )


def _move_to(location: Location, old: Cipher, path: Path, existing: KeyFile | None) -> None:
    if existing:
        make_durable(existing)
    file = existing or make_key_file(path)
    click.echo(f"{'Using' if existing else 'Made'} the key file {path}, with id {file.id}.")
    click.echo(_KEEP_A_COPY)
    with closing(open_database(replace(location, key_file=None))) as db:
        encryption.convert(db, old, FileCipher(file))
        click.echo(f"The node keys in {location} are encrypted under it.")
        click.echo("Erasing their earlier form. A running gateway waits for that.")
        try:
            encryption.erase_traces(db)
        except StoreError as error:
            raise UserError(f"{error} {encryption.TRACES_REMAIN}") from None
    click.echo("Done. Name the file in the setting key_file, and restart each gateway.")
    _warn_of_data_dir(location, path)


def _warn_of_data_dir(location: Location, key_file: Path) -> None:
    folder = Path(os.path.expanduser(location.data_dir))
    if not location.postgresql_url and key_file.resolve().is_relative_to(
        location.sqlite_file.resolve().parent
    ):
        click.echo(
            "Warning: the key file is in the store's folder, so a copy of that folder holds both.",
            err=True,
        )
    for copy in sorted([*folder.glob("before-restore-*.db"), *folder.glob("backup-drafts/*")]):
        click.echo(f"Warning: {copy} holds the keys as they were before.", err=True)
