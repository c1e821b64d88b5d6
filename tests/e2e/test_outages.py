"""Things are stopped, killed and filled up under load, and no acknowledged reading is lost."""

import json
import os
import random
import resource
import socket
import subprocess
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack, suppress

import pytest

from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.location import Location
from pagelink_protocol.node import Node
from support.nodes import LiveNode, add_node, busy_fleet, stored_ids
from support.processes import PAGELINK, eventually, free_port, pagelink, status, stored
from support.small_disk import fill

QUIET = {"PAGELINK_MQTT_HOME_ASSISTANT": "false"}


def udp_link():
    port = free_port()
    return ("127.0.0.1", port), ("--link", f"udp://127.0.0.1:{port}")


def check_stored_once(location, fleet):
    assert stored_ids(location) == sorted(fleet.acknowledged_ids())


def check_published(listener, fleet):
    expected = fleet.acknowledged_ids()
    eventually(lambda: len(listener.messages) >= len(expected))
    eventually(lambda: {json.loads(text)["id"] for _, text in listener.messages[:]} == expected)


def test_a_hundred_kills(sqlite, start_gateway):
    address, link = udp_link()
    gateway, chance = start_gateway(sqlite, *link), random.Random(9)
    with busy_fleet(sqlite, [address], count=50, pause_s=0) as fleet:
        for _ in range(100):
            fleet.delivers(chance.randrange(1, 100))
            gateway.kill()
            gateway.start()
    check_stored_once(sqlite, fleet)


def test_the_broker_is_stopped_and_the_gateway_killed_meanwhile(location, start_gateway, broker):
    listener, (address, link) = broker.listen("pagelink/+/reading"), udp_link()
    gateway = start_gateway(location, *link, "--mqtt", broker.url, environment=QUIET)
    with busy_fleet(location, [address]) as fleet:
        eventually(lambda: listener.messages)
        broker.stop()
        fleet.delivers(1200)
        assert status(location)["unpublished"]["mqtt"] > 1000
        gateway.kill()
        gateway.start()
        broker.start()
        fleet.delivers(200)
    check_stored_once(location, fleet)
    check_published(listener, fleet)


def test_the_database_is_restarted(postgres, start_gateway, broker, tmp_path):
    location = Location(tmp_path, postgres.new_database())
    listener, (address, link) = broker.listen("pagelink/+/reading"), udp_link()
    gateway = start_gateway(location, *link, "--mqtt", broker.url, environment=QUIET)
    with busy_fleet(location, [address]) as fleet:
        for times in (1, 2):
            fleet.delivers(300)
            postgres.stop()
            try:
                eventually(lambda: "refused" in gateway.log.rpartition("store works again")[2])
            finally:
                postgres.start()
            eventually(lambda times=times: gateway.log.count("store works again") == times)
        fleet.delivers(100)
    check_stored_once(location, fleet)
    check_published(listener, fleet)
    assert postgres.PASSWORD not in gateway.log


def test_each_of_two_gateways_is_killed_in_turn(location, start_gateway, broker):
    listener = broker.listen("pagelink/+/reading")
    addresses, links = zip(udp_link(), udp_link(), strict=True)
    options = "--mqtt", broker.url
    gateways = [start_gateway(location, *link, *options, environment=QUIET) for link in links]
    with busy_fleet(location, addresses) as fleet:
        fleet.delivers(300)
        gateways[0].kill()
        fleet.delivers(300)
        gateways[0].start()
        gateways[1].kill()
        fleet.delivers(300)
    check_stored_once(location, fleet)
    check_published(listener, fleet)


def test_a_full_disk_acknowledges_nothing_says_why_and_recovers(small_disk, start_gateway):
    pid, disk = small_disk
    inside = ["nsenter", f"--target={pid}", "--mount", *(["--user"] * (os.geteuid() != 0))]

    def run(*command):
        return subprocess.run([*inside, *command], capture_output=True, text=True).stdout

    location, options = Location(disk), ["--data-dir", disk]
    gateway = start_gateway(location, "--link", "udp://127.0.0.1:0", prefix=inside)
    run(*PAGELINK, "node", "add", "shed", *options)
    identity = parse_identity(run(*PAGELINK, "node", "export", "shed", *options))
    with LiveNode(identity, gateway.address("udp")) as node:
        node.report({2: 1})
        fill(run, disk)
        node.queue({2: 2})
        eventually(lambda: gateway.log.count("store_failed") >= 3)
        assert "disk is full" in gateway.log
        assert node.node.queued == 1
        run("rm", disk / "filler")
        node.report({2: 3})
    lines = run(*PAGELINK, "readings", "--format", "jsonl", *options).splitlines()
    assert [json.loads(line)["values"]["level"] for line in lines] == [1, 2, 3]


