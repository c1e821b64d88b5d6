"""SPEC sections 20 and 21 in the C link, over the real updater and bootloader in modelled flash."""

from itertools import groupby, pairwise
from random import Random

import pytest

from pagelink_gateway.model import ImageFile
from pagelink_gateway.store import releases, update_start
from pagelink_protocol import messages
from pagelink_protocol.firmware_messages import (
    Chunk,
    FirmwareReport,
    Offer,
    ResetCause,
    UpdateStatus,
)
from pagelink_protocol.frames import FrameType, direction_of
from pagelink_protocol.framing import encode_frame
from pagelink_protocol.versions import Version
from support.backlog_node import SMALL_FLASH, BacklogNode
from support.desk_node import kind_of
from support.host_node import Status
from support.keyed_gateway import key_records, secret_identity
from support.scripted_gateway import identity_for
from support.updatable_node import UPDATABLE, Flash, Line, UpdatableLine, image_for

FIRMWARE, UPDATE, HEARTBEAT = FrameType.FIRMWARE, FrameType.UPDATE, FrameType.HEARTBEAT
NEW = image_for(1, "1.1.0")
LONG = image_for(1, "1.1.0", 6000)
REPORT = FirmwareReport(Version(1, 2, 772), "the longest name for ä")
NARROWEST = {"identity": identity_for(tag_length=12), "mtu": 32}
# This link has nothing else, so it also shows that updates lean on no other extension.
SECRET = {"identity": secret_identity(), "extensions": {"UPDATES"}}


def reporting(**options):
    line = Line(**options)
    line.node.fit_report(REPORT.encode(), ResetCause.WATCHDOG)
    return line.boot()


def losing(*kinds):
    return lambda frame: [] if kind_of(frame) in kinds else [1]


def fetching(image=LONG, **options):
    line = UpdatableLine(**options)
    line.gateway.offer(image)
    line.run_until(lambda: line.flash.transfer.offset > 0)
    return line


def on_trial(**options):
    line = UpdatableLine(**options)
    line.fetch(NEW)
    line.restart()
    assert line.status == UpdateStatus.ON_TRIAL
    return line


@pytest.mark.parametrize(
    ("options", "lengths"),
    [({}, [29]), (NARROWEST, [10, 10, 9]), ({"mtu": 256, "gateway_mtu": 40}, [10, 10, 9])],
    ids=["usual", "narrowest", "narrow gateway"],
)
def test_the_report_goes_ahead_of_the_first_reading(options, lengths):
    line = reporting(**options)
    line.send(b"first")
    line.run_until(lambda: line.node.drained)
    assert line.kinds()[3:] == [FIRMWARE] * len(lengths) + [FrameType.READING]
    assert [len(each.part) for each in line.gateway.parts] == lengths
    assert {each.reset_cause for each in line.gateway.parts} == {ResetCause.WATCHDOG}
    assert line.gateway.report == REPORT
    assert messages.Extension.REPORT in line.gateway.state.extensions


def test_a_gateway_that_never_asks_gets_its_readings():
    line = reporting()
    line.gateway.asks_for_report = False
    line.send(b"first")
    line.run_until(lambda: line.node.drained)
    assert (line.gateway.readings, FIRMWARE in line.kinds()) == ([b"first"], False)


def test_settings_with_no_report_and_no_updater_claim_and_obey_neither():
    line = Line().boot()
    line.gateway.offer(NEW)
    line.send(b"first")
    line.run(100_000)
    assert messages.Extension.REPORT not in line.gateway.state.extensions
    assert not {FIRMWARE, UPDATE} & set(line.kinds())
    assert line.node.drained


def test_an_owed_report_keeps_the_power_on_and_starts_again_in_the_next_session():
    line = reporting(**NARROWEST)
    line.run_until(lambda: line.gateway.parts)
    line.delays = losing(FIRMWARE)
    while line.node.connected:
        assert not line.node.drained
        line.run(10)
    line.delays = losing()
    line.run_until(lambda: line.node.connected and line.node.drained)
    assert [each.position for each in line.gateway.parts] == [0, 0, 10, 20]
    assert line.gateway.report == REPORT


