"""The course of an update (SPEC section 21), with scripted nodes in virtual time."""

from itertools import pairwise
from unittest.mock import patch

import pytest

from pagelink_gateway.core.update_turns import TURNS_PER_LINK
from pagelink_gateway.errors import UpdateRefused
from pagelink_gateway.events import FirmwareChanged, UpdateChanged, UpdateOutcome
from pagelink_gateway.model import NewNode
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_gateway.store import backup, keys, nodes, update_ends
from pagelink_protocol.firmware_messages import UpdateStatus as Status
from pagelink_protocol.frames import FrameType
from pagelink_protocol.messages import Content
from support.desk import Desk
from support.update_site import on_sqlite
from support.updating_node import release

NEW, LARGE = release(), release(size=8000)
DONE = "done", ""
RAW_READING = Content.RAW, 0, b"r"


def names(count):
    return [f"node-{number}" for number in range(count)]


def hold_to_one_unproven(site):
    def watch():
        if not any(node.status == Status.CONFIRMED for node in site.nodes):
            told = (Status.INSTALLING, Status.ON_TRIAL)
            assert sum(node.status in told for node in site.nodes) <= 1

    site.watch = watch


def most_fetching_at_once(site):
    most = 0
    while not site.update.finished:
        site.step()
        most = max(most, sum(node.status == Status.FETCHING for node in site.nodes))
    return most


def test_a_node_gets_the_image_of_its_other_slot_each_time(site):
    (node,) = site.connect("shed")
    assert site.start(NEW).state == "running"
    update = site.finish()
    assert (update.state, site.outcomes()) == ("done", {"shed": DONE})
    assert update.bytes_done == update.bytes_total == len(NEW[1].data)
    assert node.image == NEW[1].data
    shown = site.status(node)
    assert (shown.firmware.version, shown.firmware.reset_cause) == ("2.0.0", "update")
    assert shown.update == update.nodes[0]
    assert (shown.reboots, shown.lost_is_exact) == (1, True)
    assert site.count("update_images") == 0
    events = site.desk.events
    states = [e.update.state for e in events if isinstance(e, FirmwareChanged) and e.update]
    assert list(dict.fromkeys(states)) == ["waiting", "fetching", "installing", "on trial", "done"]
    assert [e.state for e in events if isinstance(e, UpdateChanged)] == ["running", "done"]
    assert [e.update for e in events if isinstance(e, UpdateOutcome)] == [shown.update]

    assert site.start(NEW).finished
    assert site.outcomes() == {"shed": ("done", "already_runs")}
    site.start(third := release("2.0.1")[::-1])
    assert (site.finish().state, node.image) == ("done", third[1].data)
    assert (site.status(node).reboots, site.status(node).lost_is_exact) == (2, True)
    node.restart()
    site.run_until(lambda: site.status(node).firmware.reset_cause == "power-on")
    assert not site.status(node).lost_is_exact


@on_sqlite
def test_another_build_of_the_running_version_is_not_taken_for_done(site):
    site.connect("shed", version="2.0.0", build_id=b"ours")
    with pytest.raises(UpdateRefused, match=r"another build of 2\.0\.0") as refusal:
        site.start(release(build_id=b"else"))
    assert refusal.value.code == "same_version"
    assert site.start(release(build_id=b"ours")).state == "done"


@on_sqlite
@pytest.mark.parametrize(
    ("node_mtu", "link_mtu", "tag_length", "length"),
    [(256, 256, 16, 228), (32, 256, 12, 8), (256, 63, 16, 32), (64, 256, 12, 40)],
)
def test_a_chunk_fills_the_smaller_mtu(site, node_mtu, link_mtu, tag_length, length):
    line = site.add_line("other", mtu=link_mtu)
    (node,) = site.connect("shed", line=line, mtu=node_mtu, key={"tag_length": tag_length})
    site.start(NEW)
    assert site.finish().state == "done"
    assert {len(chunk.part) for _, chunk in node.chunks[:-1]} == {length}


