"""The key file, through the commands and the gateway's core, on each real store."""

import asyncio
import gzip
import json
import os
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
import pytest

from pagelink_gateway import Gateway, LocalOperator, Location, NewKey, UserError, clock
from pagelink_gateway.formats.key_file import make_key_file
from pagelink_gateway.http.backups import Backups
from pagelink_gateway.store import encryption
from pagelink_gateway.store import sqlite as sqlite_store
from pagelink_gateway.store.opening import open_database
from pagelink_protocol.channels import encode_values
from pagelink_protocol.one_way import OneWayNode
from pagelink_tools.bench.gateway.measure import enrol
from pagelink_tools.cli import main
from support.desk import DESCRIPTION, Desk
from support.key_search import encrypt, found_in, stolen, stored_secrets, without_file
from support.nodes import add_node
from support.processes import ROOT, pagelink, status
from support.rotating_board import Board


@pytest.fixture
def open_desk():
    desks = []
    yield lambda location: desks.append(Desk(location)) or desks[-1]
    for desk in desks:
        desk.db.close()


@pytest.fixture(autouse=True)
def level_put_back(caplog):
    """`pagelink gateway` sets it for the whole process, even if it does not start."""
    caplog.set_level("WARNING", "pagelink")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "store.key"


def key_of(location, name):
    return bytes.fromhex(json.loads(pagelink("node", "export", name, "--json", at=location))["key"])


def sql(location, statement, *parameters):
    with closing(open_database(without_file(location))) as db, db.writing():
        db.run(statement, *parameters)


class Fleet:
    """A node of every kind."""

    def __init__(self, desk, location):
        self.identity = desk.add_key("two-way", key_bits=192)
        self.two_way = desk.boot(self.identity, fast_return=True)
        identity = desk.add_key("one-way", one_way=True, description=DESCRIPTION)
        self.one_way = OneWayNode(identity, 0)
        self.rotated = Board(desk, location, "rotated", key_bits=256)
        self.rotated.rotated()
        self.rotating = Board(desk, location, "rotating")
        self.rotating.rotate()
        desk.commit()
        self.desk = desk

    def move_to(self, desk, location):
        self.desk = desk
        desk.now = self.rotated.desk.now
        for board in (self.rotated, self.rotating):
            board.desk, board.location = desk, location

    def deliver(self):
        before = len(self.desk.readings())
        self.desk.deliver(self.one_way.seal(encode_values({2: 1})))
        self.two_way.queue(encode_values({2: 1}), self.desk.now)
        self.desk.run(self.two_way, 2)
        assert self.rotated.delivers()
        assert self.rotating.delivers()
        assert len(self.desk.readings()) == before + 4


def test_no_secret_is_left_and_nodes_of_every_kind_go_on(desk, location, file, open_desk, tmp_path):
    fleet = Fleet(desk, location)
    asyncio.run(enrol(location, 200))
    secrets, listed = stored_secrets(location), pagelink("node", "list", "--json", at=location)
    assert len(secrets) == 200 + 6 + 1, "with a retired key, a rotation's, and a reset token"
    if location.db:
        desk.db.run("ANALYZE")
    assert found_in(stolen(location), secrets) == secrets

    said = pagelink("key-file", "encrypt", file, at=location)
    assert "every node must be flashed again" in said
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert pagelink("node", "list", "--json", at=location) == listed
    pagelink("backup", tmp_path / "backup.db", at=location)
    assert not found_in(stolen(location) + (tmp_path / "backup.db").read_bytes(), secrets)

    under_first = stored_secrets(location)
    keyed = replace(location, key_file=tmp_path / "second.key")
    pagelink("key-file", "change", keyed.key_file, "--key-file", file, at=location)
    assert not found_in(stolen(location), secrets | under_first)

    fleet.move_to(open_desk(keyed), keyed)
    fleet.deliver()
    assert fleet.rotating.shown["rotation"] == "done"
    fleet.rotated.wipe()
    pagelink("node", "admit", "rotated", at=keyed)
    fleet.deliver()
    assert fleet.rotated.valid == fleet.rotated.held[1:]
    pagelink("node", "replace", "bench-0", at=keyed)
    add_node(keyed, "new")
    fleet.desk.add_key("flashed", one_way=True)
    loot = stolen(location)

    pagelink("key-file", "decrypt", at=keyed)
    assert len(newer := stored_secrets(location) - secrets) >= 4
    assert not found_in(loot, secrets | newer)
    fleet.move_to(open_desk(location), location)
    fleet.deliver()


