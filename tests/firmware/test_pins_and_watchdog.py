"""Pin names, pin interrupts and the watchdog, in real images. A board's tests share one build."""

import re
from pathlib import Path

import pytest

from pagelink_gateway.errors import UserError
from pagelink_protocol.firmware_messages import ResetCause
from pagelink_protocol.framing import encode_frame
from pagelink_tools import boards
from pagelink_tools.build import build_firmware
from pagelink_tools.provision.identity import personalise
from pagelink_tools.sim.machines import avr_machine
from support.scripted_gateway import ScriptedGateway, Wire, identity_for
from support.updatable_node import UpdatingGateway

ROUND, RISES, CHANGES, WOKEN, REFUSALS, MILLIVOLTS = range(6)
PROGRAM = """
#include <pagelink/adc.h>
#include <pagelink/pin_interrupt.h>
#include <pagelink/pins.h>
#include <pagelink/node.h>
#include <pagelink/watchdog.h>
#if PL_HAS_TASKS
#include <FreeRTOS.h>
#include <task.h>
#endif
PL_NODE_CHANNELS(PL_NUMBER("round", "", 0), PL_NUMBER("rises", "", 0), PL_NUMBER("changes", "", 0),
                 PL_NUMBER("woken", "", 0), PL_NUMBER("refusals", "", 0), PL_NUMBER("mv", "", 0));
static volatile uint8_t rises, changes;
static void count(void *counter, bool high) { (void)high; ++*(volatile uint8_t *)counter; }
static pl_pin_interrupt rising = {.pin = PL_D3, .edges = PL_RISING, .handler = count,
                                  .context = (void *)&rises};
static pl_pin_interrupt both = {.pin = PL_D12, .edges = PL_RISING | PL_FALLING, .handler = count,
                                .context = (void *)&changes};
static pl_pin_interrupt edgeless = {.pin = PL_D7};
void pl_main(void) {
    pl_watchdog_start();
    pl_gpio_input(PL_D3, false);
    pl_gpio_input(PL_D12, false);
    pl_gpio_input(PL_D7, false);
    uint8_t refusals = !pl_pin_interrupt_start(&rising) + !pl_pin_interrupt_start(&both);
    refusals += 10 * (!pl_pin_interrupt_start(&both) + !pl_pin_interrupt_start(&edgeless));
    pl_node_setup setup = pl_node_channels(NULL);
    setup.sleeps = true;
    pl_node_start(setup);
    bool woken = false;
    for (uint8_t round = 0;; round++) {
        pl_value values[] = {pl_number(0, round), pl_number(1, rises), pl_number(2, changes),
                             pl_number(3, woken), pl_number(4, refusals),
                             pl_number(5, pl_adc_read_mv(PL_ADC_A2))};
        pl_node_report(values, 6);
        if (rises == 2) pl_pin_interrupt_stop(&both);
        for (bool hangs = pl_gpio_read(PL_D7); hangs;) {
#if PL_HAS_TASKS
            vTaskSuspend(NULL); /* the link's task lives on */
#else
            pl_board_wait_for_interrupt();
#endif
        }
        woken = pl_node_sleep_until_edge(20000);
    }
}
"""
BOARDS = ["uno", "nano", "mega", "nucleo-f4", "nrf52840-dk"]


def run_a_second(wire):
    """In short steps, since Renode ends none early, and a sleeping node listens only briefly."""
    end = wire.machine.time + 1
    wire.run_until(lambda: wire.machine.time >= end)


