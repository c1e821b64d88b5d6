"""`pagelink status`"""

import click
from rich import filesize

from ..fleet import Concern
from ..formats.names import printable
from ..formats.times_and_ids import format_node_id
from ..history import StoreSize
from ..model import NodeStatus, Overview, StatusQuery
from ..operator.interface import Operator
from ..store.history import MAX_DECODED
from .firmware_text import grouped, listed, reset_cause, standing, update_to_mention
from .options import json_option, print_json, with_expected_store
from .text import ago, print_table, print_table_with_notes

_FIRMWARE_HEADER = "FIRMWARE", "BOARD", "LAST RESET"
_OTHER_CONCERNS = {
    Concern.LOST_READINGS: "Lost readings in the last day",
    Concern.ROTATION_STUCK: "Stuck in a key rotation",
}


@click.command("status")
@click.argument("name", required=False)
@json_option
@with_expected_store
async def command(operator: Operator, name: str | None, as_json: bool) -> None:
    """Show each node's state, link, firmware and dropped frames, and the running gateways."""
    overview = await operator.status(StatusQuery(name))
    if as_json:
        print_json(overview)
        return
    _print_gateways(overview)
    if overview.store is not None:
        _print_store(overview.store)
    click.echo()
    if overview.nodes:
        header = ("NODE", "STATE", "LAST HEARD", "LINK", "READINGS", "LOST", "QUALITY")
        signals = any(node.rssi_dbm is not None for node in overview.nodes)
        reports = any(node.firmware is not None for node in overview.nodes)
        print_table_with_notes(
            (*header, *["SIGNAL"] * signals, "REBOOTS", "DROPS", *_FIRMWARE_HEADER * reports),
            ((*_row(node, signals), *_firmware(node) * reports) for node in overview.nodes),
            [node.note for node in overview.nodes],
        )
        if not all(node.lost_is_exact for node in overview.nodes):
            click.echo("A reboot loses what a node has queued, and nobody can count that.")
    else:
        click.echo("There are no nodes.")
    for node in overview.nodes:
        for warning in node.warnings:
            click.secho(printable(f"Warning: {node.name}: {warning}."), fg="red")
    _print_updates(overview)
    _print_other_concerns(overview)
    if overview.drops:
        click.echo("\nDropped frames that belong to no node:")
        print_table(
            ("LINK", "REASON", "COUNT", "LAST"),
            (
                (d.link, d.reason, d.count, ago(d.last_time) + _claimed(d.last_node_id))
                for d in overview.drops
            ),
        )


def _print_other_concerns(overview: Overview) -> None:
    """Those that neither the table nor a warning shows."""
    for concern, title in _OTHER_CONCERNS.items():
        if names := [node.name for node in overview.nodes if concern in node.attention]:
            click.echo(printable(f"{title}: {listed(names)}."))


def _print_gateways(overview: Overview) -> None:
    if not overview.gateways:
        click.echo("No gateway is running on this store.")
    for gateway in overview.gateways:
        click.echo(printable(f"Gateway {gateway.name}, seen {ago(gateway.last_seen)}"))
        for link in gateway.links:
            click.echo(printable(f"  {link.url}: {'up' if link.up else f'down: {link.detail}'}"))
    for outbox, count in overview.unpublished.items():
        if count:
            click.echo(printable(f"Readings that wait for {outbox}: {count:,}"))


def _print_store(store: StoreSize) -> None:
    growth = "its growth is not known yet"
    if (daily := store.bytes_per_day) is not None:
        growth = f"it {'shrinks' if daily < 0 else 'grows'} by {filesize.decimal(abs(daily))} a day"
    held = f"{store.readings:,} reading{'s' * (store.readings != 1)}"
    click.echo(f"The store takes {filesize.decimal(store.bytes)} and holds {held}; {growth}.")
    if store.unsummarised > MAX_DECODED:
        click.echo(f"Readings that wait to be summarised: up to {store.unsummarised:,}")


def _print_updates(overview: Overview) -> None:
    parts = (part for node in overview.nodes if (part := update_to_mention(node)))
    said = ((part.node, f"to {part.version}: {standing(part)}.") for part in parts)
    for named, text in grouped(said):
        click.echo(printable(f"Update of {named} {text}"))


def _firmware(node: NodeStatus) -> tuple[str, ...]:
    if node.firmware is None:
        return ("-",) * len(_FIRMWARE_HEADER)
    return node.firmware.version, node.firmware.board, reset_cause(node.firmware) or "-"


def _signal(node: NodeStatus) -> str:
    if node.rssi_dbm is None:
        return "-"
    return f"{node.rssi_dbm} dBm" + ("" if node.snr_db is None else f", SNR {node.snr_db:g} dB")


def _row(node: NodeStatus, with_signal: bool) -> tuple[object, ...]:
    quality = f"{node.frames / (node.frames + node.missed):.0%}" if node.frames else "-"
    drops = " ".join(f"{reason}={count}" for reason, count in node.drops.items())
    heard = ago(node.last_heard), node.link or "-"
    lost = node.lost if node.lost_is_exact else f"{node.lost} or more"
    counts = node.readings, lost, quality, *[_signal(node)] * with_signal, node.reboots
    return node.name, node.state, *heard, *counts, drops or "-"


def _claimed(node_id: int | None) -> str:
    return "" if node_id is None else f", id {format_node_id(node_id)}"
