"""The options that say which store or gateway a command works on."""

import asyncio
import functools
import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import click

from ..errors import UserError
from ..formats.names import printable
from ..location import Location, default_data_dir
from ..operator.interface import Operator
from ..operator.local import LocalOperator

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# Whoever opens the path explains a refusal, with its fix.
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
key_file_option = click.option(
    "--key-file", type=PATH, help="The file under which the store's node keys are encrypted."
)
STORE_OPTIONS: tuple[Decorator, ...] = (
    click.option(
        "--data-dir", type=PATH, help="The store's folder.  [default: ~/.local/share/pagelink]"
    ),
    click.option("--db", metavar="URL", help="postgresql://... in place of SQLite."),
    key_file_option,
    click.option("--config", type=PATH, help="The gateway's TOML file."),
)
_REMOTE_OPTIONS: tuple[Decorator, ...] = (
    click.option("--gateway", metavar="URL", help="Work through this gateway's HTTP API."),
    click.option("--token-file", type=PATH, help="Its token. Or set PAGELINK_TOKEN."),
    click.option("--ca-file", type=PATH, envvar="PAGELINK_CA_FILE", help="Its certificate."),
)


def all_of(*options: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, add: add(f), reversed(options), function)


@dataclass(frozen=True)
class Target:
    data_dir: Path | None = None
    db: str | None = None
    config: Path | None = None
    gateway: str | None = None
    token_file: Path | None = None
    ca_file: Path | None = None
    key_file: Path | None = None

    @property
    def gateway_url(self) -> str | None:
        """An option for a local store outranks PAGELINK_GATEWAY."""
        local = self.data_dir or self.db or self.config
        if self.gateway and local:
            raise UserError("Give --gateway or a local store (--data-dir, --db), not both.")
        url = None if local else self.gateway or os.environ.get("PAGELINK_GATEWAY")
        if url and self.key_file:
            raise UserError("--key-file is for a local store. A remote gateway has its own.")
        return url

    @property
    def location(self) -> Location:
        if self.config is None and not os.environ.get("PAGELINK_CONFIG"):
            db = self.db or (None if self.data_dir else os.environ.get("PAGELINK_DB"))
            key_file = self.key_file or os.environ.get("PAGELINK_KEY_FILE", "").strip("\r\n")
            return Location(self.data_dir or default_data_dir(), db, key_file or None)
        from ..config import load_config

        options = {"data_dir": self.data_dir, "db": self.db, "key_file": self.key_file}
        return load_config(self.config, options).location

    @property
    def exists(self) -> bool:
        """False if opening it would make a new store."""
        return bool(self.gateway_url or self.location.db or self.location.sqlite_file.exists())

    def note_if_new(self) -> None:
        """For a command that a mistyped folder would otherwise answer as if all were well."""
        if not self.exists:
            note = f"There was no store at {self.location}, so an empty one is made."
            click.echo(printable(note), err=True)

    @asynccontextmanager
    async def operator(self, *, uses_key_setting: bool = True) -> AsyncIterator[Operator]:
        """Without `uses_key_setting`, only --key-file names a key file."""
        if url := self.gateway_url:
            operator = self._remote(url)
        elif uses_key_setting:
            operator = await LocalOperator.open(self.location)
        else:
            operator = await LocalOperator.open(replace(self.location, key_file=self.key_file))
        async with operator as opened:
            yield opened

    def _remote(self, url: str) -> Operator:
        from ..config.file import read_text
        from ..operator.remote import RemoteOperator

        file = self.token_file or os.environ.get("PAGELINK_TOKEN_FILE")
        token = read_text(Path(file), "the token") if file else os.environ.get("PAGELINK_TOKEN")
        if not token:
            raise UserError(
                "--gateway needs the gateway's token: set PAGELINK_TOKEN or give --token-file. "
                "Unless its settings give one, it is in `http-token` in its data directory."
            )
        remote = RemoteOperator(url, token.strip(), self.ca_file)
        if remote.url.scheme == "http" and remote.url.host not in ("localhost", "127.0.0.1", "::1"):
            click.echo("Warning: http:// shows the token, and any key, to the network.", err=True)
        return remote


def with_target(*, remote: bool = True) -> Decorator:
    """Adds the options, and passes them to the command as its first argument, a `Target`."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def command(**given: Any) -> Any:
            chosen = {field.name: given.pop(field.name, None) for field in fields(Target)}
            return function(Target(**chosen), **given)

        return all_of(*STORE_OPTIONS, *(_REMOTE_OPTIONS if remote else ()))(command)

    return decorate


def with_operator(
    function: Callable[..., Awaitable[None]], *, notes_new_store: bool = False
) -> Callable[..., Any]:
    """For an async command whose first argument is an `Operator`."""

    async def run(target: Target, given: dict[str, Any]) -> None:
        if notes_new_store:
            target.note_if_new()
        async with target.operator() as operator:
            await function(operator, **given)

    @functools.wraps(function)
    def command(target: Target, **given: Any) -> None:
        asyncio.run(run(target, given))

    return with_target()(command)


with_expected_store = functools.partial(with_operator, notes_new_store=True)


def print_json(value: object, **further_keys: object) -> None:
    from ..formats.json_form import to_json

    printed = to_json(value)
    for key, further in further_keys.items():
        printed[key] = further and to_json(further)
    click.echo(json.dumps(printed, indent=2))
