"""What the demo prints."""

import shlex
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from pagelink_gateway.cli.firmware_text import progress
from pagelink_gateway.cli.text import spelled_values
from pagelink_gateway.model import Command, NodeUpdate, NodeUpdateState, Reading
from pagelink_protocol.versions import Version
from pagelink_tools.demo.node import Attack, DemoNode
from pagelink_tools.sim.radio.stations import Station

_BAR_WIDTH = 20


def _event(text: str, colour: str | None = None) -> None:
    click.echo(f"{datetime.now():%H:%M:%S}  {click.style(text, fg=colour)}")


class Screen:
    def started(self, nodes: Sequence[DemoNode], data_dir: Path, *, live: bool) -> None:
        for node in nodes:
            place = "behind the bridge on" if isinstance(node.board, Station) else "on"
            click.echo(f"Node {node.name} is {place} the serial port {node.board.port.resolve()}.")
        click.echo(f"The gateway is running, with its SQLite store in {data_dir}.")
        if live:
            option = f"--data-dir {shlex.quote(str(data_dir))}"
            click.echo("Ctrl-C stops the demo. Meanwhile, in another terminal, try:")
            click.echo(f"    pagelink status {option}")
            if nodes[0].has_led_switch:
                click.echo(f"    pagelink send {nodes[0].name} led=on {option}")
        click.echo()

    def hastened(self, speed: float) -> None:
        click.echo(
            f"The duty cycle makes for long waits, so time runs up to {speed:g} times as fast."
        )

    def reading(self, reading: Reading) -> None:
        _event(f"{reading.node}  #{reading.message:<4} {spelled_values(reading)}")

    def power_cut(self, number: int, total: int, detail: str = "") -> None:
        _event(f"power cut {number} of {total}{detail and f': {detail}'}", "yellow")

    def update_started(self, old: Version, new: Version) -> None:
        _event(f"every node runs {old}; the update to {new} begins", "magenta")

    def update_progress(self, part: NodeUpdate) -> None:
        filled = _BAR_WIDTH * part.bytes_done // max(1, part.bytes_total)
        text = f"{part.state}. {part.reason}" if part.reason else progress(part)
        if part.state is NodeUpdateState.DONE:
            text = f"running {part.version}, confirmed"
        _event(f"{part.node}  [{'#' * filled:<{_BAR_WIDTH}}] {text}", "magenta")

    def command(self, node: str, command: Command) -> None:
        _event(f"{node}  a command to switch the LED: {command.state}")

    def refused(self, attack: Attack, before: int, after: int) -> None:
        counter = f"the gateway's {attack.reason} count went from {before} to {after}"
        _event(f"{attack.what} refused: {counter}", "cyan")

    def summary(self, nodes: Sequence[DemoNode], stored: int, commands: int = 0) -> None:
        torn = sum(node.board.stats().torn_bytes for node in nodes)
        rows = {
            "readings stored": stored,
            "readings acknowledged": sum(len(node.audit.ledger.acknowledged) for node in nodes),
            "readings sent from a backlog": sum(len(n.audit.ledger.from_backlog) for n in nodes),
            "sealed frames sent": sum(node.audit.sealed_frames for node in nodes),
            "keys used": sum(node.audit.keys for node in nodes),
            "frames lost on the link": sum(node.frames_lost for node in nodes),
            "power cuts": sum(node.board.power_cuts for node in nodes),
            "EEPROM bytes torn": torn,
        }
        if commands:
            rows["commands done during the update"] = commands
        if cut_short := sum(node.board.stats().spi_flash_tears for node in nodes):
            rows["SPI flash writes torn"] = cut_short
        click.echo()
        for label, count in rows.items():
            click.echo(f"{count:>6}  {label}")
