"""The options that name a version, a signing key or a signed release."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.cli.options import PATH, all_of
from pagelink_protocol.errors import FormatError
from pagelink_protocol.versions import Version
from pagelink_tools.release.signing_keys import read_signing_key

_Command = TypeVar("_Command", bound=Callable[..., Any])


def version_option(*, required: bool = False) -> Callable[[_Command], _Command]:
    return click.option(
        "--version",
        metavar="X.Y.Z",
        required=required,
        callback=_parse_version,
        help="The firmware's version, which the node reports."
        + "  [default: 0.0.0]" * (not required),
    )


def signing_key_option(purpose: str, *, required: bool = False) -> Callable[[_Command], _Command]:
    """`purpose` is its help. It asks for the key's password, if it has one."""
    return click.option(
        "--signing-key",
        type=PATH,
        metavar="PEM",
        required=required,
        callback=_load_signing_key,
        help=purpose,
    )


release_options = all_of(
    click.option(
        "--release",
        "release_folder",
        type=PATH,
        metavar="DIR",
        help="Install the bootloader and this signed release, in place of a build.",
    ),
    click.option(
        "--public-key",
        type=PATH,
        metavar="PEM",
        help="With --release, the key that the node trusts.",
    ),
)


def check_release_options(folder: Path | None, public_key: Path | None, *, builds: bool) -> None:
    """`builds` says whether the user has given anything that only a build could use."""
    if folder and builds:
        raise click.UsageError(
            "A release is built and signed already, so it takes no build option and no signing key."
        )
    if bool(folder) != bool(public_key):
        raise click.UsageError(
            "--release and --public-key go together. `imgtool getpub -e pem -k signing.pem` prints "
            "the public key of a signing key."
        )


def _parse_version(_: click.Context, __: click.Parameter, text: str | None) -> Version | None:
    try:
        return None if text is None else Version.parse(text)
    except FormatError as error:
        raise click.BadParameter(str(error)) from None


def _load_signing_key(
    _: click.Context, __: click.Parameter, path: Path | None
) -> Ed25519PrivateKey | None:
    def ask_password() -> str:
        return str(click.prompt(f"Password of {path}", hide_input=True, err=True))

    return None if path is None else read_signing_key(path, ask_password)
