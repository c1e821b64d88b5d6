"""A node's history and the store's size, through a real gateway and the commands."""

import csv
import io
import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest

from pagelink_gateway.location import Location
from pagelink_protocol.channels import Channel
from pagelink_tools.bench.history import stores
from support.desk import Desk
from support.history_store import Sender
from support.nodes import LiveNode, add_node
from support.processes import PAGELINK, TOKEN, eventually, pagelink, status

LINK = "--link", "udp://127.0.0.1:0", "--http", "127.0.0.1:0"


def get(gateway, path):
    request = urllib.request.Request(gateway.url + path, None, {"Authorization": f"Bearer {TOKEN}"})
    with urllib.request.urlopen(request) as response:
        return response.read().decode()


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_stop_is_a_gap_in_json_csv_and_the_terminal(location, start_gateway, monkeypatch):
    identity = add_node(location, "shed")
    gateway = start_gateway(location, *LINK)
    channels = (Channel("=supply", "+V", exponent=-1),)
    for boot, tenths in enumerate((12, 30)):
        with LiveNode(identity, gateway.address("udp"), channels, counter=100 * boot) as node:
            node.report({0: tenths})
            node.report({0: tenths})

    history = json.loads(get(gateway, "/api/v1/nodes/shed/history?since=1y"))
    (series,) = history["series"]
    assert (history["step_s"], history["partial"]) == (0, False)
    assert (series["name"], series["unit"], series["kind"]) == ("=supply", "+V", 0)
    assert series["least"] == series["mean"] == series["most"] == [1.2, 1.2, None, 3, 3]
    assert series["count"] == [1, 1, 0, 1, 1]

    text = get(gateway, "/api/v1/nodes/shed/history.csv")
    rows = table(text)
    assert [row["mean"] for row in rows] == ["1.2", "1.2", "", "3", "3"]
    assert {(row["channel"], row["unit"]) for row in rows} == {("'=supply", "'+V")}
    assert rows[0]["time"] == history["first"]
    monkeypatch.setenv("PAGELINK_TOKEN", TOKEN)
    assert pagelink("history", "shed", "--since", "1y", "--csv", "--gateway", gateway.url) == text
    assert pagelink("history", "shed", "--csv", at=location) == text
    assert pagelink("history", "shed", at=location).splitlines()[3].startswith("(gap)")

    for query, options in (("", ()), ("?node=shed&limit=3&newest=true", ("--last", 3))):
        exported = pagelink("readings", "--format", "csv", *options, at=location)
        assert get(gateway, f"/api/v1/readings.csv{query}") == exported

    for path, code, words in (
        ("nodes/barn/history", 404, "no node"),
        ("nodes/shed/history?points=2001", 400, "1 to 2,000 points"),
        ("nodes/shed/history.csv?since=1h&until=2h", 400, "before its end"),
        ("readings.csv?node=barn", 404, "no node"),
    ):
        with pytest.raises(urllib.error.HTTPError) as refusal:
            get(gateway, f"/api/v1/{path}")
        with refusal.value as error:
            assert (error.code, words in json.load(error)["error"]) == (code, True)
    assert json.loads(get(gateway, "/api/v1/nodes/shed/history?since=999y"))["series"]

    assert status(location)["store"]["readings"] == 4
    assert json.loads(get(gateway, "/api/v1/fleet"))["store"]["bytes"] > 100_000
    assert "pagelink_store_readings 4.0" in get(gateway, "/metrics")
    assert "holds 4 readings; its growth is not known yet." in pagelink("status", at=location)


def test_a_gateway_fills_in_what_is_partial_and_it_outlives_retention(sqlite, start_gateway):
    stores.fill(sqlite, 1, 52_000, 30 * 86_400)

    def plot():
        return json.loads(pagelink("history", stores.PLOTTED, "--json", at=sqlite))

    assert "readings are missing" in pagelink("history", stores.PLOTTED, at=sqlite, errors=True)
    assert table(pagelink("history", stores.PLOTTED, "--csv", at=sqlite))[0]["partial"] == "true"
    assert "wait to be summarised: up to 52,000" in pagelink("status", at=sqlite)

    gateway = start_gateway(sqlite, *LINK)
    eventually(lambda: status(sqlite)["store"]["unsummarised"] == 0)
    whole = plot()
    assert not whole["partial"]
    assert [sum(series["count"]) for series in whole["series"]] == [52_000] * 2
    assert len(table(get(gateway, "/api/v1/readings.csv?until=2025-12-03T00:00Z"))) == 1734
    gateway.stop()

    # The clock has jumped since these readings, so retention goes by the last of them.
    start_gateway(sqlite, "--link", "udp://127.0.0.1:0", "--retention-days", 20)
    eventually(lambda: status(sqlite)["store"]["readings"] < 35_000)
    for before, after in zip(whole["series"], plot()["series"], strict=True):
        assert after == before | {"mean": pytest.approx(before["mean"])}


def test_histories_whose_clients_have_gone_are_not_worked_out(
    sqlite, start_gateway, customise_python
):
    """A page that zooms gives up its earlier requests. Here each history takes half a second."""
    add_node(sqlite, "shed")
    customise_python(
        "import os, time\n"
        "from pagelink_gateway.store import history\n"
        "def slow(*arguments, query=history.query):\n"
        "    os.write(2, b'worked out\\n')\n"
        "    time.sleep(0.5)\n"
        "    return query(*arguments)\n"
        "history.query = slow\n"
    )
    gateway, path = start_gateway(sqlite, *LINK), "/api/v1/nodes/shed/history"
    request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {TOKEN}\r\n\r\n"
    with ExitStack() as clients:
        for _ in range(30):
            client = clients.enter_context(socket.create_connection(gateway.address("http")))
            client.sendall(request.encode())
        eventually(lambda: "worked out" in gateway.log)
    assert json.loads(get(gateway, path))["series"] == []
    assert gateway.log.count("worked out") < 20


def test_summaries_leave_the_room_that_retention_frees(small_disk, sqlite, start_gateway):
    """With so many channels, the summaries of five minutes are larger than the readings."""
    pid, disk = small_disk
    inside = ["nsenter", f"--target={pid}", "--mount", *(["--user"] * (os.geteuid() != 0))]

    def run(*command):
        return subprocess.run([*inside, *command], capture_output=True, text=True).stdout

    def store():
        return json.loads(run(*PAGELINK, "status", "--json", "--data-dir", disk))["store"]

    desk, now = Desk(sqlite), time.time()
    sender = Sender(desk, channels=[Channel(f"c{each}", exponent=-1) for each in range(32)])
    for age in range(3000, 0, -1):
        sender.take(now - 120 * age, dict.fromkeys(range(32), 100 + age % 7))
    sender.deliver()
    desk.db.close()
    run("cp", sqlite.sqlite_file, disk)
    run("dd", "if=/dev/zero", f"of={disk}/pagelink.db-reserve", "bs=4k", "count=100")
    run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k")
    gateway = start_gateway(Location(disk), *LINK, "--retention-days", 1, prefix=inside)
    eventually(lambda: "retention deleted" in gateway.log and "summaries wait" in gateway.log)
    eventually(lambda: store()["readings"] <= 720)
    assert int(run("stat", "--format=%s", disk / "pagelink.db")) < sqlite.sqlite_file.stat().st_size
    plot = json.loads(run(*PAGELINK, "history", "shed", "--json", "--data-dir", disk))
    assert [sum(series["count"]) for series in plot["series"]] == [3000] * 32
