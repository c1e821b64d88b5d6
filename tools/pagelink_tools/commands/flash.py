"""`pagelink flash`"""

import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.cli.node import type_options
from pagelink_gateway.cli.options import PATH, Target, with_target
from pagelink_gateway.config.file import read_text
from pagelink_gateway.errors import UserError
from pagelink_gateway.formats.keys import MAX_PASTED_LENGTH, parse_identity
from pagelink_gateway.formats.names import check_node_name
from pagelink_gateway.model import NewKey
from pagelink_gateway.operator.interface import Operator
from pagelink_gateway.store.opening import check_opens_keys
from pagelink_protocol.identity import Identity, Mode
from pagelink_tools import boards
from pagelink_tools.build import Firmware, check_can_be_updated, check_can_exchange
from pagelink_tools.commands.firmware_options import application, firmware_options, warn_of_build
from pagelink_tools.commands.signing_options import (
    check_release_options,
    release_options,
    signing_key_option,
    version_option,
)
from pagelink_tools.flash.choosing import Standing, build_for, read_release
from pagelink_tools.provision import policy
from pagelink_tools.provision.identity import key_for
from pagelink_tools.provision.sketch import one_way_sketch
from pagelink_tools.release import Release, summary
from pagelink_tools.release.building import release_of
from pagelink_tools.release.installing import key_for_release

if TYPE_CHECKING:
    from pagelink_tools.flash.procedure import Flashing


