"""`pagelink update` and what the other commands show of firmware, with scripted nodes."""

import asyncio
import json
import math
import os
import pty
import re
import signal
import subprocess
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from pagelink_gateway import RemoteOperator, UpdateRefused
from pagelink_gateway.cli import update_watch
from pagelink_protocol.firmware_messages import UpdateStatus
from support.live_updates import LiveUpdatingNode, lasting_ports, node_status, release_folder
from support.nodes import add_node
from support.processes import PAGELINK, TOKEN, eventually, pagelink
from support.updating_node import release


@pytest.fixture
def gateway(sqlite, start_gateway):
    return start_gateway(sqlite, *lasting_ports())


@contextmanager
def updating(*arguments, output):
    # A shell's background job ignores SIGINT, and its children inherit that.
    process = subprocess.Popen(
        [*PAGELINK, "update", *map(str, arguments)],
        stdout=output,
        stderr=output,
        env=os.environ | {"PAGELINK_TOKEN": TOKEN, "TERM": "xterm", "COLUMNS": "80"},
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_all_nodes_of_the_board_are_updated(sqlite, gateway, tmp_path):
    node = partial(LiveUpdatingNode, sqlite, gateway=gateway)
    folder = release_folder(tmp_path)
    with (
        node("shed") as shed,
        node("barn", version="2.0.0"),
        node("loft", version="10.0.0"),
        node("gate", board="uno", has_slots=False),
        node("well", has_slots=False),
        node("attic", reports=False),
    ):
        assert "AVR" in pagelink("update", "gate", "shed", "--release", folder, at=sqlite, status=1)
        assert node_status(sqlite, "shed")["update"] is None
        with (tmp_path / "log").open("w") as log:
            arguments = "--all", "--release", folder, "--data-dir", sqlite.data_dir
            with updating(*arguments, output=log) as process:
                assert process.wait(60) == 0
    assert (str(shed.version), shed.status) == ("2.0.0", UpdateStatus.CONFIRMED)
    said = (tmp_path / "log").read_text()
    assert "\x1b" not in said
    for line in (
        "Passed over attic. No board has been reported.",
        "Passed over gate. The board is uno, not microbit.",
        "Passed over loft. The firmware is 10.0.0, which is newer.",
        "Passed over well. It was flashed without a signing key",
        "shed: running 2.0.0, confirmed.",
        "barn: done. It already runs this version.",
    ):
        assert line in said
    rows = {line.split()[0]: line for line in pagelink("status", at=sqlite).splitlines() if line}
    assert rows["NODE"].endswith("DROPS  FIRMWARE  BOARD     LAST RESET")
    assert rows["shed"].endswith("2.0.0     microbit  firmware update")
    assert rows["attic"].split()[-3:] == ["-"] * 3
    assert "Update" not in rows
    shown = pagelink("node", "show", "gate", at=sqlite)
    assert "firmware 1.0.0 on the board uno.\nIts last reset: reset pin.\nIt cannot" in shown
    shown = json.loads(pagelink("node", "show", "shed", "--json", at=sqlite))
    assert (shown["firmware"]["reset_cause"], shown["update"]["state"]) == ("update", "done")


@pytest.mark.parametrize("is_remote", [False, True])
def test_all_passes_over_the_nodes_that_the_release_does_not_suit(
    sqlite, gateway, tmp_path, monkeypatch, is_remote
):
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    where = ("--gateway", gateway.url) if is_remote else ("--data-dir", sqlite.data_dir)
    node = partial(LiveUpdatingNode, sqlite, gateway=gateway)
    with node("busy"):
        pass
    earlier = release_folder(tmp_path, "1.5.0")
    pagelink("update", "busy", "--release", earlier, "--no-wait", *where)
    with (
        node("shed") as shed,
        node("gate", storage=b"\1\2\x20LAYO"),
        node("loft", key=Ed25519PrivateKey.from_private_bytes(bytes(32))),
        node("well", has_slots=False),
        node("twin", version="2.0.0", build_id=b"else"),
    ):
        everyone = "update", "--all", *where, "--release"
        said = pagelink(*everyone, release_folder(tmp_path, "3.0.0", size=90_000), status=1)
        assert re.search("Passed over gate. .* with --forward-secret and --key-bits 256.", said)
        assert "Passed over shed, twin. The image is too large" in said
        assert "There is no microbit that can take this release." in said
        unsigned = release_folder(tmp_path, "4.0.0", key=None)
        assert "Nothing was started (unsigned)" in pagelink(*everyone, unsigned, status=1)
        update = json.loads(
            pagelink(*everyone, release_folder(tmp_path, build_id=b"ours"), "--json")
        )
    assert str(shed.version) == "2.0.0"
    assert [(part["node"], part["state"]) for part in update["nodes"]] == [("shed", "done")]
    assert {each["node"]: each["code"] for each in update["passed_over"]} == {
        "busy": "busy",
        "gate": "other_storage",
        "loft": "other_signer",
        "twin": "same_version",
        "well": "no_signing_key",
    }


def test_an_mtu_that_is_too_small_for_the_tag_is_refused(sqlite, tmp_path):
    add_node(sqlite, "shed")
    pagelink("node", "add", "barn", "--tag-length", 12, at=sqlite)
    narrow = "--release", release_folder(tmp_path, mtu=35), "--no-wait"
    said = pagelink("update", "shed", "barn", *narrow, at=sqlite, status=1)
    assert re.search(r'\(mtu_too_small\). "shed": .* 16-byte tag. Build it with --mtu 36', said)
    pagelink("update", "barn", *narrow, at=sqlite)
    wide_enough = release_folder(tmp_path, "3.0.0", mtu=36)
    pagelink("update", "shed", "--release", wide_enough, "--no-wait", at=sqlite)


def test_a_remote_refusal_holds_every_node_of_a_fleet(sqlite, gateway, tmp_path):
    names = [f"node{number:04}" for number in range(2000)]
    (tmp_path / "nodes.csv").write_text("\n".join(["name", *names]))
    pagelink("node", "import", tmp_path / "nodes.csv", at=sqlite)

    async def start():
        async with RemoteOperator(gateway.url, TOKEN) as operator:
            await operator.start_update(names, release(), mtu=32)

    with pytest.raises(UpdateRefused) as refusal:
        asyncio.run(start())
    assert [each.node for each in refusal.value.nodes] == names


def test_a_revert_is_named_with_what_to_do(sqlite, gateway, tmp_path):
    add_node(sqlite, "barn")
    with LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        shed.fate = UpdateStatus.CRASHED
        arguments = "shed", "barn", "--release", release_folder(tmp_path)
        said = pagelink("update", *arguments, at=sqlite, status=1)
        assert "shed: reverted (crashed). It reverted, because the new image crashed." in said
        assert "barn: cancelled. The update halted" in said
        assert "halted: 2 of 2 nodes did not confirm 2.0.0.\nThe node is back on its old" in said
        said = pagelink("update", "--watch", "barn", at=sqlite, status=1)
        assert 'The cause was "shed": It reverted, because the new image crashed.' in said
        assert "Mend the program" in said
        assert "Update of shed to 2.0.0: reverted (crashed)." in pagelink("status", at=sqlite)
        assert "Its update to 2.0.0: reverted" in pagelink("node", "show", "shed", at=sqlite)
        assert "The latest, to 2.0.0 for microbit" in pagelink("update", at=sqlite)
        assert '"code": "crashed"' in pagelink("update", "--watch", "--json", at=sqlite, status=1)
        shed.flash("10.0.0")
        eventually(lambda: "reverted" not in pagelink("status", at=sqlite))


def test_a_terminal_gets_a_bar_that_outlives_the_gateway(sqlite, gateway, tmp_path):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    seen = bytearray()

    def shows(pattern):
        with suppress(BlockingIOError):
            seen.extend(os.read(ours, 1 << 16))
        return re.search(pattern, re.sub(r"\x1b\[[0-9;?]*\w", "", seen.decode(errors="ignore")))

    arguments = "Küche", "--release", release_folder(tmp_path, size=4000), "--gateway", gateway.url
    with LiveUpdatingNode(sqlite, "Küche", gateway) as node:
        node.pauses_at = 2000
        with updating(*arguments, output=theirs) as process:
            eventually(lambda: shows(r"Küche +━[━╸╺ ]+fetching, [1-9]\d%, about \d+ s left"))
            gateway.kill()
            eventually(lambda: shows("Cannot reach the gateway .* Trying again."))
            node.pauses_at = math.inf
            gateway.start()
            eventually(lambda: shows("Küche: running 2.0.0, confirmed."))
            assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)


