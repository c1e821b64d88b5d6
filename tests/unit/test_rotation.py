"""Rotation between the Python node and the gateway's core, on each real store in virtual time."""

import asyncio
import json
import time
from contextlib import closing

import pytest

from pagelink_gateway.core.key_news import TURNS_PER_LINK
from pagelink_gateway.events import KeyRotated
from pagelink_gateway.model import NewNode
from pagelink_gateway.runtime.rotation_schedule import BURST, RotationSchedule
from pagelink_gateway.store import backup, nodes, rotation
from pagelink_gateway.store.worker import Worker
from pagelink_protocol.frames import FrameType, claimed_node_id
from pagelink_protocol.identity import Identity
from pagelink_protocol.key_messages import KeyRequest
from pagelink_protocol.keys import RootKey
from pagelink_protocol.node import Node
from support.desk import Desk
from support.desk_node import kind_of
from support.processes import pagelink
from support.rotating_board import Board

DAY = 86_400.0


@pytest.fixture
def board(desk, location):
    return Board(desk, location)


@pytest.fixture
def one_desk(sqlite):
    desk = Desk(sqlite)
    with closing(desk.db):
        yield desk


def test_the_old_key_is_refused_at_once_and_erased_after_a_backup(board, tmp_path):
    (old,) = board.held
    board.rotate()
    assert board.shown["rotation"] == "waiting"
    board.run()
    _, new = board.held
    assert board.valid == [new]
    assert KeyRotated("shed", old, new) in board.desk.events
    board.run(100)
    assert (board.held, board.shown["rotation"]) == ([old, new], "awaiting backup")
    board.command("backup", tmp_path / "backup.db")
    assert board.shown["rotation"] == "erasing"
    board.run()
    assert (board.held, board.shown["rotation"]) == ([new], "done")
    assert board.delivers()
    assert board.desk.status.drops == {}


def test_a_long_key_with_a_short_tag_rotates_and_is_erased_when_asked(one_desk, sqlite):
    board = Board(one_desk, sqlite, key_bits=256, tag_length=12)
    (old,) = board.held
    board.rotated("--erase-now")
    assert board.held == board.valid != [old]
    assert board.shown["keys"][0].items() >= {"key_bits": 256, "tag_length": 12}.items()


def test_a_node_that_sleeps_hears_with_its_next_reading(one_desk, sqlite):
    board = Board(one_desk, sqlite)
    board.boot(listens=False)
    board.rotate()
    board.rotate()
    board.run(10)
    assert (len(board.held), len(board.valid)) == (1, 2)
    assert board.delivers()
    assert board.valid == board.held[1:]


def test_a_key_that_was_not_offered_is_not_sent(one_desk, sqlite):
    board = Board(one_desk, sqlite)
    sealer = board.node._session.sealer

    def ask(position):
        return one_desk.deliver(sealer.seal(FrameType.KEY_REQUEST, KeyRequest(position).encode()))

    assert ask(0) == []
    board.rotate()
    one_desk.commit()
    assert ask(16) == []
    assert list(map(kind_of, ask(8))) == [FrameType.KEY_PART]
    assert (one_desk.status.drops, board.shown["rotation"]) == ({"malformed": 2}, "sent")


def interrupt_after(board, frames):
    """Whether the rotation had more frames than that. The answer to the last is lost."""
    desk, answers = board.desk, board.desk.commit()
    for _ in range(frames):
        for answer in answers:
            board.node.receive(answer, desk.now)
        if (frame := board.node.poll(desk.now)) is None:
            return False
        answers = desk.deliver(frame)
    return True


