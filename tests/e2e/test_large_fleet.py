"""What the pages and metrics of 10,000 nodes cost a gateway, in its process's CPU time."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import pytest

from support.nodes import busy_fleet
from support.processes import eventually
from support.pushes import call, fetch_text, pushes

SERVE = "--link", "udp://127.0.0.1:0", "--http", "127.0.0.1:0", "--node-metrics"
NODES, PAGES, ROUNDS, SECONDS = 10_000, 8, 3, 15


def cpu_s(gateway):
    fields = Path(f"/proc/{gateway.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cost_ms(gateway, work, times=1):
    before = cpu_s(gateway)
    for _ in range(times):
        work()
    return 1000 * (cpu_s(gateway) - before) / times


@contextmanager
def open_pages(gateway, count):
    """Each follows the event stream, and fetches its page of the fleet once a second."""
    closing = threading.Event()

    def follow():
        with pushes(gateway) as stream:
            while not closing.is_set():
                stream.next()

    def refresh():
        while not closing.wait(1):
            assert call(gateway, "fleet")["total"] == NODES

    with ThreadPoolExecutor(2 * PAGES) as threads:
        running = [threads.submit(work) for work in (follow, refresh) * count]
        try:
            yield
        finally:
            closing.set()
    for each in running:
        each.result()


def under_load(gateway, fleet, pages):
    """The readings, and the milliseconds of CPU time, in each second."""
    with open_pages(gateway, pages):
        acknowledged = fleet.acknowledged
        spent_ms = cost_ms(gateway, lambda: time.sleep(SECONDS))
        return (fleet.acknowledged - acknowledged) / SECONDS, spent_ms / SECONDS


@pytest.mark.campaign
def test_pages_leave_the_gateway_most_of_its_time(location, start_gateway):
    gateway = start_gateway(location, *SERVE)
    with busy_fleet(location, [gateway.address("udp")], NODES, 0, reply_timeout_s=10) as fleet:
        eventually(lambda: fleet.acknowledged > 3 * NODES, 600)
        extra_ms = []
        for _ in range(ROUNDS):
            (alone, alone_ms), (rate, ms) = (under_load(gateway, fleet, n) for n in (0, PAGES))
            extra_ms.append(ms - rate * alone_ms / alone)
            print(
                f"\n{alone:,.0f} readings/s in {alone_ms:.0f} ms, watched {rate:,.0f} in {ms:.0f}"
            )
    print(f"a second with {PAGES} pages at full load, less its readings: {median(extra_ms):.0f} ms")

    gateway.stop()
    gateway.start()
    # It first summarises what the load has left.
    eventually(lambda: cost_ms(gateway, lambda: time.sleep(3)) < 60, 240)
    memory_mb = gateway.memory_mb
    costs = {"first page": cost_ms(gateway, lambda: call(gateway, "fleet"))}
    print(f"memory for the index: {gateway.memory_mb - memory_mb:.0f} MB")
    name = call(gateway, "fleet")["nodes"][0]["name"]
    for path in ("fleet", "fleet?search=99&sort=last_heard", f"status?node={name}"):
        costs[path] = cost_ms(gateway, lambda path=path: call(gateway, path), 100)
    costs["status"] = cost_ms(gateway, lambda: call(gateway, "status"))
    for scrape in ("first scrape", "later scrape"):
        costs[scrape] = cost_ms(gateway, lambda: fetch_text(gateway, "/metrics"))
    for pages in (0, PAGES):
        with open_pages(gateway, pages):
            costs[f"a second with {pages} pages"] = cost_ms(gateway, lambda: time.sleep(1), 5)
    for what, ms in costs.items():
        print(f"{what}: {ms:.1f} ms")
    assert median(extra_ms) < 250
    assert max(costs["fleet"], costs[f"status?node={name}"]) < costs["status"] / 20
