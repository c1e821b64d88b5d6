"""The audit log, through `pagelink audit`, on each real store."""

import asyncio
import getpass
import json
import os
import subprocess
from contextlib import closing

import pytest

from pagelink_gateway import LocalOperator, Location, NewKey, RemoteOperator, StoreError
from pagelink_gateway.cli import audit as audit_command
from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.store import audit
from pagelink_gateway.store.opening import open_database
from support.processes import PAGELINK, TOKEN, eventually, pagelink
from support.served import served
from support.small_disk import fill
from support.updating_node import release

USER = f"user:{getpass.getuser()}"


def logged(location, *options):
    return json.loads(pagelink("audit", "--json", *options, at=location))


def deeds(location, *options):
    return [(entry["action"], entry["node"]) for entry in logged(location, *options)]


def send(location, name, *words):
    pagelink("send", name, *(words or ["led=on"]), "--no-wait", at=location)


def test_each_change_is_logged_with_its_user_and_no_secret(location, tmp_path):
    def run(*words):
        return pagelink(*words, at=location)

    async def flash_and_update():
        async with await LocalOperator.open(location) as operator:
            await operator.add_key("yard", NewKey())
            update = await operator.start_update(["yard"], release())
            await operator.cancel_update(update.id)

    (tmp_path / "nodes.csv").write_text("name\nbarn\nroof\n")
    (tmp_path / "meter.proto").write_text('syntax = "proto3"; message Reading { uint32 wh = 1; }')
    run("node", "add", "shed", "--forward-secret")
    run("node", "import", tmp_path / "nodes.csv")
    key = parse_identity(run("node", "export", "shed")).key
    flashed = json.loads(run("node", "show", "shed", "--json"))["keys"][0]["fingerprint"]
    send(location, "shed", "label=Küche\x1b[2J" + "x" * 500)
    run("node", "rotate", "shed", "--no-wait")
    run("node", "replace", "barn")
    run("node", "schema", "barn", tmp_path / "meter.proto")
    run("node", "rename", "barn", "stable")
    run("node", "note", "stable", "Behind the door")
    run("node", "remove", "roof")
    asyncio.run(flash_and_update())
    token = run("token", "add", "grafana", "--role", "read").strip()
    run("token", "revoke", "grafana")
    run("backup", tmp_path / "backup.db")
    run("restore", tmp_path / "backup.db", "--discard")
    run("key-file", "encrypt", tmp_path / "nodes.key")
    assert deeds(location) == [
        *[("add", "shed"), ("import", "barn"), ("import", "roof"), ("export", "shed")],
        *[("command", "shed"), ("rotate", "shed"), ("replace", "barn"), ("schema", "barn")],
        *[("rename", "stable"), ("note", "stable"), ("remove", "roof"), ("flash", "yard")],
        *[("update", "yard"), ("cancel", None), ("token-add", None), ("token-revoke", None)],
        *[("backup", None), ("backup-kept", None), ("restore", None), ("key-file", None)],
    ]
    entries, table = logged(location), run("audit")
    assert {entry["actor"] for entry in entries} == {USER}
    assert entries[0]["detail"] == entries[3]["detail"] == f"key {flashed}"
    assert entries[4]["detail"].startswith('1: {"label": "Küche\\u001b[2Jxxx')
    assert len(entries[4]["detail"]) == 200
    for text in (json.dumps(entries), table):
        assert key.hex() not in text and token not in text and "\x1b" not in text


def test_what_changes_nothing_is_not_logged(sqlite):
    pagelink("node", "add", "shed", "--forward-secret", at=sqlite)
    pagelink("node", "add", "plain", at=sqlite)
    pagelink("node", "rotate", "shed", "plain", "--no-wait", at=sqlite, status=1)
    assert deeds(sqlite) == [("add", "shed"), ("add", "plain")]
    for _ in range(2):
        send(sqlite, "shed", "led=on", "--token", "once")
        pagelink("node", "rotate", "--all", "--no-wait", at=sqlite)
    assert deeds(sqlite)[2:] == [("command", "shed"), ("rotate", "shed")]


async def test_a_change_whose_entry_cannot_be_written_is_not_made(location):
    async with await LocalOperator.open(location) as operator:
        await operator.add_node("shed")
        before = await operator.list_nodes()
        with closing(open_database(location)) as db, db.writing():
            db.run("ALTER TABLE audit RENAME TO out_of_reach")
        for call in (
            operator.export_node("shed"),
            operator.add_key("shed", NewKey()),
            operator.send("shed", {"led": True}),
            operator.remove_node("shed"),
            operator.add_token("grafana", "read"),
        ):
            with pytest.raises(StoreError):
                await call
        assert await operator.list_nodes() == before
        assert await operator.list_commands("shed") == await operator.list_tokens() == []


async def test_requests_that_overlap_are_each_logged_under_their_own_token(sqlite, monkeypatch):
    async with served(sqlite) as site:
        operator, url = site.gateway.operator, f"http://127.0.0.1:{site.port}"
        await operator.add_node("shed")
        secrets = {name: await operator.add_token(name, "operate") for name in ("day", "night")}

        async def send_as(name, token):
            async with RemoteOperator(url, token) as remote:
                for _ in range(10):
                    assert (await remote.send("shed", {"by": name})).sent_by == f"token:{name}"

        await asyncio.gather(*(send_as(*each) for each in (secrets | {"gateway": TOKEN}).items()))
        assert (await operator.send("shed", {"by": "python"})).sent_by == USER
        monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
        asked = "audit", "--actor", "token:night", "--since", "1h", "--json", "--gateway", url
        entries = json.loads(await asyncio.to_thread(pagelink, *asked))
        assert [entry["detail"].partition(": ")[2] for entry in entries] == ['{"by": "night"}'] * 10
        monkeypatch.setenv("PAGELINK_TOKEN", secrets["night"])
        assert "needs the role admin" in await asyncio.to_thread(pagelink, *asked, status=1)