def test_a_chunk_waits_for_no_commit_and_progress_is_written_each_second(site):
    (node,) = site.connect("shed")
    site.start(LARGE)
    site.run_until(lambda: node.chunks)
    site.desk.core.receive(node.poll(site.desk.now), site.line, node, site.desk.now)
    assert [frame[0] & 0x1F for frame, _ in site.line.in_flight] == [FrameType.CHUNK]
    assert site.desk.core.queued == 0
    seen = set()
    site.watch = lambda: seen.add(site.update.bytes_done)
    site.run(4)
    assert 4 <= len(seen) <= 5
    update = site.update
    expected_s = (update.bytes_total - update.bytes_done) / (228 * 4)
    assert update.seconds_left == update.nodes[0].seconds_left == pytest.approx(expected_s, rel=0.1)
    node.line = None
    site.run(40, step_s=5)
    assert site.update.seconds_left is None


def test_one_node_goes_first_and_then_a_few_at_a_time(site):
    site.connect(*names(7))
    site.start(release(size=4000))
    hold_to_one_unproven(site)
    site.run_until(lambda: any(node.status == Status.CONFIRMED for node in site.nodes))
    assert sum(bool(node.offers) for node in site.nodes) == 1
    assert most_fetching_at_once(site) == TURNS_PER_LINK
    assert site.outcomes() == dict.fromkeys(names(7), DONE)


@pytest.mark.parametrize(
    ("fate", "state", "code"),
    [
        (Status.CRASHED, "reverted", "crashed"),
        (Status.OTHER_SIGNER, "refused", "other_signer"),
        (0x2F, "reverted", "failed"),
    ],
)
def test_it_halts_when_the_first_node_fails_and_a_new_try_has_a_new_id(site, fate, state, code):
    for node in site.connect(*names(3)):
        node.fate = fate
    site.start(NEW)
    update = site.finish()
    (first,) = (node for node in site.nodes if node.offers)
    assert (update.state, update.code) == ("halted", code)
    assert update.reason == f'"{first.name}": {update.nodes[0].reason}'
    others = dict.fromkeys(names(3), ("cancelled", "halted"))
    assert site.outcomes() == others | {first.name: (state, code)}
    assert (site.status(first).firmware.version, site.count("update_images")) == ("1.0.0", 0)
    first.fate = Status.CONFIRMED
    site.start(NEW, [first])
    assert site.finish().state == "done"
    assert len(set(first.offers)) == 2


@on_sqlite
@pytest.mark.parametrize("fate", [Status.HUNG, Status.FLASH_FAILED])
def test_a_later_revert_halts_it_and_a_later_refusal_does_not(site, fate):
    first, second, late = site.connect(*names(3))
    second.line = late.line = None
    site.start(NEW)
    site.run_until(lambda: site.outcomes()[first.name] == DONE)
    second.line, second.fate = site.line, fate
    site.run_until(lambda: second.status == fate)
    site.run(3)
    late.line = site.line
    update = site.finish()
    site.run(100, step_s=5)
    wanted = ("halted", "hung", 0) if fate is Status.HUNG else ("failed", "flash_failed", 1)
    assert (update.state, update.code, late.installs) == wanted


def test_a_first_node_that_falls_silent_while_fetching_loses_its_place(site):
    site.connect(*names(2))
    site.start(LARGE)
    hold_to_one_unproven(site)
    site.run_until(lambda: site.update.bytes_done > 2000)
    silent, other = sorted(site.nodes, key=lambda node: not node.offers)
    silent.line = None
    site.run_until(lambda: other.offers, step_s=1)
    assert site.outcomes()[silent.name] == ("waiting", "")
    silent.line = site.line
    assert site.finish(step_s=1).state == "done"
    assert len(silent.offers) == 1


