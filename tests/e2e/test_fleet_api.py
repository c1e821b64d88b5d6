"""Renaming, notes, pages of the fleet, commands and the event stream, on a real gateway."""

import sqlite3
from contextlib import ExitStack, closing

import pytest

from pagelink_gateway import NewNode, RemoteOperator
from pagelink_gateway.http.pushes import MAX_STREAMS
from support.nodes import LiveNode, add_node
from support.processes import TOKEN, eventually, free_port, pagelink, stored
from support.pushes import call, pushes
from support.release import Release

SERVE = "--link", "udp://127.0.0.1:0", "--http", "127.0.0.1:0"


def names(gateway, query=""):
    return [node["name"] for node in call(gateway, f"fleet?{query}")["nodes"]]


def test_a_live_node_is_renamed_noted_listed_and_pushed(location, start_gateway, monkeypatch):
    gateway = start_gateway(location, *SERVE)
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    remote = "--gateway", gateway.url
    pagelink("node", "add", "barn", "--note", "by the gate", *remote)
    identity = add_node(location, "shed")
    shed = f"{identity.node_id:08x}"
    with pushes(gateway) as stream, LiveNode(identity, gateway.address("udp")) as node:
        assert stream.response.headers["Content-Type"] == "text/event-stream"
        assert stream.response.headers["X-Accel-Buffering"] == "no"
        assert stream.next() | {"now": 0} == {
            "now": 0,
            "store_error": None,
            "nodes": None,
            "updates": True,
        }
        node.report({0: 215})
        eventually(lambda: call(gateway, "fleet")["states"]["online"])
        stream.until_quiet()

        pagelink("node", "rename", "shed", "Schuppen Süd", at=location)
        stream.until(lambda push: push["nodes"] == [shed])
        assert "Renamed Schuppen Süd to hut" in pagelink("node", "rename", shed, "hut", *remote)
        pagelink("node", "note", "hut", "Ladder\nneeded", *remote)
        node.report({0: 216})
        assert "done" in pagelink("send", "hut", "led=on", *remote)

    page = call(gateway, "fleet")
    assert [page[count] for count in ("matching", "total", "needing_attention")] == [2, 2, 1]
    barn, hut = page["nodes"]
    assert (barn["note"], barn["attention"]) == ("by the gate", ["never heard"])
    assert (hut["name"], hut["note"], hut["attention"]) == ("hut", "Ladder needed", [])
    assert (hut["sessions"], hut["last_reading"]["values"]) == (1, {"temperature": 21.6})
    assert [row["node"] for row in stored(location, "hut")] == ["hut", "hut"]
    assert names(gateway, "search=+LADDER++n") == names(gateway, f"search={shed}") == ["hut"]
    assert names(gateway, "sort=readings&descending=true&offset=1&limit=1") == ["barn"]
    for path, body, code, cause in [
        ("fleet?sort=colour", None, 400, "last_heard"),
        ("fleet?limit=501", None, 400, "500"),
        ("fleet?offset=-1", None, 400, "whole number"),
        ("fleet?search=" + "a" * 257, None, 400, "256"),
        ("nodes/hut/commands?limit=501", None, 400, "500"),
        ("nodes/shed/commands", None, 404, "no node"),
        ("nodes/hut/rename", {"name": "barn"}, 400, "already"),
        ("nodes/hut/rename", {"name": "a/#"}, 400, "Use letters"),
        ("nodes/hut/rename", {}, 400, "name"),
    ]:
        assert cause in call(gateway, path, body, status=code)["error"]
    assert "1,000" in call(gateway, "nodes/hut/note", {"note": "a" * 1001}, "PUT", 400)["error"]


def test_a_command_that_is_posted_again_after_a_restart_runs_once(location, start_gateway):
    gateway = start_gateway(location, *SERVE)
    identity = add_node(location, "shed")
    asked = {"values": {"led": True}, "token": "click-1"}
    first = call(gateway, "nodes/shed/commands", asked, status=202)
    gateway.kill()
    gateway.start()
    assert call(gateway, "nodes/shed/commands", asked, status=202) == first
    assert call(gateway, "nodes/shed/commands") == [first]
    with LiveNode(identity, gateway.address("udp")) as node:
        eventually(lambda: call(gateway, "nodes/shed/commands")[0]["state"] == "done")
        again = call(gateway, "nodes/shed/commands", asked, status=202)
        assert (again["id"], again["state"]) == (first["id"], "done")
        pagelink("send", "shed", "level=5", at=location)
    assert node.commands == [{1: True}, {2: 5}]


def test_a_stream_tells_of_a_locked_store_and_ends_with_its_token(sqlite, start_gateway):
    gateway = start_gateway(sqlite, *SERVE)
    token = pagelink("token", "add", "wall-screen", "--role", "read", at=sqlite).strip()
    with (
        pushes(gateway, token) as stream,
        closing(sqlite3.connect(sqlite.sqlite_file, 30)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        push = stream.until(lambda push: push["store_error"])
        assert "has not answered" in push["store_error"]
        assert call(gateway, "fleet")["total"] == 0
        other.rollback()
        stream.until(lambda push: push["store_error"] is None)
        pagelink("token", "revoke", "wall-screen", at=sqlite)
        stream.until(lambda push: push is None)


def test_streams_have_a_limit_and_end_with_the_gateway(sqlite, start_gateway):
    gateway = start_gateway(sqlite, *SERVE)
    with ExitStack() as stack:
        with pushes(gateway):
            streams = [stack.enter_context(pushes(gateway)) for _ in range(MAX_STREAMS - 1)]
            assert str(MAX_STREAMS) in call(gateway, "events", status=429)["error"]
            assert call(gateway, "fleet")["total"] == 0
        eventually(lambda: stack.enter_context(pushes(gateway)).response.status == 200)
        gateway.stop()
        # A stream that was cut off, and not ended, would raise an error here.
        for stream in streams:
            assert stream.response.read().endswith(b"}\n\n")


async def test_notes_that_make_a_list_too_large_follow_it(sqlite, start_gateway, monkeypatch):
    gateway = start_gateway(sqlite, *SERVE)
    monkeypatch.setattr("pagelink_gateway.operator.remote.MAX_IMPORT_BYTES", 1000)
    async with RemoteOperator(gateway.url, TOKEN) as remote:
        added = await remote.add_nodes([NewNode("a", note="ü" * 500), NewNode("b")])
        assert [node.note for node in added] == ["ü" * 500, ""]
        assert await remote.list_nodes() == added


@pytest.mark.campaign
def test_a_released_gateway_takes_a_list_without_its_notes(sqlite, tmp_path):
    url = f"http://127.0.0.1:{free_port()}"
    (tmp_path / "nodes.csv").write_text("name,notes\nshed,damp\nbarn,\n")
    with Release.install().running("gateway", "--http", url, at=sqlite, until="gateway ready"):
        remote = "--gateway", url, "--token-file", sqlite.data_dir / "http-token"
        said = pagelink("node", "import", tmp_path / "nodes.csv", *remote, errors=True)
        assert "notes are left out" in said and "Added 2 nodes" in said
        assert "shed" in pagelink("status", *remote)
        for command in (
            ("rename", "shed", "a"),
            ("note", "shed", "a"),
            ("add", "a", "--note", "a"),
        ):
            assert "needs an upgrade" in pagelink("node", *command, *remote, status=1)
