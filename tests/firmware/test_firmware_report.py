"""What a built AVR image says of itself. test_pins_and_watchdog.py has its reset causes."""

import json
import shutil
import subprocess

import pytest

from pagelink_protocol.firmware_messages import FirmwareReport
from pagelink_protocol.messages import Extension
from pagelink_protocol.versions import Version
from pagelink_tools.build import build_firmware
from pagelink_tools.paths import firmware_dir
from pagelink_tools.sim.nodes import node_machine
from support.processes import pagelink, pagelink_process
from support.scripted_gateway import Wire, identity_for
from support.updatable_node import UpdatingGateway


def test_an_uno_reports_at_the_smallest_mtu():
    firmware = build_firmware("uno", mtu=32, version=Version(1, 20, 300))
    gateway = UpdatingGateway(identity_for(tag_length=12))
    with Wire(node_machine(firmware, gateway.identity), gateway) as wire:
        wire.next_readings(1)
    assert gateway.report == FirmwareReport(Version(1, 20, 300), "uno")


def test_an_uno_without_the_extensions_claims_no_report():
    with Wire.to_node(build_firmware("uno", options={"EXTENSIONS": "OFF"})) as wire:
        wire.next_readings(1)
    assert Extension.REPORT not in wire.gateway.state.extensions


def configured(folder, *definitions):
    """Runs report.cmake alone, and gives the bytes that follow the report's length, or an error."""
    shutil.rmtree(folder / "build", ignore_errors=True)
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(report NONE)\nadd_custom_target(node)\n"
        f"include({json.dumps(str(firmware_dir() / 'node/report.cmake'))})\n"
        "get_property(said SOURCE settings.c PROPERTY COMPILE_DEFINITIONS)\n"
        'file(WRITE said "${said}")\n'
    )
    options = [f"-DPAGELINK_{each}" for each in ("BOARD=uno", *definitions)]
    done = subprocess.run(
        ["cmake", "-Bbuild", *options], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        return " ".join(done.stderr.split())
    rest = bytes(int(each, 0) for each in (folder / "said").read_text().split("=")[1].split(","))
    return FirmwareReport.decode(bytes([1 + len(rest)]) + rest)


@pytest.mark.parametrize("text", ["0.0.0", "255.255.65535", "01.08.0900"])
def test_a_version_is_read_as_the_tools_read_it(text, tmp_path):
    assert configured(tmp_path, f"FIRMWARE_VERSION={text}").version == Version.parse(text)


@pytest.mark.parametrize("text", ["", "1.2", "1.2.3.4", "256.0.0", "0.256.0", "0.0.65536", "1.2.x"])
def test_a_bad_version_stops_the_build(text, tmp_path):
    assert "Give three numbers" in configured(tmp_path, f"FIRMWARE_VERSION={text}")


def test_a_long_board_name_is_cut_between_characters_unless_there_is_a_slot(tmp_path):
    assert configured(tmp_path, f"BOARD={'a' * 23}", "SLOT=0").board == "a" * 23
    assert configured(tmp_path, f"BOARD={'a' * 30}").board == "a" * 23
    assert configured(tmp_path, f"BOARD={'a' * 21}€").board == "a" * 21
    assert "at most 23" in configured(tmp_path, f"BOARD={'a' * 24}", "SLOT=0")


FILLING = """
#include <pagelink/node.h>
PL_NODE_CHANNELS(PL_NUMBER("byte", "", 0));
static const uint8_t table[%d] PL_FLASH = {1};
void pl_main(void) {
    pl_node_start(pl_node_channels(NULL));
    pl_value value = pl_number(0, pl_flash_byte(&table[pl_board_analog_mv() %% 8]));
    pl_node_report(&value, 1);
}
"""


def test_a_program_that_fits_only_without_the_report_still_builds(tmp_path):
    (tmp_path / "filling.c").write_text(FILLING % 8)
    small = build_firmware("uno", tmp_path)
    (tmp_path / "filling.c").write_text(
        FILLING % (small.board.flash_bytes - small.flash_bytes + 108)
    )
    command = "build", tmp_path, "--board", "uno"
    assert "no room on uno to report its version" in pagelink_process(*command)
    assert "has room for 32256" in pagelink(*command, "-D", "FIRMWARE_REPORT=ON", status=1)
