"""A reading from a backlog never replaces a newer value in what MQTT retains."""

import pytest

from pagelink_gateway.model import Delivery, Reading
from pagelink_gateway.store import last_values
from support.logging_board import LoggingBoard


def present_level(desk):
    def follow(db, books):
        found = tuple(desk_readings)
        return last_values.follow(db, books, Delivery(found, (), found[-1].position, 0))

    desk_readings = desk.readings()
    (last,) = desk.write(follow).nodes.values()
    return last.known["level"].value


@pytest.mark.parametrize("every_s", [0.01, 1, 3600])
def test_earlier_boots_that_come_after_the_present_one(desk, every_s):
    board = LoggingBoard(desk)
    for _ in range(3):
        board.power_cut()
        board.measure(2, every_s)
    board.connect()
    assert [values["level"] for values in desk.values()] == [4, 5, 0, 1, 2, 3]
    assert present_level(desk) == 5


def test_the_newest_reading_of_the_backlog_stands_until_there_is_a_fresh_one(desk):
    board = LoggingBoard(desk, rate=1.1)
    board.measure(1, every_s=3600)
    board.connect()
    board.power_cut()
    board.measure(1, every_s=1)
    board.power_cut()
    board.connect()
    assert present_level(desk) == 1


def test_a_later_reading_replaces_only_the_channels_that_it_has(desk):
    def reading(position, **values):
        return Reading("", position, "shed", 1, "ab", position, 0, 0, 1, b"", values, {})

    found = reading(1, level=1, led=True), reading(2, level=2), reading(3, level=3)
    update = desk.write(last_values.follow, Delivery(found, (), 3, 0))
    last = {name: known.value for name, known in update.nodes[1].known.items()}
    assert last == {"level": 3, "led": True}