@on_sqlite
@pytest.mark.parametrize("listens", [True, False])
def test_a_node_that_no_chunk_reaches_does_not_hold_up_the_others(site, listens):
    """At the edge of a radio's range, short frames pass and long ones do not."""
    (far,) = site.connect("far")
    (near,) = site.connect("near", listens=listens, heartbeat_s=50)
    hear, near.line = far.receive, None
    far.receive = lambda frame, now: len(frame) < 100 and hear(frame, now)
    site.start(NEW)
    site.run_until(lambda: far.offers)
    near.line = site.line
    site.run_until(lambda: near.installs, step_s=1)
    far.receive = hear
    assert site.finish(step_s=1).state == "done"
    assert site.outcomes() == {"far": DONE, "near": DONE}


def test_a_first_node_that_falls_silent_on_trial_keeps_it_until_the_update_halts(site):
    site.connect(*names(2))
    site.start(NEW)
    site.run_until(lambda: any(node.installs for node in site.nodes))
    silent, other = sorted(site.nodes, key=lambda node: not node.installs)
    silent.line = None
    for hours, uptime_s, state in (1, 9e9, "running"), (2, 60, "running"), (0, 9e9, "halted"):
        site.run(hours * 3600, step_s=600)
        site.desk.write(update_ends.give_up_on_lost_nodes, site.desk.moment, uptime_s)
        assert site.update.state == state
    assert site.outcomes()[silent.name] == ("silent", "silent")
    assert (site.update.finished, other.offers) == (True, [])


@on_sqlite
def test_nodes_that_have_gone_do_not_hold_up_one_that_is_there(site):
    *gone, there = site.connect(*names(20))
    for node in gone:
        node.line = None
    site.start(NEW)
    site.run_until(lambda: there.installs, within_s=30)


@on_sqlite
def test_sleepers_hear_with_their_next_uplink(site):
    site.connect(*names(2), listens=False, heartbeat_s=100)
    site.start(NEW)
    site.run(90, step_s=5)
    assert site.line.sent[-1][0] < site.desk.now - 90
    assert site.finish(step_s=1).state == "done"


@on_sqlite
def test_a_paced_link_has_one_transfer_and_half_of_its_frames_to_spare(site):
    line = site.add_line("lora", pace_s=14)
    site.connect(*names(3), line=line, heartbeat_s=3600)
    line.sent.clear()
    site.start(NEW)
    site.watch = lambda: fetching.append(sum(n.status == Status.FETCHING for n in site.nodes))
    fetching = []
    assert site.finish(within_s=2000, step_s=2).state == "done"
    assert max(fetching) == 1
    for node in site.nodes:
        assert min(later - earlier for (earlier, _), (later, _) in pairwise(node.chunks)) >= 28
    polls = [at for at, kind in line.sent if kind is FrameType.POLL]
    assert min(later - earlier for earlier, later in pairwise(polls)) >= 28


def test_readings_and_commands_flow_during_a_transfer(site):
    (node,) = site.connect("shed")
    site.start(LARGE)
    site.run_until(lambda: node.chunks)
    command = site.desk.queue(b"go")
    site.run(2)
    node.readings.append(RAW_READING)
    site.run(2)
    assert (site.desk.command(command).state, len(site.desk.readings())) == ("done", 1)
    assert site.outcomes() == {"shed": ("fetching", "")}


def test_it_outlives_loss_and_restarts_of_nodes_and_gateway(site):
    site.connect(*names(3))
    site.start(release(size=3000))
    hold_to_one_unproven(site)
    site.loss = 0.2
    for _ in range(12):
        site.run(5, step_s=0.5)
        site.random.choice([site.desk, *site.nodes]).restart()
    assert site.finish(within_s=900, step_s=0.5).state == "done"
    assert [(node.installs, len(node.offers)) for node in site.nodes] == [(1, 1)] * 3


@pytest.mark.parametrize(
    ("fate", "state"), [(Status.CONFIRMED, "done"), (Status.UNHEARD, "halted")]
)
def test_an_outcome_from_while_the_gateway_was_down_is_learnt(site, fate, state):
    (node,) = site.connect("shed")
    site.start(NEW)
    site.run_until(lambda: node.status == Status.INSTALLING)
    node.line = None
    node.start_trial()
    if fate is Status.CONFIRMED:
        node.status = fate
    else:
        node.revert(fate)
    site.desk.restart()
    node.line = site.line
    assert (site.finish().state, node.installs) == (state, 1)


