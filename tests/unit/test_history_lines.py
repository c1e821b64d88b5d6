"""Where a plot's line breaks, and what each kind of value becomes in it."""

import math
import struct
from contextlib import closing
from random import Random

import pytest

from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_gateway.store import nodes, size
from pagelink_gateway.summaries.cells import Cell, Mark, Stat, pack, unpack
from pagelink_protocol.channels import Channel, Kind, encode_values
from pagelink_protocol.one_way import OneWayNode
from support.desk import DESCRIPTION, Desk
from support.history_store import DAY, START, VOLTS, Sender, plot, summarise


@pytest.fixture
def desk(sqlite):
    desk = Desk(sqlite)
    with closing(desk.db):
        yield desk


def send(sender, start, waits, tenths=12):
    """Returns the time of the last."""
    for wait in waits:
        start += wait
        sender.take(start, {0: tenths})
    sender.deliver()
    return start


def lines(history, series=0):
    """The means of each unbroken line."""
    found = [[]]
    for mean in history.series[series].mean:
        found.append([]) if mean is None else found[-1].append(round(mean, 6))
    return [line for line in found if line]


def both_ways(desk, *window):
    """The lines, which must be the same from readings as from their summaries."""
    before = lines(plot(desk, *window))
    summarise(desk)
    assert lines(plot(desk, *window)) == before
    return before


@pytest.mark.parametrize("points", [2000, 500, 60, 12])
@pytest.mark.parametrize("stop_s", [0, 5, 4000])
def test_no_line_joins_the_two_sides_of_a_restart(desk, points, stop_s):
    shed = Sender(desk)
    end = send(shed, START, [10] * 500)
    shed.restart()
    end = send(shed, end + stop_s, [10] * 500, 30)
    found = both_ways(desk, START, end + 1, points)
    assert (found[0][0], found[-1][-1]) == (1.2, 3)
    assert all(len(set(line)) == 1 for line in found) and len(found) <= 3


def test_a_restart_stays_a_gap_once_retention_has_deleted_the_readings(desk):
    shed = Sender(desk)
    end = send(shed, START, [600] * 200)
    shed.restart()
    end = send(shed, end, [600] * 3000, 30)
    desk.prune(end + 1)
    assert not desk.readings()
    old, recent = plot(desk, START + DAY, START + 2 * DAY), plot(desk, end - 3600, end)
    assert (old.step_s, recent.step_s, old.first) == (3600, 300, START + 600)
    assert [set(line) for line in lines(old)] == [{1.2}, {2.1}, {3}]


def test_a_one_way_node_that_restarts_with_no_number_skipped(desk):
    identity = desk.add_key(one_way=True, description=DESCRIPTION)
    for counter, tenths in ((0, 12), (3, 30)):
        node = OneWayNode(identity, counter)
        for _ in range(3):
            desk.now += 1
            desk.deliver(node.seal(encode_values({0: tenths})))
    assert lines(plot(desk)) == [[1.2] * 3, [3] * 3]


def test_a_silence_is_a_gap_however_closely_one_looks(desk):
    shed = Sender(desk)
    paused = send(shed, START, [10] * 100)
    end = send(shed, paused + 40, [10] * 100, 30)
    assert both_ways(desk, paused - 1, paused + 51) == [[1.2], [3]]
    assert lines(plot(desk, START, end + 1)) == [[1.2] * 100, [3] * 100]
    # Shorter than a step, it is too small to draw.
    assert len(lines(plot(desk, START, end + 1, 10))) == 1


@pytest.mark.parametrize(("lost", "pieces"), [(2, 1), (3, 2)])
def test_three_readings_lost_in_a_row_are_a_gap(desk, lost, pieces):
    shed, waits = Sender(desk), Random(1).expovariate
    end = send(shed, START, [waits(1 / 60) for _ in range(40)])
    shed.message += lost
    send(shed, end, [waits(1 / 60) for _ in range(40)])
    assert len(both_ways(desk)) == pieces


PACES = {
    "daily": lambda random, n: DAY + random.uniform(-900, 900),
    "at random": lambda random, n: random.expovariate(1 / 600),
    "on a change": lambda random, n: random.lognormvariate(5, 1.2),
    "in bursts": lambda random, n: 3600 if n % 6 == 0 else 0.01,
    "slower and slower": lambda random, n: 10 if n < 150 else 900,
}


@pytest.mark.parametrize("pace", PACES)
def test_a_line_is_a_line_at_any_pace(desk, pace):
    random = Random(2)
    end = send(Sender(desk), START, [PACES[pace](random, n) for n in range(300)])
    for points in (500, 100, 10):
        assert len(lines(plot(desk, START, end + 1, points))) == 1
    assert len(both_ways(desk, START, end + 1, 100)) == 1


