"""`pagelink update`"""

import asyncio
import math
import shlex
from collections.abc import Sequence, Set
from pathlib import Path

import click

from ..errors import UnfitNode, UpdateRefused, UserError
from ..formats.names import normal_form, printable
from ..formats.release_folder import read_release_folder
from ..formats.times_and_ids import format_node_id, parse_duration
from ..model import NodeUpdate, NodeUpdateState, StatusQuery, Update, UpdateState
from ..operator.interface import Operator
from .firmware_text import MOST_NAMED, counts, fetched, grouped, listed, standing
from .options import PATH, json_option, print_json, with_operator
from .text import ago, print_table
from .update_advice import advice_on, explain_refusal
from .update_all import start_on_all
from .update_display import display
from .update_watch import NO_GATEWAY, Watch

_GOES_ON = (
    "The update stays under way. `pagelink update --watch` follows it, "
    "and `pagelink update --cancel` stops it."
)
_NONE = "No update is under way."
_ENDINGS = {UpdateState.HALTED: "halted", UpdateState.CANCELLED: "was cancelled"}


@click.command("update")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--release", type=PATH, metavar="DIR", help="A folder from `pagelink release`.")
@click.option("--all", "everyone", is_flag=True, help="Every node of the release's board.")
@click.option("--no-wait", is_flag=True, help="Only start it.")
@click.option("--timeout", metavar="TIME", help="Stop waiting once it has stood still for so long.")
@click.option("--watch", is_flag=True, help="Wait for the update that is under way.")
@click.option("--cancel", is_flag=True, help="Stop that update, for all of its nodes.")
@json_option
@with_operator
async def command(
    operator: Operator,
    names: tuple[str, ...],
    release: Path | None,
    everyone: bool,
    no_wait: bool,
    timeout: str | None,
    watch: bool,
    cancel: bool,
    as_json: bool,
) -> None:
    """Update nodes over their link to a signed release, or show the updates under way.

    The exit status is 0 only once every node runs the release and has confirmed it. If several
    updates are under way, give --watch or --cancel the name of a node to say which.
    """
    if (release is not None) + watch + cancel > 1:
        raise click.UsageError("Give only one of --release, --watch and --cancel.")
    if (names and everyone) or (release is not None and not names and not everyone):
        raise click.UsageError("Give either the names of nodes, or --all.")
    timeout_s = math.inf if timeout is None else parse_duration(timeout)
    if cancel:
        await _cancel(operator, names, everyone=everyone, as_json=as_json)
    elif watch:
        update = await _chosen(operator, names)
        await _follow(operator, update, _ids_among(update, names), timeout_s, as_json=as_json)
    elif release is not None:
        update, only, passed_over = await _start(operator, names, release, as_json=as_json)
        if no_wait:
            await _leave(operator, update, passed_over, as_json=as_json)
        else:
            await _follow(operator, update, only, timeout_s, passed_over, as_json=as_json)
    elif names or everyone:
        raise click.UsageError("Give --release DIR, the folder that `pagelink release` wrote.")
    else:
        await _list(operator, as_json=as_json)


async def _start(
    operator: Operator, names: Sequence[str], folder: Path, *, as_json: bool
) -> tuple[Update, Set[int] | None, Sequence[UnfitNode]]:
    release = read_release_folder(folder)
    if not await operator.knows_updates():
        raise UserError("The gateway needs an upgrade: it knows no firmware updates.")
    passed_over: Sequence[UnfitNode] = ()
    try:
        if names:
            started = await operator.start_update(names, *release)
        else:
            started, names, passed_over = await start_on_all(operator, release)
    except UpdateRefused as error:
        raise UserError(explain_refusal(error)) from None
    update = await operator.show_update(started.id)
    only = _ids_among(update, names)
    ours = [part.node for part in _parts(update, only)]
    named = listed(ours) if len(ours) <= MOST_NAMED else f"{len(ours):,} nodes"
    others = "" if only is None else f", with {len(update.nodes) - len(only):,} named earlier"
    click.echo(printable(f"Updating {named} to {_title(update)}{others}."), err=as_json)
    return update, only, passed_over


def _ids_among(update: Update, names: Sequence[str]) -> Set[int] | None:
    """None stands for all of its nodes."""
    by_name = {format_node_id(part.node_id): part.node_id for part in update.nodes}
    by_name |= {part.node: part.node_id for part in update.nodes}
    spellings = ((name, name.lower()) for name in map(normal_form, names))
    found = {by_name.get(name) or by_name.get(as_id, 0) for name, as_id in spellings} - {0}
    return found if 0 < len(found) < len(update.nodes) else None


def _parts(update: Update, only: Set[int] | None) -> list[NodeUpdate]:
    return [part for part in update.nodes if only is None or part.node_id in only]


def _title(update: Update) -> str:
    return f"{update.version} for {update.board}"


async def _leave(
    operator: Operator, update: Update, passed_over: Sequence[UnfitNode], *, as_json: bool
) -> None:
    if as_json:
        print_json(update, passed_over=passed_over)
    else:
        click.echo("It has finished." if update.finished else _GOES_ON)
    if not update.finished and not (await operator.status(StatusQuery(limit=0))).gateways:
        click.echo(f"{NO_GATEWAY} The update starts once one does.", err=True)


