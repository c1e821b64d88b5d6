"""The commands of docs/keys.md, with a real gateway."""

import json
import signal
import subprocess
import urllib.error
import urllib.request
from contextlib import closing
from functools import partial

from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.store.fingerprints import fingerprint
from pagelink_gateway.store.opening import open_database
from support.nodes import LiveNode, add_node
from support.processes import PAGELINK, TOKEN, eventually, free_port, pagelink, stored
from support.wrong_clock import WrongClock

UDP = "--link", "udp://127.0.0.1:0"


def export(location, name="shed"):
    return parse_identity(pagelink("node", "export", name, at=location))


def add_secret(location, name="shed"):
    pagelink("node", "add", name, "--forward-secret", at=location)
    return export(location, name)


def shown(location, name="shed"):
    return json.loads(pagelink("node", "show", name, "--json", at=location))


def held(live):
    return [fingerprint(root.secret) for root in live.node.keyring.roots]


def test_the_policy_is_shown_exported_and_kept_until_it_is_given_up(location):
    first, plain = add_secret(location), add_node(location, "gate")
    assert (first.encode()[4], plain.encode()[4]) == (2, 1)
    again = export(location)
    assert (again.key, again.seed != first.seed) == (first.key, True)
    with closing(open_database(location)) as db, db.reading():
        assert first.seed not in (cell for row in db.rows("SELECT * FROM keys") for cell in row)
    assert "Its key is forward-secret" in pagelink("node", "show", "shed", at=location)
    assert "forward-secret" not in pagelink("node", "show", "gate", at=location)
    rows = [line.split() for line in pagelink("node", "list", at=location).splitlines()[1:]]
    assert [(row[0], row[3]) for row in rows] == [("gate", "no"), ("shed", "yes")]

    pagelink("node", "replace", "shed", at=location)
    assert export(location).forward_secret
    pagelink("node", "replace", "shed", "--no-forward-secret", at=location)
    assert not shown(location)["forward_secret"]


def test_a_node_list_carries_the_policy(sqlite, tmp_path):
    identity = add_secret(sqlite)
    exported = json.loads(pagelink("node", "export", "shed", "--json", at=sqlite))
    pagelink("node", "remove", "shed", at=sqlite)
    columns = "name", "node_id", "key", "tag_length", "forward_secret"
    lines = [",".join(columns), ",".join(str(exported[name]) for name in columns), "gate,,,,"]
    (tmp_path / "nodes.csv").write_text("\n".join([*lines, "roof,,,,maybe"]))
    said = pagelink("node", "import", tmp_path / "nodes.csv", at=sqlite, status=1)
    assert "line 4: forward_secret must be yes or no" in said
    (tmp_path / "nodes.csv").write_text("\n".join(lines))
    pagelink("node", "import", tmp_path / "nodes.csv", at=sqlite)
    assert export(sqlite).root_key() == identity.root_key()
    assert not export(sqlite, "gate").forward_secret


def test_rotate_waits_for_the_new_key_and_a_backup_ends_the_old(location, start_gateway, tmp_path):
    identity = add_secret(location)
    gateway = start_gateway(location, *UDP)
    with LiveNode(identity, gateway.address("udp")) as live:
        live.report({2: 1})
        said = pagelink("node", "rotate", "shed", at=location)
        old, new = held(live)
        assert f"shed now uses the key {new}" in said
        assert [key["fingerprint"] for key in shown(location)["keys"]] == [new]
        pagelink("backup", tmp_path / "backup.db", at=location)
        eventually(lambda: shown(location)["rotation"] == "done")
        assert held(live) == [new]
        live.report({2: 2})
    assert [row["values"]["level"] for row in stored(location)] == [1, 2]
    assert f"shed rotated from the key {old} to {new}" in gateway.log
    assert export(location).key.hex() not in gateway.log + said


def test_rotate_says_why_it_cannot(sqlite, start_gateway):
    def refusal(*arguments, status=1):
        return pagelink("node", "rotate", *arguments, at=sqlite, status=status)

    add_node(sqlite, "gate")
    assert "No node can rotate" in refusal("--all")
    add_secret(sqlite)
    assert '"gate" cannot rotate: its key is not forward-secret' in refusal("shed", "gate")
    assert shown(sqlite)["rotation"] is None
    assert "There is no node" in refusal("attic")
    assert "either the names" in refusal(status=2)
    assert "No gateway is running" in refusal("shed")
    start_gateway(sqlite, *UDP)
    said = refusal("--all", "--timeout", "0.2")
    assert "Skipped gate" in said
    assert "not heard in 0.2 s from shed. The node is never heard" in said
    assert len(shown(sqlite)["keys"]) == 2


