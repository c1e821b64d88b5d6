"""Whatever befalls a store, its history equals a plain computation over the readings."""

import asyncio
import math
from collections import defaultdict
from contextlib import closing
from random import Random

import pytest

from pagelink_gateway.clock import Moment
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_gateway.runtime.background import in_background
from pagelink_gateway.runtime.summariser import Summariser
from pagelink_gateway.store import backup, indexes, nodes, readings, size, summarising, timekeeping
from pagelink_gateway.store.opening import open_database
from pagelink_gateway.store.worker import Worker
from pagelink_protocol.channels import Channel, Kind
from pagelink_tools.bench.history import stores
from support.desk import Desk
from support.history_store import DAY, START, Sender, plot, summarise

FIRMWARES = (
    (
        Channel("level", "mm", exponent=-1),
        Channel("mode", kind=Kind.CHOICE, options=("off", "auto")),
    ),
    (Channel("level", "cm", exponent=-4), Channel("mode", kind=Kind.BOOLEAN)),
    (
        Channel("bell", kind=Kind.EVENT, options=("ring", "knock")),
        Channel("mode", kind=Kind.CHOICE, options=("auto", "boost")),
    ),
)
SCHEMAS = "uint32 wh = 1;", "sint32 wh = 1; bool on = 2;"


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    proto = tmp_path_factory.mktemp("schemas") / "meter.proto"
    made = [None]
    for fields in SCHEMAS:
        proto.write_text(f'syntax = "proto3"; message Reading {{ {fields} }}')
        made.append(compile_schema(proto))
    return made


class Run:
    """It knows the stored readings by asking for them, and remembers those that are deleted."""

    def __init__(self, desk, other_db, seed, schemas, folder):
        self.desk, self.random, self.schemas, self.folder = desk, Random(seed), schemas, folder
        self.senders = [Sender(desk, name, FIRMWARES[0]) for name in ("shed", "barn")]
        self.steady, self.offset = float(START), 0.0
        self.deleted, self.saved, self.delivered, self.descriptions = [], None, [], []
        self.rounds = {desk.db: None, other_db: None}
        self.judge_clock()

    @property
    def now(self):
        return Moment(self.steady + self.offset, self.steady, "desk/1")

    def judge_clock(self):
        self.desk.write(lambda db, _: timekeeping.judge_clock(db, self.now))

    def report(self):
        random, sender = self.random, self.random.choice(self.senders)
        pace = random.choice((0.5, 40, 700, 9000, 50_000))
        for _ in range(random.choice((1, 1, 3, 25))):
            self.steady += round(pace * random.random(), 3)
            late_by = random.choice((0, 0, 0, 200, 3 * DAY)) * random.random()
            values = {0: random.choice((0, 1, 1, None, random.randint(-999, 999)))}
            values |= {1: random.choice((0, 1, True, False))} if random.random() < 0.4 else {}
            sender.take(
                round(self.steady - late_by, 3),
                bytes([8, random.randrange(128)]) if random.random() < 0.2 else values,
                received=self.steady,
                earliest=START if random.random() < 0.05 else None,
            )
        self.delivered = sender.deliver(self.now)

    def repeat(self):
        """Streams that know what was pruned are the link's business, so these are still stored."""
        gone = {(each.node_id, each.stream, each.message) for each in self.deleted}
        rows = [r for r in self.delivered if (r.node_id, r.stream.hex(), r.message) not in gone]
        self.desk.write(readings.insert, rows, self.now)

    def reflash(self):
        sender = self.random.choice(self.senders)
        sender.restart(self.random.choice(FIRMWARES), described=False)
        self.descriptions.append((sender, sender.description))

    def describe(self):
        while self.descriptions:
            sender, description = self.descriptions.pop()
            sender.describe(description)

    def give_schema(self):
        name, schema = self.random.choice(self.senders).name, self.random.choice(self.schemas)
        self.desk.write(nodes.set_schema, name, schema, self.random.random() < 0.5)

    def set_clock(self):
        self.offset = self.random.choice((0, 60, -4000, 2 * DAY))
        self.judge_clock()
        while self.desk.write(timekeeping.correct_some, self.now) is not None:
            pass

    def work(self):
        """One of two gateways goes on with its round, and may crash before it is saved."""
        db = self.random.choice(list(self.rounds))
        for _ in range(self.random.choice((1, 3, 100))):
            with db.reading() as books:
                work = self.rounds[db] = self.rounds[db] or summarising.Round(db, books)
                more = work.advance(db, books)
            if not more:
                self.rounds[db] = None
                if self.random.random() < 0.9:
                    with db.writing() as books:
                        work.save(db, books)

    def index(self):
        self.desk.write(indexes.catch_up)

    def prune(self):
        if before := self.desk.readings(limit=10_000):
            self.desk.prune(self.random.choice(before).received, self.random.choice((7, 1024)))
            kept = {each.position for each in self.desk.readings(limit=10_000)}
            self.deleted += [each for each in before if each.position not in kept]

    def back_up_or_restore(self):
        path = self.folder / "backup.db"
        if self.saved is None:
            backup.back_up(self.desk.db, path)
            self.saved = list(self.deleted)
        else:
            backup.restore(self.desk.db, path, exact=self.random.random() < 0.5)
            self.deleted, self.saved, self.delivered = self.saved, None, []
            path.unlink()

    def check(self, whole=False):
        random, name = self.random, self.random.choice(self.senders).name
        held = self.desk.readings(limit=10_000)
        known = [each for each in (*self.deleted, *held) if each.node == name]
        middle = random.choice(known).time if known else START
        length = 400 * DAY if whole else random.choice((30, 4000, DAY, 20 * DAY, 400 * DAY))
        since, points = round(middle - length * random.random()), random.choice((3, 40, 500))
        found = plot(self.desk, since, since + length, points, name)
        assert found.since <= since and since + length <= found.until and not found.partial
        assert not found.step_s or found.until - found.since <= points * found.step_s
        inside = [each for each in known if found.since <= round(each.time, 3) < found.until]
        assert found.undated == sum(each.earliest is not None for each in inside)
        dated = [each for each in inside if each.earliest is None]
        assert found.undecoded == sum(each.problem is not None for each in dated)
        expected, given = plain_sums(dated, found), sums_in(found)
        assert given.keys() == expected.keys()
        for key, row in given.items():
            assert row == pytest.approx(expected[key], abs=1e-9), key
        with self.desk.db.reading() as books:
            assert size.measure(self.desk.db, books, 0).readings == len(held)


