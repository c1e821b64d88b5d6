"""`pagelink sim`"""

import asyncio
import secrets
import signal
import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway.cli.options import PATH, Target, with_target
from pagelink_gateway.errors import NotFound, UserError
from pagelink_gateway.model import NewKey
from pagelink_protocol.identity import Identity
from pagelink_tools import boards, programs
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, build_firmware, check_can_be_updated
from pagelink_tools.commands.firmware_options import (
    application,
    firmware_options,
    warn_of_long_readings,
)
from pagelink_tools.commands.signing_options import (
    check_release_options,
    release_options,
    signing_key_option,
    version_option,
)
from pagelink_tools.flash.choosing import check_takes_key, read_release
from pagelink_tools.provision import policy
from pagelink_tools.provision.identity import key_for
from pagelink_tools.provision.image import Image
from pagelink_tools.release import Release, build_release, summary
from pagelink_tools.release.installing import key_for_release

if TYPE_CHECKING:
    from pagelink_tools.sim import Machine
    from pagelink_tools.sim.memories import MemoriesFile

_CHANCE = click.FloatRange(0, 1)
_POLL_S = 0.05


@click.command("sim")
@firmware_options
@version_option()
@signing_key_option("Give the node a bootloader, which takes updates signed with this Ed25519 key.")
@release_options
@click.option("--pty", type=PATH, required=True, help="Where to make the board's serial port.")
@click.option("--node", help="Start already flashed as this node, which is added if it is new.")
@click.option("--tcp", metavar="HOST:PORT", help="Connect the port to a gateway's tcp:// link.")
@click.option("--memories", type=PATH, help="Keep the board's memories in this file between runs.")
@click.option("--voltage", multiple=True, metavar="A0=VOLTS", help="Set an analogue input.")
@click.option(
    "--sensor",
    multiple=True,
    metavar="KIND[@PLACE][,NAME=VALUE]",
    help="Fit a bme280, sht4x, ds18b20@PIN or contact@PIN.  [default: those in sensors.txt]",
)
@click.option("--speed", type=click.FloatRange(0.01, 1000), default=1.0, help="Times real time.")
@click.option("--loss", type=_CHANCE, default=0.0, help="The chance that a frame is lost.")
@click.option("--corruption", type=_CHANCE, default=0.0, help="That a bit of it flips.")
@click.option("--duplication", type=_CHANCE, default=0.0, help="That it comes twice.")
@click.option("--delay", type=_CHANCE, default=0.0, help="That it is up to a second late.")
@click.option("--seed", type=int, help="For the link's faults.")
@with_target()
def command(
    target: Target,
    folder: Path | None,
    board: str,
    example: str | None,
    signing_key: Ed25519PrivateKey | None,
    release_folder: Path | None,
    public_key: Path | None,
    pty: Path,
    node: str | None,
    tcp: str | None,
    memories: Path | None,
    voltage: tuple[str, ...],
    sensor: tuple[str, ...],
    speed: float,
    seed: int | None,
    **rest: Any,
) -> None:
    """Run one simulated board on a serial port, until SIGINT or SIGTERM.

    Without --node it is a blank board with its stock bootloader, ready for `pagelink flash`.
    FOLDER may be an Arduino sketch.
    With --signing-key or --release, a Cortex-M node takes `pagelink update`.
    With --backlog spi, an AVR board has an SPI flash chip.
    With --radio, a second board is the bridge, and has the serial port.
    It takes lines on standard input: `A0=2.5`, `cut` (the power) and `reset`.
    Sensors take `temperature=21.5`, `pulse 10`, `unplug` and `plug`.
    """
    programs.require_linux_for_simulators()
    # The simulators import on Linux alone, and `pagelink --help` imports this module anywhere.
    from pagelink_tools.sim import Link, LinkFaults, SimulatedBoard
    from pagelink_tools.sim.console import Console
    from pagelink_tools.sim.machines import require_spi_flash
    from pagelink_tools.sim.memories import MemoriesFile
    from pagelink_tools.sim.relay import Relay
    from pagelink_tools.sim.sensors import Sensors, listed_for
    from pagelink_tools.sim.sketch import find_sketch

    preset = boards.load(board)
    faults = LinkFaults(
        *(rest.pop(name) for name in ("loss", "corruption", "duplication", "delay"))
    )
    if rest["backlog"] == "spi":
        require_spi_flash(preset)
    given = {option for option, value in rest.items() if value}
    check_release_options(
        release_folder,
        public_key,
        builds=bool(folder or example or signing_key or given - {"forward_secret"}),
    )
    if signing_key or release_folder:
        check_can_be_updated(preset, one_way=rest["one_way"])
    is_flashed = folder or example or signing_key or release_folder
    if node is None and (is_flashed or given & {"one_way", "radio", "version"}):
        raise click.UsageError("A blank board has no firmware. Give --node NAME, or flash it.")
    release = None
    if release_folder and public_key:
        release = read_release(release_folder, public_key, preset, rest["forward_secret"], None)
    if memories and (release.manifest.radio if release else rest["radio"]):
        raise click.UsageError("--memories keeps one board, and --radio makes two.")
    app, sketch = application(folder, example), find_sketch(folder)
    link = Link(faults, secrets.randbits(64) if seed is None else seed)
    stop = threading.Event()
    with ExitStack() as stack:
        file = stack.enter_context(MemoriesFile(memories, preset)) if memories else None
        if node is not None:
            click.echo(f"Building for the {preset.title}.", err=True)
        if node is None:
            machine: Machine = _avr(preset, None, rest, file)
        elif sketch:
            image = asyncio.run(_uploaded(target, preset, node, sketch, rest))
            machine = _avr(preset, image, rest, file)
            sensor = sensor or listed_for(sketch.parent, machine)
        else:
            machine = asyncio.run(
                _flashed(target, preset, node, release or app, signing_key, rest, file)
            )
            sensor = sensor or listed_for(app, machine)
        for number in (signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * bool(file)):
            signal.signal(number, lambda *_: stop.set())
        simulated = SimulatedBoard(machine, pty, link, speed=speed, reset_on_open=node is None)
        stack.callback(simulated.close)
        console = Console(simulated, preset, Sensors(machine, preset, sensor))
        for setting in voltage:
            console.obey(setting)
        if tcp:
            stack.enter_context(Relay(pty, tcp))
        if file:
            file.fall_behind()
            stack.callback(_save, file, machine, with_program=node is None)
            stack.callback(simulated.stop)
        simulated.start()
        click.echo(f"A simulated {preset.title}, {node or 'blank'}, is on {pty}.")
        console.listen()
        while not stop.wait(_POLL_S):
            simulated.check()
            console.show_changes()


