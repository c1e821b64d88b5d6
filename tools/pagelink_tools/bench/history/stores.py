"""SQLite stores of made-up readings. The gateway's own code indexes and summarises them."""

import math
from contextlib import closing
from random import Random

from pagelink_gateway.location import Location
from pagelink_gateway.model import NewNode
from pagelink_gateway.store import indexes, nodes, summarising
from pagelink_gateway.store.opening import open_database
from pagelink_gateway.store.payload_formats import put_description
from pagelink_protocol.channels import Channel, encode_description, encode_values
from pagelink_protocol.messages import Content

YEAR_S = 365 * 86_400
END = 1_767_225_600.0
"""The start of 2026."""
PLOTTED = "node-0"
_CHANNELS = Channel("temperature", "°C", exponent=-2), Channel("battery", "V", exponent=-3)
_ROWS_PER_COMMIT = 65_536
_PAYLOADS = 4099
# Made in SQL, since passing each row in from Python would take several times as long.
_ADD_READINGS = f"""
    WITH RECURSIVE numbers (n) AS (SELECT ?1 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ?2)
    INSERT INTO readings (position, node_id, generation, stream, message, received, age_ms,
        content, payload, description_hash)
    SELECT n + 1, node_id, 1, ZEROBLOB(8), n / ?3, ?4 + n * ?5, 0, {Content.CHANNELS:d}, payload, ?6
    FROM numbers CROSS JOIN senders s CROSS JOIN payloads p
    WHERE s.number = n % ?3 AND p.number = (n / ?3 + n % ?3) % {_PAYLOADS}
"""


def fill(location: Location, node_count: int, each: int, length_s: float = YEAR_S) -> None:
    """Every node reports at even intervals until `END`. Nothing is summarised yet."""
    total, began = node_count * each, END - length_s
    with closing(open_database(location, durable=False)) as db:
        with db.writing() as books:
            new = [NewNode(f"node-{number}") for number in range(node_count)]
            ids = [node.node_id for node in nodes.add_all(db, books, new, began)]
            for node_id in ids:
                digest = put_description(db, node_id, encode_description(_CHANNELS))
            db.run("CREATE TEMP TABLE senders (number INTEGER PRIMARY KEY, node_id)")
            db.run("CREATE TEMP TABLE payloads (number INTEGER PRIMARY KEY, payload)")
            db.insert("senders", list(enumerate(ids)))
            db.insert("payloads", list(enumerate(_payloads())))
        for start in range(0, total, _ROWS_PER_COMMIT):
            with db.writing() as books:
                books.last_reading = end = min(start + _ROWS_PER_COMMIT, total)
                db.run(_ADD_READINGS, start, end, node_count, began, length_s / total, digest)
                indexes.catch_up(db, books)


def summarise(location: Location) -> None:
    with closing(open_database(location, durable=False)) as db:
        summarising.catch_up(db)


def _payloads() -> list[bytes]:
    noise = Random(1).gauss
    return [
        encode_values({0: round(noise(1500 + 900 * math.sin(n / 650), 30)), 1: 3300 - n // 9})
        for n in range(_PAYLOADS)
    ]
