"""The images that a user would flash onto an nRF52840 DK and a Nucleo, in Renode."""

import os
import sys
from pathlib import Path

import pytest

from pagelink_gateway.errors import UserError
from pagelink_protocol.messages import Status
from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.provision.identity import personalise
from pagelink_tools.provision.image import Image
from pagelink_tools.sim.machines import machine_for
from pagelink_tools.sim.nodes import node_machine, simulator_options
from pagelink_tools.sim.radio import bridge_for, radio_site
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.keyed_gateway import KeyedGateway, secret_identity
from support.processes import pagelink
from support.scripted_gateway import ScriptedGateway, Wire, identity_for

NRF52, NUCLEO = "nrf52840-dk", "nucleo-f4"
BME280, SHT45 = 0x76, 0x44
RADIO_STATE, DISABLED, RECEIVER_ON = 0x40001550, 0, 2
SPI_FLASH = """
cells: Memory.MappedMemory { size: 0x400000 }
chip: SPI.GenericSpiFlash @ spi { underlyingMemory: cells; manufacturerId: 0xEF; memoryType: 0x40 }
"""
BUSES = """
#include <pagelink/adc.h>
#include <pagelink/gpio.h>
#include <pagelink/i2c.h>
#include <pagelink/node.h>
#include <pagelink/spi.h>

void pl_main(void) {
    static struct {
        uint8_t chip_id, absent, jedec[3], levels[2], sht[6], random[16], millivolts[8], pad;
        uint16_t rtc_counts;
    } found;
    static const uint8_t id_register = 0xD0, measure = 0xFD;
    static const pl_spi_device flash = {.select = PL_PIN(1, 10), .max_hz = 1000000};
    pl_i2c_transfer(0x76, &id_register, 1, &found.chip_id, 1);
    found.absent = pl_i2c_transfer(0x50, &id_register, 1, NULL, 0) == PL_I2C_NO_ACK;
    pl_i2c_transfer(0x44, &measure, 1, NULL, 0);
    pl_node_wait(10);
    pl_i2c_transfer(0x44, NULL, 0, found.sht, sizeof found.sht);
    pl_spi_init(&flash);
    pl_spi_select(&flash);
    pl_spi_exchange(0x9F);
    for (int at = 0; at < 3; at++) {
        found.jedec[at] = pl_spi_exchange(0);
    }
    pl_spi_deselect(&flash);
    pl_gpio_input(PL_PIN(1, 2), true);
    pl_gpio_input(PL_PIN(0, 2), false);
    found.levels[0] = pl_gpio_read(PL_PIN(1, 2));
    found.levels[1] = pl_gpio_read(PL_PIN(0, 2));
    pl_gpio_output(PL_PIN(1, 7), true);
    pl_board_entropy.fill(NULL, found.random, sizeof found.random);
    for (uint8_t input = 0; input < 8; input++) {
        found.millivolts[input] = (uint8_t)((pl_adc_read_mv(input) + 50) / 100);
    }
    const volatile uint32_t *rtc = (const volatile uint32_t *)0x40011504;
    pl_node_wait(1);
    uint32_t before = *rtc;
    pl_node_wait(250);
    found.rtc_counts = (uint16_t)(*rtc - before);
    pl_board_uart.write(NULL, (const uint8_t *)&found, sizeof found);
}
"""


@pytest.mark.parametrize(("board", "led", "lit"), [(NRF52, "P0.13", False), (NUCLEO, "PA5", True)])
def test_a_node_erases_its_flash_and_keeps_its_counter_and_keys_there(board, led, lit):
    firmware, gateway = build_firmware(board, forward_secret=True), KeyedGateway(secret_identity())
    image = personalise(firmware, gateway.identity)
    rubbish = b"\x5a" * len(image.journal)
    machine = machine_for(firmware.board, image, journal=rubbish)
    assert isinstance(machine, RenodeMachine)
    with Wire(machine, gateway) as wire:
        machine.set_voltage(0, 1234)
        assert wire.next_readings(1)[0][0] == pytest.approx(1234, abs=1)
        assert b"\xff" * 2048 in machine.journal
        assert machine.pin(led) is not lit
        assert wire.obey({1: True}) == Status.DONE
        assert machine.pin(led) is lit

        new_key = gateway.rotate()
        wire.run_until(lambda: gateway.has_settled)
        before = machine.journal
        machine.power_cycle()
        gateway.state = None
        wire.run_until(lambda: gateway.has_settled)
        assert wire.next_readings(1)[0][1] is False
        assert machine.journal != before
        assert len(set(gateway.frames)) == len(gateway.frames)
        stored = machine.keys or machine.journal[0x4000:]
        assert new_key in stored
        assert gateway.identity.key not in stored + machine.read(image.address, len(image.data))