@pytest.mark.parametrize("mishap", ["kill", "power cut", "restore", "exact restore"])
def test_a_mishap_at_any_frame_leaves_a_shared_key(one_desk, sqlite, mishap, tmp_path):
    board, frames, interrupted = Board(one_desk, sqlite), 0, True
    while interrupted:
        saved = tmp_path / f"{frames}.db"
        backup.confirm(one_desk.db, backup.back_up(one_desk.db, saved))
        board.run()
        (old,) = board.held
        # Only an operator who gives up that safety can lose a node by an exact restore.
        board.rotate(*["--erase-now"] * (mishap != "exact restore"))
        interrupted, frames = interrupt_after(board, frames), frames + 1
        if mishap == "kill":
            one_desk.restart()
        elif mishap == "power cut":
            board.boot()
        else:
            backup.restore(one_desk.db, saved, exact=mishap == "exact restore")
        assert board.delivers()
        board.run(30)
        if mishap == "exact restore":
            assert board.valid == [old]
            board.rotated("--erase-now")
        assert board.held == board.valid != [old]
    assert frames > 8


def test_the_latest_backup_serves_after_any_number_of_rotations(one_desk, sqlite, tmp_path):
    board = Board(one_desk, sqlite)
    kept = board.rotated()
    board.command("backup", tmp_path / "backup.db")
    for _ in range(2):
        for _ in range(3):
            board.rotated()
        assert kept not in board.valid
        board.command("restore", tmp_path / "backup.db", "--exact")
        assert board.delivers()
        assert board.valid == [kept]


def test_a_restore_keeps_the_newer_key_and_counts_as_no_backup_of_it(board, tmp_path):
    board.command("backup", tmp_path / "backup.db")
    old, new = board.held[0], board.rotated()
    assert f'{new} of "shed" is not in the backup' in board.command(
        "restore", tmp_path / "backup.db"
    )
    assert board.delivers()
    assert (board.held, board.valid) == ([old, new], [new])
    assert board.shown["retired_keys"] == [old]


def test_a_backup_vouches_only_for_the_keys_that_it_holds(board, tmp_path):
    db = board.desk.db
    too_early = backup.back_up(db, tmp_path / "early.db")
    board.rotated()
    before_restore = backup.back_up(db, tmp_path / "late.db")
    backup.confirm(db, too_early)
    backup.restore(db, tmp_path / "early.db")
    backup.confirm(db, before_restore)
    assert board.delivers()
    assert len(board.held) == 2


def test_a_wiped_node_is_let_in_only_when_the_operator_says(board):
    assert "no retired key" in board.command("node", "admit", "shed", status=1)
    (flashed,) = board.held
    lost = board.rotated("--erase-now")
    board.desk.now += 1
    board.wipe()
    assert not board.delivers()
    assert board.desk.status.drops.keys() <= {"retired_key", "rate_limited"}
    assert "pagelink node admit" in board.command("status")
    assert flashed in board.command("node", "admit", "shed")
    assert "pagelink node admit" not in board.command("status")
    assert flashed in board.command("audit", "--action", "admit")
    assert board.delivers()
    assert board.valid == board.held[1:] != [lost]
    assert board.shown["retired_keys"] == [flashed]
    board.command("node", "replace", "shed")
    assert board.shown["retired_keys"] == []


def test_an_admission_that_is_not_used_ends_with_the_next_scheduled_rotation(board):
    board.rotated()
    board.command("node", "admit", "shed")
    later = time.time() + 2 * DAY
    assert len(board.desk.write(rotation.start_due, later, DAY, 5)) == 1
    assert board.desk.write(rotation.start_due, later, DAY, 5) == []
    board.run()
    assert board.valid == board.held[-1:]


def test_an_admission_ends_with_a_rotation_that_began_before_it(one_desk, sqlite):
    board = Board(one_desk, sqlite)
    board.rotated()
    board.rotate()
    board.command("node", "admit", "shed")
    new = board.rotated()
    assert board.valid == [new]


def test_a_restore_tells_apart_the_two_keys_of_an_admission(one_desk, sqlite, tmp_path):
    """They are made in the same instant, and here their generations are taken in the backup."""
    board = Board(one_desk, sqlite)
    for name in ("first.db", "second.db"):
        board.rotated()
        board.command("backup", tmp_path / name)
    board.command("restore", tmp_path / "first.db", "--exact")
    board.command("node", "admit", "shed")
    board.wipe()
    assert board.delivers()
    board.command("backup", tmp_path / "third.db")
    for name in ("second.db", "third.db"):
        board.command("restore", tmp_path / name)
        assert board.valid == board.held[-1:]
        assert board.delivers()


