"""The work of a query follows the size of its answer. Work is counted, not timed."""

from contextlib import closing, contextmanager

import pytest

from pagelink_gateway.history import HistoryQuery
from pagelink_gateway.model import ReadingQuery
from pagelink_gateway.store import history, indexes, readings
from pagelink_gateway.store.opening import open_database
from pagelink_gateway.store.readings import ReadingRow
from pagelink_tools.bench.history import measure
from support.desk import Desk

READINGS = 120_000
START = 1_800_000_000


@contextmanager
def counted_work(db):
    """Gives a function for the work so far: rows read, or tens of SQLite's instructions."""
    if not db.row_lock:
        steps = []
        db._connection.set_progress_handler(lambda: steps.append(1), 10)
        yield lambda: len(steps)
        db._connection.set_progress_handler(None, 0)
        return
    rows_read = (
        "SELECT SUM(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
        " WHERE relnamespace = 'pagelink'::regnamespace"
    )
    before = db.value(rows_read)
    yield lambda: db.value(rows_read) - before


def fill(desk):
    """One reading a second from `busy`, but for every 10,000th, which is from `rare`."""
    busy, rare = (desk.add_key(name).node_id for name in ("busy", "rare"))
    rows = [
        ReadingRow(rare if n % 10_000 == 0 else busy, 1, b"stream", n, START + n, 0, 0, b"\1", None)
        for n in range(READINGS)
    ]
    desk.write(readings.insert, rows[:-100], desk.moment)
    desk.write(indexes.catch_up)
    desk.write(readings.insert, rows[-100:], desk.moment)


def test_no_query_goes_through_all_readings(location):
    desk = Desk(location)
    with closing(desk.db) as db:
        fill(desk)
        middle = START + READINGS // 2
        queries = {
            ReadingQuery("busy", limit=10): range(1, 11),
            ReadingQuery("busy", limit=200, newest=True): range(READINGS - 200, READINGS),
            ReadingQuery("busy", after_position=70_005, limit=5): range(70_005, 70_010),
            ReadingQuery("rare"): range(0, READINGS, 10_000),
            ReadingQuery("rare", since=middle, until=middle + 5): [60_000],
            ReadingQuery("busy", since=middle + 1, limit=3): range(60_001, 60_004),
            ReadingQuery(since=START + READINGS - 150): range(READINGS - 150, READINGS),
            ReadingQuery(until=START + 7, newest=True): range(7),
        }
        for analysed in (False, True):
            if analysed and location.db:
                desk.write(lambda db, _: db.run("ANALYZE"))
            for query, messages in queries.items():
                with db.reading() as books, counted_work(db) as work:
                    found = readings.query(db, books, query)
                    assert 0 < work() < READINGS / 8, query
                assert [reading.message for reading in found] == list(messages)
            with db.reading() as books, counted_work(db) as work:
                minute = history.query(db, books, HistoryQuery("busy", middle, middle + 60), START)
                assert (0 < work() < READINGS / 8, minute.partial) == (True, False)


@pytest.mark.parametrize("most", [100, indexes.BLOCK])
def test_pruning_passes_any_number_of_readings_from_the_future(desk, most):
    node_id = desk.add_key().node_id
    times = [START + 10**8] * 9000 + [START - 100] * 300 + [START] * 5
    rows = [
        ReadingRow(node_id, 1, b"stream", n, time, 0, 0, b"", None) for n, time in enumerate(times)
    ]
    desk.write(readings.insert, rows, desk.moment)
    desk.prune(START - 50, most)
    assert desk.status.readings == len(times)
    assert len(desk.readings(limit=10_000)) == 9005
    assert len(desk.readings(node="shed", until=START + 1)) == 5


def test_the_gaps_of_a_forgotten_boot_stay_counted(desk):
    identity = desk.add_key()
    node = desk.boot(identity)
    node.queue(b"", desk.now, content=0, confirmed=False)
    node.poll(desk.now)
    desk.report(node, {0: 1})
    for counter in range(1, 40):
        desk.boot(identity, counter=counter)
    assert (desk.status.readings, desk.status.lost, desk.status.reboots) == (1, 1, 39)


def test_a_plot_of_a_year_costs_the_same_in_a_store_of_ten_times_the_size(tmp_path):
    """The small form of `pagelink bench history`."""
    costs = []
    for nodes, each in ((1, 1100), (10, 1100), (1, 11_000)):
        store = measure.build(tmp_path, nodes, each)
        with closing(open_database(store.location)) as db, counted_work(db) as work:
            measure.plot(db, each)
            costs.append(work())
    assert 0 < max(costs) < 1.2 * costs[0]


def test_the_summaries_of_a_node_that_reports_daily_are_smaller_than_its_readings(tmp_path):
    store = measure.build(tmp_path, 20, 365)
    assert 0 < store.summary_bytes < 0.4 * store.location.sqlite_file.stat().st_size