def test_ctrl_c_leaves_it_running_until_it_is_cancelled(sqlite, tmp_path):
    add_node(sqlite, "shed")
    log = tmp_path / "log"
    arguments = "shed", "--release", release_folder(tmp_path), "--data-dir", sqlite.data_dir
    with log.open("w") as output, updating(*arguments, output=output) as process:
        eventually(lambda: "No gateway is running" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    assert re.search("stays under way.*--watch.*--cancel", log.read_text())
    assert re.search("2.0.0 +microbit +running .* 1 waiting", pagelink("update", at=sqlite))
    assert "Update of shed to 2.0.0: waiting." in pagelink("status", at=sqlite)
    assert "1 cancelled" in pagelink("update", "--cancel", at=sqlite)
    assert json.loads(pagelink("update", "--json", at=sqlite)) == []
    assert "No update is under way" in pagelink("update", "--cancel", at=sqlite, status=1)


def test_it_says_which_node_is_silent_and_waits_only_for_its_own(
    sqlite, gateway, tmp_path, monkeypatch
):
    monkeypatch.setattr(update_watch, "_SILENT_S", 0)
    folder = "--release", release_folder(tmp_path)
    add_node(sqlite, "barn")
    with LiveUpdatingNode(sqlite, "attic", gateway):
        pass
    said = pagelink("update", "barn", "attic", *folder, "--timeout", "1s", at=sqlite, status=1)
    assert "barn has never been heard" in said
    assert re.search("attic has been silent for .* may be asleep", said)
    assert "Nothing has moved for 1 s. The update stays under way." in said
    with LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        by_id = f"{shed.node_id:08X}"
        update = json.loads(pagelink("update", by_id, *folder, "--json", at=sqlite))
    assert (update["states"]["done"], update["states"]["waiting"]) == (1, 2)


def test_several_updates_are_told_apart_by_a_node(sqlite, tmp_path):
    for name, version in (("shed", "2.0.0"), ("barn", "3.0.0"), ("gate", "4.0.0")):
        add_node(sqlite, name)
        folder = release_folder(tmp_path, version)
        pagelink("update", name, "--release", folder, "--no-wait", at=sqlite)
    for flag in ("--cancel", "--watch"):
        assert "Name a node" in pagelink("update", flag, at=sqlite, status=1)
    for names in ((), ("shed", "barn")):
        said = pagelink("update", "--watch", *names, at=sqlite, status=1)
        assert "pagelink update --watch barn  # 3.0.0 for microbit" in said
    assert "3.0.0" in pagelink("update", "--cancel", "barn", at=sqlite)
    assert len(json.loads(pagelink("update", "--cancel", "--all", "--json", at=sqlite))) == 2


def test_a_fleet_takes_a_few_lines(sqlite, tmp_path):
    names = [f"node{number}" for number in range(500)]
    (tmp_path / "nodes.csv").write_text("\n".join(["name", *names]))
    pagelink("node", "import", tmp_path / "nodes.csv", at=sqlite)
    arguments = *names, "--release", release_folder(tmp_path), "--timeout", "0"
    said = pagelink("update", *arguments, at=sqlite, status=1)
    assert "500 nodes: 0%: 500 waiting" in said
    assert "and 490 more: waiting." in said
    assert len(said) < 1000
