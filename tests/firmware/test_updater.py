"""The C updater and the bootloader's decision, on modelled flash under the sanitizers."""

import pytest

from pagelink_protocol.firmware_messages import FirmwareReport, ResetCause, UpdateFacts
from pagelink_protocol.firmware_messages import UpdateStatus as Status
from pagelink_protocol.images import signer_id_of
from pagelink_protocol.versions import Version
from support.slot_rig import (
    CHIPS,
    CONFIRMED,
    FAILED,
    FETCHED,
    FIRM,
    INSTALL,
    KEY,
    OFFERED,
    OTHER_KEY,
    STORAGE,
    TRIED,
    PowerCut,
    SlotRig,
    Started,
    record,
)

ID, NEXT_ID = b"first!", b"second"
OLD, TRIAL, NEW = Started(0), Started(1, on_trial=True), Started(1)
LONG = 9000
on_one_chip = pytest.mark.parametrize("node", ["nrf52"], indirect=True)


@pytest.fixture(params=CHIPS)
def node(request):
    """It runs version 2 from slot 0."""
    with SlotRig(CHIPS[request.param]) as rig:
        rig.flash_by_wire(rig.chip.image(2, 0), Version(2).security_counter)
        assert rig.boot() == OLD
        yield rig


def flipped(image, at):
    changed = bytearray(image)
    changed[at] ^= 1
    return bytes(changed)


def spoil(node, slot, records):
    """Fills places of the trailer, as torn records would."""
    node.put(node.trailer_at(slot) + 16 * len(node.records(slot)), bytes(16 * records))


def test_a_node_flashed_by_wire_is_idle_and_a_boot_writes_nothing(node):
    facts = UpdateFacts(0, node.chip.room, signer_id_of(KEY.public_key()), STORAGE)
    assert node.report() == FirmwareReport(Version(2), node.chip.board, facts)
    assert (node.update, node.operations) == ((bytes(6), Status.IDLE, 0), 0)


def test_two_updates_take_the_slots_in_turn(node):
    for major, slot, transfer_id in (3, 1, ID), (4, 0, NEXT_ID):
        image = node.chip.image(major, slot, LONG + major)
        assert node.fetch(transfer_id, image) == Status.COMPLETE
        assert (node.boot(), node.update.status) == (Started(1 - slot), Status.COMPLETE)
        assert node.offer(transfer_id, len(image))
        assert node.update.status == Status.INSTALLING
        assert node.boot(ResetCause.UPDATE) == Started(slot, on_trial=True)
        assert node.update == (transfer_id, Status.ON_TRIAL, len(image))
        node.confirm()
        assert node.update == (transfer_id, Status.CONFIRMED, len(image))
        assert node.boot(ResetCause.CRASH) == Started(slot)
        assert node.update == (transfer_id, Status.CONFIRMED, len(image))
        assert node.report().version == Version(major)
        assert node.records(slot)[-5:] == [FETCHED, INSTALL, TRIED, CONFIRMED, FIRM]