@click.command("flash")
@click.argument("name", required=False)
@firmware_options
@version_option()
@signing_key_option("Also install a bootloader, which takes updates signed with this Ed25519 key.")
@release_options
@click.option(
    "--sketch", type=PATH, help="Flash this .elf file, a one-way sketch that Arduino built."
)
@click.option("--port", type=PATH, help="The board's serial port.  [default: the only one]")
@click.option("--tag-length", type=click.Choice((16, 12)), help="[default: 16, if the MTU allows]")
@click.option(
    "--identity",
    "identity_file",
    metavar="FILE|-",
    help="Flash the output of `pagelink node export`, and make no key.",
)
@click.option("--lock", is_flag=True, help="Then set the chip's read-out protection. Not on AVR.")
@click.option("--unlock", is_flag=True, help="If the chip is locked, first erase ALL of its flash.")
@click.option(
    "--discard-readings",
    is_flag=True,
    help="Go on if a Nucleo's backlog does not fit its new layout.",
)
@type_options
@click.option(
    "--wait",
    type=click.FloatRange(0, 86_400),
    default=30,
    show_default=True,
    help="Seconds to wait to hear the node; 0 does not wait.",
)
@with_target()
def command(
    target: Target,
    name: str | None,
    folder: Path | None,
    board: str,
    example: str | None,
    signing_key: Ed25519PrivateKey | None,
    release_folder: Path | None,
    public_key: Path | None,
    sketch: Path | None,
    port: Path | None,
    tag_length: int | None,
    identity_file: str | None,
    lock: bool,
    unlock: bool,
    discard_readings: bool,
    reading_type: str | None,
    command_type: str | None,
    wait: float,
    **settings: Any,
) -> None:
    """Build FOLDER or an example, give node NAME a fresh key, and flash both to a board.

    The node's earlier key works until the new one is heard, so a failed flash locks nobody out.
    The key is forward-secret by default for a two-way Cortex-M node, and for a node that is now.

    With --signing-key or --release, a Cortex-M node can from then on be updated over the link.
    """
    # pyserial's list of ports loads system libraries, which `pagelink --help` must not need.
    from pagelink_tools.flash.borrowing import borrowed, check_port
    from pagelink_tools.flash.locking import Locking
    from pagelink_tools.flash.ports import only_port
    from pagelink_tools.flash.procedure import Flashing

    name = check_node_name(name) if name else ""
    preset, types = boards.load(board), (reading_type, command_type)
    locking = Locking(lock, unlock)
    locking.check(preset, makes_key=not identity_file)
    installs_bootloader = bool(signing_key or release_folder)
    if installs_bootloader:
        check_can_be_updated(preset, one_way=settings["one_way"] or bool(sketch))
    given = {option for option, value in settings.items() if value}
    if sketch:
        if folder or example or given - {"baud", "one_way", "version"}:
            raise click.UsageError(
                "A sketch is built already. Of the build options it takes only --baud "
                "and --version."
            )
        settings["one_way"] = True
    builds = folder or example or signing_key or any(types) or given - {"forward_secret"}
    check_release_options(release_folder, public_key, builds=bool(builds))
    supplied = _supplied(identity_file, settings["one_way"]) if identity_file else None
    # Before the port is looked for, so that a missing board does not hide a contradiction.
    asked = policy.asked_for(settings["forward_secret"], settings["options"])
    check_can_exchange(one_way=settings["one_way"], forward_secret=asked)
    if supplied:
        policy.check_match(supplied.forward_secret if asked is None else asked, supplied)
        settings["key_bits"], tag_length = 8 * len(supplied.key), supplied.tag_length
    program: Firmware | Release | None = None
    if release_folder and public_key:
        program = read_release(release_folder, public_key, preset, asked, supplied)
    if installs_bootloader:
        _require_node(name, supplied)
    port = port or only_port()
    check_port(target, port, preset.baud)

    node = asyncio.run(Standing.ask(target, name)) if name and not supplied else Standing(name)
    node.warn_about_updates(installs_bootloader=installs_bootloader)
    if sketch:
        program = one_way_sketch(preset, sketch, settings["baud"], settings["version"])
    elif program is None:
        click.echo(f"Building for the {preset.title}.")
        settings["slot"] = 0 if signing_key else None
        program = build_for(node, preset, application(folder, example), supplied, settings)
        warn_of_build(program, tag_length, reading_type)
        if signing_key:
            program = release_of(program, types).signed(signing_key)
        elif program.slot is not None:
            raise UserError("An image for a slot needs the bootloader. Give --signing-key.")
    facts = program.manifest if isinstance(program, Release) else program
    if asked is None:
        node.check_keeps_secrecy(facts.forward_secret)
    wait_source = click.get_current_context().get_parameter_source("wait")
    if facts.radio and wait_source is click.core.ParameterSource.DEFAULT:
        wait = 0  # it says nothing on its own port

    if isinstance(program, Release):
        key = key_for_release(program, tag_length)
    elif program.keyless:
        with borrowed(target, port, facts.baud):
            flashing = Flashing(program, port, locking, discard_readings=discard_readings)
            with flashing.lock.opened():
                flashing.write_without_key()
        click.echo("The program is flashed. It is no node, so it has no key.")
        return
    else:
        _require_node(name, supplied)
        key = key_for(program, tag_length=tag_length, types=types)
    if not (supplied or target.gateway_url):
        # Before the board is reset, or a gateway gives up its port.
        check_opens_keys(target.location)
    with borrowed(target, port, facts.baud) as loan:
        flashing = Flashing(program, port, locking, discard_readings=discard_readings)
        try:
            asyncio.run(
                _install(flashing, supplied, wait)
                if supplied
                else _enrol(flashing, target, name, key, wait)
            )
        except KeyboardInterrupt:
            click.echo("\nThe board may be half written. If so, flash it again.", err=True)
            raise
    if isinstance(program, Release):
        click.echo(f"It has version {program.version}, and takes {summary.successors(program)}.")
    if facts.radio:
        click.echo(f"{name or 'The node'} is flashed. The gateway hears it through a radio-bridge.")
        return
    link = f"{port}" if facts.baud == 115_200 else f"{port}?baud={facts.baud}"
    link += ("&" if "?" in link else "?") + "shared=1" if facts.rs485 else ""
    click.echo(f"{name or 'The node'} is {'running' if wait and not lock else 'flashed'}.")
    quote = '"' if sys.platform == "win32" else "'"
    if loan is None:
        click.echo(f"To store its readings here: pagelink gateway --link {quote}{link}{quote}")
    elif loan.baud == facts.baud:
        click.echo("The port goes back to the gateway.")
    else:
        click.echo(
            f"Warning: the gateway opens the port at {loan.baud} baud, and will not hear this "
            f"program. Restart it with --link {quote}{link}{quote}.",
            err=True,
        )


def _require_node(name: str, supplied: Identity | None) -> None:
    if not (name or supplied):
        raise click.UsageError("Give the node a NAME.")


async def _install(
    flashing: "Flashing", identity: Identity, wait: float, operator: Operator | None = None
) -> None:
    with flashing.lock.opened():
        flashing.write(identity)
        if wait:
            await flashing.wait_to_hear(identity, wait, operator)


async def _enrol(flashing: "Flashing", target: Target, name: str, key: NewKey, wait: float) -> None:
    async with target.operator() as operator:
        identity = await operator.add_key(name, key)
        click.echo(f"Registered a fresh key for {name}, id {identity.node_id:08x}.")
        if identity.forward_secret:
            click.echo("The key is forward-secret.")
        await _install(flashing, identity, wait, operator)


def _supplied(file: str, one_way: bool) -> Identity:
    if file == "-":
        text = sys.stdin.buffer.read(MAX_PASTED_LENGTH + 1).decode(errors="replace")
    else:
        text = read_text(Path(file), "the identity")
    identity = parse_identity(text)
    if one_way or identity.mode is not Mode.TWO_WAY:
        raise UserError(
            "--identity serves only two-way nodes: a one-way key must never be flashed twice. "
            "Use --gateway URL instead."
        )
    return identity
