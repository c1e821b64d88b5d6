"""The real bootloader and the supervision of a trial, on each Cortex-M chip in Renode."""

import re

import pytest

from pagelink_gateway.errors import UserError
from pagelink_protocol.firmware_messages import ResetCause, UpdateStatus
from pagelink_protocol.slots import SIGNER_BLOCK_AT
from pagelink_tools import boards
from pagelink_tools.backlog import capacity
from pagelink_tools.build import build_bootloader, build_firmware, measure
from pagelink_tools.provision.identity import personalise
from pagelink_tools.release import build_release
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.booted_chips import (
    BOARDS,
    CONFIRMED,
    FAILED,
    FIRM,
    KEY,
    LIMIT_S,
    MICROBIT,
    NRF52,
    NUCLEO,
    PROBE,
    TRIAL_S,
    TRIED,
    BootedChip,
    address_of,
    bootloader_row,
    give_order,
    probe_release,
)
from support.desk import Desk
from support.manual import page_text
from support.scripted_gateway import ScriptedGateway, Wire, identity_for

campaign = pytest.mark.campaign
CAUSE, CODE = 0, 1
BALLAST = """
#include <pagelink/node.h>
static const uint8_t ballast[%d] = {1};
void pl_main(void) { pl_node_wait(ballast[pl_board_millis()]); }
"""


def numbers_in(data):
    return [int.from_bytes(number) for number in re.findall(rb"<<(..)>>", data, re.DOTALL)]


def in_ci_on(*chosen):
    return pytest.mark.parametrize(
        "board", [name if name in chosen else pytest.param(name, marks=campaign) for name in BOARDS]
    )


def kinds(chip, slot):
    return [kind for kind, _ in chip.records(slot)]


def confirm_update(chip, order):
    chip.install()
    assert chip.start(order)[3:] == (1, True, True, ResetCause.POWER_ON)
    began = chip.machine.time
    chip.run_until(lambda: FIRM in kinds(chip, 1), within_s=TRIAL_S + 1)
    assert chip.machine.time - began >= TRIAL_S


@pytest.mark.parametrize("board", BOARDS)
def test_the_bootloader_fits_and_no_stack_of_an_image_can_overflow(board):
    assert measure(build_bootloader(boards.load(board))[0])[0] <= SIGNER_BLOCK_AT
    for firmware in probe_release(board).firmwares:
        assert {task.name for task in firmware.stack.tasks} == {"idle", "link", "main", "trial"}
        assert firmware.overflows() == []


@in_ci_on(*BOARDS)
def test_either_slot_runs_and_a_confirmed_sleeper_outlives_the_watchdog(board):
    with BootedChip(board) as chip:
        first = chip.layout.slots[0].start
        assert chip.start("L.") == (first + 512, 0x504C5200, 1, 0, 0, 0, ResetCause.POWER_ON)
        assert chip.next_readings(1)[0][CODE] in chip.layout.slots[0]
        confirm_update(chip, "S.")
        assert chip.gateway.readings[-1][CODE] in chip.layout.slots[1]
        chip.run(9)
        assert chip.handover.on_trial, "it has been reset"
        chip.machine.reset()
        assert chip.start("-.")[3:] == (1, False, False, ResetCause.RESET_PIN)
        assert kinds(chip, 1)[2:] == [TRIED, CONFIRMED, FIRM]


@in_ci_on(NUCLEO)
@pytest.mark.parametrize(
    ("order", "status", "cause", "seconds"),
    [
        ("Lc", UpdateStatus.CRASHED, ResetCause.CRASH, 1.5),
        ("Lp", UpdateStatus.HUNG, ResetCause.WATCHDOG, 9.5),
        ("Lw", UpdateStatus.HUNG, ResetCause.WATCHDOG, 9.5),
        ("-i", UpdateStatus.HUNG, ResetCause.WATCHDOG, 8),
        pytest.param("-r", UpdateStatus.RESTARTED, ResetCause.SOFTWARE, 0, marks=campaign),
        pytest.param("-p", UpdateStatus.HUNG, ResetCause.WATCHDOG, 8, marks=campaign),
        pytest.param("Lf", UpdateStatus.UNHEARD, ResetCause.TRIAL, LIMIT_S, marks=campaign),
        pytest.param("-W", UpdateStatus.UNHEARD, ResetCause.TRIAL, LIMIT_S + 3, marks=campaign),
    ],
)
def test_a_bad_image_is_reverted_though_the_gateway_answers(board, order, status, cause, seconds):
    with BootedChip(board) as chip:
        chip.install()
        assert chip.start(order).slot == 1
        assert seconds - 1.2 < chip.seconds_to_reset() < seconds + 0.5
        assert bool(chip.gateway.readings) == order.startswith("L")
        assert chip.start("L.")[3:5] == (0, False)
        assert chip.records(1)[2:] == [(TRIED, 0), (FAILED, status)]
        chip.run_until(
            lambda: {CAUSE: cause}.items() <= (chip.gateway.readings or [{}])[-1].items()
        )