def test_ctrl_c_says_that_the_rotation_goes_on(sqlite, start_gateway):
    add_secret(sqlite)
    start_gateway(sqlite, *UDP)
    command = *PAGELINK, "node", "rotate", "shed", "--data-dir", sqlite.data_dir
    # A shell's background job ignores SIGINT, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as waiting:
        try:
            eventually(lambda: shown(sqlite)["rotation"] == "waiting")
        finally:
            waiting.send_signal(signal.SIGINT)
        said = waiting.communicate()[1]
    assert (waiting.returncode, "Traceback" in said) == (1, False)
    assert "has started stays under way" in said
    assert shown(sqlite)["rotation"] == "waiting"


def test_flash_names_a_contradiction_before_it_looks_for_the_board(sqlite, tmp_path):
    flash = "flash", "--board", "uno", "--port", tmp_path / "absent", "--forward-secret"
    assert "cannot exchange keys" in pagelink(*flash, "shed", "--one-way", at=sqlite, status=1)
    plain = add_node(sqlite, "gate").encode().hex()
    said = pagelink(*flash, "--identity", "-", stdin=plain, at=sqlite, status=1)
    assert "key is plain, so a forward-secret image cannot use it. Build it without" in said


def test_the_api_rotates_and_only_a_confirmed_download_is_a_backup(
    sqlite, start_gateway, tmp_path, monkeypatch
):
    gateway = start_gateway(sqlite, *UDP, "--http", "127.0.0.1:0")
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    remote = "--gateway", gateway.url

    def call(path, body=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        request = urllib.request.Request(f"{gateway.url.rstrip('/')}/api/v1/{path}", data, headers)
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    pagelink("node", "add", "shed", "--forward-secret", *remote)
    assert parse_identity(call("nodes/shed/keys", {})[1].decode()).forward_secret
    assert b"--no-forward-secret" in call("nodes/shed/keys", {"one_way": True})[1]
    for path, body in (("rotate", {}), ("backup", {"receipt": "1"}), ("nodes/shed/admit", {})):
        assert call(path, body)[0] == 400
    with LiveNode(export(sqlite), gateway.address("udp")) as live:
        live.report({2: 1})
        code, body = call("nodes/shed/rotate", {})
        eventually(lambda: shown(sqlite)["rotation"] == "awaiting backup")
        assert (code, json.loads(body)["fingerprint"]) == (202, held(live)[-1])
        assert call("backup")[0] == 200
        assert shown(sqlite)["rotation"] == "awaiting backup"
        pagelink("backup", tmp_path / "backup.db", *remote)
        eventually(lambda: shown(sqlite)["rotation"] == "done")
        (said,) = json.loads(pagelink("node", "rotate", "--all", "--erase-now", "--json", *remote))
        eventually(lambda: held(live) == [said["fingerprint"]])
        assert said["heard"]


def test_a_schedule_rotates_a_key_that_is_old(sqlite, start_gateway):
    identity, address = add_secret(sqlite), ("127.0.0.1", free_port())
    link = "--link", "udp://{}:{}".format(*address)
    gateway = start_gateway(sqlite, *link)
    with LiveNode(identity, address) as live:
        live.report({2: 1})
        gateway.stop()
        assert shown(sqlite)["rotation"] is None
        gateway = start_gateway(sqlite, *link, "--rotate-days", "0.000001")
        live.report({2: 2})
        eventually(lambda: "shed rotated from the key" in gateway.log)
    logged = json.loads(pagelink("audit", "--action", "rotate", "--json", at=sqlite))
    assert {(entry["actor"], entry["node"]) for entry in logged} == {("schedule", "shed")}


def test_a_clock_that_has_jumped_starts_no_rotation(sqlite, start_gateway, tmp_path):
    identity, clock = add_secret(sqlite), WrongClock(tmp_path)
    gateway = start_gateway(sqlite, *UDP, "--rotate-days", "90", environment=clock.environment)
    with LiveNode(identity, gateway.address("udp")) as live:
        live.report({2: 1})
        clock.set_off_by(1000 * 86_400)
        eventually(lambda: "the clock jumped" in gateway.log)
        # The gateway tidies up after the jump, in turns with these commits.
        for level in range(30):
            live.report({2: level})
    assert shown(sqlite)["rotation"] is None