def test_each_word_is_written_once_and_each_page_erased_once(node):
    image = node.chip.image(3, 1, LONG)
    node.fetch(ID, image)
    page_bytes = node.chip.page_bytes
    pages = 1 if page_bytes > 4096 else 4096 // page_bytes + -(-len(image) // page_bytes)
    assert node.erases == pages
    assert node.operations == pages + -(-len(image) // 4) + 4 * len(node.records(1))


def test_an_image_may_fill_the_slot_to_its_trailer(node):
    spare = node.chip.room - len(node.chip.image(3, 1, 8))
    image = node.chip.image(3, 1, 8 + spare)
    before = node.call("signs_of_life")
    assert node.install(ID, image) == TRIAL
    assert node.call("signs_of_life") - before > len(image) // 4096


REFUSED_ON_ARRIVAL = {
    "noise": (lambda chip: bytes(range(256)), Status.NOT_AN_IMAGE),
    "three bytes": (lambda chip: chip.image(3, 1)[:3], Status.NOT_AN_IMAGE),
    "truncated": (lambda chip: chip.image(3, 1)[:-1], Status.TRUNCATED),
    "unsigned": (lambda chip: chip.image(3, 1, key=None), Status.UNSIGNED),
    "another board": (lambda chip: chip.image(3, 1, board="uno"), Status.OTHER_BOARD),
    "a longer name": (lambda chip: chip.image(3, 1, board=chip.board + "\0"), Status.OTHER_BOARD),
    "a shorter name": (lambda chip: chip.image(3, 1, board=chip.board[:-1]), Status.OTHER_BOARD),
    "the other slot": (lambda chip: chip.image(3, 0), Status.OTHER_SLOT),
    "older": (lambda chip: chip.image(1, 1), Status.OLDER),
    "the same version": (lambda chip: chip.image(2, 1), Status.OLDER),
    "other storage": (lambda chip: chip.image(3, 1, storage=bytes(7)), Status.OTHER_STORAGE),
}


@on_one_chip
@pytest.mark.parametrize("case", REFUSED_ON_ARRIVAL)
def test_the_program_refuses_with_a_reason_that_outlasts_a_reset(node, case):
    make, status = REFUSED_ON_ARRIVAL[case]
    image = make(node.chip)
    assert node.fetch(ID, image) == status
    assert (node.boot(), node.update[:2]) == (OLD, (ID, status))
    assert not node.offer(ID, len(image))
    assert not node.chunk(bytes(4))
    assert node.install(NEXT_ID, node.chip.image(3, 1)) == TRIAL


@on_one_chip
@pytest.mark.parametrize(
    ("make", "status"),
    [
        (lambda chip: flipped(chip.image(3, 1), 600), Status.ALTERED),
        (lambda chip: flipped(chip.image(2, 1), 20), Status.ALTERED),
        (lambda chip: flipped(chip.image(3, 1), -1), Status.OTHER_SIGNER),
        (lambda chip: chip.image(3, 1, key=OTHER_KEY), Status.OTHER_SIGNER),
    ],
    ids=["its program", "its version", "its signature", "another key"],
)
def test_the_bootloader_refuses_with_a_reason(node, make, status):
    assert node.install(ID, make(node.chip)) == OLD
    assert node.update[:2] == (ID, status)
    assert node.records(1)[-2:] == [INSTALL, FAILED]


@on_one_chip
def test_the_bootloader_keeps_the_floor_by_itself(node):
    image = node.chip.image(1, 1)
    node.put(node.chip.slot_bytes, image)
    node.put(node.trailer_at(1), record(OFFERED, ID + len(image).to_bytes(3)) + record(INSTALL))
    assert (node.boot(), node.update.status) == (OLD, Status.OLDER)


def test_an_offer_that_cannot_fit_touches_no_flash(node):
    assert node.offer(ID, node.chip.room + 1)
    assert node.update == (ID, Status.TOO_LARGE, 0)
    assert node.offer(NEXT_ID, 0)
    assert node.update == (NEXT_ID, Status.NOT_AN_IMAGE, 0)
    assert not node.chunk(bytes(4))
    assert node.operations == 0


@on_one_chip
def test_chunks_and_offers_out_of_turn_are_ignored(node):
    assert not node.chunk(bytes(4))
    assert not node.offer(bytes(6), 100)
    assert node.offer(ID, 10)
    before = node.operations
    assert not any(node.chunk(bytes(length)) for length in (0, 3, 9, 11, 12))
    assert not node.offer(ID, 20)
    node.confirm()
    assert (node.update, node.operations) == ((ID, Status.FETCHING, 0), before)


@on_one_chip
def test_a_complete_image_gives_way_to_another_offer_and_an_installing_one_does_not(node):
    node.fetch(ID, node.chip.image(3, 1))
    assert node.fetch(NEXT_ID, node.chip.image(4, 1)) == Status.COMPLETE
    assert node.offer(NEXT_ID, 0)
    assert not node.offer(ID, 100)
    assert (node.boot(), node.report().version) == (TRIAL, Version(4))


@on_one_chip
def test_a_trial_begins_no_transfer(node):
    node.install(ID, node.chip.image(3, 1))
    assert not node.offer(NEXT_ID, 100)
    assert not node.offer(ID, 100)
    assert not node.chunk(bytes(4))


@on_one_chip
@pytest.mark.parametrize(
    ("cause", "status"),
    [
        (ResetCause.CRASH, Status.CRASHED),
        (ResetCause.WATCHDOG, Status.HUNG),
        (ResetCause.TRIAL, Status.UNHEARD),
        (ResetCause.SOFTWARE, Status.RESTARTED),
    ],
)
def test_a_failed_trial_is_reverted_for_good(node, cause, status):
    image = node.chip.image(3, 1)
    node.fetch(ID, image)
    node.offer(ID, len(image))
    assert node.boot(cause) == TRIAL, "that reset was the old program's"
    for next_cause in (cause, ResetCause.POWER_ON):
        assert (node.boot(next_cause), node.update) == (OLD, (ID, status, len(image)))
    assert node.install(NEXT_ID, image) == TRIAL


@on_one_chip
def test_a_trial_is_reverted_after_sixteen_power_cuts(node):
    starts = [node.install(ID, node.chip.image(3, 1))]
    starts += [node.boot(ResetCause(count % 4)) for count in range(16)]
    assert starts == [TRIAL] * 16 + [OLD]
    assert node.update.status == Status.POWER_FAILED


def test_a_fetch_resumes_at_its_last_whole_block(node):
    image = node.chip.image(3, 1, LONG)
    node.fetch(ID, image, until=7500)
    node.boot()
    resumed_at = {"microbit": 7168, "nrf52840-dk": 4096, "nucleo-f4": 6144}[node.chip.board]
    assert node.update == (ID, Status.FETCHING, resumed_at)
    assert node.install(ID, image) == TRIAL


def test_a_full_trailer_keeps_room_for_every_trial_and_the_confirmation(node):
    image = node.chip.image(3, 1, LONG)
    node.fetch(ID, image, until=5000)
    spoil(node, 1, 200 - len(node.records(1)))
    assert node.install(ID, image) == TRIAL
    assert [node.boot() for _ in range(15)] == [TRIAL] * 15
    node.confirm()
    assert node.boot() == NEW


def test_a_fetch_in_a_full_trailer_starts_over_after_a_reset(node):
    image = node.chip.image(3, 1, LONG)
    node.fetch(ID, image, until=5000)
    spoil(node, 1, 200 - len(node.records(1)))
    assert (node.boot(), node.update.status) == (OLD, Status.IDLE)
    assert node.install(ID, image) == TRIAL


@on_one_chip
def test_a_trial_with_no_room_to_confirm_is_reverted(node):
    node.install(ID, node.chip.image(3, 1))
    spoil(node, 1, 232 - len(node.records(1)))
    assert (node.boot(), node.update.status) == (OLD, Status.POWER_FAILED)


@on_one_chip
def test_the_bootloader_makes_a_confirmation_firm(node):
    node.install(ID, node.chip.image(3, 1))
    node.call("cut", 4)
    with pytest.raises(PowerCut):
        node.confirm()
    assert (node.boot(), node.update.status) == (NEW, Status.CONFIRMED)
    assert node.records(1)[-4:] == [TRIED, CONFIRMED, CONFIRMED, FIRM]


@pytest.mark.parametrize("place", ["a word of the image", "OFFERED", "every later record"])
def test_worn_flash_is_named(node, place):
    start, length = {
        "a word of the image": (node.chip.slot_bytes + 600, 4),
        "OFFERED": (node.trailer_at(1), 4),
        "every later record": (node.trailer_at(1) + 16, 4080),
    }[place]
    node.call("wear", start, start + length)
    assert node.fetch(ID, node.chip.image(3, 1)) == Status.FLASH_FAILED
    assert node.boot() == OLD


@on_one_chip
def test_a_trailer_that_cannot_be_erased_is_named(node):
    node.install(ID, node.chip.image(3, 1))
    node.boot(ResetCause.CRASH)
    node.call("wear", node.trailer_at(1) + 32, node.trailer_at(1) + 48)
    assert node.fetch(NEXT_ID, node.chip.image(4, 1)) == Status.FLASH_FAILED


@on_one_chip
def test_no_trial_starts_unrecorded_and_the_node_does_not_restart_for_ever(node):
    image = node.chip.image(3, 1)
    node.fetch(ID, image)
    node.offer(ID, len(image))
    node.call("wear", node.trailer_at(1), 2 * node.chip.slot_bytes)
    assert (node.boot(), node.update.status) == (OLD, Status.COMPLETE)
    node.offer(ID, len(image))
    assert node.update.status == Status.FLASH_FAILED


@on_one_chip
def test_a_trial_goes_on_if_the_flash_does_not_hold_its_confirmation(node):
    node.install(ID, node.chip.image(3, 1))
    node.call("wear", node.trailer_at(1), 2 * node.chip.slot_bytes)
    node.confirm()
    assert node.update.status == Status.ON_TRIAL


@on_one_chip
def test_a_record_steps_over_a_worn_place(node):
    node.install(ID, node.chip.image(3, 1))
    place = node.trailer_at(1) + 16 * len(node.records(1))
    node.call("wear", place, place + 32)
    node.confirm()
    assert node.boot() == NEW


@on_one_chip
def test_damage_to_the_running_image_does_not_let_an_older_one_boot(node):
    node.install(ID, node.chip.image(3, 1))
    node.confirm()
    node.put(node.chip.slot_bytes + 600, b"damage")
    assert node.boot() is None


@on_one_chip
def test_after_damage_to_its_trailer_an_image_confirms_itself_again(node):
    node.put(node.trailer_at(0), bytes(32))
    assert node.boot() == Started(0, on_trial=True)
    node.confirm()
    assert (node.update.status, node.boot()) == (Status.IDLE, OLD)
