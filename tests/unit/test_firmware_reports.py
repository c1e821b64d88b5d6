"""What a node says that it runs (SPEC section 20)."""

import json

import pytest

from pagelink_gateway.errors import UserError
from pagelink_gateway.events import FirmwareChanged
from pagelink_gateway.model import Firmware, FirmwareLabel, NewKey
from pagelink_gateway.store import nodes
from pagelink_gateway.store.releases import BOARDS_WITH_SLOTS
from pagelink_protocol.firmware_messages import Firmware as Part
from pagelink_protocol.firmware_messages import ResetCause
from pagelink_protocol.frames import FrameType
from pagelink_protocol.messages import Content
from support.conversations import ByHand
from support.processes import ROOT, status
from support.update_site import on_sqlite


def test_a_report_is_asked_for_once_in_a_boot(site, location):
    (node,) = site.connect("shed", mtu=36)
    shown = Firmware("1.0.0", "microbit", "reset pin", updatable=True)
    assert site.status(node).firmware == shown
    assert site.desk.events[-1] == FirmwareChanged("shed", node.node_id, shown, None)
    site.desk.restart()
    node.readings.append((Content.RAW, 0, b"r"))
    site.run_until(lambda: not node.readings)
    assert node.reports_sent == 1
    node.restart(ResetCause.BROWN_OUT)
    site.run(3)
    assert status(location)["nodes"][0]["firmware"] == {
        "version": "1.0.0",
        "board": "microbit",
        "reset_cause": "brown-out",
        "updatable": True,
        "why_not": "",
    }


@on_sqlite
def test_a_board_name_stays_text_and_a_later_cause_is_unknown(site):
    node = site.add(board="a\0\x1b[2J", has_slots=False)
    node.restart(200)
    site.run(3)
    firmware = site.status(node).firmware
    assert (firmware.board, firmware.reset_cause) == ("a\\x00\\x1b[2J", "unknown")
    assert not firmware.updatable
    assert "cannot be updated this way" in firmware.why_not


def test_a_report_does_not_outlast_its_firmware_or_its_board(site):
    shed, gate = site.connect("shed", "gate")
    shed.flash(reports=False)
    site.desk.write(nodes.replace, "gate", NewKey(), site.desk.now)
    site.run(3)
    assert site.status(shed).firmware is site.status(gate).firmware is None
    shed.flash("1.1.0")
    site.run(3)
    assert site.status(shed).firmware.version == "1.1.0"


@on_sqlite
def test_a_part_must_continue_or_repeat(desk, node):
    by_hand, report = ByHand(desk, node), b"\x09\1\2\0\3\3uno"

    def is_acknowledged(position, part):
        return bool(desk.deliver(by_hand.seal(FrameType.FIRMWARE, Part(position, 1, part))))

    assert not is_acknowledged(4, report[4:])
    assert is_acknowledged(0, report[:4])
    for position, part in (5, report[5:]), (0, b"\x09\7"), (4, report[4:] + b"x"), (4, b""):
        assert not is_acknowledged(position, part)
    assert is_acknowledged(0, report[:4])
    assert desk.status.firmware is None
    assert is_acknowledged(4, report[4:])
    assert is_acknowledged(4, report[4:])
    assert (desk.status.firmware.version, desk.status.drops) == ("1.2.3", {"malformed": 5})


@on_sqlite
def test_a_report_that_breaks_the_grammar_holds_up_no_reading(site):
    node = site.add(board="x" * 24)
    node.readings.append((Content.RAW, 0, b"r"))
    site.run(3)
    shown = site.status(node)
    assert (shown.firmware, shown.drops, shown.readings) == (None, {"malformed": 1}, 1)


def test_a_one_way_node_shows_what_it_was_flashed_with(desk):
    desk.add_key(one_way=True, firmware=FirmwareLabel("v1.2", "uno"))
    firmware = desk.status.firmware
    assert (firmware.version, firmware.board, firmware.reset_cause) == ("1.2.0", "uno", None)
    assert (firmware.updatable, desk.events[0].firmware) == (False, firmware)
    for label, cause in (("1.x", "uno"), "not a version"), (("1", "u\0o"), "board's name"):
        with pytest.raises(UserError, match=cause):
            desk.add_key(one_way=True, firmware=FirmwareLabel(*label))


def test_the_gateway_knows_every_board_that_can_have_slots():
    boards = {
        file.stem: json.loads(file.read_text()) for file in ROOT.glob("firmware/boards/*.json")
    }
    assert {name for name, board in boards.items() if board["arch"] != "avr"} == BOARDS_WITH_SLOTS