@in_ci_on(NRF52)
def test_an_unheard_image_saves_its_readings_and_the_old_one_inherits_its_watchdog(board):
    with BootedChip(board) as chip:
        chip.gateway.answering = False
        chip.install()
        chip.start("Ll")
        assert chip.seconds_to_reset() == pytest.approx(LIMIT_S, abs=0.5)
        handed = chip.start("-.")
        assert handed[3:] == (0, False, board != NUCLEO, ResetCause.TRIAL)
        assert chip.records(1)[-1] == (FAILED, UpdateStatus.UNHEARD)
        assert numbers_in(chip.machine.read(chip.layout.log[0].start, 1024)) == [0]
        chip.run(9)
        assert chip.handover == handed


@in_ci_on(NRF52)
def test_a_trial_outlasts_the_reset_pin_and_its_crash_loses_no_reading_uncounted(board):
    with BootedChip(board) as chip:
        chip.gateway.answering = False
        chip.install()
        chip.start("-.")
        chip.run(0.1)
        chip.machine.reset()
        chip.run(0.1)
        assert chip.start("Lc")[3:] == (1, True, True, ResetCause.RESET_PIN)
        chip.seconds_to_reset()
        chip.gateway.answering = True
        assert chip.start("L.").slot == 0
        chip.next_readings(1)
        chip.run(1)
        assert (len(chip.gateway.readings), chip.gateway.lost) == (1, 1)


@in_ci_on()
def test_an_application_may_take_the_watchdog_over(board):
    with BootedChip(board) as chip:
        confirm_update(chip, "LW")
        chip.run(9)
        assert chip.handover.on_trial, "it has been reset"
        chip.machine.power_cycle()
        chip.start("-W")
        chip.run(0.1)
        chip.machine.reset()
        chip.start("-w")
        assert chip.seconds_to_reset() == pytest.approx(8, abs=0.5)
        assert chip.start("-.")[3:] == (1, False, False, ResetCause.WATCHDOG)


@in_ci_on(MICROBIT)
def test_with_no_sound_image_it_sleeps_until_it_is_flashed(board):
    with BootedChip(board) as chip:
        image = chip.release.images[0]
        chip.machine.write(image.address + 1000, bytes([image.data[1000] ^ 1]))
        chip.run(1)
        before = chip.machine.instructions
        assert chip.step(1) == b""
        assert (chip.machine.instructions, chip.handover.vectors) == (before, 0)
        chip.machine.write(image.address, image.data)
        chip.machine.reset()
        assert chip.start("-.").slot == 0


@in_ci_on(MICROBIT)
def test_a_node_without_the_bootloader_knows_why_it_was_reset(board):
    firmware, gateway = build_firmware(board, PROBE), ScriptedGateway(identity_for())
    machine = RenodeMachine(firmware.board, personalise(firmware, gateway.identity))
    with Wire(machine, gateway) as wire:

        def cause_and_then(order):
            at = address_of(firmware.elf, "order")
            wire.run_until(lambda: machine.read(at, 2) == b"??", step_s=0.25)
            give_order(machine, firmware, "L" + order)
            return wire.next_readings(1)[0][CAUSE]

        causes = [cause_and_then(order) for order in "crw."]
        for restart in (machine.reset, machine.power_cycle):
            wire.run(0.1)
            restart()
            wire.run(0.1)
            causes.append(cause_and_then("."))
    names = "POWER_ON", "CRASH", "SOFTWARE", "WATCHDOG", "RESET_PIN", "POWER_ON"
    assert causes == [ResetCause[name] for name in names]


