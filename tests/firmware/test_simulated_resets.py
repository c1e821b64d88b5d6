"""What the Cortex-M simulators keep across each kind of reset, seen by a program with no driver."""

import struct
from typing import NamedTuple

import pytest

from pagelink_tools.build import build_firmware
from pagelink_tools.provision.image import Image
from pagelink_tools.sim.machines import machine_for

PROGRAM = """
#include <pagelink/node.h>
#include <pagelink/watchdog.h>

#define AT(address) (*(volatile uint32_t *)(address))
#define SPARE_RAM AT(0x20002800)

static void program(uint32_t word) {
#if %(stm32)d
    AT(0x40023C04) = 0x45670123;
    AT(0x40023C04) = 0xCDEF89AB;
    AT(0x40023C10) = 0x201;
    AT(%(cell)d) = word;
    AT(0x40023C10) = 0x80000000;
#else
    AT(0x4001E504) = 1;
    AT(%(cell)d) = word;
    AT(0x4001E504) = 0;
#endif
}

void pl_main(void) {
    static uint32_t seen[4];
    seen[0] = AT(%(cell)d);
    seen[1] = SPARE_RAM;
    seen[2] = AT(%(stm32)d ? 0x40023874 : 0x40000400);
    seen[3] = %(stm32)d ? 0 : AT(0x40010400);
    pl_board_uart.write(NULL, (const uint8_t *)seen, sizeof seen);
    pl_node_wait(20);
    SPARE_RAM = 0x600DCAFE;
    if (seen[0] == 0xFFFFFFFF) {
        program(0xFFFF00FF);
        pl_watchdog_enable();
        AT(0xE000ED0C) = 0x05FA0004;
    } else if (seen[0] == 0xFFFF00FF) {
        program(0x00FFFFFF);
        pl_watchdog_enable();
    }
    for (;;) {
        __asm__ volatile("cpsid i; wfi");
    }
}
"""
MARK = 0x600DCAFE


class Boot(NamedTuple):
    cell: int
    ram: int
    reasons: int
    watchdog_runs: int


def probe(board, folder):
    stm32 = board == "nucleo-f4"
    (folder / "app.c").write_text(
        PROGRAM % {"stm32": stm32, "cell": 0x0801F000 if stm32 else 0x20000}
    )
    firmware = build_firmware(board, folder, options={"KEYLESS": "ON"})
    return machine_for(firmware.board, Image.load(firmware.elf, firmware.hex))


def next_boot(machine):
    said, end = b"", machine.time + 20
    while len(said) < 16:
        assert machine.time < end
        said += machine.advance(0.01)
    return Boot(*struct.unpack("<4I", said))


@pytest.mark.parametrize(
    ("board", "power", "software", "watchdog", "pin"),
    [
        ("microbit", 0, 4, 2, 1),
        ("nrf52840-dk", 0, 4, 2, 15),
        ("nucleo-f4", 0x0E000000, 1 << 28, 1 << 29, 1 << 26),
    ],
)
def test_renode_keeps_what_the_chip_would_and_a_write_only_clears_bits(
    board, power, software, watchdog, pin, tmp_path, monkeypatch
):
    monkeypatch.setenv("PAGELINK_SIMULATOR", "renode")
    with probe(board, tmp_path) as machine:
        assert next_boot(machine) == (0xFFFFFFFF, 0xA5A5A5A5, power, False)
        assert next_boot(machine) == (0xFFFF00FF, MARK, power | software, board != "nucleo-f4")
        fed_at = machine.time
        assert next_boot(machine) == (0x00FF00FF, MARK, power | software | watchdog, False)
        assert 8 <= machine.time - fed_at < 9.5  # a Nucleo's first wait takes a second
        machine.power_cycle()
        assert next_boot(machine) == (0x00FF00FF, 0xA5A5A5A5, power, False)
        machine.advance(1.5)
        machine.reset()
        assert next_boot(machine) == (0x00FF00FF, MARK, power | pin, False)


def test_qemu_keeps_the_flash_always_and_the_ram_unless_the_power_is_cut(tmp_path):
    with probe("microbit", tmp_path) as machine:
        assert next_boot(machine)[:2] == (0xFFFFFFFF, 0)
        assert next_boot(machine)[:2] == (0xFFFF00FF, MARK)
        while machine.read(0x20000, 4) != bytes.fromhex("ff00ff00"):
            assert machine.advance(0.01) == b""
        machine.power_cycle()
        assert next_boot(machine)[:2] == (0x00FF00FF, 0)