async def _follow(
    operator: Operator,
    update: Update,
    only: Set[int] | None,
    timeout_s: float,
    passed_over: Sequence[UnfitNode] = (),
    *,
    as_json: bool,
) -> None:
    try:
        with display(err=as_json) as shown:
            update = await Watch(operator, update, only, shown).run(timeout_s)
    except asyncio.CancelledError:
        # After Ctrl-C, click's "Aborted!" alone would suggest that the update has stopped.
        click.echo(f"\n{_GOES_ON}", err=True, nl=False)
        raise
    parts = _parts(update, only)
    if as_json:
        print_json(update, passed_over=passed_over)
    else:
        for named, text in grouped((part.node, _result(part)) for part in parts):
            click.echo(printable(f"{named}: {text}."))
    if not all(part.finished for part in parts):
        raise UserError(f"Nothing has moved for {timeout_s:g} s. {_GOES_ON}")
    if failed := [part for part in parts if part.state is not NodeUpdateState.DONE]:
        ending = _ENDINGS.get(update.state, "failed")
        share = f"{len(failed):,} of {len(parts):,} node{'s' * (len(parts) > 1)}"
        summary = f"The update {ending}: {share} did not confirm {update.version}."
        if update.state is UpdateState.HALTED and all(p.code != update.code for p in failed):
            summary += printable(f" The cause was {update.reason}")
            failed += [part for part in update.nodes if part.code == update.code]
        raise UserError("\n".join([summary, *advice_on(failed)]))


def _result(part: NodeUpdate) -> str:
    if part.state is NodeUpdateState.DONE and not part.reason:
        return f"running {part.version}, confirmed"
    return standing(part)


def _under_way(updates: Sequence[Update]) -> list[Update]:
    return [update for update in updates if not update.finished]


async def _ids_of_updates(
    operator: Operator, names: Sequence[str], under_way: Sequence[Update]
) -> set[int]:
    """The latest of each of these nodes, or with no names all that are under way."""
    ids = set() if names else {update.id for update in under_way}
    for name in names:
        (node,) = (await operator.status(StatusQuery(name))).nodes
        if node.update is None:
            raise UserError(f"{node.name} is in no update.")
        ids.add(node.update.update_id)
    return ids


async def _chosen(operator: Operator, names: Sequence[str]) -> Update:
    """With none under way it is the latest, whose outcome a script may have come for."""
    updates = await operator.list_updates()
    ids = await _ids_of_updates(operator, names, _under_way(updates))
    ids = ids or {update.id for update in updates[:1]}
    if not ids:
        raise UserError(_NONE)
    if len(ids) > 1:
        found = "Those nodes are in {} updates." if names else "{} updates are under way."
        hints = [await _how_to_watch(operator, each) for each in sorted(ids)[:MOST_NAMED]]
        advice = "Name a node of the one to watch, as in:"
        raise UserError("\n".join([f"{found.format(len(ids))} {advice}", *filter(None, hints)]))
    return await operator.show_update(ids.pop())


async def _how_to_watch(operator: Operator, update_id: int) -> str | None:
    update = await operator.show_update(update_id)
    # A node that has finished may be in a later update by now.
    if (part := min(update.nodes, key=lambda part: part.finished, default=None)) is None:
        return None
    return printable(f"  pagelink update --watch {shlex.quote(part.node)}  # {_title(update)}")


async def _cancel(
    operator: Operator, names: Sequence[str], *, everyone: bool, as_json: bool
) -> None:
    under_way = _under_way(await operator.list_updates())
    ids = await _ids_of_updates(operator, names, under_way)
    ids &= {update.id for update in under_way}
    if not ids:
        raise UserError(f"No update of {listed(names)} is under way." if names else _NONE)
    if len(ids) > 1 and not (names or everyone):
        raise UserError(f"{len(ids)} updates are under way. Name a node of one, or give --all.")
    cancelled = [await operator.cancel_update(update_id) for update_id in sorted(ids)]
    if as_json:
        print_json(cancelled)
        return
    for update in cancelled:
        click.echo(printable(f"Cancelled the update to {_title(update)}: {counts(update)}."))
        if not update.finished:
            click.echo("A node that is installing or on trial goes on to its outcome.")


async def _list(operator: Operator, *, as_json: bool) -> None:
    updates = await operator.list_updates()
    under_way = _under_way(updates)
    if as_json:
        print_json(under_way)
    elif under_way:
        print_table(
            ("VERSION", "BOARD", "STATE", "STARTED", "FETCHED", "NODES"),
            (
                (
                    each.version,
                    each.board,
                    each.state,
                    ago(each.created),
                    fetched(each),
                    counts(each),
                )
                for each in under_way
            ),
        )
        if not (await operator.status(StatusQuery(limit=0))).gateways:
            click.echo(NO_GATEWAY)
    else:
        click.echo(_NONE)
        for last in updates[:1]:
            ended = f"to {_title(last)}, ended {ago(last.ended)}: {counts(last)}."
            click.echo(printable(f"The latest, {ended} {last.reason}".rstrip()))
