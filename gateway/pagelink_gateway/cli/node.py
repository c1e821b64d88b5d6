"""`pagelink node`"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from pagelink_protocol.channels import Channel, Kind
from pagelink_protocol.identity import Identity

from ..formats.keys import MAX_PASTED_LENGTH, parse_key, parse_node_id
from ..formats.names import printable
from ..formats.node_list import MAX_NODES_WITHOUT_PAUSE, read_node_list
from ..formats.private_files import keep_private, new_private_file
from ..formats.times_and_ids import format_node_id
from ..model import Key, NewKey, NewNode, Node, RotationState, StatusQuery
from ..operator.interface import Operator
from ..payloads.channels import scaled
from ..payloads.schemas import compile_schema
from .firmware_text import about_firmware
from .options import PATH, all_of, json_option, print_json, with_operator
from .rotate import admit, rotate
from .text import ago, local_time, print_table, print_table_with_notes

_ROTATION = {
    RotationState.WAITING: "A rotation is waiting for the node to fetch its new key.",
    RotationState.SENT: "The node has fetched its new key, and has not connected with it yet.",
    RotationState.AWAITING_BACKUP: "It keeps an old key until `pagelink backup` saves this one.",
    RotationState.ERASING: "It will erase its old key when it next reports.",
    RotationState.DONE: "Its last rotation is done, and its old key is erased.",
}
_key_options = all_of(
    click.option("--key", help="Hex, a C array or base64; - reads it.  [default: a random one]"),
    click.option("--key-bits", type=click.Choice((128, 192, 256)), default=128, show_default=True),
    click.option(
        "--tag-length", type=click.Choice((16, 12)), default=16, show_default=True, help="In bytes."
    ),
)
type_options = all_of(
    click.option("--reading-type", help="The message that the node sends.  [default: Reading]"),
    click.option("--command-type", help="The message that it takes.  [default: Command]"),
)


@click.group("node")
def command() -> None:
    """Add, list, rename, export, rotate, replace and remove nodes. Gateways follow at once."""


command.add_command(rotate)
command.add_command(admit)


@command.command("add")
@click.argument("name")
@_key_options
@click.option(
    "--forward-secret", is_flag=True, help="A key that opens no recorded traffic, and can rotate."
)
@click.option("--id", "node_id", help="8 hex digits.  [default: a random one]")
@click.option("--note", default="", help="One line to show with it, such as where it is.")
@click.option("--schema", "proto", type=PATH, help="The node's .proto file.")
@type_options
@json_option
@with_operator
async def add(
    operator: Operator,
    name: str,
    key: str | None,
    key_bits: int,
    tag_length: int,
    forward_secret: bool,
    node_id: str | None,
    note: str,
    proto: Path | None,
    reading_type: str | None,
    command_type: str | None,
    as_json: bool,
) -> None:
    """Add a two-way node. `pagelink flash` does this by itself."""
    schema = compile_schema(proto, reading_type, command_type) if proto else None
    chosen_id = None if node_id is None else parse_node_id(node_id)
    node = await operator.add_node(
        NewNode(
            name,
            _key(key),
            chosen_id,
            key_bits,
            tag_length,
            schema,
            forward_secret=forward_secret,
            note=note,
        )
    )
    _report(node, as_json, f"Added {node.name}, with id {format_node_id(node.node_id)}.")


@command.command("import")
@click.argument("file", type=PATH)
@json_option
@with_operator
async def import_list(operator: Operator, file: Path, as_json: bool) -> None:
    """Add all the nodes in a CSV file, or none.

    Its columns are name, and if wanted key, id, key_bits, tag_length, forward_secret and notes.
    """
    new = read_node_list(file, lambda note: click.echo(note, err=True))
    if any(node.note for node in new) and not await operator.knows_notes():
        click.echo("The notes are left out, since the gateway needs an upgrade for them.", err=True)
        new = [replace(node, note="") for node in new]
    if (
        len(new) > MAX_NODES_WITHOUT_PAUSE
        and (await operator.status(StatusQuery(limit=0))).gateways
    ):
        click.echo(
            f"Adding {len(new):,} nodes at once will pause the running gateway: it acknowledges "
            "nothing until they are stored. Two-way nodes keep their readings and retry.",
            err=True,
        )
    nodes = await operator.add_nodes(new)
    _report(nodes, as_json, f"Added {len(nodes):,} node{'s' * (len(nodes) != 1)}.")


@command.command("list")
@json_option
@with_operator
async def list_all(operator: Operator, as_json: bool) -> None:
    """List the nodes."""
    nodes = await operator.list_nodes()
    if as_json:
        print_json(nodes)
    elif not nodes:
        click.echo("There are no nodes. `pagelink flash` or `pagelink node add` makes one.")
    else:
        about_key = "FORWARD-SECRET", "KEY MADE", "ROTATION"
        header = "NAME", "ID", "MODE", *about_key, "ADDED", "CHANNELS"
        print_table_with_notes(header, map(_row, nodes), [node.note for node in nodes])


@command.command("show")
@click.argument("name")
@json_option
@with_operator
async def show(operator: Operator, name: str, as_json: bool) -> None:
    """Show a node's firmware, channels and keys, but no secret."""
    node = await operator.show_node(name)
    (status,) = (await operator.status(StatusQuery(name))).nodes
    if as_json:
        print_json(node, firmware=status.firmware, update=status.update)
        return
    click.echo(f"{node.name}, id {format_node_id(node.node_id)}, added {local_time(node.created)}")
    if node.note:
        click.echo(printable(f"Note: {node.note}"))
    if status.attention:
        click.echo(printable(f"It needs attention: {', '.join(status.attention)}."))
    if node.reading_type:
        click.echo(f"Sends {node.reading_type}; takes {node.command_type or 'no message'}.")
    for sentence in (*about_firmware(status), *_about_keys(node)):
        click.echo(printable(sentence))
    click.echo()
    print_table(
        ("KEY", "MODE", "BITS", "TAG", "MADE", "STATE", "FINGERPRINT"),
        (
            (
                *(key.generation, _key_mode(key), key.key_bits, key.tag_length),
                local_time(key.created),
                "burnt" if key.burnt else "heard" if key.heard else "not heard yet",
                key.fingerprint,
            )
            for key in node.keys
        ),
    )
    for title, channels in (
        ("CHANNEL", node.channels),
        ("FIELD", node.fields),
        ("CONTROL", node.controls),
    ):
        if channels:
            click.echo()
            _print_channels(title, channels)