def test_a_small_disk_takes_many_readings_and_retention_frees_it_when_full(
    small_disk, start_gateway
):
    pid, disk = small_disk
    inside = ["nsenter", f"--target={pid}", "--mount", *(["--user"] * (os.geteuid() != 0))]

    def run(*command):
        return subprocess.run([*inside, *command], capture_output=True, text=True).stdout

    def free_kb():
        return int(run("df", "--output=avail", disk).split()[-1])

    location, options = Location(disk), ["--data-dir", disk]
    address, link = udp_link()
    gateway = start_gateway(location, *link, prefix=inside)
    run(*PAGELINK, "node", "add", "shed", *options)
    identity = parse_identity(run(*PAGELINK, "node", "export", "shed", *options))
    with LiveNode(identity, address) as node:
        for _ in range(1500):
            node.queue({3: "x" * 250})
        eventually(lambda: not node.node.queued or "store_failed" in gateway.log, 300)
        assert "store_failed" not in gateway.log
        assert int(run("stat", "--format=%s", disk / "pagelink.db-wal")) < 1 << 20
        gateway.kill()
        run("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k")
        assert free_kb() == 0
        gateway = start_gateway(location, *link, "--retention-days", "1e-9", prefix=inside)
        eventually(lambda: "retention deleted" in gateway.log)
        eventually(lambda: run(*PAGELINK, "readings", "--format", "jsonl", *options) == "")
        eventually(lambda: free_kb() > 400)
        node.report({2: 1})


def test_health_recovers_with_the_database_while_no_node_sends(postgres, start_gateway, tmp_path):
    gateway = start_gateway(Location(tmp_path, postgres.new_database()), "--http", "127.0.0.1:0")

    def health():
        try:
            return urllib.request.urlopen(f"{gateway.url}/health").status
        except urllib.error.HTTPError as error:
            return error.code

    postgres.stop()
    try:
        eventually(lambda: health() == 503)
    finally:
        postgres.start()
    eventually(lambda: health() == 200, 30)


def test_backup_and_restore_while_it_runs(location, start_gateway, tmp_path):
    gateway = start_gateway(location, "--link", "udp://127.0.0.1:0")
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({2: 1})
        pagelink("backup", tmp_path / "backup.db", at=location)
        node.report({2: 2})
        pagelink("restore", tmp_path / "backup.db", at=location)
        node.report({2: 3})
    assert [row["values"]["level"] for row in stored(location)] == [1, 3]


def test_retention_spares_what_the_broker_has_not_had(location, start_gateway, broker):
    broker.stop()
    options = "--link", "udp://127.0.0.1:0", "--mqtt", broker.url, "--retention-days", "1e-9"
    gateway = start_gateway(location, *options)
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({2: 1})
    gateway.stop()
    gateway.start().stop()
    assert len(stored(location)) == 1
    broker.start()
    gateway.start()
    eventually(lambda: status(location)["unpublished"] == {"mqtt": 0})
    gateway.stop()
    gateway.start()
    eventually(lambda: stored(location) == [])


def test_a_flood_leaves_memory_and_logs_bounded_and_honest_nodes_delivering(sqlite, start_gateway):
    victim = add_node(sqlite, "victim")
    hellos = [Node(victim, counter=counter).poll(0) for counter in range(200)]
    gateway = start_gateway(sqlite, "--link", "udp://127.0.0.1:0", "--link", "tcp://127.0.0.1:0")
    udp, tcp, before_mb = gateway.address("udp"), gateway.address("tcp"), gateway.memory_mb
    chance = random.Random(3)

    def flood_udp():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for _ in range(100_000):
                stranger = b"\x25" + chance.randbytes(4) + b"\0" + chance.randbytes(30)
                for datagram in (
                    chance.randbytes(chance.randrange(200)),
                    stranger,
                    chance.choice(hellos),
                ):
                    sender.sendto(datagram, udp)

    def never_delimit():
        with socket.create_connection(tcp) as line:
            for _ in range(300):
                line.sendall(b"\x55" * (1 << 20))

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    floods = [threading.Thread(target=job) for job in (flood_udp, never_delimit)]
    with LiveNode(add_node(sqlite, "wired"), tcp, tcp=True) as wired, ExitStack() as stack:
        wired.report({2: 0})
        for thread in floods:
            thread.start()
        node = stack.enter_context(LiveNode(victim, udp, counter=len(hellos)))
        reports = 0
        while any(thread.is_alive() for thread in floods):
            node.report({2: 1})
            wired.report({2: 1})
            reports += 1
        for _ in range(1000):
            with suppress(OSError):
                stack.enter_context(socket.create_connection(tcp))
        wired.report({2: 2})
    assert reports > 2
    assert gateway.memory_mb - before_mb < 30
    assert len(gateway.log.splitlines()) < 80
    assert len(status(sqlite)["drops"]) < 20


def test_the_benchmark_counts_what_it_stored():
    figures = json.loads(pagelink("bench", "gateway", "--nodes", 100, "--seconds", 1, "--json"))
    assert figures["readings"] >= 100
    assert figures["frames_per_cpu_second"] == pytest.approx(
        figures["readings"] / figures["cpu_seconds"], rel=0.05
    )