def test_a_cancel_installs_nothing_and_the_next_update_resumes(site):
    (node,) = site.connect("shed")
    site.start(NEW)
    site.run_until(lambda: node.status == Status.COMPLETE)
    site.cancel()
    site.run(100, step_s=5)
    assert (site.update.state, site.update.finished, node.status) == (
        "cancelled",
        True,
        Status.COMPLETE,
    )
    assert site.count("update_images") == 0
    chunks = len(node.chunks)
    site.start(NEW)
    assert site.finish().state == "done"
    assert (len(node.offers), len(node.chunks)) == (1, chunks)


@on_sqlite
def test_a_cancel_stops_the_chunks(site):
    (node,) = site.connect("shed")
    site.start(LARGE)
    site.run_until(lambda: node.chunks)
    site.cancel()
    site.run(20, step_s=1)
    assert len(node.chunks) <= 2


def test_a_node_on_trial_outlasts_a_cancel_and_a_new_start_joins_its_update(site):
    site.connect(*names(2))
    first_id = site.start(NEW).id
    hold_to_one_unproven(site)
    site.run_until(lambda: site.update.states["on trial"])
    site.cancel()
    assert (site.update.state, site.update.finished) == ("cancelled", False)
    site.add("late")
    update = site.start(NEW)
    assert (update.id, update.state, update.states["on trial"]) == (first_id, "running", 1)
    assert site.finish().states["done"] == 3


@pytest.mark.parametrize(
    ("flashed", "outcome"),
    [
        ({"version": "1.5.0"}, DONE),
        ({"version": "2.0.0"}, ("done", "already_runs")),
        ({"version": "2.0.0", "has_slots": False}, ("done", "already_runs")),
        ({"version": "3.0.0"}, ("refused", "older")),
        ({"has_slots": False}, ("refused", "no_signing_key")),
        ({"reports": False}, ("refused", "not_updatable")),
    ],
)
@pytest.mark.parametrize("status", [Status.FETCHING, Status.ON_TRIAL], ids=lambda s: s.name)
@on_sqlite
def test_a_node_that_is_flashed_by_wire_is_judged_afresh(site, status, flashed, outcome):
    (node,) = site.connect("shed", slot=1)
    site.start(NEW)
    site.run_until(lambda: node.status == status)
    node.flash(**flashed)
    site.finish()
    assert site.outcomes() == {"shed": outcome}
    assert node.image == (NEW[1].data if outcome == DONE else b"")


def test_a_node_that_had_not_reported_is_checked_when_it_does(site):
    site.add("gate", board="nucleo-f4")
    site.add("shed")
    assert site.start(NEW).states["waiting"] == 2
    assert (site.finish().state, site.update.code) == ("failed", "other_board")
    assert site.outcomes() == {"gate": ("refused", "other_board"), "shed": DONE}


def test_a_node_that_is_removed_or_made_one_way_leaves_its_update(site):
    site.connect("gate", "shed")
    site.start(NEW)
    site.desk.write(nodes.remove, "gate")
    sender = site.desk.add_key("shed", one_way=True)
    site.desk.write(keys.note_heard, sender.node_id, 2)
    site.desk.write(update_ends.give_up_on_lost_nodes, site.desk.moment, 0)
    wanted = {"gate": ("cancelled", "removed"), "shed": ("refused", "not_updatable")}
    assert (site.outcomes(), site.update.finished, site.count("update_images")) == (wanted, True, 0)


def test_two_gateways_try_one_node_between_them(site, location):
    site.desks.append(Desk(location))
    far = site.add_line("far", site.desks[1])
    site.connect("a", "b")
    site.connect("c", "d", line=far)
    site.start(release(size=3000))
    hold_to_one_unproven(site)
    site.run_until(lambda: site.update.bytes_done > 1000)
    (first,) = (node for node in site.nodes if node.offers)
    first.line = far if first.line is site.line else site.line
    assert site.finish(step_s=0.5).states["done"] == 4
    assert len(first.offers) == 1
    for desk in site.desks:
        desk.commit()
        assert sum(isinstance(event, UpdateOutcome) for event in desk.events) == 4