def _avr(
    board: Board, image: Image | None, settings: dict[str, Any], file: "MemoriesFile | None"
) -> "Machine":
    """With a sketch, or else blank with its bootloader."""
    from pagelink_tools.sim.machines import avr_machine

    pin = _spi_flash_pin(board, settings["options"]) if settings["backlog"] == "spi" else None
    return avr_machine(
        board,
        image,
        seed=secrets.randbits(64),
        bootloader=image is None,
        spi_flash_pin=pin,
        kept=file.contents() if file else None,
    )


def _save(file: "MemoriesFile", machine: "Machine", *, with_program: bool) -> None:
    if not file.save(machine, with_program=with_program):
        click.echo("The program is not kept, since it has a one-way key. Flash it again.", err=True)


def _spi_flash_pin(board: Board, options: dict[str, str]) -> str:
    """Where the chip is wired, if there is no build to ask."""
    given = options.get("BACKLOG_PIN") or options.get("PAGELINK_BACKLOG_PIN")
    if pin := given or board.pins.get("backlog"):
        return board.pin_names.get(pin, pin)
    raise UserError(f"{board.name} names no pin for the SPI chip. Give one with -D BACKLOG_PIN.")


async def _flashed(
    target: Target,
    board: Board,
    name: str,
    app: Path | str | Release,
    signing_key: Ed25519PrivateKey | None,
    settings: dict[str, Any],
    file: "MemoriesFile | None",
) -> "Machine":
    from pagelink_tools.sim.nodes import node_machine, simulator_options
    from pagelink_tools.sim.radio import bridge_for, prepare, radio_site

    settings["region"] = prepare(board, settings["radio"], settings["region"])
    one_way = settings["one_way"]
    bootloader = signing_key is not None or isinstance(app, Release)
    settings["options"] = simulator_options(board, bootloader=bootloader) | settings["options"]
    async with target.operator() as operator:
        identity: Identity | None = None
        with suppress(NotFound):
            if not one_way and not (await operator.show_node(name)).keys[-1].one_way:
                identity = await operator.export_node(name)
                settings["key_bits"] = 8 * len(identity.key)
        asked = policy.asked_for(settings["forward_secret"], settings["options"])
        if identity is not None:
            policy.check_match(identity.forward_secret if asked is None else asked, identity)
            settings["forward_secret"] = identity.forward_secret
        program = app if isinstance(app, Release) else _built(board, app, signing_key, settings)
        key = _key_for(program, identity, file)
        facts = program.manifest if isinstance(program, Release) else program
        bridge = bridge_for(program) if facts.radio else None
        if identity is None:
            if asked is None and not key.forward_secret:
                key = replace(key, forward_secret=None)  # The store then refuses a downgrade.
            identity = await operator.add_key(name, key)
        elif key.schema is not None:
            await operator.set_schema(name, key.schema)
    if isinstance(program, Release):
        click.echo(f"{name} takes {summary.successors(program)}.")
    if bridge is not None:
        return radio_site(program, bridge, [identity], secrets.randbits(64))
    if file and isinstance(program, Release) and not file.install(program, identity):
        click.echo("The board has been flashed with this before, and runs what it ran last.")
    kept = file.contents() if file else None
    return node_machine(program, identity, seed=secrets.randbits(64), kept=kept)


