"""The SPI NOR driver in real AVR images, against the simulator's model of a W25Q chip."""

import shutil
from functools import cache

import pytest

from pagelink_tools.build import build_firmware
from pagelink_tools.paths import firmware_dir
from pagelink_tools.provision.image import Image
from pagelink_tools.sim import PowerSwitch
from pagelink_tools.sim.machines import avr_machine
from pagelink_tools.sim.radio.nrf24 import Air, Radio
from support.processes import pagelink

MB = 1 << 20
# Takes a letter and its arguments on the UART. `x` gives the chip any instruction, past the driver.
PROBE = r"""
#include <pagelink/node.h>
#include <pagelink/spi.h>
#include "spi_nor.h"
static const pl_spi_device chip = {.select = PL_BACKLOG_PIN, .mode = 0, .max_hz = 4000000};
static uint8_t data[600];
static uint8_t get(void) {
    int byte;
    while ((byte = pl_board_uart.read(pl_board_uart.context)) < 0) {}
    return (uint8_t)byte;
}
static uint32_t number(void) {
    uint32_t value = 0;
    for (uint8_t i = 0; i < 4; i++) value = value << 8 | get();
    return value;
}
static void put(const uint8_t *bytes, uint16_t count) {
    pl_board_uart.write(pl_board_uart.context, bytes, count);
    while (pl_board_uart.busy(pl_board_uart.context)) {}
}
void pl_main(void) {
    const pl_region *region = &pl_partition_spi_log;
    pl_spi_init(&chip);
    for (;;) {
        uint8_t letter = get();
        uint32_t offset = number();
        uint16_t count = (uint16_t)number();
        if (letter == 'w' || letter == 'x') for (uint16_t i = 0; i < count; i++) data[i] = get();
        if (letter == 'o') data[0] = pl_spi_nor_open(), put(data, 1);
        if (letter == 'o') put((const uint8_t *)&region->bytes, 4);
        if (letter == 'r') region->read(NULL, offset, data, count), put(data, count);
        if (letter == 'w') region->write(NULL, offset, data, count);
        if (letter == 'e') region->erase(NULL, offset);
        if (letter == 'x') {
            pl_spi_select(&chip);
            for (uint16_t i = 0; i < count; i++) data[i] = pl_spi_exchange(data[i]);
            pl_spi_deselect(&chip);
            put(data, count);
        }
        put(&letter, 1);
    }
}
"""


class Probe:
    def __init__(self, firmware, size, seed, with_radio=False):
        self.machine = avr_machine(
            firmware.board, Image.load(firmware.elf, firmware.hex), seed=seed
        )
        if size:
            self.machine.attach_spi_flash(firmware.options["PAGELINK_BACKLOG_PIN"], size)
        self.radio = Radio(self.machine, Air()) if with_radio else None
        self.wait(0.1)

    def wait(self, seconds):
        end = self.machine.time + seconds
        while self.machine.time < end:
            self.machine.advance(end - self.machine.time)

    def begin(self, letter, offset=0, count=0, data=b""):
        self.machine.receive(letter + offset.to_bytes(4) + (count or len(data)).to_bytes(4) + data)

    def ask(self, letter, answer_bytes=0, **arguments):
        self.begin(letter, **arguments)
        said, deadline = b"", self.machine.time + 10
        while len(said) <= answer_bytes:
            assert self.machine.time < deadline
            said += self.machine.advance(0.0002)
        assert said[answer_bytes:] == letter
        return said[:-1]

    def open(self):
        said = self.ask(b"o", 5)
        return bool(said[0]), int.from_bytes(said[1:], "little")

    def instruct(self, *data):
        return self.ask(b"x", len(data), data=bytes(data))

    def cut_power_in_the_next_write(self):
        power = PowerSwitch(self.machine)
        power.plan_cut(0.0001, at_write=1)
        while not power.cuts:
            power.advance(0.1)
        self.wait(0.1)