def test_a_downloads_draft_is_as_encrypted_as_the_store(location, file, monkeypatch):
    def search_before_the_journal_goes(db, sql, *parameters):
        if sql == "PRAGMA journal_mode = DELETE":
            drafts = Location(Path(location.data_dir) / "backup-drafts")
            found.append(found_in(stolen(drafts), keys))
        return rows(db, sql, *parameters)

    async def download():
        async with await LocalOperator.open(location) as operator, Backups(operator).opened():
            pass

    keys, found, rows = {add_node(location, "shed").key}, [], sqlite_store.Sqlite.rows
    monkeypatch.setattr(sqlite_store.Sqlite, "rows", search_before_the_journal_goes)
    asyncio.run(download())
    encrypt(location, file)
    asyncio.run(download())
    assert found == [keys, set()]


def test_keys_in_free_pages_are_erased(sqlite, file, tmp_path):
    pagelink("backup", tmp_path / "empty.db", at=sqlite)
    secrets = {identity.key for identity in asyncio.run(enrol(sqlite, 500))}
    pagelink("restore", tmp_path / "empty.db", "--exact", "--discard", at=sqlite)
    assert found_in(stolen(sqlite), secrets)
    encrypt(sqlite, file)
    assert not found_in(stolen(sqlite), secrets)


def test_a_reader_that_keeps_the_old_pages_is_reported(sqlite, file, monkeypatch):
    monkeypatch.setattr(sqlite_store, "_BUSY_TIMEOUT_S", 0.2)
    secrets, keyed = {add_node(sqlite, "shed").key}, replace(sqlite, key_file=file)
    with closing(open_database(sqlite)) as db, db.reading():
        assert "keeps reading" in pagelink("key-file", "encrypt", at=keyed, status=1)
        assert found_in(stolen(sqlite), secrets)
        assert "may still hold" in pagelink("key-file", "check", at=keyed, status=1)
    pagelink("key-file", "encrypt", at=keyed)
    assert "opens every key" in pagelink("key-file", "check", at=keyed)
    unnamed = replace(keyed, key_file=None)
    assert "opens every key" in pagelink("key-file", "check", keyed.key_file, at=unnamed)
    assert not found_in(stolen(sqlite), secrets)


@pytest.mark.parametrize("step", ["encrypt", "change", "decrypt"])
def test_a_gateway_that_lacks_the_file_keeps_its_sessions_and_writes_no_key(
    location, step, file, open_desk, tmp_path, caplog
):
    before = location if step == "encrypt" else encrypt(location, tmp_path / "old.key")
    fleet = Fleet(desk := open_desk(before), before)
    pagelink("key-file", step, *([] if step == "decrypt" else [file]), at=before)
    after = replace(location, key_file=None if step == "decrypt" else file)
    fleet.move_to(desk, after)
    handshakes = desk.core.totals.handshakes
    fleet.deliver()
    assert desk.core.totals.handshakes == handshakes + 1, "only the rotation makes a session"
    assert fleet.rotating.valid == fleet.rotating.held[1:]
    assert caplog.text.count("restart it with") == 1

    secrets = stored_secrets(location)
    desk.boot(fleet.identity, fast_return=True, counter=1000)
    with pytest.raises(UserError, match="key file"):
        desk.add_key("new")
    assert stored_secrets(location) == secrets

    fleet.rotated.rotate()
    assert fleet.rotated.delivers()
    assert "cannot open a key of 'rotated'" in caplog.text.replace('"', "'")
    assert fleet.rotated.shown["rotation"] == "waiting"


def test_a_key_that_is_moved_to_another_node_does_not_open(location, file, open_desk, caplog):
    keyed = encrypt(location, file)
    shed, gate = add_node(keyed, "shed"), add_node(keyed, "gate")
    swap = "UPDATE keys SET secret = (SELECT secret FROM keys WHERE node_id = ?) WHERE node_id = ?"
    sql(location, swap, shed.node_id, gate.node_id)
    for command in (
        ("node", "export", "gate"),
        ("key-file", "check"),
        ("key-file", "decrypt"),
    ):
        assert f"node {gate.node_id:08x} is damaged" in pagelink(*command, at=keyed, status=1)
    desk = open_desk(keyed)
    desk.report(desk.boot(shed), {2: 1})
    assert len(desk.readings()) == 1
    assert "is damaged" in caplog.text
    pagelink("node", "replace", "gate", at=keyed)
    pagelink("key-file", "check", at=keyed)


