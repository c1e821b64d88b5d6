"""release.json: what `flash` and `update` need to know of a release, beyond its images."""

import base64
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pagelink_gateway.errors import UserError
from pagelink_gateway.model import Schema
from pagelink_protocol.errors import FormatError
from pagelink_protocol.versions import Version
from pagelink_tools.layout import Layout

_FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    board: str
    version: Version
    layout: Layout
    forward_secret: bool
    key_bits: int
    baud: int
    mtu: int
    radio: str | None
    rs485: bool
    schema: Schema | None

    @property
    def storage(self) -> bytes:
        """The field of that name in each image."""
        identity_format = 2 if self.forward_secret else 1
        return bytes([1, identity_format, self.key_bits // 8]) + self.layout.checksum

    def encode(self) -> bytes:
        schema = self.schema and {
            "descriptors": base64.b64encode(self.schema.descriptors).decode(),
            "reading_type": self.schema.reading_type,
            "command_type": self.schema.command_type,
        }
        texts = {"version": str(self.version), "layout": self.layout.text, "schema": schema}
        return json.dumps({"format": _FORMAT} | vars(self) | texts, indent=2).encode() + b"\n"

    @classmethod
    def decode(cls, text: str) -> Self:
        """Raises `UserError` with a cause that lacks the file's name."""
        try:
            if (found := _Head.model_validate_json(text).format) != _FORMAT:
                raise UserError(f"it has format {found}, which needs another version of pagelink.")
            file = _File.model_validate_json(text)
            parsed: dict[str, Any] = {
                "version": Version.parse(file.version),
                "layout": Layout.parse(file.layout),
                "schema": file.types and Schema(**dict(file.types)),
            }
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise UserError(f"{place}{': ' * bool(place)}{first['msg']}.") from None
        except FormatError as error:
            raise UserError(str(error)) from None
        return cls(**file.model_dump(exclude={"types"}) | parsed)


class _Head(BaseModel):
    format: int


class _Schema(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64")

    descriptors: bytes
    reading_type: str
    command_type: str | None = None


class _File(BaseModel):
    board: str
    version: str
    layout: str
    forward_secret: bool
    key_bits: Literal[128, 192, 256]
    baud: Annotated[int, Field(ge=300, le=2_000_000)]
    mtu: Annotated[int, Field(ge=32, le=4088)]
    radio: str | None
    rs485: bool
    types: _Schema | None = Field(alias="schema")
