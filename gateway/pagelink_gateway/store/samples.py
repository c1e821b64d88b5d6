"""Stored readings, decoded as far as summaries need them."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from pagelink_protocol.errors import FormatError
from pagelink_protocol.messages import Content

from ..model import Values
from ..summaries.catalogue import Source, sources
from ..summaries.folding import UNDATED, UNDECODED, Sample
from . import indexes
from .database import Bookkeeping, Database, Row
from .indexes import Span
from .payload_formats import Codecs, find_description
from .readings import SCHEMA_ID
from .stale_days import milliseconds
from .summaries import TIMES

_Decode = Callable[[bytes], tuple[Values, dict[str, str]]]
USUAL_EFFORT = 16
"""That of a reading of up to four values."""
_SELECT = f"""
    SELECT r.position, r.node_id, {indexes.TIME}, r.message, r.stream, r.boot_began, r.earliest,
        r.payload, r.description_hash, r.content,
        CASE r.content WHEN {Content.PROTOBUF:d} THEN (
            SELECT {SCHEMA_ID} FROM keys k
            WHERE k.node_id = r.node_id AND k.generation = r.generation
        ) END
    FROM readings r WHERE
"""


class Decoded(NamedTuple):
    by_node: dict[int, list[Sample]]
    rows: int
    effort: int
    """A measure of time and memory, since a message can hold a thousand values as well as two."""


class Decoder:
    """It remembers what payloads mean, so it lasts only as long as `summarised.revision` does."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._codecs = Codecs(db)
        self._meanings: dict[Row, tuple[tuple[Source, ...], _Decode]] = {}
        self._sources: dict[Row, tuple[Source, ...]] = {}

    def decode(self, rows: Sequence[Row], most_effort: float = math.inf) -> Decoded:
        """It stops early once it has spent so much."""
        count = effort = 0
        found: defaultdict[int, list[Sample]] = defaultdict(list)
        for position, node_id, time, message, stream, began, earliest, payload, *meaning in rows:
            if effort >= most_effort:
                break
            key = node_id, *meaning
            held, decode = self._meanings.get(key) or self._learn(*key)
            values: Values | str
            try:
                held, values = (held, decode(payload)[0]) if earliest is None else ((), UNDATED)
            except FormatError:
                held, values = (), UNDECODED
            sample = milliseconds(time), message, stream, began, position, held, values
            found[node_id].append(sample)
            its_effort = 8 + len(values) + len(payload) // 4
            count, effort = count + 1, effort + max(its_effort, USUAL_EFFORT)
        return Decoded(found, count, effort)

    def _learn(
        self, node_id: int, digest: int | None, content: int, schema_id: str | None
    ) -> tuple[tuple[Source, ...], _Decode]:
        key = node_id, digest, content, schema_id
        description = find_description(self._db, node_id, digest)
        try:
            codec = self._codecs.get(description, schema_id)
        except FormatError:
            self._meanings[key] = (), _refuse
        else:
            if (alike := (description, content, schema_id)) not in self._sources:
                self._sources[alike] = sources(codec, content)
            self._meanings[key] = self._sources[alike], partial(codec.decode, content)
        return self._meanings[key]


def _refuse(_: bytes) -> NoReturn:
    raise FormatError("the description is not valid")


def rows_where(db: Database, condition: str, *parameters: object) -> list[Row]:
    """Each starts with its position, and they come in that order."""
    return db.rows(f"{_SELECT} {condition} ORDER BY position", *parameters)


def next_rows(db: Database, span: Span, limit: int) -> list[Row]:
    return db.rows(
        f"{_SELECT} position > ? AND position <= ? ORDER BY position LIMIT ?", *span, limit
    )


def rows_of_node(
    db: Database,
    books: Bookkeeping,
    node_id: int,
    span: Span,
    limit: int,
    times: range = TIMES,
    *,
    newest: bool = False,
) -> list[Row]:
    """The first that match, or the last. A few may lie up to a millisecond outside `times`."""
    parts = [
        (Span(span.after, min(span.last, books.last_indexed)), True),
        (Span(max(span.after, books.last_indexed), span.last), False),
    ]
    since, until = (times.start - 1) / 1000, (times.stop + 1) / 1000
    bounds = (
        None if times.start <= TIMES.start else since,
        None if times.stop >= TIMES.stop else until,
    )
    found: list[Row] = []
    for part, indexed in reversed(parts) if newest else parts:
        if part.after < part.last and len(found) < limit:
            query, given = indexes.walk(part, node_id, *bounds, indexed=indexed, newest=newest)
            found += rows_where(db, db.is_among("position", query), *given, limit - len(found))
    return sorted(found)