@pytest.fixture(scope="module")
def firmware_for(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    (folder / "probe.c").write_text(PROBE)
    return cache(lambda board: build_firmware(board, folder, backlog="spi"))


@pytest.fixture
def probe(firmware_for, request):
    def make(size=4 * MB, board="uno", seed=0):
        made = Probe(firmware_for(board), size, seed)
        request.addfinalizer(made.machine.close)
        return made

    return make


def test_the_model_programs_only_when_enabled_wraps_in_its_page_and_only_clears_bits(probe):
    chip = probe()
    chip.instruct(0x02, 0, 1, 0, 0x00)
    for data in ((0xF0, 0xF1, 0xF2), (0x1F,)):
        chip.instruct(0x06)
        assert chip.instruct(0x05, 0)[1] == 0x02
        chip.instruct(0x02, 0, 1, 0xFE, *data)
        chip.wait(0.003)
        assert chip.instruct(0x05, 0)[1] == 0
    assert chip.machine.spi_flash[0x100:0x201] == b"\xf2" + b"\xff" * 253 + b"\x10\xf1\xff"


def test_the_model_answers_only_its_status_while_busy_and_nothing_while_powered_down(probe):
    chip = probe()
    chip.instruct(0x06)
    chip.instruct(0x20, 0, 0, 0)
    chip.wait(0.035)
    assert (chip.instruct(0x9F, 0)[1], chip.instruct(0x05, 0)[1]) == (0xFF, 0x03)
    chip.wait(0.4)
    chip.instruct(0xB9)
    assert chip.instruct(0x9F, 0)[1] == 0xFF
    chip.instruct(0xAB)
    assert chip.instruct(0x9F, 0, 0, 0)[1:] == b"\xef\x40\x16"


@pytest.mark.parametrize(("size", "used"), [(MB // 16,) * 2, (4 * MB,) * 2, (32 * MB, 16 * MB)])
def test_the_size_comes_from_the_jedec_id(probe, size, used):
    assert probe(size).open() == (True, used)


@pytest.mark.parametrize("level", [0x00, 0xFF, 0x16], ids=["low", "high", "like an id"])
def test_a_missing_chip_is_noticed(probe, level):
    board = probe(size=0)
    board.machine.attach_spi(lambda byte: level)
    assert board.open() == (False, 0)


@pytest.mark.parametrize("board", ["uno", "pro-mini", "mega"])
def test_writes_cross_pages_erases_clear_one_sector_and_the_chip_rests_between(probe, board):
    chip, data = probe(board=board), bytes(n % 251 for n in range(600))
    start = 3 * MB + 4096 - 300
    chip.open()
    chip.ask(b"w", offset=start, data=data)
    assert chip.machine.spi_flash_powered_down
    assert chip.ask(b"r", 600, offset=start, count=600) == data
    chip.ask(b"e", offset=3 * MB)
    assert chip.machine.spi_flash == (b"\xff" * (start + 300) + data[300:]).ljust(4 * MB, b"\xff")
    assert chip.machine.spi_flash_powered_down


def test_it_finds_a_chip_that_has_only_just_got_its_power(probe):
    chip = probe()
    chip.machine.power_cycle()
    chip.wait(0.002)
    assert chip.open() == (True, 4 * MB)


def test_it_waits_for_an_erase_that_outlasts_a_reset(probe):
    chip = probe()
    chip.machine.spi_flash = bytes(4096)
    chip.instruct(0x06)
    chip.instruct(0x20, 0, 0, 0)
    chip.machine.reset()
    chip.wait(0.02)
    assert chip.open() == (True, 4 * MB)
    assert chip.ask(b"r", 4, count=4) == b"\xff" * 4


def test_a_power_cut_tears_what_was_being_changed_and_nothing_else(probe):
    programs, erases = set(), set()
    for seed in range(6):
        chip = probe(MB // 16, seed=seed)
        chip.machine.spi_flash = bytes(8192)
        chip.begin(b"w", 8192, data=b"\x0f" * 16)
        chip.cut_power_in_the_next_write()
        chip.begin(b"e", 4096)
        chip.cut_power_in_the_next_write()
        cells = chip.machine.spi_flash
        assert chip.machine.stats().spi_flash_tears == 2
        assert (set(cells[:4096]), set(cells[8192 + 16 :])) == ({0}, {0xFF})
        assert all(byte & 0x0F == 0x0F for byte in cells[8192:])
        programs.add(cells[8192 : 8192 + 16])
        erases.add(cells[4096:8192])
    assert len(programs) > 3
    assert len(erases) == 6


def test_the_chip_shares_its_bus_with_a_radio(tmp_path):
    source = PROBE.replace('#include "spi_nor.h"', '#include "spi_nor.h"\n#include "nrf24.h"')
    source = source.replace("pl_spi_init(&chip);", "pl_nrf24_start(76);")
    source = source.replace("put(&letter, 1);", "if (pl_nrf24_check()) put(&letter, 1);")
    (tmp_path / "probe.c").write_text(source)
    shutil.copy(firmware_dir() / "examples/radio-sensor/app.cmake", tmp_path)
    chip = Probe(build_firmware("uno", tmp_path, backlog="spi"), MB, 0, with_radio=True)
    with chip.machine:
        chip.wait(0.2)
        settings = dict(chip.radio.registers)
        assert chip.open() == (True, MB)
        chip.ask(b"w", offset=0x20, data=b"shared")
        assert chip.ask(b"r", 6, offset=0x20, count=6) == b"shared"
        chip.ask(b"e")
        assert set(chip.machine.spi_flash) == {0xFF}
        assert (chip.radio.registers, chip.radio.faults) == (settings, [])


def test_the_chip_select_can_move(tmp_path):
    (tmp_path / "probe.c").write_text(PROBE)
    firmware = build_firmware("uno", tmp_path, backlog="spi", options={"BACKLOG_PIN": "PD7"})
    for wired, found in (("PD7", True), ("PB0", False)):
        chip = Probe(firmware, 0, 0)
        with chip.machine:
            chip.machine.attach_spi_flash(wired, MB)
            chip.wait(0.01)
            assert chip.open()[0] == found


@pytest.mark.parametrize(
    ("board", "pin", "complaint"),
    [("uno", "D88", "not a pin"), ("uno", "PB3", "already has"), ("microbit", "PB0", "not a pin")],
)
def test_a_bad_chip_select_is_refused(board, pin, complaint):
    options = "--board", board, "--backlog", "spi", "-D", f"BACKLOG_PIN={pin}"
    assert complaint in " ".join(pagelink("build", *options, status=1).split())


@pytest.mark.parametrize("command", ["demo", "sim --node shed --pty unmade"])
def test_qemu_has_no_such_chip_and_says_so(command):
    said = pagelink(*command.split(), "--board", "microbit", "--backlog", "spi", status=1)
    assert "pagelink cannot put an SPI flash chip" in said