def test_a_command_from_the_broker_is_logged_as_such(sqlite, start_gateway, broker):
    pagelink("node", "add", "shed", at=sqlite)
    listener = broker.listen("pagelink/#")
    start_gateway(sqlite, "--mqtt", broker.url)

    def is_logged():
        listener.publish("pagelink/shed/command", '{"raw": "01", "token": "once"}')
        return logged(sqlite, "--action", "command")

    assert [entry["actor"] for entry in eventually(is_logged)] == ["mqtt"]


def test_choosing_entries(location, monkeypatch):
    assert logged(location) == []
    for words in ("add", "shed"), ("remove", "shed"), ("add", "shed"), ("add", "yard"):
        pagelink("node", *words, at=location)
    pagelink("node", "rename", "yard", "field", at=location)
    every = logged(location)
    assert logged(location, "--node", " shed ") == every[:3]
    for name in ("field", "yard", every[3]["node_id"].upper()):
        assert logged(location, "--node", name) == every[3:]
    assert "no node" in pagelink("audit", "--node", "none\0", at=location, status=1)
    assert logged(location, "--actor", "mqtt") == logged(location, "--until", "1h") == []
    assert logged(location, "--actor", USER.removeprefix("user:").upper()) == every
    assert "no such actor" in pagelink("audit", "--actor", "\0", at=location, status=1)
    assert "no action" in pagelink("audit", "--action", "rotated", at=location, status=1)
    assert "no store at" in pagelink("audit", "--data-dir", location.data_dir / "typo", errors=True)
    assert logged(location, "--since", every[2]["time"])[-2:] == every[3:]
    assert logged(location, "--since", "2200-01-01") == []
    assert logged(location, "--last", 2, "--action", "ADD") == every[2:4]
    monkeypatch.setattr(audit_command, "MAX_AUDIT_PAGE", 2)
    monkeypatch.setattr(audit_command, "_TABLE_ROWS", 2)
    assert logged(location) == every
    table = pagelink("audit", at=location, errors=True)
    assert "The newest 2" in table and "rename" in table and "shed" not in table


def test_commands_push_out_only_commands_and_a_restore_pushes_out_nothing(
    location, tmp_path, monkeypatch
):
    monkeypatch.setattr(audit, "KEPT_ROUTINE", 2)
    monkeypatch.setattr(audit, "KEPT_OTHERS", 3)
    pagelink("node", "add", "shed", at=location)
    send(location, "shed")
    pagelink("backup", tmp_path / "backup.db", at=location)
    for _ in range(4):
        send(location, "shed")
    before = logged(location)
    assert [entry["detail"][:2] for entry in before] == ["ke", "", "4:", "5:"]
    pagelink("restore", tmp_path / "backup.db", "--discard", at=location)
    assert logged(location)[:-1] == before
    pagelink("node", "export", "shed", at=location)
    assert logged(location)[:-2] == before[1:]


def test_a_restore_keeps_the_log_and_adds_that_of_the_backup_once(location, tmp_path):
    old, backup = Location(tmp_path / "old"), tmp_path / "backup.db"
    pagelink("node", "add", "shed", at=old)
    send(old, "shed")
    pagelink("backup", backup, at=old)
    pagelink("restore", backup, at=location)
    assert logged(location)[:2] == logged(old)[:2]
    pagelink("node", "add", "yard", at=location)
    pagelink("restore", backup, "--exact", at=location)
    assert deeds(location)[2:] == [
        *[("restore", None), ("add", "yard"), ("backup", None), ("restore", None)]
    ]
    assert deeds(location, "--node", "yard") == [("add", "yard")]


def test_a_full_disk_exports_no_key_but_is_backed_up_and_takes_a_revocation(
    small_disk, start_gateway, tmp_path
):
    pid, disk = small_disk
    inside = ["nsenter", f"--target={pid}", "--mount", *(["--user"] * (os.geteuid() != 0))]

    def run(*command):
        return subprocess.run([*inside, *command], capture_output=True, text=True)

    def on_the_store(*words):
        return run(*PAGELINK, *words, "--data-dir", disk)

    start_gateway(Location(disk), "--link", "udp://127.0.0.1:0", prefix=inside)
    on_the_store("node", "add", "shed")
    on_the_store("token", "add", "laptop", "--role", "admin")
    fill(run, disk)
    export = on_the_store("node", "export", "shed")
    assert (export.stdout, "disk is full" in export.stderr) == ("", True)
    assert on_the_store("token", "revoke", "laptop").returncode == 0
    run("rm", disk / "pagelink.db-reserve")
    fill(run, disk)
    backup = on_the_store("backup", tmp_path / "backup.db")
    assert backup.returncode == 0 and f"log lacks a backup by {USER}" in backup.stderr
    saved = Location(tmp_path, f"sqlite:///{tmp_path}/backup.db")
    assert [action for action, _ in deeds(saved)] == ["add", "token-add", "token-revoke"]