def test_a_flash_ends_a_rotation_and_no_fleet_rotation_ends_a_flash(one_desk, sqlite):
    board = Board(one_desk, sqlite)
    board.rotated()
    board.identity = one_desk.add_key()
    assert "made for flashing" in board.command("node", "rotate", "--all", "--no-wait", status=1)
    board.rotate()
    board.wipe()
    assert board.valid == board.held
    assert (board.shown["retired_keys"], board.shown["rotation"]) == ([], None)


def test_a_second_gateway_refuses_the_old_key_and_goes_on_with_the_new(board, location):
    first, second = board.desk, Desk(location)
    with closing(second.db):
        thief = Node(board.identity, counter=1 << 20)
        second.run(thief)
        first.commit()
        board.boot()
        new = board.rotated()
        assert len(board.held) == 2
        thief.queue(b"stolen", second.now)
        second.run(thief, 30)
        assert thief.queued
        assert len(thief.keyring.roots) == 1
        board.desk, second.now = second, first.now + 60
        assert board.delivers()
        assert board.rotated("--erase-now") != new


def add_fleet(desk, count):
    new = [NewNode(f"n{i}", key=bytes([i]) * 15 + b"!", forward_secret=True) for i in range(count)]
    added = desk.write(nodes.add_all, new, desk.now)
    desk.commit()
    fleet = {
        node.node_id: Node(Identity.two_way(RootKey(node.node_id, asked.key, 16, True)))
        for node, asked in zip(added, new, strict=True)
    }
    for node in fleet.values():
        desk.run(node)
    return fleet


def test_a_fleet_rotates_a_few_at_a_time_and_dead_nodes_hold_up_none(one_desk, sqlite, monkeypatch):
    monkeypatch.setattr(rotation, "NODES_PER_STEP", 7)
    desk, fleet = one_desk, add_fleet(one_desk, 3 * TURNS_PER_LINK)
    pagelink("node", "add", "plain", at=sqlite)
    said = json.loads(pagelink("node", "rotate", "--all", "--no-wait", "--json", at=sqlite))
    assert [each["node"] for each in said if each["skipped"]] == ["plain"]
    dead = set(map(claimed_node_id, desk.commit()))
    assert len(dead) == TURNS_PER_LINK
    alive = [node for node_id, node in fleet.items() if node_id not in dead]
    most_at_once = 0
    for _ in range(100):
        frames = [frame for node in alive if (frame := node.poll(desk.now))]
        most_at_once = max(most_at_once, len(frames))
        for frame in frames:
            desk.core.receive(frame, desk, None, desk.now)
        for answer in desk.commit():
            if claimed_node_id(answer) not in dead:
                fleet[claimed_node_id(answer)].receive(answer, desk.now)
        desk.now += 0.1
    assert most_at_once == TURNS_PER_LINK
    assert all(len(node.keyring.roots) == 2 for node in alive)


def test_the_schedule_takes_old_keys_at_a_pace_that_no_wall_clock_raises(desk, location):
    add_fleet(desk, BURST + 4)

    async def under_way_after(*steps):
        worker = await Worker.open(location)
        schedule, counts = RotationSchedule(worker, 90 * DAY), []
        for passed, jump in steps:
            desk.now, desk.wall_offset = desk.now + passed, desk.wall_offset + jump
            await schedule.start_due(desk.moment)
            listed = await worker.read(lambda db, _: nodes.load_all(db))
            counts.append(sum(node.rotation == "waiting" for node in listed))
        await worker.close()
        return counts

    steps = (89 * DAY, 0), (20, 900 * DAY), (20, 900 * DAY), (DAY, 0), (DAY, 0)
    assert asyncio.run(under_way_after(*steps)) == [0, BURST, BURST, BURST + 2, BURST + 4]
