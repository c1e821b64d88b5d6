"""Stored schemas and channel descriptions, which give payloads their meaning."""

import hashlib

from pagelink_protocol.channels import description_hash

from ..model import Schema
from ..payloads.codec import Codec, codec_for
from . import stale_days
from .database import Database


class Codecs:
    """For use within one transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._schemas: dict[str | None, Schema | None] = {None: None}

    def get(self, description: bytes | None, schema_id: str | None) -> Codec:
        if schema_id not in self._schemas:
            (row,) = self._db.rows(
                "SELECT descriptors, reading_type, command_type FROM schemas WHERE schema_id = ?",
                schema_id,
            )
            self._schemas[schema_id] = Schema(*row)
        return codec_for(description, self._schemas[schema_id])


def put_schema(db: Database, schema: Schema | None) -> str | None:
    if schema is None:
        return None
    types = f"{schema.reading_type} {schema.command_type or ''} ".encode()
    schema_id = hashlib.sha256(types + schema.descriptors).hexdigest()[:32]
    db.insert(
        "schemas (schema_id, descriptors, reading_type, command_type)",
        [(schema_id, schema.descriptors, schema.reading_type, schema.command_type)],
        "ON CONFLICT DO NOTHING",
    )
    return schema_id


def put_description(db: Database, node_id: int, description: bytes) -> int:
    digest = description_hash(description)
    is_new = db.insert(
        "descriptions (node_id, hash, description)",
        [(node_id, digest, description)],
        "ON CONFLICT DO NOTHING",
    )
    if is_new:
        stale_days.note_new_meaning(db, node_id)
    return digest


def find_description(db: Database, node_id: int, digest: int | None) -> bytes | None:
    description: bytes | None = db.value(
        "SELECT description FROM descriptions WHERE node_id = ? AND hash = ?", node_id, digest
    )
    return description