def test_a_late_ack_of_one_part_does_not_confirm_the_next():
    line = reporting(**NARROWEST)
    line.run_until(lambda: line.gateway.parts)
    line.delays = losing(FIRMWARE)
    line.run(50)
    line.node.poll(line.now, line.gateway.seal(FrameType.ACK, messages.pack_ack(0, FIRMWARE, 0)))
    line.delays = losing()
    line.run_until(lambda: line.node.drained)
    assert [each.position for each in line.gateway.parts] == [0, 10, 20]


@pytest.mark.parametrize(
    "options",
    [{}, NARROWEST, SECRET, {"sleeps": True}, {"mtu": 256, "gateway_mtu": 40}],
    ids=["usual", "narrowest", "forward-secret", "sleeping", "narrow gateway"],
)
def test_a_whole_update(options):
    line = on_trial(**options)
    line.run_until(lambda: line.gateway.status == UpdateStatus.CONFIRMED)
    assert line.holds(NEW)
    told = [status for status, _ in groupby(each.status for each in line.gateway.updates)]
    assert told == list(UpdateStatus)[:6]
    report = line.gateway.report
    assert (str(report.version), report.update_facts.running_slot) == ("1.1.0", 1)
    assert line.gateway.parts[-1].reset_cause == ResetCause.UPDATE
    line.run_until(lambda: line.node.drained, 1000)


@pytest.mark.parametrize("seed", range(8))
def test_loss_replay_and_reordering_put_no_byte_in_the_wrong_place(seed):
    """The gateway also changes its mind, so old answers are about another image."""
    line, random = UpdatableLine(sleeps=seed == 7), Random(seed)
    line.delays = lambda frame: [
        random.choice([1, 1, 1, 5, 300, 700, 2000])
        for _ in range(random.choice([0, 1, 1, 1, 2, 3]))
    ]
    images, made = {}, []

    def holds_a_prefix():
        transfer_id, _, offset = line.flash.transfer
        assert line.holds(images.get(transfer_id, b"")[:offset])
        if line.now > 3000 * len(made) and line.node.queued_bytes < 60:
            made.append(len(made).to_bytes(2))
            assert line.send(made[-1]) is Status.OK
        return transfer_id == line.gateway.transfer_id and offset > 500

    for version in ("1.1.0", "1.2.0", "1.3.0"):
        line.gateway.offer(image_for(1, version))
        images[line.gateway.transfer_id] = line.gateway.image
        line.run_until(holds_a_prefix, 3_600_000)
    line.run_until(lambda: holds_a_prefix() and line.flash.awaits_restart, 3_600_000)
    assert line.holds(line.gateway.image)
    assert line.gateway.readings == made


def test_an_answer_to_an_earlier_update_is_ignored_and_one_to_an_earlier_try_is_not():
    line = fetching()
    line.delays = losing(UPDATE)
    line.run(10)
    before, first_try = line.flash.transfer, len(line.up) - 2  # HELLO has no number
    line.run_until(lambda: len(line.up) > first_try + 3)

    def hear(kind, answer):
        line.node.poll(line.now, line.gateway.seal(kind, answer.encode()))

    hear(FrameType.CHUNK, Chunk(first_try - 1, 0, b"late"))
    hear(FrameType.OFFER, Offer(first_try - 1, b"others", 2000))
    hear(FrameType.ACK, messages.Ack(0, UPDATE, first_try - 1))
    assert (line.flash.transfer, line.node.waiting) == (before, True)
    for _ in range(2):
        hear(FrameType.CHUNK, Chunk(first_try, 0, b"once"))
    assert line.flash.transfer.offset == before.offset + 4


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        (FrameType.CHUNK, lambda update: Chunk(0xFFFFFF, 0, b"odd")),
        (FrameType.OFFER, lambda update: Offer(0xFFFFFF, update.transfer_id, 5)),
    ],
    ids=["odd chunk", "offer before the end"],
)
def test_an_answer_that_changes_nothing_is_not_drawn_again_at_once(kind, answer, monkeypatch):
    line = fetching()
    monkeypatch.setattr(line.gateway, "_answer_to", lambda update: (kind, answer(update)))
    since, before = len(line.up), line.flash.transfer
    line.run(100_000)
    assert line.kinds(since) == [UPDATE, HEARTBEAT, UPDATE]
    assert line.flash.transfer == before


