"""The model's JSON form, as `--json` prints it and the HTTP API carries it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ..errors import UserError
from ..fleet import FleetPage
from ..history import History
from ..model import ImageFile, Overview, Schema, Update, Values
from ..operator.interface import COMMAND_LIFETIME_S
from .names import printable
from .times_and_ids import Hex

T = TypeVar("T")
RECEIPT_HEADER = "Pagelink-Receipt"


@dataclass(frozen=True)
class CommandRequest:
    values: Values | None = None
    raw: Hex | None = None
    lifetime_s: float = COMMAND_LIFETIME_S
    token: str | None = None

    @property
    def content(self) -> Values | bytes:
        if self.values is not None and self.raw is None:
            return self.values
        if self.raw is not None and self.values is None:
            return self.raw
        raise UserError('A command has either "values" or "raw".')


@dataclass(frozen=True)
class RotationRequest:
    nodes: tuple[str, ...] = ()
    all: bool = False
    erase_now: bool = False


@dataclass(frozen=True)
class UpdateRequest:
    nodes: tuple[str, ...]
    images: tuple[ImageFile, ...]
    schema: Schema | None = None
    mtu: int | None = None


@dataclass(frozen=True)
class BackupReceipt:
    receipt: str


@dataclass(frozen=True)
class IdentityReply:
    identity: Hex


@cache
def _adapter(kind: Any, strict: bool) -> TypeAdapter[Any]:
    # A bare dataclass would not take a config, but one inside a union does.
    return TypeAdapter(kind | None, config=ConfigDict(extra="forbid" if strict else "ignore"))


def to_json(value: object) -> Any:
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    kind: Any = type(value)
    return _adapter(kind, False).dump_python(value, mode="json")


def json_pieces(value: object) -> Iterator[str]:
    """The JSON text, made one node or reading at a time so that other work can go on between."""
    if isinstance(value, Overview | Update | FleetPage | History):
        whole: Any = value
        many = "series" if isinstance(value, History) else "nodes"
        rest = to_json(replace(whole, **{many: ()}))
        del rest[many]
        yield f'{{"{many}": '
        yield from json_pieces(getattr(value, many))
        yield ", " + json.dumps(rest).removeprefix("{")
    elif isinstance(value, list | tuple):
        yield "["
        for index, item in enumerate(value):
            yield ", " * bool(index) + json.dumps(to_json(item))
        yield "]"
    else:
        yield json.dumps(to_json(value))


def from_json(kind: type[T], text: bytes, *, strict: bool = True) -> T:
    """Without `strict`, fields from a later release are ignored. No error repeats a value."""
    hashable: Any = kind
    try:
        value: T | None = _adapter(hashable, strict).validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        cause = "no such field" if "unexpected" in first["type"] else first["msg"]
        raise UserError(printable(f"In {place[:200]}: {cause}.")) from None
    if value is None:
        raise UserError("The body must not be null.")
    return value
