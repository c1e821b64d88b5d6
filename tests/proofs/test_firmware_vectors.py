"""The C, the Python and the tools all speak protocol/vectors-firmware.json."""

import json
import subprocess

import pytest

from pagelink_protocol import messages
from pagelink_protocol.firmware_messages import FirmwareReport, ResetCause, UpdateFacts
from pagelink_protocol.frames import direction_of
from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.sealing import FrameKey
from pagelink_protocol.versions import Version
from support.captures import capture_of
from support.desk_node import kind_of
from support.host_node import SENT, HostNode, Status
from support.processes import ROOT, pagelink
from support.updatable_node import UPDATABLE, Flash
from support.vectors import load_vectors

VECTORS = load_vectors("vectors-firmware.json")
REPORTING, UPDATING = VECTORS.reporting, VECTORS.updating


def converse(node, case):
    node.memory[:32] = 2 * case.journal_record
    now = 0
    assert node.boot(now) is Status.OK
    for vector in case.frames:
        if direction_of(vector.frame):
            node.poll(now, vector.frame)
            continue
        while not (sent := [data for kind, data in node.events() if kind == SENT]):
            assert now < 60_000
            now += node.poll(now)
        assert sent == [vector.frame]


def test_the_c_node_reports():
    node = HostNode(REPORTING.identity, mtu=REPORTING.mtu, extensions=UPDATABLE)
    node.fit_report(REPORTING.report, ResetCause.WATCHDOG)
    converse(node, REPORTING)
    assert node.drained


def test_the_c_node_fetches_an_image_that_its_bootloader_then_starts():
    node = HostNode(UPDATING.identity, mtu=UPDATING.mtu, extensions=UPDATABLE)
    flash = Flash(node, UPDATING.running_image, signer=UPDATING.signer_block)
    flash.start_image()
    converse(node, UPDATING)
    assert flash.awaits_restart
    flash.start_image(ResetCause.UPDATE)
    assert flash.transfer == (UPDATING.transfer_id, 4, len(UPDATING.new_image))


@pytest.mark.parametrize("case", [REPORTING, UPDATING], ids=["reporting", "updating"])
def test_python_opens_and_remakes_every_body(case):
    secret = case.session_key_and_salt
    key = FrameKey(secret[:-9], secret[-9:], case.identity[7])
    for each in case.frames[2:]:
        assert key.open(each.frame) == each.body
        assert messages.BODIES[kind_of(each.frame)].decode(each.body).encode() == each.body


def test_python_reads_the_reports_and_the_images():
    assert FirmwareReport.decode(REPORTING.report) == (Version(1, 2, 772), "pro-mini", None)
    old, new = map(FirmwareImage.decode, (UPDATING.running_image, UPDATING.new_image))
    facts = UpdateFacts(0, 0x8000, old.signer_id, old.storage)
    assert FirmwareReport.decode(UPDATING.report) == (old.version, old.board, facts)
    assert (old.version, new.version) == (Version(1, 0, 0), Version(1, 1, 0))


def decoded(case, folder):
    secret = case.session_key_and_salt
    (folder / "keys").write_text(
        f"0a1b2c3d {secret[:-9].hex()} {secret[-9:].hex()} {case.identity[7]}\n"
    )
    capture = capture_of([each.frame for each in case.frames], folder / "pcap")
    arguments = "decode", capture, "--keylog", folder / "keys"
    assert "FIRMWARE" in pagelink(*arguments)
    shown = [json.loads(line) for line in pagelink(*arguments, "--json").splitlines()]
    assert [each for each in shown if "problem" in each] == []
    return lambda kind, field: [each.get(field) for each in shown if each["type"] == kind]


def test_decode_puts_a_report_together(tmp_path):
    shown = decoded(REPORTING, tmp_path)
    assert "REPORT" in shown("STATE", "extensions")[0]
    assert shown("ACK", "asks_for") == [None, ["FIRMWARE"], None, None]
    assert shown("FIRMWARE", "reset_cause") == ["WATCHDOG"] * 2
    assert shown("FIRMWARE", "version") == [None, "1.2.772"]
    assert shown("FIRMWARE", "board") == [None, "pro-mini"]


def test_decode_follows_a_transfer(tmp_path):
    shown = decoded(UPDATING, tmp_path)
    assert shown("ACK", "asks_for")[1] == ["FIRMWARE", "UPDATE"]
    assert shown("FIRMWARE", "running_slot") == [0]
    assert shown("UPDATE", "status") == ["IDLE", *["FETCHING"] * 4, "COMPLETE", "INSTALLING"]
    assert shown("OFFER", "transfer_id") == [UPDATING.transfer_id.hex()] * 2
    assert sum(shown("CHUNK", "image_bytes")) == len(UPDATING.new_image)
    assert shown("CHUNK", "rest_s") == [0, 4, 0, 0]


def test_wireshark_names_every_frame(tmp_path):
    frames = [each.frame for each in UPDATING.frames]
    tshark = ["tshark", "-X", f"lua_script:{ROOT / 'protocol/pagelink.lua'}", "-r-", "-Tfields"]
    capture = capture_of(frames, tmp_path / "pcap").read_bytes()
    output = subprocess.check_output([*tshark, "-e_ws.col.Info"], input=capture).decode()
    assert [line.split()[0] for line in output.splitlines()] == [kind_of(f).name for f in frames]
