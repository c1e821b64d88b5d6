"""`pagelink release`"""

from pathlib import Path
from typing import Any

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.cli.node import type_options
from pagelink_gateway.cli.options import PATH
from pagelink_protocol.versions import Version
from pagelink_tools import boards
from pagelink_tools.build import check_can_be_updated
from pagelink_tools.commands.firmware_options import application, firmware_options, warn_of_build
from pagelink_tools.commands.signing_options import signing_key_option, version_option
from pagelink_tools.release import build_release, folders, summary


@click.command("release")
@firmware_options
@version_option(required=True)
@signing_key_option("The Ed25519 key to sign with, as from `imgtool keygen -t ed25519`.")
@click.option("--unsigned", is_flag=True, help="Leave the signing to `pagelink sign`.")
@click.option("--output", type=PATH, metavar="DIR", required=True, help="The folder to write.")
@type_options
def command(
    folder: Path | None,
    board: str,
    example: str | None,
    version: Version,
    signing_key: Ed25519PrivateKey | None,
    unsigned: bool,
    output: Path,
    reading_type: str | None,
    command_type: str | None,
    **settings: Any,
) -> None:
    """Build FOLDER or an example as signed images, which `pagelink update` sends to nodes.

    The images hold no node's key, so one release serves every node that was flashed with the same
    board and signing key, and the same choice of --forward-secret and --key-bits.
    """
    preset = boards.load(board)
    check_can_be_updated(preset, one_way=settings["one_way"])
    if unsigned == (signing_key is not None):
        raise click.UsageError("Give either --signing-key PEM or --unsigned.")
    folders.check_free(output, board, version)
    app, types = application(folder, example), (reading_type, command_type)
    click.echo(f"Building for the {preset.title}.", err=True)
    release = build_release(preset, app, version, types=types, **settings)
    warn_of_build(release.firmwares[0], None, reading_type)
    if signing_key:
        release = release.signed(signing_key)
    release.write(output)
    click.echo("\n".join((*summary.contents(release), *summary.outcome(release, output))))