@pytest.fixture(scope="module", params=BOARDS)
def firmware(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pins")
    (folder / "app.c").write_text(PROGRAM)
    firmware = build_firmware(request.param, folder, options={"WERROR": "ON"})
    assert firmware.overflows() == []
    return firmware


@pytest.fixture
def wire(firmware):
    if firmware.board.arch == "avr":  # a watchdog's reset has to get past the bootloader
        gateway = ScriptedGateway(identity_for())
        image = personalise(firmware, gateway.identity)
        wire = Wire(avr_machine(firmware.board, image, bootloader=True), gateway)
    else:
        wire = Wire.to_node(firmware)
    wire.drive = lambda name, high: wire.machine.drive_pin(firmware.board.pin_names[name], high)
    with wire:
        wire.machine.set_voltage(2, 1250)
        wire.first = wire.next_readings(1)[0]
        run_a_second(wire)
        yield wire


def test_the_chosen_edges_wake_a_sleeping_node(wire):
    def after(name, high):
        wire.drive(name, high)
        before = len(wire.gateway.readings)
        run_a_second(wire)
        return [(r[RISES], r[CHANGES], r[WOKEN]) for r in wire.gateway.readings[before:]]

    assert wire.first[REFUSALS] == 20
    assert wire.first[MILLIVOLTS] == pytest.approx(1250, abs=5)
    assert after("D3", True) == [(1, 0, 1)]
    assert after("D12", True) == [(1, 1, 1)]
    assert after("D3", False) == []
    assert after("D12", False) == [(1, 2, 1)]
    assert after("D3", True) == [(2, 2, 1)]
    assert after("D12", True) == []  # stopped


@pytest.mark.parametrize("firmware", ["uno"], indirect=True)
@pytest.mark.parametrize(("late_s", "runs"), [(0, 1), (6, 0)])
def test_an_edge_does_not_revive_an_expired_command(wire, monkeypatch, late_s, runs):
    """The command lifetime is 4.9 s, and an AVR cannot measure a sleep that an edge ends."""
    answers, held = wire.gateway.answers, []

    def without_commands(frame, now):
        replies = answers(frame, now)
        held.extend(replies[1:])
        return replies[:1]

    monkeypatch.setattr(wire.gateway, "answers", without_commands)
    wire.gateway.command({ROUND: 1})
    wire.drive("D12", True)
    wire.run_until(lambda: held, step_s=0.01)
    if late_s:
        wire.run(late_s)
        wire.drive("D12", False)
        wire.run(0.002)
    wire.machine.receive(encode_frame(held[0]))
    wire.run(1)
    assert len(wire.gateway.results) == runs


@pytest.mark.parametrize("firmware", ["uno"], indirect=True)
def test_frequent_edges_do_not_stop_the_clock(wire):
    gateway, began = wire.gateway, wire.machine.time
    for edge in range(100):
        gateway.answering = edge > 30
        wire.drive("D12", edge % 2 == 0)
        wire.run(1)
        if len(gateway.readings) > 1:
            break
    assert len(gateway.readings) > 1
    assert gateway.ages_ms[1] / 1000 == pytest.approx(wire.machine.time - began, rel=0.2)


def test_the_watchdog_spares_a_long_sleep_and_ends_a_hang(wire):
    (second,) = wire.next_readings(1, within_s=25)
    assert (second[ROUND], second[WOKEN]) == (1, 0)
    wire.drive("D7", True)
    wire.drive("D3", True)
    hung_at = wire.machine.time
    run_a_second(wire)
    wire.drive("D7", False)
    wire.run_until(lambda: wire.gateway.readings[-1][ROUND] == 0, within_s=15)
    assert wire.machine.time - hung_at > 7


@pytest.mark.parametrize(
    ("firmware", "bootloader", "after_the_pin"),
    [
        ("uno", True, ResetCause.UNKNOWN),
        ("uno", False, ResetCause.RESET_PIN),
        ("nano", True, ResetCause.RESET_PIN),
        ("mega", True, ResetCause.UNKNOWN),
    ],
    indirect=["firmware"],
)
def test_an_avr_reports_what_it_can_know_of_its_reset(firmware, bootloader, after_the_pin):
    """The bootloaders of the Uno and the Mega clear MCUSR, and a Nano's watchdog ends in a jump."""
    gateway = UpdatingGateway(identity_for())
    machine = avr_machine(
        firmware.board, personalise(firmware, gateway.identity), bootloader=bootloader
    )

    def next_cause():
        told = len(gateway.parts)
        wire.run_until(lambda: len(gateway.parts) > told)
        run_a_second(wire)
        return gateway.parts[-1].reset_cause

    with Wire(machine, gateway) as wire:
        assert next_cause() == ResetCause.POWER_ON
        wire.run(10)  # for longer than the watchdog allows, but fed
        machine.reset()
        assert next_cause() == after_the_pin
        for name, high in (("D7", True), ("D3", True), ("D7", False)):
            machine.drive_pin(firmware.board.pin_names[name], high)
            run_a_second(wire)
        assert next_cause() == ResetCause.WATCHDOG
        machine.reset()
        assert next_cause() == after_the_pin
        machine.power_cycle()
        assert next_cause() == ResetCause.POWER_ON
    assert gateway.report.board == firmware.board.name


@pytest.mark.parametrize("board", ["uno", "nano", "pro-mini", "mega"])
def test_an_arduinos_pin_names_are_those_of_its_core(board):
    variant = "mega" if board == "mega" else "standard"
    core = Path("/usr/share/arduino/hardware/arduino/avr/variants", variant, "pins_arduino.h")
    text = re.sub(r"//.*|/\*.*?\*/", "", core.read_text())
    ports, bits = (
        re.findall(pattern, text.split(f"digital_pin_to_{table}_PGM[]")[1].split("}")[0])
        for table, pattern in (("port", "P[A-L]"), ("bit_mask", r"\d"))
    )
    first_analogue = int(re.search(r"PIN_A0 +\((\d+)", text)[1])
    assert boards.load(board).pin_names == {
        f"D{number}" if number < first_analogue else f"A{number - first_analogue}": port + bit
        for number, (port, bit) in enumerate(zip(ports, bits, strict=True))
    }


def test_a_name_that_the_board_lacks_does_not_compile_and_options_take_names(tmp_path):
    program = """
#include <pagelink/node.h>
#include <pagelink/pin_interrupt.h>
#include <pagelink/pins.h>
#include <pagelink/watchdog.h>
PL_NODE_CHANNELS(PL_NUMBER("watched", "", 0));
static pl_pin_interrupt button = {.pin = %s, .edges = PL_FALLING};
void pl_main(void) {
    pl_watchdog_start();
    pl_node_start(pl_node_channels(NULL));
    pl_value watched = pl_number(0, pl_pin_interrupt_start(&button));
    pl_node_report(&watched, 1);
}
"""
    options = {"WERROR": "ON", "LED_PIN": "P8"}
    (tmp_path / "app.c").write_text(program % "PL_D2")
    with pytest.raises(UserError, match=r"PL_D2.* undeclared"):
        build_firmware("microbit", tmp_path, options=options)
    (tmp_path / "app.c").write_text(program % "PL_BUTTON_A")
    firmware = build_firmware("microbit", tmp_path, options=options)
    assert firmware.options["PAGELINK_LED_PIN"] == "P0.18"
    with Wire.to_node(firmware) as wire:
        assert wire.next_readings(1) == [{0: 1}]