def test_a_failure_halfway_leaves_every_key_as_it_was(location, file, tmp_path, monkeypatch):
    monkeypatch.setattr(encryption, "_ROWS_AT_ONCE", 2)
    keyed = encrypt(location, file)
    for number in range(1, 7):
        pagelink("node", "add", f"node-{number}", "--id", f"{number:08x}", at=keyed)
    sql(location, "UPDATE keys SET secret = ? WHERE node_id = 6", bytes(16))
    before = stored_secrets(location), status(location)["key_file_id"]
    pagelink("key-file", "change", tmp_path / "new.key", at=keyed, status=1)
    assert (stored_secrets(location), status(location)["key_file_id"]) == before


def test_the_file_and_its_name_are_on_disk_before_a_key_depends_on_them(sqlite, file, monkeypatch):
    def fsync(descriptor):
        synced[os.readlink(f"/proc/self/fd/{descriptor}")] = file.stat().st_size
        assert stored_secrets(sqlite) == plain

    plain, synced = {add_node(sqlite, "shed").key}, {}
    monkeypatch.setattr(os, "fsync", fsync)
    encrypt(sqlite, file)
    assert synced == dict.fromkeys((str(file), str(file.parent)), file.stat().st_size)


NEED_KEYS = [
    ("gateway", "--link", "udp://127.0.0.1:0", "--capture", "capture.pcap"),
    ("node", "add", "gate"),
    ("node", "import", "nodes.csv"),
    ("node", "export", "shed"),
    ("node", "replace", "shed"),
    ("node", "rotate", "shed", "--no-wait"),
    ("key-file", "check"),
    ("key-file", "change", "new.key"),
    ("key-file", "decrypt"),
    ("restore", "plain.db"),
]
NEED_NONE = [
    ("status",),
    ("readings",),
    ("backup", "backup.db"),
    ("token", "list"),
    ("node", "list"),
    ("node", "show", "shed"),
    ("token", "add", "grafana", "--role", "read"),
    ("node", "remove", "shed"),
]


def contents(location):
    """Of the store, and of the files around it."""
    folder = Path(location.data_dir).parent
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    with closing(open_database(without_file(location))) as db, db.reading():
        return files, {table: db.rows(f"SELECT * FROM {table}") for table in db.tables()}


