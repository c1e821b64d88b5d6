"""What to flash: the build or release that suits the node as its store knows it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import click

from pagelink_gateway.cli.options import Target
from pagelink_gateway.errors import NotFound, UserError
from pagelink_gateway.formats.names import folded, quoted
from pagelink_gateway.model import StatusQuery
from pagelink_gateway.operator.interface import Operator
from pagelink_protocol.identity import Identity
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, build_firmware
from pagelink_tools.provision import policy
from pagelink_tools.release import Release
from pagelink_tools.release.signing_keys import read_public_key


@dataclass(frozen=True)
class Standing:
    """What a store says of a node and of itself. The defaults are those of a new store."""

    name: str = ""
    forward_secret: bool = False
    updatable: bool = False
    gateway_knows_forward_secrecy: bool = True
    gateway_knows_updates: bool = True

    @classmethod
    async def ask(cls, target: Target, name: str) -> Self:
        """It makes no store to ask."""
        if not target.exists:
            return cls(name)
        async with target.operator() as operator:
            knows_updates, updatable = await operator.knows_updates(), False
            if knows_updates:
                with suppress(NotFound):
                    nodes = (await operator.status(StatusQuery(node=name))).nodes
                    updatable = any(node.firmware and node.firmware.updatable for node in nodes)
            await _warn_of_a_slip(operator, name)
            secret = await policy.is_forward_secret(operator, name)
            return cls(
                name, secret, updatable, await operator.knows_forward_secrecy(), knows_updates
            )

    def check_keeps_secrecy(self, image_is_forward_secret: bool) -> None:
        """For when the user has named no policy."""
        if self.forward_secret and not image_is_forward_secret:
            raise UserError(
                f"{self.name} is forward-secret, and this image cannot be. "
                "Give --no-forward-secret if the node is to lose that."
            )

    def warn_about_updates(self, *, installs_bootloader: bool) -> None:
        if installs_bootloader and not self.gateway_knows_updates:
            click.echo(
                "Warning: the gateway needs an upgrade before it can update nodes. This node gets "
                "its bootloader now, and works meanwhile.",
                err=True,
            )
        if self.updatable and not installs_bootloader:
            click.echo(
                f"Warning: {self.name} can be updated over the link, and loses that with this "
                "flash. Give --signing-key or --release to keep it.",
                err=True,
            )


def build_for(
    node: Standing,
    board: Board,
    app: Path | str,
    supplied: Identity | None,
    settings: dict[str, Any],
) -> Firmware:
    """With the policy that the node's key is to have."""

    def build(forward_secret: bool) -> Firmware:
        return build_firmware(board, app, forward_secret=forward_secret, **settings)

    settings = dict(settings)
    asked = policy.asked_for(settings.pop("forward_secret"), settings["options"])
    if supplied:
        firmware = build(supplied.forward_secret)
        policy.check_match(firmware.forward_secret, supplied)
        return firmware
    if asked is not None or not node.name:
        return build(bool(asked))
    if node.forward_secret:
        node.check_keeps_secrecy(not settings["one_way"])
        node.check_keeps_secrecy((firmware := build(True)).forward_secret)
        return firmware
    if board.arch == "avr" or settings["one_way"]:
        return build(False)
    if node.gateway_knows_forward_secrecy:
        return policy.build_forward_secret_if_it_fits(build)
    policy.warn_of_plain_key("The gateway needs an upgrade for forward secrecy.")
    return build(False)


def read_release(
    folder: Path, public_key: Path, board: Board, asked: bool | None, supplied: Identity | None
) -> Release:
    """`asked` is the policy that the user has named, if any."""
    release = Release.read(folder).trusting(read_public_key(public_key))
    manifest = release.manifest
    if release.board != board.name:
        raise UserError(f"The release in {folder} is for {release.board!r}, not {board.name}.")
    if asked not in (None, manifest.forward_secret):
        built = "with" if manifest.forward_secret else "without"
        raise UserError(f"The release in {folder} was built {built} forward secrecy.")
    if supplied:
        check_takes_key(release, supplied)
    return release


def check_takes_key(release: Release, identity: Identity) -> None:
    policy.check_match(release.manifest.forward_secret, identity)
    if 8 * len(identity.key) > release.manifest.key_bits:
        raise UserError(
            f"The node's key has {8 * len(identity.key)} bits, and the release takes at most "
            f"{release.manifest.key_bits}. Build it with --key-bits."
        )


async def _warn_of_a_slip(operator: Operator, name: str) -> None:
    """Before the build, so that there is time for Ctrl-C."""
    with suppress(NotFound):
        await operator.show_node(name)
        return
    for node in (await operator.status(StatusQuery(containing=name, limit=100))).nodes:
        if folded(node.name) == folded(name):
            click.echo(
                f"Warning: {quoted(name)} will be a new node, beside {quoted(node.name)}.", err=True
            )
