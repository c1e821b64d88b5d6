"""`pagelink token`"""

import click

from ..access import Role
from ..formats.names import quoted
from ..operator.interface import Operator
from .options import json_option, print_json, with_expected_store
from .text import local_time, print_table


@click.group("token")
def command() -> None:
    """Make, list and revoke tokens for the page and the HTTP API."""


@command.command("add")
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice([str(role) for role in Role], case_sensitive=False),
    required=True,
    help="read sees all but secrets; operate also sends commands and edits notes; admin does all.",
)
@with_expected_store
async def add(operator: Operator, name: str, role: str) -> None:
    """Make a token and print it. It cannot be shown again."""
    click.echo(await operator.add_token(name, role))


@command.command("list")
@json_option
@with_expected_store
async def list_tokens(operator: Operator, as_json: bool) -> None:
    """List the tokens that are valid, but for the gateway's own."""
    tokens = await operator.list_tokens()
    if as_json:
        print_json(tokens)
    elif tokens:
        rows = ((t.name, t.role, local_time(t.created), t.created_by) for t in tokens)
        print_table(("NAME", "ROLE", "MADE", "BY"), rows)
    else:
        click.echo("There are no named tokens. `pagelink token add` makes one.", err=True)


@command.command("revoke")
@click.argument("name")
@with_expected_store
async def revoke(operator: Operator, name: str) -> None:
    """Revoke a token, at once and on every gateway."""
    await operator.revoke_token(name)
    click.echo(f"Revoked the token {quoted(name)}.")
