"""A Nucleo's counter and log, moved between its layouts on modelled flash.

The logs are written and delivered by the C link, built for this computer.
"""

import json
import struct
from dataclasses import replace
from random import Random

import pytest

from pagelink_protocol.identity import Identity, Mode
from pagelink_tools.flash.moving import log_pages, plan, records
from pagelink_tools.flash.moving.plan import PLAIN, SECTORS, WITH_BOOTLOADER
from pagelink_tools.flash.steps import Erase, Write
from support.backlog_node import KB, BacklogNode
from support.flash_chips import STM32_SECTORS, Flash
from support.processes import ROOT

VECTORS = struct.pack("<II", 0x20018000, 0x08000201)
DIRECTIONS = pytest.mark.parametrize(
    ("source", "target"), [(PLAIN, WITH_BOOTLOADER), (WITH_BOOTLOADER, PLAIN)], ids=["to", "from"]
)
ONE_WAY = b"\x80abcdef"


def memory(places):
    return sum(map(len, places.log)), len(places.log[0]), 4


def program_of(places):
    """The last steps of a flash, in the order of the real ones."""
    signer = [Write(SECTORS[0].start + 0x3F80, b"PLPK")] * (places is WITH_BOOTLOADER)
    slots = [Erase(sector) for sector in SECTORS[5:7]] * (places is WITH_BOOTLOADER)
    return [Erase(SECTORS[0]), *slots, *signer, Write(SECTORS[0].start, VECTORS)]


def board(places, log=b"", counter=None, counter_sector=2):
    """Every other byte is old program."""
    flash = Flash(STM32_SECTORS)
    flash.cells[:] = Random(1).randbytes(len(flash.cells))
    for step in (*program_of(places), *map(Erase, places.sectors)):
        flash.take(step)
    for index, page in enumerate(places.log if log else ()):
        flash.put(page.start, log[index * len(page) :][: len(page)])
    if counter:
        flash.put(places.journal[counter_sector - 1].start, records.counter_record(counter - 9))
        flash.put(places.journal[counter_sector][-32], 2 * records.counter_record(counter))
    return flash


def contents(flash):
    return plan.Contents({place: flash[place] for place in plan.EVERYTHING})


def flashing(flash, target, identity=None):
    """All steps of one flash. Each is planned from what the earlier ones have left."""
    if plan.is_needed(lambda _: contents(flash), target):
        yield from plan.Move(contents(flash), target).stopping()
        yield from plan.Move(contents(flash), target).steps(identity)
    yield Write(SECTORS[0].start, bytes(8))
    yield from program_of(target)


def move(flash, target, identity=None):
    for step in flashing(flash, target, identity):
        flash.take(step)


def interrupt(flash, target, steps, random):
    """False if the flash has no more steps than that."""
    for done, step in enumerate(flashing(flash, target)):
        if done == steps:
            flash.tear(step, random)
            return True
        flash.take(step)
    return False


def log_of(flash, places):
    return log_pages.read_log([flash[page] for page in places.log])


def limits(flash, places, binding=records.TWO_WAY):
    found = (each for page in places.journal for each in records.counter_records(flash[page], 0))
    return [each.limit for each in found if each.binding == binding]


class MovingNode(BacklogNode):
    def __init__(self, location, places, **options):
        super().__init__(location, (64 * KB, *memory(places)[1:]), writes_all=True, **options)
        self.take(places, b"\xff" * memory(places)[0])

    def take(self, places, log):
        self.places, self.cells[: len(log)] = places, log
        self.chip.bytes, self.chip.erase_bytes, _ = memory(places)
        self.reset()

    def flash(self):
        return board(self.places, bytes(self.cells), counter=700)

    def move_to(self, target):
        flash = self.flash()
        lost = plan.Move(contents(flash), target).lost_readings
        move(flash, target)
        self.take(target, b"".join(flash[page] for page in target.log))
        return lost


@DIRECTIONS
def test_settings_and_readings_of_many_boots_and_sizes_are_delivered(source, target, sqlite):
    node = MovingNode(sqlite, source, mtu=256, queue_bytes=6000).connect()
    node.read_for(20, size=200)
    node.put(7, b"old")
    node.put(8, b"gone")
    for size in (4, 47, 4093, 4092, 333, 900, 4091, 61):
        node.outage(2, size=size)
        node.reset(off_ms=5000)
    node.put(7, b"new")
    node.put(8, b"")
    assert node.move_to(target) == 0
    node.outage(3)
    assert node.move_to(source) == 0
    node.recover()
    assert node.check_account() == 20 + 16 + 3
    assert (node.get(7), node.get(8)) == (b"new", b"")


def test_what_the_smaller_log_cannot_keep_is_foretold_and_counted(sqlite):
    node = MovingNode(sqlite, WITH_BOOTLOADER, mtu=256, queue_bytes=512).connect()
    node.outage(290, size=200, interval_ms=1000)
    lost = node.move_to(PLAIN)
    node.recover()
    assert 60 < lost < 80
    assert node.check_account() == 290 - lost
    assert node.payloads() == sorted(node.made)[lost:]