class RealGateway:
    """The gateway's core on the chip's clock. Unlike the scripted one, it takes a backlog."""

    def __init__(self, location):
        self.desk, self.answering, self.drops = Desk(location), False, []
        self.identity = self.desk.add_key(forward_secret=True)
        self._began = self.desk.now

    def answers(self, frame, now):
        self.desk.now = self._began + now
        return self.desk.deliver(frame) if self.answering else []

    @property
    def numbers(self):
        return numbers_in(b"".join(each.payload for each in self.desk.readings(limit=2000)))


@campaign
def test_a_nucleos_log_wraps_over_its_two_sectors_and_touches_nothing_else(sqlite):
    gateway = RealGateway(sqlite)
    with BootedChip(NUCLEO, gateway) as chip:
        assert capacity(chip.release.firmwares[0], 9).readings == 1634
        read, (low, high) = chip.machine.read, chip.layout.log
        between = low.stop, high.start - low.stop
        chip.start("Ln")
        before = read(*between)

        def stored(page):
            return numbers_in(read(page.start, len(page)))

        chip.run_until(lambda: stored(high), step_s=0.5)
        chip.run_until(lambda: 1750 in stored(low), step_s=0.5)
        chip.machine.power_cycle()
        kept = stored(high) + stored(low)
        assert kept == list(range(kept[0], kept[-1] + 1))
        assert kept[0] > 700
        assert read(*between) == before
        assert set(read(high.stop, 0x18000)) == {0xFF}

        gateway.answering = True
        chip.start("L.")
        while len(gateway.numbers) < len(kept):
            assert chip.machine.time < 60
            for _ in range(200):
                chip.step(0.005)
        assert sorted(gateway.numbers) == kept


def test_a_nucleos_journal_and_keys_go_round_their_three_sectors():
    """Before each boot the test uses up what is left of both halves of each sector in use."""
    with BootedChip(NUCLEO) as chip:
        (shared,) = chip.layout.journal
        halves = range(shared.start, shared.stop, 0x2000)
        limits, keys_in = [], []
        for _ in range(5):
            chip.start("L.")
            chip.next_readings(1)
            if not limits:
                key = chip.gateway.rotate()
                chip.machine.power_cycle()
                chip.start("L.")
            chip.run_until(lambda: chip.gateway.has_settled)
            held = [chip.machine.read(start, 0x2000) for start in halves]
            records = (half[at : at + 16] for half in held[::2] for at in range(0, 0x2000, 16))
            limits.append(max(int.from_bytes(each[8:12]) for each in records if each[0] == 1))
            keys_in += [index for index, half in enumerate(held) if key in half]
            for start, half, record_bytes in zip(halves, held, (16, 76) * 3, strict=True):
                if used := len(half.rstrip(b"\xff")):
                    used = min(used + -used % record_bytes, 0x2000)
                    chip.machine.write(start + used, bytes(0x2000 - used))
            chip.machine.power_cycle()
        assert limits == sorted(set(limits))
        assert len(keys_in) == 5
        assert set(keys_in) == {1, 3, 5}
        assert len(set(chip.gateway.frames)) == len(chip.gateway.frames)


@in_ci_on()
def test_the_manual_has_the_bootloaders_size_and_time(board):
    section = page_text("boards.md").partition("## The bootloader")[2]
    cells = re.search(rf"^\| `{board}` \|([\d,. |]+)\|$", section, re.MULTILINE)[1].split("|")
    stated = [float(cell.replace(",", "")) for cell in cells]
    assert list(bootloader_row(board)) == pytest.approx(stated, rel=0.05)


@campaign
def test_a_program_may_fill_its_room_in_a_slot_and_no_more(tmp_path):
    def release_with(ballast_bytes):
        (tmp_path / "app.c").write_text(BALLAST % ballast_bytes)
        return build_release(MICROBIT, tmp_path, forward_secret=False, backlog="off").signed(KEY)

    small = release_with(1024).firmwares[0]
    most = 1024 + small.flash_room_bytes - small.flash_bytes
    full = release_with(most)
    assert 0 <= full.manifest.layout.image_room_bytes - len(full.images[1].data) < 4
    with pytest.raises(UserError, match=r"does not fit.*SLOT"):
        release_with(most + 4)