def test_the_nrf52s_buses_reach_renodes_devices_and_its_tick_keeps_to_the_rtc(tmp_path):
    (tmp_path / "app.c").write_text(BUSES)
    firmware = build_firmware(NRF52, tmp_path, options={"KEYLESS": "ON", "WERROR": "ON"})
    with RenodeMachine(firmware.board, Image.load(firmware.elf, firmware.hex)) as machine:
        machine.attach_i2c("I2C.BME280", BME280)
        machine.attach_i2c("I2C.SHT45", SHT45)
        machine.set_i2c(SHT45, "Temperature", -12.5)
        (tmp_path / "flash.repl").write_text(SPI_FLASH)
        machine.monitor(f"machine LoadPlatformDescription @{tmp_path}/flash.repl")
        for pin in range(6):
            machine.set_voltage(pin, 500 * (pin + 1))
        found = machine.advance(0.3)
        assert list(found[:7]) == [0x60, True, 0xEF, 0x40, 22, True, False]
        assert -45 + 175 * int.from_bytes(found[7:9]) / 65535 == pytest.approx(-12.5, abs=0.01)
        assert len(set(found[13:29])) > 10
        assert list(found[29:37]) == [0, 5, 10, 0, 15, 20, 25, 30]
        assert int.from_bytes(found[38:], "little") == pytest.approx(32768 / 4, abs=8)
        assert (machine.pin("P1.7"), machine.pin("P0.7")) == (True, False)

        machine.detach_i2c(BME280)
        machine.power_cycle()
        again = machine.advance(0.3)
        assert again[0] == 0
        assert again[13:29] != found[13:29]


def test_renode_has_no_socket_open():
    firmware = build_firmware(NRF52)
    with node_machine(firmware, identity_for()) as machine:
        machine.advance(0.01)
        descriptors = Path(f"/proc/{machine.emulation._renode._process.pid}/fd").iterdir()
        opened = [os.readlink(each) for each in descriptors if each.exists()]
    assert any(each.startswith("pipe:") for each in opened)
    assert not any(each.startswith("socket:") for each in opened)


def test_without_renode_a_nucleo_runs_in_qemu_and_an_nrf52_says_how_to_install_it(monkeypatch):
    nucleo = boards.load(NUCLEO)
    assert simulator_options(nucleo) == {"PAGELINK_JOURNAL_IN_RAM": "ON"}
    monkeypatch.delenv("PAGELINK_SIMULATOR")
    assert simulator_options(nucleo) == {}
    monkeypatch.setattr(sys, "prefix", "/nowhere")
    monkeypatch.setenv("PATH", "/nowhere")
    assert simulator_options(nucleo) == {"PAGELINK_JOURNAL_IN_RAM": "ON"}
    assert "scripts/setup renode" in pagelink("demo", "--board", NRF52, status=1)


def test_a_one_way_nrf52_has_its_radio_on_only_to_send():
    node = build_firmware(NRF52, radio="nrf52", one_way=True)
    gateway = ScriptedGateway(identity_for(one_way=True))
    site = radio_site(node, bridge_for(node), [gateway.identity])
    with Wire(site, gateway) as wire:
        site.set_voltage(0, 2500)
        assert wire.next_readings(2)[-1][0] == pytest.approx(2500, abs=1)
        wire.run(0.1)
        states = [chip.read_word(RADIO_STATE) for chip in (*site.nodes, site.bridge)]
    assert states == [DISABLED, RECEIVER_ON]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("--board", "microbit"), "part of an nRF52840"), (("--board", NRF52, "--mtu", 256), "255")],
)
def test_what_the_nrf52_radio_cannot_do_is_refused(arguments, cause):
    assert cause in pagelink("build", "--radio", "nrf52", *arguments, status=1)


def test_a_jump_out_of_memory_is_an_error_and_no_hang():
    with node_machine(build_firmware(NRF52), identity_for()) as machine:
        start = machine.read_word(4) & ~1
        machine.write(start, bytes.fromhex("4ff04050 0130 0047"))  # r0 = 0x30000001, and bx r0
        machine.power_cycle()
        with pytest.raises(UserError, match="firmware crashed"):
            machine.advance(0.01)


# Raises a tick, and masks it with the next instruction, as a critical section of FreeRTOS would.
MASKS_A_RAISED_TICK = """
#include <FreeRTOS.h>
#include <pagelink/node.h>
#include <task.h>

void pl_main(void) {
    static uint8_t counted;
    const uint32_t icsr = 0xE000ED04, raise_tick = 1ul << 26;
    for (int round = 0; round < 20; round++) {
        const TickType_t before = xTaskGetTickCount();
        __asm__ volatile("str %0, [%1]; msr basepri, %2; isb; msr basepri, %3; isb"
                         :: "r"(raise_tick), "r"(icsr), "r"(configMAX_SYSCALL_INTERRUPT_PRIORITY),
                            "r"(0) : "memory");
        counted += xTaskGetTickCount() > before;
    }
    pl_board_uart.write(pl_board_uart.context, &counted, 1);
}
"""


def test_an_interrupt_that_is_masked_once_raised_waits_as_on_a_chip(tmp_path):
    (tmp_path / "app.c").write_text(MASKS_A_RAISED_TICK)
    firmware = build_firmware(NUCLEO, tmp_path, options={"KEYLESS": "ON", "WERROR": "ON"})
    with RenodeMachine(firmware.board, Image.load(firmware.elf, firmware.hex)) as machine:
        for _ in range(2):
            assert list(machine.advance(0.1)) == [20]
            machine.power_cycle()
