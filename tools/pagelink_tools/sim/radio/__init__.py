"""Radio nodes and their bridge, each a real image with a modelled radio."""

from collections.abc import Sequence
from typing import Any, cast

import click

from pagelink_gateway.errors import UserError
from pagelink_protocol.identity import Identity
from pagelink_tools import boards
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, build_firmware
from pagelink_tools.provision.image import Image
from pagelink_tools.radios import SIMULATED_REGION
from pagelink_tools.release import Release
from pagelink_tools.sim.avr import AvrMachine
from pagelink_tools.sim.machines import machine_for
from pagelink_tools.sim.nodes import node_machine, simulator_options
from pagelink_tools.sim.radio import nrf24, sx127x
from pagelink_tools.sim.radio.nrf52 import RenodeSite
from pagelink_tools.sim.radio.site import RadioModel, Site, SteppedSite

_SHARED_OPTIONS = ("RADIO_CHANNEL", "RADIO_KHZ", "RADIO_SF", "RADIO_DBM")
_LORA_STEP_S = 0.004
"""Less than a receiver takes to detect a preamble, at 1 ms a symbol."""


def prepare(board: Board, radio: str | None, region: str | None) -> str | None:
    """Refuses a radio that cannot be simulated on this board. Returns the region to build for."""
    if radio in ("nrf24", "sx127x") and board.arch != "avr":
        raise UserError(
            f"The {radio} is modelled only on the AVR boards, such as pro-mini, and not on "
            f"{board.name}. `pagelink build` and `pagelink flash` take it on any board."
        )
    if radio == "sx127x" and region is None:
        click.echo(f"The simulated radios keep the rules of {SIMULATED_REGION}; see --region.")
        return SIMULATED_REGION
    return region


def bridge_for(node: Firmware | Release) -> Firmware:
    """On a board of the same kind, with the same radio settings."""
    if isinstance(node, Release):
        return bridge_for(node.firmwares[0]) if node.firmwares else _default_bridge(node)
    prepare(node.board, node.radio, node.options["PAGELINK_REGION"])  # -D may have named the radio
    shared = {name: node.options.get(f"PAGELINK_{name}") for name in _SHARED_OPTIONS}
    options: dict[str, Any] = {name: value for name, value in shared.items() if value}
    return build_firmware(
        node.board,
        "radio-bridge",
        radio=node.radio,
        region=node.options["PAGELINK_REGION"] or None,
        baud=node.baud,
        mtu=node.mtu,
        options=simulator_options(node.board) | options,
    )


def _default_bridge(release: Release) -> Firmware:
    """A release's folder names its radio and its MTU, and none of the radio's settings."""
    board, facts = boards.load(release.board), release.manifest
    prepare(board, facts.radio, None)
    return build_firmware(board, "radio-bridge", radio=facts.radio, baud=facts.baud, mtu=facts.mtu)


def radio_site(
    node: Firmware | Release, bridge: Firmware, identities: Sequence[Identity], seed: int = 0
) -> Site:
    if isinstance(node, Release) or node.radio == "nrf52":
        return RenodeSite(node, bridge, identities, seed)
    return modelled_site(node, bridge, identities, seed)


def modelled_site(
    node: Firmware, bridge: Firmware, identities: Sequence[Identity], seed: int = 0
) -> SteppedSite:
    """AVR boards, with our own models of the radios."""
    nodes = [node_machine(node, each, seed=seed + at) for at, each in enumerate(identities)]
    hub = machine_for(bridge.board, Image.load(bridge.elf, bridge.hex))
    wired = [(cast(AvrMachine, machine), node) for machine in nodes]
    wired.append((cast(AvrMachine, hub), bridge))
    radios: list[RadioModel]
    if node.radio == "sx127x":
        air = sx127x.Air()
        radios = [sx127x.Radio(chip, air, _pin(image, "SELECT")) for chip, image in wired]
        return SteppedSite(hub, nodes, radios, _LORA_STEP_S)
    band = nrf24.Air(near=True)
    radios = [
        nrf24.Radio(chip, band, _pin(image, "SELECT"), _pin(image, "ENABLE"))
        for chip, image in wired
    ]
    return SteppedSite(hub, nodes, radios, nrf24.STEP_S)


def _pin(firmware: Firmware, role: str) -> str:
    return firmware.options[f"PAGELINK_RADIO_{role}_PIN"]
