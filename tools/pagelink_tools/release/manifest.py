"""release.json: what `flash` and `update` need to know of a release, beyond its images."""

import base64
import json
from dataclasses import dataclass

from pagelink_gateway.model import Schema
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
