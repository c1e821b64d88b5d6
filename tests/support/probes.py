"""Fixtures that put modelled chips behind the real OpenOCD, and their probes in the USB listing."""

import os
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from serial.tools import list_ports

from support.debug_port import DebugPort

VENDORS = {"nucleo-f4": 0x0483, "microbit": 0x0D28, "nrf52840-dk": 0x1366, "adapter": 0x0403}
ONE_TAP = """
    proc swj_newdap {chip tag args} {jtag newtap $chip $tag -irlen 4}
    proc using_jtag {} {return 0}
"""


def stm32(device_id, flash_kb=512):
    return {0xE0042000: 0x10000000 | device_id, 0x1FFF7A20: flash_kb << 16 | 0xFFFF}


def nordic(page_bytes, pages):
    return {0x10000010: page_bytes, 0x10000014: pages, 0x10000028: 0xFFFFFFFF, 0x1000002C: 0xFF}


def nrf52(part):
    return nordic(4096, 256) | {0x10000100: part, 0x1000010C: 256, 0x10000110: 1024}


@pytest.fixture
def plug(monkeypatch):
    """Adds a USB serial port."""
    devices = []
    monkeypatch.setattr(list_ports, "comports", lambda: devices)
    with ExitStack() as stack:

        def add(kind, serial_number):
            ends = os.openpty()
            for end in ends:
                stack.callback(os.close, end)
            name = os.ttyname(ends[1])
            os.dup2(ends[0], ends[1])  # leaves the port free
            devices.append(
                SimpleNamespace(
                    device=name, description=kind, vid=VENDORS[kind], serial_number=serial_number
                )
            )
            return Path(name)

        yield add


@pytest.fixture
def wire(monkeypatch, tmp_path):
    """Puts chips behind probes, by serial number. With none asked for, the first probe answers.

    Only the wiring is replaced: the targets' scripts and flash drivers are OpenOCD's.
    """
    with ExitStack() as stack:

        def connect(**registers):
            chips = {
                name: stack.enter_context(held if isinstance(held, DebugPort) else DebugPort(held))
                for name, held in registers.items()
            }
            ports = " ".join(f"{name} {chip.port}" for name, chip in chips.items())
            adapter = f"""
                adapter driver remote_bitbang
                remote_bitbang host 127.0.0.1
                remote_bitbang port [lindex {{{ports}}} 1]
                transport select jtag
                set WORKAREASIZE 0
                proc "adapter serial" {{n}} {{remote_bitbang port [dict get {{{ports}}} $n]}}
                proc "adapter speed" {{args}} {{}}
            """
            scripts = {
                "target/swj-dp.tcl": ONE_TAP,
                "interface/cmsis-dap.cfg": adapter,
                "board/st_nucleo_f4.cfg": adapter + "source [find target/stm32f4x.cfg]",
                "board/nordic_nrf52_dk.cfg": adapter + "source [find target/nrf52.cfg]",
            }
            for name, text in scripts.items():
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(text)
            monkeypatch.chdir(tmp_path)  # where OpenOCD looks first
            return chips

        yield connect