def test_a_restore_revives_no_update_and_no_earlier_outcome(site, tmp_path):
    (node,) = site.connect("shed")
    node.fate = Status.CRASHED
    site.start(NEW)
    site.run_until(lambda: node.chunks)
    backup.back_up(site.desk.db, tmp_path / "backup.db")
    site.finish()
    backup.restore(site.desk.db, tmp_path / "backup.db")
    site.run(100, step_s=2)
    assert (site.update.state, site.outcomes()) == ("halted", {"shed": ("cancelled", "restored")})
    assert (len(node.offers), site.count("update_images")) == (1, 0)
    node.fate = Status.CONFIRMED
    assert site.start(NEW).id == 2
    assert site.finish().state == "done"
    assert len(set(node.offers)) == 2


@on_sqlite
def test_after_a_restore_a_node_on_trial_does_not_count_as_done(site, tmp_path):
    (node,) = site.connect("shed")
    node.fate, node.trial_s = Status.CRASHED, 30
    site.start(NEW)
    backup.back_up(site.desk.db, tmp_path / "backup.db")
    site.run_until(lambda: site.update.states["on trial"])
    backup.restore(site.desk.db, tmp_path / "backup.db")
    site.step()
    node.restart()
    site.run(3)
    assert site.status(node).firmware.version == "2.0.0"
    site.start(NEW)
    site.finish()
    assert site.outcomes() == {"shed": ("reverted", "crashed")}


def test_a_transfer_costs_the_store_no_more_in_an_update_of_10_000_nodes(site):
    def rows_read(others):
        (node,) = site.connect(f"with-{others}")
        site.desk.write(nodes.add_all, [NewNode(name) for name in names(others)], site.desk.now)
        site.start(NEW, [node, *map(NewNode, names(others))])
        site.step()
        db, counts = site.desk.db, []
        with patch.object(db, "rows", lambda *query: count(type(db).rows(db, *query), counts)):
            site.run_until(lambda: node.status == Status.CONFIRMED)
            site.run(2)
        assert (site.update.states["done"], site.update.states["waiting"]) == (1, others)
        return sum(counts)

    def count(rows, counts):
        counts.append(len(rows))
        return rows

    assert rows_read(0) * 1.2 > rows_read(9999)
    site.cancel()
    assert (site.update.finished, site.update.states["cancelled"]) == (True, 9999)


def test_retention_deletes_only_updates_that_have_ended(site):
    (node,) = site.connect("shed")
    site.start(NEW)
    site.finish()
    site.start(release("3.0.0"), [site.add("gate")])
    for age_s, left in (60, 2), (-60, 1):
        with site.desk.db.writing():
            update_ends.prune(site.desk.db, site.desk.now - age_s)
        assert site.count("updates") == site.count("update_nodes") == left
    assert (site.status(node).update, site.status(node).firmware.version) == (None, "2.0.0")


@pytest.mark.parametrize("fate", [Status.CONFIRMED, Status.CRASHED], ids=lambda s: s.name)
def test_the_schema_follows_the_image_that_runs(site, tmp_path, fate):
    def schema(field):
        proto = tmp_path / f"{field}.proto"
        proto.write_text(f'syntax = "proto3"; message Reading {{ uint32 {field} = 1; }}')
        return compile_schema(proto)

    def send_in(status):
        site.run_until(lambda: node.status == status)
        node.readings.append((Content.PROTOBUF, 0, b"\x08\x07"))
        site.run_until(lambda: not node.readings)

    (node,) = site.connect("shed", key={"schema": schema("old")})
    node.fate = fate
    site.start(NEW, schema=schema("new"))
    for status in (Status.FETCHING, Status.ON_TRIAL, fate):
        send_in(status)
    last = "new" if fate is Status.CONFIRMED else "old"
    assert site.desk.values() == [{"old": 7}, {"new": 7}, {last: 7}]