def plain_sums(dated, found):
    options = next((each.options for each in found.series if each.kind is Kind.CHOICE), ())
    steps = defaultdict(list)
    for reading in dated:
        time = round(reading.time, 3)
        time -= time % found.step_s if found.step_s else 0
        for name, value in reading.values.items():
            unit = reading.units.get(name, "")
            if value is None:
                continue
            if name in reading.events:
                steps[name, unit, Kind.EVENT, time].append(0)
            elif isinstance(value, str):
                steps[name, unit, Kind.CHOICE, time].append(options.index(value))
            else:
                kind = Kind.BOOLEAN if isinstance(value, bool) else Kind.NUMBER
                steps[name, unit, kind, time].append(float(value))
    return summed(steps)


def summed(steps):
    return {
        key: (min(values), math.fsum(values) / len(values), max(values), len(values))
        for key, values in steps.items()
    }


def sums_in(found):
    sums, singles = {}, defaultdict(list)
    for series in found.series:
        assert list(series.time) == sorted(series.time)
        columns = series.time, series.least, series.mean, series.most, series.count
        for time, *values, count in zip(*columns, strict=True):
            assert (values == [None] * 3) == (not count or series.kind is Kind.EVENT)
            key = series.name, series.unit, series.kind, time
            if count and not found.step_s:
                # Two readings can have the same millisecond.
                assert count == 1 and len(set(values)) == 1
                singles[key].append(values[0] or 0)
            elif count:
                assert key not in sums
                sums[key] = *(value or 0 for value in values), count
    return sums | summed(singles)


def play(location, seed, schemas, folder, actions=150):
    desk = Desk(location)
    with closing(desk.db), closing(open_database(location, durable=False)) as other:
        run = Run(desk, other, seed, schemas, folder)
        odds = {run.report: 12, run.work: 12, run.check: 10, run.prune: 2, run.reflash: 2}
        odds |= {run.give_schema: 2, run.set_clock: 2, run.back_up_or_restore: 0.7}
        odds |= {run.describe: 1, run.index: 1, run.repeat: 1}
        for action in run.random.choices(list(odds), list(odds.values()), k=actions):
            action()
        summarise(desk)
        run.check(whole=True)
        for _ in range(5):
            run.check()


@pytest.fixture(autouse=True)
def small_rounds(monkeypatch):
    """So that a few hundred readings take many slices and rounds."""
    for name, most in (
        ("_READINGS_PER_ROUND", 60),
        ("_READINGS_PER_SLICE", 8),
        ("_LEAVES_PER_SLICE", 3),
        ("_STALE_DAYS_PER_ROUND", 6),
    ):
        monkeypatch.setattr(summarising, name, most)


def test_each_reading_counts_once_in_either_database(location, schemas, tmp_path):
    play(location, 0, schemas, tmp_path, actions=70)


@pytest.mark.parametrize(
    "seed", [*range(1, 7), *(pytest.param(n, marks=pytest.mark.campaign) for n in range(7, 200))]
)
def test_each_reading_counts_once(sqlite, seed, schemas, tmp_path):
    play(sqlite, seed, schemas, tmp_path)


def test_a_map_key_that_is_no_text_stops_neither_summaries_nor_retention(sqlite, tmp_path):
    proto = tmp_path / "meter.proto"
    proto.write_text('syntax = "proto2"; message Reading { map<string, int32> counts = 1; }')
    desk = Desk(sqlite)
    with closing(desk.db):
        sender = Sender(desk)
        sender.take(START, bytes.fromhex("0a050a01d71001"))
        sender.deliver()
        desk.write(nodes.set_schema, "shed", compile_schema(proto), False)
        summarise(desk)
        assert desk.readings()[0].problem
        desk.prune(START + 1)
        assert (desk.readings(), plot(desk).undecoded) == ([], 1)


async def test_a_gateway_summarises_nothing_while_frames_queue(sqlite):
    stores.fill(sqlite, 1, 100)
    writer = await Worker.open(sqlite)
    summariser = Summariser(writer)
    async with in_background(summariser.run()):
        for frames in (500, 3, 500, 0, 0, 500):
            summariser.note_commit(frames)
            await asyncio.sleep(0.1)
        assert await writer.read(summarising.waiting) == 100
        while await writer.read(summarising.waiting):
            summariser.note_commit(3)
            await asyncio.sleep(0.01)
    await writer.close()
