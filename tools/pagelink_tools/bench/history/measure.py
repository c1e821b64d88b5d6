"""The CPU time of a year's plot, in one store and in two that are ten times as large."""

import statistics
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pagelink_gateway.errors import UserError
from pagelink_gateway.formats.json_form import json_pieces
from pagelink_gateway.history import HistoryQuery
from pagelink_gateway.location import Location
from pagelink_gateway.store import history, size
from pagelink_gateway.store.database import Database
from pagelink_gateway.store.opening import open_database
from pagelink_tools.bench.history import stores

NODES = 3
_RUNS = 51


@dataclass(frozen=True)
class Built:
    location: Location
    nodes: int
    each: int
    summary_bytes: int
    summarising_s: float


def shapes(readings: int) -> list[tuple[int, int]]:
    """The nodes of each store, and the readings of each node."""
    each = readings // NODES
    return [(NODES, each), (10 * NODES, each), (NODES, 10 * each)]


def build(folder: Path, nodes: int, each: int) -> Built:
    location = Location(folder / f"{nodes}x{each}")
    stores.fill(location, nodes, each)
    before, began = location.sqlite_file.stat().st_size, time.process_time()
    stores.summarise(location)
    cpu_s, added = time.process_time() - began, location.sqlite_file.stat().st_size - before
    return Built(location, nodes, each, added, cpu_s)


def plot(db: Database, each: int) -> str:
    """All that the route does but send it."""
    query = HistoryQuery(stores.PLOTTED, stores.END - stores.YEAR_S, stores.END)
    with db.reading() as books:
        year = history.query(db, books, query, stores.END)
    if year.partial or any(sum(series.count) != each for series in year.series) or not year.series:
        raise UserError(f"The plot does not hold each of the node's {each:,} readings once.")
    return "".join(json_pieces(year))


def compare(built: list[Built]) -> list[dict[str, float]]:
    """The stores take turns, so that a change in the machine's speed falls on all alike."""
    runs = [[_cpu_ms(store) for store in built] for _ in range(_RUNS)]
    medians = [statistics.median(times) for times in zip(*runs, strict=True)]
    return [_figures(store, ms, ms / medians[0]) for store, ms in zip(built, medians, strict=True)]


def _cpu_ms(store: Built) -> float:
    """On a new connection, whose cache is empty."""
    with closing(open_database(store.location)) as db:
        began = time.process_time()
        plot(db, store.each)
        return 1000 * (time.process_time() - began)


def _figures(store: Built, plot_ms: float, ratio: float) -> dict[str, float]:
    with closing(open_database(store.location)) as db, db.reading() as books:
        measured = size.measure(db, books, stores.END)
    return {
        "readings": measured.readings,
        "nodes": store.nodes,
        "store_mb": round(measured.bytes / 1e6),
        "summaries_mb": round(store.summary_bytes / 1e6),
        "summarising_us_per_reading": round(1e6 * store.summarising_s / measured.readings, 1),
        "plot_cpu_ms": round(plot_ms, 2),
        "ratio": round(ratio, 2),
    }