def test_a_wrapped_and_damaged_log_gives_what_it_would_have_given_in_place(sqlite, tmp_path):
    delivered = []
    for moves in (False, True):
        node = MovingNode(
            replace(sqlite, data_dir=tmp_path / str(moves)), PLAIN, mtu=256, queue_bytes=512
        ).connect()
        for size in (180, 33, 200, 99):
            node.outage(130, size=size, interval_ms=1000)
            node.reset()
        for at in Random(2).sample(range(48 * KB), 12):
            node.cells[at] ^= 0x10
        if moves:
            node.move_to(WITH_BOOTLOADER)
        node.reset()
        node.recover()
        assert 100 < node.check_account() < 500
        delivered.append(node.payloads())
    # In place, the damage costs the oldest page as well, since the node must start a new one.
    assert delivered[1][-len(delivered[0]) :] == delivered[0]


def test_the_frozen_log_is_read_as_a_node_reads_it():
    folder = ROOT / "tests/proofs/frozen-log/1"
    wanted, cells = (
        json.loads((folder / "expected.json").read_text()),
        (folder / "flash.bin").read_bytes(),
    )
    log = log_pages.read_log([cells[at : at + 256] for at in range(0, len(cells), 256)])
    payloads = [payload for _, payload in wanted["readings"].values()]
    assert [reading.payload.hex() for reading in log.readings][-len(payloads) :] == payloads
    assert {
        key: log.values.get(int(key).to_bytes(2), b"").hex() for key in wanted["values"]
    } == wanted["values"]


@DIRECTIONS
def test_a_flash_cut_at_any_step_and_cut_again_loses_nothing(source, target, sqlite):
    node = MovingNode(sqlite, source, mtu=256, queue_bytes=2000).connect()
    node.put(7, b"kept")
    node.outage(40, size=1000, interval_ms=1000)
    wanted, random, steps = log_of(node.flash(), source), Random(3), 0
    assert wanted.undelivered == 40
    while True:
        for final in (source, target):
            flash = board(
                source, bytes(node.cells), counter=700, counter_sector=random.randrange(3)
            )
            if not interrupt(flash, target, steps, random):
                assert steps > 20
                return
            if running := plan.layout_in_use(contents(flash)):
                assert (max(limits(flash, running)), log_of(flash, running)) == (700, wanted)
            interrupt(flash, random.choice((source, target)), random.randrange(25), random)
            move(flash, final)
            assert (max(limits(flash, final)), log_of(flash, final)) == (700, wanted)
        steps += 1


@DIRECTIONS
def test_old_program_bytes_are_erased_from_the_new_partitions(source, target):
    flash = board(source, counter=700)
    move(flash, target)
    held = b"".join(flash[place] for place in (*target.journal, *target.keys, *target.log))
    assert held.rstrip(b"\xff") == 2 * records.counter_record(700)


def test_a_log_that_an_older_tool_left_behind_does_not_come_back(sqlite):
    node = MovingNode(sqlite, WITH_BOOTLOADER).connect()
    node.outage(3)
    for steps in range(20):
        flash = board(PLAIN, counter=700, counter_sector=1)
        flash.put(SECTORS[7].start, bytes(node.cells[: 32 * KB]))
        assert log_of(flash, WITH_BOOTLOADER)
        interrupt(flash, WITH_BOOTLOADER, steps, Random(steps))
        move(flash, WITH_BOOTLOADER)
        assert log_of(flash, WITH_BOOTLOADER) is None


@pytest.mark.parametrize("newest", range(3))
def test_a_one_way_key_finds_its_true_limit_or_nothing(newest):
    for steps in range(16):
        flash = board(PLAIN)
        for age in range(3):
            held = (records.counter_record(1000 - 100 * age - n, ONE_WAY) for n in range(50)[::-1])
            flash.put(PLAIN.journal[newest - age].start, b"".join(2 * record for record in held))
        interrupt(flash, WITH_BOOTLOADER, steps, Random(steps))
        assert max(limits(flash, PLAIN, ONE_WAY), default=1000) == 1000
    assert limits(flash, PLAIN, ONE_WAY) == limits(flash, WITH_BOOTLOADER, ONE_WAY) == []


@DIRECTIONS
def test_an_identity_that_is_flashed_again_keeps_its_rotated_keys(source, target):
    folder = ROOT / "tests/proofs/frozen-keys/1"
    identity = Identity.decode(bytes.fromhex((folder / "identity.hex").read_text()))
    eeprom = bytes.fromhex((folder / "eeprom.hex").read_text())
    newer, older = (eeprom[at : at + 74] + b"\xff\xff" for at in (0, 160))
    stranger = Identity(Mode.TWO_WAY, identity.node_id, 16, identity.key, seed=bytes(16))
    for flashed, kept in ((identity, newer), (stranger, b"\xff" * 76)):
        flash = board(source, counter=700)
        flash.put(source.keys[1].start, newer + older)
        move(flash, target, flashed)
        assert kept in [flash[page[:76]] for page in target.keys]
        assert flash.cells.count(newer) == (flashed is identity)
