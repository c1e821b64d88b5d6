"""`pagelink sign`"""

from pathlib import Path

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.cli.options import PATH
from pagelink_tools.commands.signing_options import signing_key_option
from pagelink_tools.release import Release, summary


@click.command("sign")
@click.argument("folder", metavar="DIR", type=PATH)
@signing_key_option("The Ed25519 key, as from `imgtool keygen -t ed25519`.", required=True)
@click.option(
    "--output", type=PATH, metavar="DIR", help="Write a signed copy, and leave DIR alone."
)
def command(folder: Path, signing_key: Ed25519PrivateKey, output: Path | None) -> None:
    """Sign the images that `pagelink release --unsigned` wrote to DIR. It needs no compiler."""
    release = Release.read(folder).signed(signing_key)
    click.echo("\n".join(summary.contents(release)))
    release.write(output or folder)
    click.echo("\n".join(summary.outcome(release, output or folder)))
