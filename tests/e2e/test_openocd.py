"""`pagelink flash` with the real OpenOCD. The USB listing and the chips are modelled."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from pagelink_gateway.errors import UserError
from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.flash import listening
from pagelink_tools.flash.programmers import programmer_for
from pagelink_tools.provision.image import Image
from support.debug_port import BusError, DebugPort
from support.lockable_chips import Nrf51, Stm32f4
from support.probes import VENDORS, nordic, nrf52, stm32
from support.processes import pagelink

FLASH_ORIGINS = {"nucleo-f4": 0x08000000, "microbit": 0, "nrf52840-dk": 0}
FLASH_CR, SECTOR_ERASE = 0x40023C10, 0x02


def small_image(board):
    """A node would take minutes, bit by bit. OpenOCD pads an image to the end of its sector."""
    return Image(FLASH_ORIGINS[board] + 0x4000 - 64, bytes(range(1, 65)), Path())


def flash(board, port, location):
    arguments = "--board", board, "--port", port, "--wait", 0
    return pagelink("flash", "shed", *arguments, at=location, status=1)


@pytest.mark.parametrize(
    ("board", "registers", "files_in_memory"),
    [
        ("nucleo-f4", stm32(0x433), True),
        ("nucleo-f4", stm32(0x431), False),
        ("nucleo-f4", stm32(0x421), True),
        ("microbit", nordic(1024, 256), True),
        ("nrf52840-dk", nrf52(0x52840), True),
    ],
    ids=["F401RE", "F411RE", "F446RE", "nRF51822", "nRF52840"],
)
def test_only_the_board_on_the_port_is_written(
    board, registers, files_in_memory, plug, wire, tmp_path, monkeypatch
):
    if not files_in_memory:
        (tmp_path / "Jo Smith [$x]").mkdir()
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "Jo Smith [$x]"))
        monkeypatch.delattr(os, "memfd_create")
    chips = wire(A1=registers, B2=registers)
    plug(board, "A1")
    (tmp_path / "by-id").symlink_to(plug(board, "B2"))
    image = small_image(board)
    programmer = programmer_for(boards.load(board), tmp_path / "by-id")
    programmer.probe()
    programmer.write(image, lambda done: None)
    assert bytes(chips["B2"].written[image.address + i] for i in range(64)) == image.data
    assert chips["A1"].written == {}


@pytest.mark.parametrize(
    ("board", "right", "wrong", "cause"),
    [
        ("nucleo-f4", stm32(0x433), stm32(0x419, 2048), "device id is 1049 (0x419)"),
        ("nucleo-f4", stm32(0x433), stm32(0x431, 256), "flash size in KB is 256"),
        ("microbit", nordic(1024, 256), nordic(4096, 128), "flash page size is 4096"),
        ("microbit", nordic(1024, 256), nordic(1024, 128), "number of flash pages is 128"),
        ("nrf52840-dk", nrf52(0x52840), nrf52(0x52832), "(0x52832)"),
    ],
    ids=["F429", "F411RC", "nRF52833", "small nRF51", "nRF52832"],
)
def test_another_chip_gets_no_key_and_no_image(board, right, wrong, cause, plug, wire, sqlite):
    chips = wire(A1=right, B2=wrong)
    plug(board, "A1")
    port = plug(board, "B2")
    assert cause in flash(board, port, sqlite)
    assert "no nodes" in pagelink("node", "list", at=sqlite)
    # As if the board were swapped after the probe.
    image = small_image(board)
    with pytest.raises(UserError, match="wrong chip"):
        programmer_for(boards.load(board), port).write(image, lambda done: None)
    assert image.address not in chips["B2"].written
    assert chips["A1"].written == {}


@pytest.mark.parametrize(
    ("board", "complaint"),
    [("nucleo-f4", "open failed"), ("microbit", "unable to find a matching CMSIS-DAP device")],
)
def test_the_real_adapter_drivers_take_the_serial_number(
    board, complaint, plug, sqlite, tmp_path, monkeypatch
):
    recorder = tmp_path / "openocd"
    recorder.write_text(f'#!/bin/sh\necho "$@" >"$0.asked"\nexec {shutil.which("openocd")} "$@"\n')
    recorder.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert complaint in flash(board, plug(board, "NoSuchProbe0"), sqlite)
    assert "adapter serial NoSuchProbe0" in (tmp_path / "openocd.asked").read_text()


def test_a_nucleos_log_is_not_erased(plug, wire):
    """Writing sector 4 would take minutes, so the probe is pulled out once that is erased."""
    erased = []

    class Memory(dict):
        def __setitem__(self, address, value):
            if address == FLASH_CR and value & SECTOR_ERASE:
                erased.append(value >> 3)
                if erased[-1] == 4:
                    raise OSError
            super().__setitem__(address, value)

    firmware = build_firmware("nucleo-f4")
    image = Image.load(firmware.elf, firmware.hex)
    (gap,) = image.gaps
    start = gap.start - 64
    shortened = replace(image, address=start, data=image.data[start - image.address :])
    wire(A1=stm32(0x433))["A1"].written = Memory()
    with pytest.raises(UserError):
        programmer_for(firmware.board, plug("nucleo-f4", "A1")).write(shortened, lambda done: None)
    assert erased == [0, 4]


def test_a_port_that_names_no_one_probe_is_refused(plug, wire, sqlite):
    chips = wire(A1=stm32(0x433))
    adapter = plug("adapter", "FT1")
    plug("nucleo-f4", "A1")
    programmer_for(boards.load("nucleo-f4"), adapter).probe()
    chips["A1"].written.clear()
    assert "with DAPLink" in flash("nucleo-f4", plug("microbit", "C3"), sqlite)
    assert "no serial number" in flash("nucleo-f4", plug("nucleo-f4", "x; reset"), sqlite)
    assert "several ST-LINK" in flash("nucleo-f4", adapter, sqlite)
    assert chips["A1"].written == {}


def test_windows_spells_a_micro_bits_serial_number_in_capitals(wire, monkeypatch):
    chips = wire(ab12=nordic(1024, 256), cd34=nordic(1024, 256))
    listed = [
        SimpleNamespace(device=name, description="", vid=VENDORS["microbit"], serial_number=number)
        for name, number in (("COM3", "AB12"), ("COM12", "CD34"))
    ]
    monkeypatch.setattr(list_ports, "comports", lambda: listed)
    with monkeypatch.context() as windows:
        windows.setattr(shutil, "which", lambda program: program)
        windows.setattr(sys, "platform", "win32")
        programmer = programmer_for(boards.load("microbit"), Path(r"\\.\com12"))
    programmer.probe()
    assert chips["cd34"].written != {}
    assert chips["ab12"].written == {}


LOCKABLE = {"nucleo-f4": (Stm32f4, stm32(0x433)), "microbit": (Nrf51, nordic(1024, 256))}
JOURNALS = {"nucleo-f4": 0x08020000, "microbit": 0x3F000}


@pytest.fixture(params=LOCKABLE)
def bench(request, plug, wire, sqlite, monkeypatch):
    """One lockable board, and `flash` for it. Every image is cut down to the small one."""
    board = request.param
    image = small_image(board)
    text = image.intel_hex()
    monkeypatch.setattr(Image, "intel_hex", lambda _: text)
    port = plug(board, "A1")

    def connect(**state):
        model, registers = LOCKABLE[board]
        chip = wire(A1=model(registers, **state))["A1"]
        chip.written[JOURNALS[board]] = 0x01
        return chip

    def run(*options, wait=0, status=0):
        where = "--board", board, "--port", port, "--wait", wait
        return pagelink("flash", "shed", *where, *options, at=sqlite, status=status)

    return SimpleNamespace(board=board, port=port, connect=connect, flash=run, image=image)


def test_a_board_is_locked_last_and_erased_only_when_asked(bench, sqlite):
    chip = bench.connect()
    said = bench.flash("--lock", "--unlock")
    assert "The board is locked" in said
    assert {"nucleo-f4": "plug it in again", "microbit": "can still get the key"}[
        bench.board
    ] in said
    assert chip.events == ["write", "lock"]
    assert chip.options == {"nucleo-f4": 0x0FFF00EC, "microbit": 0xFFFF00FF}[bench.board]

    node = pagelink("node", "export", "shed", at=sqlite)
    said = bench.flash("--lock", status=1)
    assert "is locked, so nothing was written" in said
    assert "--unlock" in said
    assert ("has stopped it" in said) == (bench.board == "nucleo-f4")
    assert "Registered" not in said
    with pytest.raises(UserError, match="locked chip"):  # as if it were swapped in after the probe
        programmer_for(boards.load(bench.board), bench.port).write(bench.image, lambda done: None)
    assert chip.events == ["write", "lock"]
    assert chip.holds(JOURNALS[bench.board], 1) == b"\x01"

    assert "no longer locked" in bench.flash("--unlock")
    assert chip.events == ["write", "lock", "erase all", "write"]
    assert not chip.locked
    assert chip.holds(bench.image.address, 64) == bench.image.data
    assert pagelink("node", "export", "shed", at=sqlite) != node


def test_a_lock_that_was_not_stored_is_not_reported(bench):
    chip = bench.connect(worn=True)
    said = bench.flash("--lock", status=1)
    assert "did not read back as set" in said
    assert "NOT locked" in said
    assert "The board is locked" not in said
    assert not chip.locked


def test_a_board_that_stays_locked_is_not_written(bench):
    chip = bench.connect(locked=True, worn=True)
    assert "not ready to be written" in bench.flash("--unlock", status=1)
    assert "write" not in chip.events


@pytest.mark.parametrize("bench", ["microbit"], indirect=True)
def test_a_node_that_is_not_heard_is_left_open_and_said_to_be(bench):
    chip = bench.connect()
    said = bench.flash("--lock", wait=0.01, status=1)
    assert "was not heard" in said
    assert "NOT locked" in said
    assert chip.events == ["write"]


@pytest.mark.parametrize("bench", ["microbit"], indirect=True)
def test_a_one_way_node_gets_its_counter_between_the_erase_and_the_lock(bench, monkeypatch):
    chip = bench.connect(locked=True)
    # The model runs no code, so nothing would answer for the initialiser.
    monkeypatch.setattr(listening, "wait_for_initialiser", lambda *_: chip.events.append("counter"))
    bench.flash("--one-way", "--unlock", "--lock")
    assert chip.events == ["erase all", "write", "counter", "write", "lock"]
    assert chip.locked


def test_an_nrf52_under_approtect_gets_no_key_and_says_how_to_recover(plug, wire, sqlite):
    class Protected(DebugPort):
        def _memory(self, address, size, value):
            raise BusError

    wire(A1=Protected({}))
    assert "nrfutil device recover" in flash("nrf52840-dk", plug("nrf52840-dk", "A1"), sqlite)
    assert "no nodes" in pagelink("node", "list", at=sqlite)


@pytest.mark.parametrize("bench", ["nucleo-f4"], indirect=True)
def test_a_locked_chip_of_another_kind_is_not_erased(bench, wire):
    chip = wire(A1=Stm32f4(stm32(0x419, 2048), locked=True))["A1"]
    assert "device id is 1049" in bench.flash("--unlock", status=1)
    assert chip.events == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--board", "uno", "--lock"), "cannot lock the Arduino Uno: its serial bootloader"),
        (("--board", "mega", "--unlock"), "cannot unlock the Arduino Mega"),
        (("--board", "nrf52840-dk", "--lock"), "cannot lock the Nordic nRF52840 DK"),
        (("--board", "microbit", "--unlock", "--identity", "-"), "needs a fresh key"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_else(options, cause, sqlite):
    said = pagelink("flash", "shed", *options, at=sqlite, status=1)
    assert cause in said
    assert "Building" not in said
    assert "no nodes" in pagelink("node", "list", at=sqlite)