@command.command("rename")
@click.argument("name")
@click.argument("new_name")
@json_option
@with_operator
async def rename(operator: Operator, name: str, new_name: str, as_json: bool) -> None:
    """Give a node another name. Its id, keys, history, commands and entities stay."""
    old = await operator.show_node(name)
    node = await operator.rename_node(name, new_name)
    sentence = f"Renamed {old.name} to {node.name}."
    _report(node, as_json, sentence if old.name != node.name else f"{old.name} keeps its name.")


@command.command("note")
@click.argument("name")
@click.argument("text", required=False)
@json_option
@with_operator
async def set_note(operator: Operator, name: str, text: str | None, as_json: bool) -> None:
    """Print a node's note, or replace it with TEXT. An empty TEXT removes it."""
    if text is not None:
        node = await operator.set_note(name, text)
        _report(node, as_json, f"{'Saved' if node.note else 'Removed'} the note of {node.name}.")
        return
    node = await operator.show_node(name)
    if node.note or as_json:
        _report(node, as_json, printable(node.note))
    else:
        click.echo(f"{node.name} has no note.", err=True)


@command.command("export")
@click.argument("name")
@click.option("--header", is_flag=True, help="As a C header, for an Arduino sketch.")
@click.option("-o", "--output", type=PATH, help="Write to this file, with mode 0600.")
@json_option
@with_operator
async def export(
    operator: Operator, name: str, header: bool, output: Path | None, as_json: bool
) -> None:
    """Print a two-way node's identity, which holds its key. Use it for one board only."""
    if header and as_json:
        raise click.UsageError("Give --header or --json, not both.")
    node, identity = await operator.show_node(name), await operator.export_node(name)
    text = identity.encode().hex()
    if header:
        text = _header(node, identity)
    elif as_json:
        named = {"name": node.name, "node_id": format_node_id(node.node_id)}
        secret = {"key": identity.key.hex(), "tag_length": identity.tag_length, "identity": text}
        text = json.dumps(named | secret | {"forward_secret": identity.forward_secret}, indent=2)
    if output is None:
        keep_private(sys.stdout)
        click.echo(text)
    else:
        with new_private_file(output, overwrite=True) as draft:
            draft.write_text(f"{text}\n")


