"""`pagelink audit`"""

import json
from collections.abc import AsyncIterator
from dataclasses import replace

import click

from ..access import MAX_AUDIT_PAGE, AuditEntry, AuditQuery
from ..formats.times_and_ids import parse_time
from ..operator.interface import Operator
from .options import json_option, with_expected_store
from .text import local_time, print_table

_TABLE_ROWS = 100


@click.command("audit")
@click.option("--node", metavar="NAME", help="Only this node, under any of its names.")
@click.option("--actor", help="Only this one, such as token:night-shift or mqtt.")
@click.option("--action", help="Only this one, such as command or export.")
@click.option("--since", help="A time such as 2026-03-01T12:00, or how long ago, such as 2h.")
@click.option("--until", help="The same.")
@click.option(
    "--last",
    type=click.IntRange(1, MAX_AUDIT_PAGE),
    help=f"Only the newest.  [default: {_TABLE_ROWS} in a table, else all]",
)
@json_option
@with_expected_store
async def command(
    operator: Operator,
    node: str | None,
    actor: str | None,
    action: str | None,
    since: str | None,
    until: str | None,
    last: int | None,
    as_json: bool,
) -> None:
    """Print who sent each command, and who touched each key, oldest first."""
    start, end = (None if text is None else parse_time(text) for text in (since, until))
    query = AuditQuery(node, actor, action, start, end)
    if as_json:
        await _print_json(_pages(operator, query, last))
        return
    entries = await operator.audit(replace(query, limit=last or _TABLE_ROWS + 1, newest=True))
    if last is None and len(entries) > _TABLE_ROWS:
        del entries[0]
        click.echo(f"The newest {_TABLE_ROWS}; --last and --json give more.", err=True)
    print_table(
        ("TIME", "ACTOR", "ACTION", "NODE", "DETAIL"),
        ((local_time(e.time), e.actor, e.action, e.node or "", e.detail) for e in entries),
    )


async def _pages(
    operator: Operator, query: AuditQuery, last: int | None
) -> AsyncIterator[list[AuditEntry]]:
    query = replace(query, limit=last or MAX_AUDIT_PAGE, newest=last is not None)
    while page := await operator.audit(query):
        yield page
        if last or len(page) < query.limit:
            return
        query = replace(query, after_position=page[-1].position)


async def _print_json(pages: AsyncIterator[list[AuditEntry]]) -> None:
    """One list, with an entry on each line. It may be too long to hold at once."""
    from ..formats.json_form import to_json

    before = "[\n"
    async for page in pages:
        click.echo(before + ",\n".join(map(json.dumps, to_json(page))), nl=False)
        before = ",\n"
    click.echo("\n]" if before == ",\n" else "[]")