def test_30_kb_take_at_most_twice_their_bare_time_at_115200_baud():
    """Each frame takes its time on the wire, and 2 ms more for the far end to read it."""
    line, image = UpdatableLine(mtu=256), image_for(1, "1.1.0", 30 * 1024)
    line.delays = lambda frame: [2 + -(-len(encode_frame(frame)) * 10_000 // 115_200)]
    line.fetch(image)
    bare_ms = len(image) * 10_000 / 115_200
    assert bare_ms < line.now - line.times_of(UPDATE)[0] < 2 * bare_ms


def test_a_sleeping_node_rests_with_its_receiver_off_and_wakes_for_the_next_chunk():
    line = UpdatableLine(sleeps=True, heartbeat_s=3600)
    line.gateway.rest = 3
    line.gateway.offer(NEW)
    line.run_until(lambda: line.flash.transfer.offset > 0)
    assert (line.node.listening, line.node.drained) == (False, False)
    line.send(b"meanwhile")
    line.run_until(lambda: line.gateway.readings, 1000)
    line.run_until(lambda: line.status == UpdateStatus.COMPLETE)
    gaps = [later - earlier for earlier, later in pairwise(line.times_of(UPDATE)[1:])]
    assert 9000 < min(gaps) <= max(gaps) < 9100


def test_readings_that_never_pause_and_a_transfer_share_the_line():
    line = fetching()
    since = len(line.up)
    while len(line.up) < since + 50:
        line.send(bytes(30))
        line.run(1)
    turns = [at for at, kind in enumerate(line.kinds(since)) if kind is UPDATE]
    assert len(turns) >= 9
    assert {later - earlier for earlier, later in pairwise(turns)} == {5}


def test_a_transfer_puts_off_no_heartbeat():
    line = UpdatableLine(heartbeat_s=2)
    line.delays = lambda frame: [50]
    line.fetch(LONG)
    gaps = [later - earlier for earlier, later in pairwise(line.times_of(HEARTBEAT))]
    assert len(gaps) > 5
    assert max(gaps) < 2400


def test_a_poll_outlasts_the_answer_to_an_update():
    line = fetching()
    since = len(line.up)
    line.run_until(lambda: len(line.up) > since)
    line.node.poll(line.now, line.gateway.seal(FrameType.POLL, b""))
    line.run_until(lambda: len(line.up) == since + 3)
    assert line.kinds(since) == [UPDATE, HEARTBEAT, UPDATE]


def test_a_command_runs_in_a_transfer():
    line = fetching()
    line.gateway.command({0: 1})
    line.send(b"fetches the command")
    line.run_until(lambda: line.gateway.results, 200)
    assert line.status == UpdateStatus.FETCHING


def test_a_node_that_is_told_to_wait_may_lose_power_and_resumes_when_it_is_asked():
    line = fetching()
    line.run_until(lambda: line.node.drained or line.flash.transfer.offset > 2500)
    assert not line.node.drained
    line.gateway.says_wait, since = True, len(line.up)
    line.run(30_000)
    assert (line.kinds(since), line.node.drained) == ([UPDATE], True)
    line.gateway.says_wait, told = False, len(line.gateway.updates)
    line.restart(ResetCause.POWER_ON)
    line.run_until(lambda: line.flash.awaits_restart)
    assert line.gateway.updates[told].offset == 2048
    assert line.holds(LONG)


def test_a_gateway_that_goes_in_a_transfer_does_not_keep_the_power_on():
    line = fetching()
    line.gateway.answering = False
    line.run_until(lambda: line.node.drained, 30_000)
    assert line.status == UpdateStatus.FETCHING


def test_a_refusal_is_told_once():
    line = UpdatableLine()
    line.gateway.offer(image_for(1, "1.1.0", board="another"))
    line.run_until(lambda: line.gateway.status == UpdateStatus.OTHER_BOARD)
    since = len(line.up)
    line.run(100_000)
    assert (line.kinds(since), line.flash.awaits_restart) == ([HEARTBEAT], False)


@pytest.mark.parametrize("options", [{}, {"sleeps": True, "trial_s": 25}])
def test_a_trial_ends_at_the_first_ack_after_its_time(options):
    line = on_trial(**options)
    began, trial_ms = line.now, 1000 * options.get("trial_s", 10)
    line.gateway.image = None  # so nothing asks for an UPDATE
    since = len(line.up)
    line.run(3000)
    line.send(b"early")
    line.run_until(lambda: line.node.drained)
    assert line.status == UpdateStatus.CONFIRMED
    assert trial_ms < line.now - began < trial_ms + 100
    assert line.kinds(since)[-2:] == [FrameType.READING, HEARTBEAT]


def test_neither_a_handshake_nor_a_replayed_or_forged_ack_ends_a_trial():
    line, heard = on_trial(), []
    line.delays = lambda frame: heard.append(frame) or [1]
    line.run(9000)
    acks = [frame for frame in heard if kind_of(frame) is FrameType.ACK]
    line.delays = losing(HEARTBEAT, UPDATE)
    line.run(1200)
    sound = line.gateway.seal(FrameType.ACK, messages.pack_ack(0, HEARTBEAT, 0))
    for frame in (*acks, sound[:-1] + bytes([sound[-1] ^ 1])):
        line.node.poll(line.now, frame)
    since = len(line.up)
    line.run(100_000)
    assert line.kinds(since).count(FrameType.STATE) > 1
    assert (line.status, line.node.drained) == (UpdateStatus.ON_TRIAL, False)
    line.restart(ResetCause.TRIAL)
    line.delays = losing()
    line.run_until(lambda: line.gateway.status == UpdateStatus.UNHEARD)
    assert str(line.gateway.report.version) == "1.0.0"


def test_every_try_of_an_update_is_the_same_when_the_trial_time_ends_between_them():
    line = on_trial(trial_s=2)
    told = len(line.gateway.updates)
    line.delays = lambda frame: [] if direction_of(frame) and line.kinds()[-1] is UPDATE else [1]
    line.run_until(lambda: len(line.gateway.updates) == told + 4)
    line.delays = losing()
    line.run(5000)
    assert line.times_of(UPDATE)[told + 4] - line.times_of(FrameType.HELLO)[-1] > 2000
    assert [each.status for each in line.gateway.updates[told:]] == [4] * 5 + [5]


def test_a_confirmation_that_the_flash_does_not_hold_floods_nothing():
    line = on_trial()
    line.flash.chips[1].dead_to = line.flash.chips[1].bytes
    line.run(5000)
    since = len(line.up)
    line.run(100_000)
    assert line.status == UpdateStatus.ON_TRIAL
    assert line.kinds(since) == [HEARTBEAT, UPDATE] * 2


def test_keys_are_rotated_only_after_a_trial():
    line = on_trial(**SECRET)
    line.gateway.rotate()
    line.run_until(lambda: line.status == UpdateStatus.CONFIRMED)
    assert FrameType.KEY_REQUEST not in line.kinds()
    line.run_until(lambda: line.gateway.has_settled, 10_000)


def test_older_keys_are_erased_only_after_a_trial():
    def keys_held():
        return len(key_records(line.node.key_memory, SECRET["identity"])[-1].keys)

    line = UpdatableLine(**SECRET)
    line.gateway.lets_erase = False
    line.gateway.rotate()
    line.fetch(NEW)
    line.restart()
    line.gateway.lets_erase = True
    line.run(9900)
    assert (line.node.connected, keys_held()) == (True, 2)
    line.run_until(lambda: line.gateway.has_settled, 1000)
    assert keys_held() == 1


def complete(**options):
    line = UpdatableLine(**options)
    line.gateway.says_install = False
    line.gateway.offer(NEW)
    line.run_until(lambda: line.status == UpdateStatus.COMPLETE and line.node.drained)
    assert not line.flash.awaits_restart
    line.gateway.says_install = True
    return line


def installing(**options):
    line = complete(**options)
    line.node.poll(line.now, line.gateway.seal(FrameType.POLL, b""))
    line.run_until(lambda: line.status == UpdateStatus.INSTALLING)
    return line


def test_a_restart_waits_for_gathered_readings_the_loss_count_and_the_status():
    line = installing(gather_readings=10)
    line.send(b"gathered")
    assert line.send(bytes(200)) is Status.TOO_LONG
    line.run_until(lambda: line.flash.awaits_restart, 1000)
    gateway = line.gateway
    assert (gateway.readings, gateway.lost, gateway.status) == ([b"gathered"], 1, 3)


def test_a_restart_waits_for_a_result():
    line = installing()
    line.gateway.command({0: 1})
    line.send(b"fetches the command")
    line.delays = losing(FrameType.RESULT)
    line.run_until(lambda: line.flash.awaits_restart or line.kinds().count(FrameType.RESULT) > 8)
    line.delays = losing()
    line.run_until(lambda: line.flash.awaits_restart)
    assert line.gateway.results == [0]


def test_a_restart_waits_until_an_unconfirmed_reading_has_left():
    line = installing()
    line.run_until(lambda: line.flash.awaits_restart)
    line.send(b"last", confirmed=False)
    line.run_until(lambda: line.flash.awaits_restart, 1000)
    assert (
        line.now - line.times_of(FrameType.READING_UNCONFIRMED)[0] == 6
    )  # the longest frame's time


def test_a_restart_waits_for_a_gateway_only_if_a_reading_does():
    idle, busy = installing(), installing()
    busy.send(b"unheard")
    idle.gateway.answering = busy.gateway.answering = False
    idle.run_until(lambda: idle.flash.awaits_restart, 20_000)
    assert idle.kinds()[-6:] == [UPDATE] * 6
    busy.run_until(lambda: busy.flash.awaits_restart or busy.now > 300_000)
    busy.gateway.answering = True
    busy.run_until(lambda: busy.flash.awaits_restart)
    assert busy.gateway.readings == [b"unheard"]


def test_readings_that_never_pause_do_not_put_off_a_restart_for_ever():
    line, taken, refused = installing(), [], []

    def reads_on():
        if line.flash.awaits_restart:
            return True
        payload = (len(taken) + len(refused)).to_bytes(30)
        (refused if line.send(payload) else taken).append(payload)
        return False

    line.run_until(reads_on, 5000)
    assert line.gateway.readings == taken
    # Those of the last heartbeat's round trip are left for the next boot to report.
    assert 0 < line.flash.losses_at_restart == len(refused) - line.gateway.lost


def test_readings_that_are_saved_before_a_restart_arrive_after_it(sqlite):
    rig = BacklogNode(sqlite, SMALL_FLASH, extensions=UPDATABLE).connect()
    rig.drain()
    rig.gateway_is_up = False
    rig.read_for(3, interval_ms=100)
    Flash(rig.node).save_readings()
    rig.reset()
    rig.recover()
    assert rig.check_account() == 3


@pytest.mark.parametrize(("gateway_stays", "mtu"), [(True, 4096), (False, 4096), (True, 60)])
def test_the_real_gateway_updates_a_node_that_reads_on_into_its_backlog(gateway_stays, mtu, sqlite):
    """A gateway whose MTU is below the node's takes no readings of an earlier boot."""
    rig = BacklogNode(sqlite, SMALL_FLASH, extensions=UPDATABLE)
    rig.desk.mtu, flash = mtu, Flash(rig.node)
    flash.start_image()
    rig.reset()
    rig.outage(20, interval_ms=1000)
    rig.recover()
    files = [ImageFile(f"slot{slot}.bin", image_for(slot, "1.1.0")) for slot in (0, 1)]
    rig.desk.write(update_start.start, ["shed"], *releases.read_release(files), None, rig.desk.now)
    rig.carries = lambda frame: flash.transfer.status != UpdateStatus.INSTALLING
    while flash.transfer.status != UpdateStatus.INSTALLING:
        assert len(rig.made) < 500
        rig.read_for(1, interval_ms=50)
    rig.carries, rig.gateway_is_up = lambda frame: True, gateway_stays
    rig.run_until(lambda: flash.awaits_restart or not gateway_stays, 20_000)
    for _ in range(3):
        rig.read()
    rig.run_until(lambda: flash.awaits_restart, 20_000)
    stored_before = len(rig.payloads())
    flash.start_image(ResetCause.UPDATE)
    rig.reset()
    rig.recover()
    assert rig.check_account() == len(rig.made)
    # What comes after the restart is read with the new program's schema.
    assert (stored_before == len(rig.made)) == gateway_stays
    assert (rig.desk.status.firmware.version, rig.desk.status.update.state) == ("1.1.0", "done")