@command.command("replace")
@click.argument("name")
@_key_options
@click.option(
    "--forward-secret/--no-forward-secret", default=None, help="[default: as the node is now]"
)
@json_option
@with_operator
async def replace_node(
    operator: Operator,
    name: str,
    key: str | None,
    key_bits: int,
    tag_length: int,
    forward_secret: bool | None,
    as_json: bool,
) -> None:
    """Revoke a node's keys and give it a new one. Its history and entities stay."""
    new = NewKey(
        key=_key(key), key_bits=key_bits, tag_length=tag_length, forward_secret=forward_secret
    )
    old = (await operator.show_node(name)).keys[-1]
    source = click.get_current_context().get_parameter_source
    for setting in ("key_bits", "tag_length"):
        if source(setting) is click.core.ParameterSource.DEFAULT:
            new = replace(new, **{setting: getattr(old, setting)})
    node = await operator.replace_node(name, new)
    _report(node, as_json, f"The old keys of {node.name} are revoked. Flash the new board now.")


@command.command("remove")
@click.argument("name")
@json_option
@with_operator
async def remove(operator: Operator, name: str, as_json: bool) -> None:
    """Revoke a node's keys and free its name. Its readings stay."""
    node = await operator.show_node(name)
    await operator.remove_node(name)
    _report(node, as_json, f"Removed {node.name}. Its readings are kept.")


@command.command("schema")
@click.argument("name")
@click.argument("proto", type=PATH)
@click.option(
    "--correct",
    is_flag=True,
    help="Decode all of the node's stored readings with it, those sent under an earlier schema "
    "too.",
)
@type_options
@json_option
@with_operator
async def set_schema(
    operator: Operator,
    name: str,
    proto: Path,
    correct: bool,
    reading_type: str | None,
    command_type: str | None,
    as_json: bool,
) -> None:
    """Give a node its .proto file. It decodes later readings, and those that had no schema."""
    schema = compile_schema(proto, reading_type, command_type)
    node = await operator.set_schema(name, schema, correct)
    stored = "Stored readings that have a schema keep it."
    if correct:
        stored = "All of its stored readings are decoded anew."
    _report(node, as_json, f"{node.name} sends {node.reading_type}. {stored}")


def _key(text: str | None) -> bytes | None:
    if text == "-":
        text = sys.stdin.buffer.read(MAX_PASTED_LENGTH + 1).decode(errors="replace")
    return None if text is None else parse_key(text)


def _report(value: object, as_json: bool, sentence: str) -> None:
    if as_json:
        print_json(value)
    else:
        click.echo(sentence)


def _mode(one_way: bool) -> str:
    return "one-way" if one_way else "two-way"


def _key_mode(key: Key) -> str:
    return "forward-secret" if key.forward_secret else _mode(key.one_way)


def _about_keys(node: Node) -> Iterator[str]:
    if node.key_created is not None:
        policy = "forward-secret" if node.forward_secret else "plain"
        yield f"Its key is {policy}, and was made {ago(node.key_created)}."
    if node.rotation is not None:
        yield _ROTATION[node.rotation]
    for mark in node.retired_keys:
        if all(key.fingerprint != mark for key in node.keys):
            yield f"Its flashed key {mark} is retired."


def _row(node: Node) -> tuple[str, ...]:
    channels = ", ".join(channel.name for channel in (*node.channels, *node.fields))
    identifier = format_node_id(node.node_id)
    made = "-" if node.key_created is None else ago(node.key_created)
    key = "yes" if node.forward_secret else "no", made, node.rotation or "-"
    return node.name, identifier, _mode(node.one_way), *key, local_time(node.created), channels


def _print_channels(title: str, channels: tuple[Channel, ...]) -> None:
    columns = {
        title: [channel.name for channel in channels],
        "KIND": [channel.kind.name.lower() for channel in channels],
        "UNIT": [channel.unit for channel in channels],
        "WRITABLE": [_writable(channel) for channel in channels],
    }
    details = {
        "CLASS": [channel.device_class for channel in channels],
        "OPTIONS": [", ".join(channel.options) for channel in channels],
    }
    columns |= {name: cells for name, cells in details.items() if any(cells)}
    print_table(list(columns), zip(*columns.values(), strict=True))


def _writable(channel: Channel) -> str:
    if channel.writable and channel.kind is Kind.NUMBER and channel.minimum != channel.maximum:
        low, high = (scaled(end, channel.exponent) for end in (channel.minimum, channel.maximum))
        return f"{low} to {high}"
    return "yes" if channel.writable else "no"


def _header(node: Node, identity: Identity) -> str:
    encoded = identity.encode()
    rows = (", ".join(f"0x{byte:02x}" for byte in encoded[i : i + 8]) for i in range(0, 64, 8))
    body = ", \\\n    ".join(rows)
    return (
        f"/* The identity of node {format_node_id(node.node_id)}. It holds the key: keep this file"
        " out of version\n   control, and flash it to one board only. */\n"
        f"#define PAGELINK_IDENTITY {{ \\\n    {body}}}"
    )