def test_a_missing_or_wrong_file_is_an_error_that_changes_nothing(
    location, file, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pagelink("node", "add", "shed", "--forward-secret", at=location)
    pagelink("backup", "plain.db", at=location)
    encrypt(location, file)
    Path("nodes.csv").write_text("name\ngate\n")
    Path("capture.pcap").write_text("an earlier capture")
    Path("short.key").write_bytes(file.read_bytes()[:-9])
    Path(location.data_dir).mkdir(exist_ok=True)
    wrong, right = make_key_file(tmp_path / "wrong.key"), status(location)["key_file_id"]
    faults = {
        "absent.key": "absent.key: No such file",
        "short.key": "short.key is cut short",
        "wrong.key": f"wrong key file. Its id is {wrong.id}",
    }
    before = contents(location)
    for command in NEED_KEYS:
        said = pagelink(*command, at=location, status=1)
        assert f"encrypted under the key file with id {right}. Name that file" in said
    for name, fault in faults.items():
        for command in NEED_KEYS + NEED_NONE:
            assert fault in pagelink(*command, "--key-file", name, at=location, status=1)
        assert name in pagelink("key-file", "encrypt", name, at=location, status=1)
    assert contents(location) == before
    for command in NEED_NONE:
        pagelink(*command, at=location)


def test_a_bad_file_makes_no_store_and_migrates_none(sqlite, file, tmp_path):
    for command in (("status",), ("node", "add", "shed"), NEED_KEYS[0][:3], NEED_KEYS[7]):
        pagelink(*command, "--key-file", file, at=sqlite, status=1)
    said = pagelink("key-file", "encrypt", tmp_path / "absent/store.key", at=sqlite, status=1)
    assert "Cannot write the key file" in said
    assert list(tmp_path.iterdir()) == []

    sqlite.data_dir.mkdir()
    old = ROOT / "tests/proofs/frozen-stores/5/store.db.gz"
    sqlite.sqlite_file.write_bytes(gzip.decompress(old.read_bytes()))
    make_key_file(file)
    for command in (("status",), NEED_KEYS[0][:3]):
        assert "are not encrypted" in pagelink(*command, "--key-file", file, at=sqlite, status=1)
    with closing(sqlite3.connect(sqlite.sqlite_file)) as db:
        assert db.execute("SELECT format FROM store").fetchall() == [(5,)]
        secrets = {key for (key,) in db.execute("SELECT secret FROM keys") if key}
    pagelink("key-file", "check", at=encrypt(sqlite, file))
    assert secrets
    assert not found_in(stolen(sqlite), secrets)


def test_a_new_store_takes_on_the_file_in_the_python_api(location, file):
    async def run(location):
        async with Gateway(location, []) as gateway:
            return await gateway.operator.add_key("shed", NewKey())

    make_key_file(file)
    key = asyncio.run(run(Location(location.data_dir, location.db, key_file=str(file)))).key
    assert not found_in(stolen(location), {key})
    with pytest.raises(UserError, match="encrypted under the key file"):
        asyncio.run(run(location))


def test_the_setting_and_the_variable_name_it_and_a_backup_reads_neither(
    sqlite, file, tmp_path, monkeypatch
):
    config = tmp_path / "pagelink.toml"
    config.write_text('data_dir = "data"\nkey_file = "store.key"\n')
    pagelink("key-file", "encrypt", "--config", config)
    pagelink("node", "add", "shed", "--config", config)
    moved = file.rename(tmp_path / "moved.key")
    assert "No such file" in pagelink("node", "export", "shed", "--config", config, status=1)
    assert "encrypted under" in pagelink("backup", tmp_path / "backup.db", "--config", config)
    monkeypatch.setenv("PAGELINK_KEY_FILE", str(moved))
    pagelink("node", "export", "shed", "--config", config)
    pagelink("node", "export", "shed", at=sqlite)
    said = pagelink("status", "--gateway", "http://127.0.0.1:1", "--key-file", moved, status=1)
    assert "for a local store" in said


def test_every_command_that_opens_a_store_has_the_flag():
    def lacking(command, words):
        if isinstance(command, click.Group):
            for name in command.list_commands(None):
                yield from lacking(command.get_command(None, name), [*words, name])
        elif (names := {each.name for each in command.params}) & {"data_dir", "db"}:
            yield from [] if "key_file" in names else [words]

    assert list(lacking(main, [])) == []


SAVED = {
    "byte order mark and CRLF": lambda line: f"\ufeff{line}\r\n\r\n".encode(),
    "UTF-16": lambda line: f"{line}\r\n".encode("utf-16"),
    "no line end": str.encode,
    "blank lines and a comment": lambda line: f"# the café's\n\n  {line} \n\n\n".encode("cp1252"),
    "wrapped, in quotes": lambda line: f'"{line[:64]}\n{line[64:]}"\n'.encode(),
    "capitals": lambda line: line.upper().encode(),
}
SPOILED = {
    "is empty": lambda line: b"\n",
    "is cut short": lambda line: line[:12].encode(),
    "is damaged": lambda line: (line[:-1] + "01"[line[-1] == "0"]).encode(),
    "more than one key": lambda line: f"{line}\n{line}\n".encode(),
    "has format 2": lambda line: line.replace("-1:", "-2:").encode(),
    "not one that pagelink made": lambda line: line[-64:].encode(),
    "is not text": lambda line: bytes(len(line)),
    "is larger than": lambda line: line.encode() + b"\n" * 20_000,
}


def test_the_file_as_it_is_saved_and_spoiled(sqlite, file):
    keyed = encrypt(sqlite, file)
    key, line = add_node(keyed, "shed").key, file.read_text().strip()
    for save in SAVED.values():
        file.write_bytes(save(line))
        assert key_of(keyed, "shed") == key
    for fault, spoil in SPOILED.items():
        file.write_bytes(spoil(line))
        said = pagelink("node", "export", "shed", at=keyed, status=1)
        assert fault in said
        assert line[-64:-48] not in said
    file.unlink()
    os.mkfifo(file)
    assert "not a regular file" in pagelink("status", at=keyed, status=1)


def test_the_content_in_place_of_the_name_is_not_repeated(sqlite, file, monkeypatch):
    line = make_key_file(file).path.read_text().strip()
    monkeypatch.chdir(file.parent)
    monkeypatch.setenv("PAGELINK_KEY_FILE", line)
    for command in ["status"], ["key-file", "encrypt"]:
        said = pagelink(*command, at=sqlite, status=1)
        assert "Give its path" in said
        assert line[-64:] not in said


def test_no_key_is_encrypted_under_a_gateway_of_an_earlier_release(location, file):
    key = add_node(location, "shed").key
    # The row as those releases write it.
    columns = "id, name, links, last_seen, seen_steady, seen_boot"
    row = f"INSERT INTO gateways ({columns}) VALUES ('0', 'barn', '[]', ?, ?, ?)"
    sql(location, row, *clock.now())
    assert "barn" in pagelink("key-file", "encrypt", file, at=location, status=1)
    assert stored_secrets(location) == {key}
    sql(location, "UPDATE gateways SET seen_steady = seen_steady - 60")
    encrypt(location, file)


def test_what_would_give_the_keys_away_is_pointed_out(sqlite, tmp_path):
    add_node(sqlite, "shed")
    pagelink("backup", tmp_path / "backup.db", at=sqlite)
    pagelink("restore", tmp_path / "backup.db", at=sqlite)
    said = pagelink("key-file", "encrypt", sqlite.data_dir / "store.key", at=sqlite, errors=True)
    assert "the key file is in the store's folder" in said
    assert f"{next(sqlite.data_dir.glob('before-restore-*'))} holds the keys" in said


@pytest.mark.parametrize(
    ("backup_under", "store_under"), [(None, "b"), ("a", None), ("a", "a"), ("a", "b")]
)
def test_a_restore_keeps_the_stores_key_file_and_its_newer_keys(
    location, backup_under, store_under, tmp_path
):
    files = {None: None} | {name: make_key_file(tmp_path / name).path for name in "ab"}
    first, backup = replace(location, key_file=files[backup_under]), tmp_path / "backup.db"
    keys = {name: add_node(first, name).key for name in ("kept", "replaced", "removed")}
    pagelink("backup", backup, at=location)
    store = replace(location, key_file=files[store_under])
    if store_under != backup_under:
        step = "decrypt" if not store_under else "change" if backup_under else "encrypt"
        pagelink("key-file", step, *filter(None, [store.key_file]), at=first)
    pagelink("node", "replace", "replaced", at=store)
    pagelink("node", "remove", "removed", at=store)
    newer = {name: key_of(store, name) for name in ("kept", "replaced")}
    newer["added"] = add_node(store, "added").key

    options = []
    if backup_under and backup_under != store_under:
        before = stored_secrets(location)
        for wrong in ([], ["--backup-key-file", files["b"]]):
            said = pagelink("restore", backup, *wrong, at=store, status=1)
            assert "Name that file with --backup-key-file" in said
        assert stored_secrets(location) == before
        options = ["--backup-key-file", files[backup_under]]
    said = pagelink("restore", backup, *options, at=store)
    assert (said.count("is kept"), said.count("stays revoked")) == (2, 2)
    assert {name: key_of(store, name) for name in newer} == newer
    pagelink("node", "show", "removed", at=store, status=1)
    pagelink("restore", backup, "--exact", *options, at=store)
    assert {name: key_of(store, name) for name in keys} == keys
    secrets = {*keys.values(), *newer.values()}
    assert found_in(stolen(location), secrets) == (set() if store_under else secrets)


@pytest.mark.parametrize(
    ("backup_under", "named"), [("a", None), ("a", "a"), ("a", "b"), (None, "b")]
)
def test_a_restore_into_a_new_store_leaves_it_encrypted(location, backup_under, named, tmp_path):
    files = {None: None} | {name: make_key_file(tmp_path / name).path for name in "ab"}
    source, backup = Location(tmp_path / "source", None, files[backup_under]), tmp_path / "backup"
    pagelink("node", "add", "shed", "--forward-secret", at=source)
    # A node that has rotated has a retired key too.
    sql(
        source,
        "INSERT INTO keys (node_id, generation, retired, tag_length, one_way, created)"
        " SELECT node_id, 0, secret, 16, 0, 0 FROM keys",
    )
    key = key_of(source, "shed")
    pagelink("backup", backup, at=source)
    store, options = replace(location, key_file=files[named]), []
    if (backup_under, named) == ("a", "b"):
        assert "--backup-key-file" in pagelink("restore", backup, at=store, status=1)
        assert "are not encrypted" in pagelink("key-file", "check", at=location, status=1)
        options = ["--backup-key-file", files["a"]]
    assert "encrypted under the key file" in pagelink("restore", backup, *options, at=store)
    store = replace(location, key_file=files[named or backup_under])
    pagelink("key-file", "check", at=store)
    assert key_of(store, "shed") == key
    assert not found_in(stolen(location), {key})
