"""`pagelink flash`, through the real avrdude and each board's stock bootloader in simavr."""

import os
import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.location import Location
from pagelink_tools import boards
from pagelink_tools.flash import ports
from pagelink_tools.paths import cache_dir
from pagelink_tools.sim import SimulatedBoard
from pagelink_tools.sim.machines import avr_machine
from support.key_search import encrypt
from support.processes import (
    PAGELINK,
    ROOT,
    TOKEN,
    background,
    eventually,
    pagelink,
    pagelink_process,
    stored,
)

PAGE_BYTES = 128


@pytest.fixture
def blank(tmp_path):
    with ExitStack() as stack:

        def make(name="uno"):
            machine = avr_machine(boards.load(name), None, seed=1, bootloader=True)
            board = SimulatedBoard(machine, tmp_path / "port", speed=20, reset_on_open=True)
            return stack.enter_context(board)

        yield make


def flash(board, location, *arguments, name="uno", **options):
    where = ("--data-dir", location.data_dir) if location else ()
    return pagelink_process(
        "flash", *arguments, "--board", name, "--port", board.port, *where, **options
    )


def hear(board, location, start_gateway, baud=115200):
    """The streams of the next three readings."""
    before = len(stored(location))
    gateway = start_gateway(location, "--link", f"{board.port}?baud={baud}")
    eventually(lambda: len(stored(location)) >= before + 3)
    gateway.stop()
    return {row["id"].split("-")[0] for row in stored(location)[before:]}