def _built(
    board: Board, app: Path | str, signing_key: Ed25519PrivateKey | None, settings: dict[str, Any]
) -> Firmware | Release:
    """With a signing key, a new node has the defaults of `pagelink release`."""
    if signing_key:
        release = build_release(board, app, **settings).signed(signing_key)
        warn_of_long_readings(release.firmwares[0])
        return release
    return build_firmware(board, app, **settings)


def _key_for(
    program: Firmware | Release, present: Identity | None, file: "MemoriesFile | None"
) -> NewKey:
    """First it refuses a program that does not suit the node's present key, or its memories."""
    tag_length = present.tag_length if present else None
    if isinstance(program, Release):
        if present:
            check_takes_key(program, present)
        if file:
            file.fit_layout(program.manifest.layout)
        return key_for_release(program, tag_length)
    if file:
        file.fit(Image.load(program.elf, program.hex))
    key = key_for(program, tag_length=tag_length)
    warn_of_long_readings(program, key.tag_length)
    return key


async def _uploaded(
    target: Target, board: Board, name: str, main: Path, settings: dict[str, Any]
) -> Image:
    from pagelink_tools.sim.sketch import build_sketch, is_forward_secret

    given = {option for option, value in settings.items() if value}
    if settings["options"].keys() <= {"BACKLOG_PIN"}:
        given.discard("options")
    if given - {"profile", "backlog"}:
        raise click.UsageError(
            "A sketch chooses its features itself. It takes only --profile, "
            "and --backlog spi with -D BACKLOG_PIN to fit that chip."
        )
    forward_secret = is_forward_secret(main)
    async with target.operator() as operator:
        identity: Identity | None = None
        with suppress(NotFound):
            identity = await operator.export_node(name)
            policy.check_match(forward_secret, identity)
        sketch = build_sketch(main, board, settings["profile"], forward_secret)
        identity = identity or await operator.add_key(name, NewKey(forward_secret=forward_secret))
    return sketch.personalised(identity)