def test_batches_and_a_slow_channel_among_quick_ones_are_lines(desk):
    shed = Sender(desk, channels=(*VOLTS, Channel("battery")))
    for n in range(480):
        values = {0: 12} | ({1: 90} if n % 60 == 0 else {})
        shed.take(START + 60 * n, values, received=START + 1800 * (n // 30 + 1))
    shed.deliver()
    assert [lines(plot(desk), series) for series in (0, 1)] == [[[1.2] * 480], [[90] * 8]]


def test_a_node_that_is_switched_on_for_each_reading_has_a_line(desk):
    shed, time = Sender(desk), START
    for wait in [600] * 20 + [DAY] + [600] * 19:
        shed.restart()
        time = send(shed, time, [wait])
    assert both_ways(desk) == [[1.2] * 20] * 2


def test_an_unknown_value_is_a_gap(desk):
    shed = Sender(desk)
    for second, tenths in enumerate((12, 12, None, 30)):
        shed.take(START + second, {0: tenths})
    shed.deliver()
    assert both_ways(desk) == [[1.2, 1.2], [3]]


def give_schema(desk, folder, text):
    (folder / "a.proto").write_text(f'syntax = "proto3";\n{text}')
    desk.write(nodes.set_schema, "shed", compile_schema(folder / "a.proto"))


def test_nested_huge_and_infinite_numbers(desk, tmp_path):
    shed = Sender(desk)
    give_schema(
        desk,
        tmp_path,
        "message Reading { double top = 1; Part part = 2; repeated int32 list = 3; string text = 4;"
        " map<string, int32> counts = 5; } message Part { bool on = 1; Part a = 2; Part b = 3; }",
    )
    nested = bytes.fromhex("12 06 0801 1202 08001a 02 010222 01 612a 05 0a0161 1001")
    for second, top in enumerate((1.7e308, 1.7e308, math.nan, -math.inf, 1.1e308)):
        shed.take(START + 200 * second, b"\x09" + struct.pack("<d", top) + nested)
    shed.deliver()
    summarise(desk)
    found = plot(desk, START, START + DAY, 1).series
    assert [(s.name, s.kind, *s.least, *s.mean, *s.most, *s.count) for s in found] == [
        ("top", Kind.NUMBER, 1.1e308, pytest.approx(1.5e308), 1.7e308, 3),
        ("part.on", Kind.BOOLEAN, 1, 1, 1, 5),
        ("part.a.on", Kind.BOOLEAN, 0, 0, 0, 5),
    ]


def test_a_message_of_very_many_fields_says_that_some_are_left_out(desk, tmp_path):
    shed = Sender(desk)
    fields = " ".join(f"int32 f{n} = {n};" for n in range(1, 1001))
    give_schema(desk, tmp_path, f"message Reading {{ {fields} }}")
    for second in range(900):
        shed.take(START + second, b"\x08\x07")
    shed.deliver()
    # Each is a thousand values to decode, so far fewer than usual make a plot partial.
    assert plot(desk, START, START + DAY, 1).partial
    summarise(desk)
    found = plot(desk, START, START + DAY, 1)
    assert (len(found.series), found.more_series, found.partial) == (128, True, False)
    assert (found.series[0].mean, found.series[0].count) == ((7,), (900,))


def test_growth_is_taken_over_the_last_week(desk):
    def measure(now):
        with desk.db.reading() as books:
            return size.measure(desk.db, books, now)

    desk.write(lambda db, _: size.note_if_due(db, START))
    empty = measure(START + 60)
    send(Sender(desk), START, [1] * 2000)
    grown = measure(START + 2 * DAY)
    assert (empty.bytes_per_day, grown.readings, grown.unsummarised) == (None, 2000, 2000)
    assert grown.bytes_per_day == (grown.bytes - empty.bytes) / 2 > 20_000
    desk.write(lambda db, _: size.note_if_due(db, START + 2 * DAY))
    assert measure(START + 8 * DAY).bytes_per_day == 0


def test_stored_cells_keep_their_format():
    first, last = Mark(1005, 7, 99), Mark(1900, 9, 98)
    stats = {0: Stat(1005, 1800, 2, -1.5, 0.25, 2.0), 3: Stat(1900, 1900, 0)}
    for cell, frozen in (
        (
            Cell(1, 0, 0, first, first, 40, 40, {1: Stat(1005, 1005, 1, 21.3, 21.3, 21.3)}),
            "85a101195334050718631828",
        ),
        (
            Cell(3, 0, 1, first, last, 40, 44, stats),
            "8ca20086001864023905dbfb3fd00000000000001907d0038219037f00"
            "05071863182803000119037f020104",
        ),
    ):
        assert (pack(cell, 1000).hex(), unpack(bytes.fromhex(frozen), 1000)) == (frozen, cell)
