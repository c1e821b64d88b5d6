"""What pagelink must do to keep QEMU going."""

import time

from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.provision.image import Image
from pagelink_tools.sim.nodes import simulator_options
from pagelink_tools.sim.qemu import QemuMachine

COUNTS_WITHOUT_PAUSE = """
#include <pagelink/node.h>

void pl_main(void) {
    static uint8_t counts[256];
    for (int at = 0; at < 256; at++) {
        counts[at] = (uint8_t)at;
    }
    for (;;) {
        while (pl_board_uart.busy(pl_board_uart.context)) {}
        pl_board_uart.write(pl_board_uart.context, counts, sizeof counts);
    }
}
"""


def test_a_nucleo_that_sends_faster_than_the_host_reads_loses_nothing(tmp_path):
    (tmp_path / "app.c").write_text(COUNTS_WITHOUT_PAUSE)
    options = simulator_options(boards.load("nucleo-f4")) | {"KEYLESS": "ON"}
    firmware = build_firmware("nucleo-f4", tmp_path, options=options)
    with QemuMachine(firmware.board, Image.load(firmware.elf, firmware.hex)) as machine:
        machine._ask("cont")
        # As on a busy host: the chip has filled its line by the time that it is told to stop.
        time.sleep(0.5)
        sent = b""
        while len(sent) < 4096:
            sent += machine.advance(0.02)
    assert sent[:4096] == bytes(range(256)) * 16