def test_a_blank_uno_is_flashed_and_then_heard(sqlite, start_gateway, tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    board = SimpleNamespace(port=tmp_path / "port")
    with background(
        "sim", "--board", "uno", "--pty", board.port, "--speed", 10, log=tmp_path / "log"
    ):
        eventually(board.port.exists)
        said = flash(board, sqlite, "shed")
        hear(board, sqlite, start_gateway)
    key = parse_identity(pagelink("node", "export", "shed", at=sqlite)).key
    assert "100%" in said
    assert key.hex() not in said
    outside = [*(tmp_path / "tmp").rglob("*"), *cache_dir().glob("build/sensor-uno-*/node.*")]
    for content in (file.read_bytes() for file in outside if file.is_file()):
        assert key not in content
        assert key.hex().upper().encode() not in content


@pytest.mark.parametrize("name", ["nano", "pro-mini", "mega"])
def test_the_other_bootloaders(name, blank, sqlite, start_gateway):
    board = blank(name)
    flash(board, sqlite, "shed", name=name)
    assert len(hear(board, sqlite, start_gateway, boards.load(name).baud)) == 1


def test_the_users_own_folder_through_a_remote_gateway_and_from_an_export(
    blank, sqlite, start_gateway, tmp_path
):
    folder = tmp_path / "my node"
    folder.mkdir()
    source = (ROOT / "firmware/examples/sensor/sensor.c").read_text()
    (folder / "mine.c").write_text(source.replace('"voltage"', '"mine"'))
    board, gateway = blank(), start_gateway(sqlite, "--http", "127.0.0.1:0")
    flash(
        board,
        None,
        "shed",
        folder,
        "--gateway",
        gateway.url,
        env=os.environ | {"PAGELINK_TOKEN": TOKEN},
    )
    hear(board, sqlite, start_gateway)
    assert "mine" in stored(sqlite)[-1]["values"]

    pagelink("node", "add", "gate", "--key-bits", 256, at=sqlite)
    exported = pagelink("node", "export", "gate", at=sqlite)
    assert "two-way" in flash(board, None, "--identity", "-", "--one-way", input=exported, status=1)
    flash(board, None, "--identity", "-", input=exported)
    hear(board, sqlite, start_gateway)
    assert stored(sqlite)[-1]["node"] == "gate"


def test_one_way_flashing_never_repeats_a_keystream(blank, sqlite, start_gateway):
    board, streams, images = blank(), [], []
    for _ in range(2):
        flash(board, sqlite, "shed", "--one-way")
        streams += hear(board, sqlite, start_gateway)
        with board.paused() as machine:
            images.append((machine.flash, machine.eeprom))
    assert len(set(streams)) == 2
    assert stored(sqlite)[-1]["values"].keys() == {"voltage", "led"}

    def sent_by(image, eeprom):
        with avr_machine(boards.load("uno"), None) as machine:
            machine.flash, machine.eeprom = image, eeprom
            sent = b""
            while machine.time < 8:
                sent += machine.advance(1)
            return sent

    assert sent_by(*images[1]) != b""
    assert sent_by(images[1][0], b"") == sent_by(images[0][0], images[1][1]) == b""


@pytest.mark.parametrize("mode", [(), ("--one-way",)], ids=["two-way", "one-way"])
def test_a_failed_flash_locks_nobody_out(mode, blank, sqlite, start_gateway, tmp_path):
    board = blank()
    flash(board, sqlite, "shed", *mode)
    hear(board, sqlite, start_gateway)

    # A programmer that finds the board, and then fails before it writes.
    (tmp_path / "avrdude").write_text('#!/bin/sh\ncase "$*" in *flash:w*) exit 1;; esac\n')
    (tmp_path / "avrdude").chmod(0o755)
    failing = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "Writing the board failed" in flash(board, sqlite, "shed", *mode, env=failing, status=1)
    hear(board, sqlite, start_gateway)

    with board.paused() as machine:
        machine.flash = (
            machine.flash[: 40 * PAGE_BYTES].ljust(32256, b"\xff") + machine.flash[32256:]
        )
    flash(board, sqlite, "shed", *mode)
    hear(board, sqlite, start_gateway)


def test_each_mistake_gets_an_error_that_says_what_to_do(blank, sqlite, start_gateway, tmp_path):
    board = blank()
    assert "The boards are" in flash(board, sqlite, "shed", name="due", status=1)
    assert "Check --port, and --board" in flash(board, sqlite, "shed", name="nano", status=1)
    assert "OpenOCD" in flash(board, sqlite, "shed", name="nucleo-f4", status=1)
    assert "no port" in flash(SimpleNamespace(port=tmp_path / "none"), sqlite, "shed", status=1)
    bare = os.environ | {"PATH": str(tmp_path)}
    assert "apt-get install gcc-avr" in flash(board, sqlite, "shed", env=bare, status=1)
    start_gateway(Location(tmp_path / "another store"), "--link", board.port)
    assert "Stop the gateway" in flash(board, sqlite, "shed", status=1)
    assert "no nodes" in pagelink("node", "list", at=sqlite)


def test_a_running_gateway_lends_its_port_and_hears_the_new_firmware(
    blank, sqlite, start_gateway, tmp_path
):
    board, alias = blank(), tmp_path / "by-id"
    alias.symlink_to(board.port)
    keyed = encrypt(sqlite, tmp_path / "store.key")
    gateway = start_gateway(keyed, "--link", alias, "--http", "127.0.0.1:0")
    assert "Name that file with --key-file" in flash(board, sqlite, "shed", status=1)
    assert "lent" not in gateway.log
    shed = "shed", "--key-file", keyed.key_file
    assert "Check --port, and --board" in flash(board, sqlite, *shed, name="nano", status=1)
    eventually(lambda: gateway.log.count(f"listening on serial://{alias}") == 2)

    assert "goes back to the gateway" in flash(board, sqlite, *shed)
    eventually(lambda: stored(sqlite))
    remotely = {"env": os.environ | {"PAGELINK_TOKEN": TOKEN}}
    said = flash(board, None, "Shed", "--gateway", gateway.url, **remotely)
    assert "has lent" in said and 'a new node, beside "shed"' in said
    eventually(lambda: stored(sqlite, "--last", 1)[0]["node"] == "Shed")


def test_a_forbidden_port_gives_its_owner_its_mode_and_the_fix(blank, sqlite, start_gateway):
    board = blank()
    board.port.chmod(0o060)
    # Root may open anything, unless it gives up the capability.
    plain = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    flashing = subprocess.run(
        [*plain, *PAGELINK, "flash", "shed", "--board", "uno", "--port", board.port],
        capture_output=True,
        text=True,
    )
    for said in (flashing.stderr, start_gateway(sqlite, "--link", board.port, prefix=plain).log):
        assert re.search(r"belongs to \S+:\S+ with mode c---rw----.*Run `sudo", said)


def test_the_only_port_is_found(monkeypatch):
    def offer(*devices):
        found = [
            SimpleNamespace(device=d, description="USB", vid=1 if "USB" in d else None)
            for d in devices
        ]
        monkeypatch.setattr(ports.list_ports, "comports", lambda: found)

    offer("/dev/ttyS0", "/dev/ttyUSB3")
    assert str(ports.only_port()) == "/dev/ttyUSB3"
    for devices, advice in [
        ((), "Plug the board in"),
        (("/dev/ttyUSB0", "/dev/ttyUSB1"), "choose one"),
    ]:
        offer(*devices)
        assert advice in pagelink("flash", "shed", "--board", "uno", status=1)


def test_a_one_way_node_with_a_smaller_journal_is_heard(blank, sqlite):
    """The initialiser must write where the application reads."""
    said = flash(blank(), sqlite, "shed", "--one-way", "-D", "PAGELINK_JOURNAL_BYTES=128")
    assert "shed is running" in said
