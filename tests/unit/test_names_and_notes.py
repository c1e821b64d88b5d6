"""`node rename`, notes, and a node's list of commands."""

import asyncio
import csv
import json

import pytest

from pagelink_gateway import LocalOperator
from pagelink_gateway.events import NodeChanged
from pagelink_gateway.model import NewNode
from pagelink_gateway.store import backup, nodes
from support.processes import pagelink

KEY = "00112233445566778899aabbccddeeff"


def notes(location):
    listed = json.loads(pagelink("node", "list", "--json", at=location))
    return {node["name"]: node["note"] for node in listed}


def renames(desk):
    desk.events.clear()
    desk.commit()
    return {(e.old_name, e.node) for e in desk.events if isinstance(e, NodeChanged) and e.old_name}


def test_a_renamed_node_keeps_its_session_readings_and_commands(desk, node):
    desk.report(node, {2: 1})
    waiting = desk.queue({"led": True})
    desk.write(nodes.rename, "shed", " Ku\u0308che ")
    assert renames(desk) == {("shed", "Küche")}
    desk.report(node, {2: 2})
    assert [reading.node for reading in desk.readings(node="Küche")] == ["Küche"] * 2
    assert (desk.command(waiting).state, desk.status.sessions) == ("done", 1)
    desk.write(nodes.set_note, "Küche", "warm")
    assert renames(desk) == set()


def test_clashes_case_swaps_and_names_that_look_like_ids(desk, location):
    desk.write(nodes.add_all, [NewNode("a", node_id=0xA), NewNode("b", node_id=0xB)], desk.now)
    desk.commit()

    def rename(*names, **options):
        return pagelink("node", "rename", *names, at=location, **options)

    assert "Rename or remove that one first" in rename("a", "b", status=1)
    assert "the id of another node" in rename("a", "0000000B", status=1)
    assert "the id of another node" in pagelink("node", "add", "0000000b", at=location, status=1)
    assert "no node" in rename("c", "d", status=1)
    assert "1 to 64" in rename("a", " ", status=1)
    assert "keeps its name" in rename("a", "a")
    for step in (("a", "A"), ("A", "0000000a"), ("b", "a"), ("0000000a", "b")):
        rename(*step)
    assert renames(desk) == {("a", "b"), ("b", "a")}
    pagelink("node", "remove", "a", at=location)
    assert json.loads(rename("b", "a", "--json"))["node_id"] == "0000000a"


@pytest.mark.parametrize("exact", [False, True])
def test_a_restore_keeps_newer_names_and_notes_unless_it_is_exact(desk, location, tmp_path, exact):
    desk.write(nodes.add_all, [NewNode("a", note="old"), NewNode("b")], desk.now)
    backup.back_up(desk.db, tmp_path / "backup.db")
    for step in (("a", "c"), ("b", "a")):
        desk.write(nodes.rename, *step)
    desk.write(nodes.set_note, "c", "new")
    desk.commit()
    assert backup.restore(desk.db, tmp_path / "backup.db", exact=exact) == []
    assert notes(location) == ({"a": "old", "b": ""} if exact else {"a": "", "c": "new"})
    assert renames(desk) == ({("c", "a"), ("a", "b")} if exact else set())


def test_a_note_is_shown_and_cannot_steer_a_terminal(location):
    pagelink("node", "add", "shed", "--note", "a\x1b[2Jb\0\r\n\u202ec\udcff", at=location)
    for command in (
        ("node", "show", "shed"),
        ("node", "list"),
        ("status",),
        ("node", "note", "shed"),
    ):
        assert "ab \\u202ec\ufffd\n" in pagelink(*command, at=location)
    assert "1,000" in pagelink("node", "note", "shed", "a" * 1001, at=location, status=1)
    assert "Removed the note" in pagelink("node", "note", "shed", "", at=location)
    assert pagelink("node", "note", "shed", at=location) == ""
    assert "NOTE" not in pagelink("status", at=location)


def test_a_list_imports_whatever_its_notes_hold(location, tmp_path):
    with (tmp_path / "nodes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [
                ("name", "Location", "key", "notes", "notes"),
                ("a", "roof", KEY, 'two\r\n"lines"', "=1+1"),
                ("b", "", "", "x" * 5000),
                ("c", "", "", f"was 0x{KEY.upper()}, serial {'9' * 32}"),
                ("d",),
                ("e", "", "", f"old {KEY} {KEY} bad"),
            ]
        )
    said = pagelink("node", "import", tmp_path / "nodes.csv", at=location, errors=True)
    assert "line 4: The note is cut to 1,000" in said and "line 5: A key is left out" in said
    assert notes(location) == {
        "a": 'roof; two "lines"; =1+1',
        "b": "x" * 997 + "...",
        "c": f"was 0x(key left out), serial {'9' * 32}",
        "d": "",
        "e": "old (key left out) (key left out) bad",
    }


def test_status_says_when_it_has_made_a_store(sqlite):
    assert "There was no store" in pagelink("status", at=sqlite, errors=True)
    assert "There was no store" not in pagelink("status", at=sqlite, errors=True)


async def test_commands_that_wait_come_first_and_overdue_ones_have_ended(location):
    async with await LocalOperator.open(location) as operator:
        await operator.add_nodes([NewNode("shed"), NewNode("barn")])
        for lifetime_s in (600, 0.001, 0.001, 600, 0.001):
            await operator.send("shed", b"a", lifetime_s)
        await operator.send("barn", b"a")
        await asyncio.sleep(0.01)

        async def listed(**query):
            return [(c.id, c.state) for c in await operator.list_commands("shed", **query)]

        waiting = [(4, "queued"), (1, "queued")]
        assert await listed(limit=2) == [*waiting, (5, "expired"), (3, "expired")]
        assert await listed(limit=0) == waiting
        assert await listed(before=3) == [(2, "expired")]
