"""The gateway runs as users run it. The load is this process, whose time is not counted."""

import asyncio
import os
import re
import secrets
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pagelink_gateway.config.settings import parse_broker
from pagelink_gateway.errors import UserError
from pagelink_gateway.location import Location
from pagelink_gateway.model import NewNode, StatusQuery
from pagelink_gateway.operator.local import LocalOperator
from pagelink_gateway.runtime.summariser import WORTH_A_ROUND
from pagelink_gateway.store import outboxes, summarising
from pagelink_gateway.store.opening import open_database
from pagelink_protocol.identity import Identity
from pagelink_protocol.keys import RootKey
from pagelink_tools.bench.gateway.fleet import Fleet
from pagelink_tools.bench.gateway.load import Load
from pagelink_tools.gateway_process import GatewayProcess

_WARM_UP_S = 2.0
_LONE_S = 1.0
_WINDOW = 1000
_STALL_LIMIT_S = 60.0
_QUIET_S = 0.25
_PREFIX = "pagelink-bench"


async def enrol(location: Location, count: int, prefix: str = "bench") -> list[Identity]:
    keys = [secrets.token_bytes(16) for _ in range(count)]
    async with await LocalOperator.open(location) as operator:
        new = [NewNode(f"{prefix}-{number}", key) for number, key in enumerate(keys)]
        nodes = await operator.add_nodes(new)
    return [Identity.two_way(RootKey(n.node_id, key)) for n, key in zip(nodes, keys, strict=True)]


async def measure(
    location: Location, nodes: int, seconds: float, mqtt: str | None
) -> dict[str, Any]:
    """With a broker, the gateway is measured without it first."""
    try:
        broker = None if mqtt is None else parse_broker(mqtt)
    except ValueError as error:
        raise UserError(f"--mqtt {error}.") from None
    if await _unpublished_and_nodes(location) != (0, 0):
        raise UserError(f"{location} has nodes in it. The benchmark needs an empty database.")
    identities = await enrol(location, nodes)
    store = "postgresql" if location.postgresql_url else "sqlite"
    heading = {"nodes": nodes, "store": store, "mqtt": mqtt is not None}
    without = await _measure_process(location, identities, seconds, None)
    if broker is None:
        return heading | without
    if not location.postgresql_url:
        # SQLite's work counts as the gateway's, and is less in a store that has just begun.
        location = replace(location, data_dir=Path(location.data_dir, "with-mqtt"))
        identities = await enrol(location, nodes)
    figures = heading | await _measure_process(location, identities, seconds, mqtt)
    # Only here, since `pagelink bench --help` should not load an MQTT client.
    from pagelink_tools.bench.gateway.retained import clear_retained

    await clear_retained(location, broker, _PREFIX)
    for rate in (
        "frames_per_cpu_second",
        "frames_per_second",
        "frames_per_cpu_second_with_summaries",
    ):
        figures[f"{rate}_without_mqtt"] = without[rate]
        figures[f"{rate}_ratio"] = round(figures[rate] / without[rate], 2)
    return figures


async def _measure_process(
    location: Location, identities: Sequence[Identity], seconds: float, mqtt: str | None
) -> dict[str, Any]:
    # The secrets in these go through the environment, which other users cannot read.
    settings = {"DB": location.db, "MQTT_URL": mqtt, "MQTT_PREFIX": _PREFIX}
    settings["KEY_FILE"] = str(location.key_file or "")
    # A Home Assistant on this broker must not be told of a thousand devices.
    settings["MQTT_DISCOVERY_PREFIX"] = f"{_PREFIX}/_discovery"
    gateway = GatewayProcess(["udp://127.0.0.1:0"], Path(location.data_dir), settings)
    stored_before = _stored(location)
    try:
        await gateway.start()
        port = int(re.findall(r"listening on udp://127.0.0.1:(\d+)", gateway.logged())[0])
        with closing(Fleet(identities, [("127.0.0.1", port)])) as fleet:
            _connect(fleet)
            load = Load(fleet)
            figures = await _run(load, gateway, location, seconds, publishes=mqtt is not None)
    finally:
        await gateway.stop()
    if (stored := _stored(location) - stored_before) != load.acknowledged:
        raise UserError(f"{load.acknowledged} readings were acknowledged, but {stored} stored.")
    return figures


async def _run(
    load: Load, gateway: GatewayProcess, location: Location, seconds: float, *, publishes: bool
) -> dict[str, Any]:
    load.run(min(_WARM_UP_S, seconds), _WINDOW)
    await _await_publishing(location)
    await _await_summaries(location)
    await _await_quiet(gateway)

    cpu_s, began = _cpu_seconds(gateway.pid), time.monotonic()
    latencies = load.run(seconds, _WINDOW)
    load_ended = time.monotonic()
    behind = await _await_publishing(location) if publishes else 0
    cpu_s, ended = _cpu_seconds(gateway.pid) - cpu_s, time.monotonic()
    backlog = {"unpublished_when_load_ended": behind, "catch_up_s": round(ended - load_ended, 2)}

    # The gateway puts summaries off while frames queue, and that work counts too.
    summarising_s = -_cpu_seconds(gateway.pid)
    await _await_summaries(location)
    summarising_s += _cpu_seconds(gateway.pid)

    count, alone = len(latencies), load.run(_LONE_S, 1)
    status = Path(f"/proc/{gateway.pid}/status").read_text()
    return {
        "readings": count,
        "cpu_seconds": round(cpu_s, 2),
        "frames_per_cpu_second": round(count / cpu_s),
        "frames_per_second": round(count / (ended - began)),
        "summarising_cpu_seconds": round(summarising_s, 2),
        "frames_per_cpu_second_with_summaries": round(count / (cpu_s + summarising_s)),
        "ack_latency_ms": _percentiles_ms(alone),
        "ack_latency_under_load_ms": _percentiles_ms(latencies),
        "peak_memory_mb": round(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6),
        **(backlog if publishes else {}),
    }


def _connect(fleet: Fleet) -> None:
    deadline = time.monotonic() + _STALL_LIMIT_S + len(fleet.nodes) / 100
    fleet.run(lambda: time.monotonic() > deadline, len(fleet.nodes))
    if fleet.acknowledged < len(fleet.nodes):
        raise UserError(f"Only {fleet.acknowledged} of the nodes could connect.")


async def _unpublished_and_nodes(location: Location) -> tuple[int, int]:
    async with await LocalOperator.open(location) as operator:
        overview = await operator.status(StatusQuery(limit=0))
    return sum(overview.unpublished.values()), sum(overview.states.values())


def _stored(location: Location) -> int:
    with closing(open_database(location)) as db, db.reading():
        return int(db.value("SELECT COUNT(*) FROM readings"))


async def _await_publishing(location: Location) -> int:
    """What it costs to publish a reading counts too, however late. Returns how many waited."""
    with closing(open_database(location)) as db:

        def unpublished() -> int:
            with db.reading():
                return sum(outboxes.backlogs(db).values())

        at_first = waiting = unpublished()
        least, deadline = float("inf"), 0.0
        while waiting:
            if waiting < least:
                least, deadline = waiting, time.monotonic() + _STALL_LIMIT_S / 4
            if time.monotonic() > deadline:
                raise UserError("The gateway publishes nothing. Is the broker running?")
            await asyncio.sleep(0.1)
            waiting = unpublished()
    return at_first


async def _await_summaries(location: Location) -> None:
    """Until too few readings wait for the gateway to begin on them at once."""
    with closing(open_database(location)) as db:
        least, deadline = float("inf"), 0.0
        while True:
            with db.reading() as books:
                waiting = summarising.waiting(db, books)
            if waiting < WORTH_A_ROUND:
                return
            if waiting < least:
                least, deadline = waiting, time.monotonic() + _STALL_LIMIT_S
            if time.monotonic() > deadline:
                raise UserError("The gateway has stopped summarising its readings.")
            await asyncio.sleep(0.1)


async def _await_quiet(gateway: GatewayProcess) -> None:
    """A gateway that starts announces its nodes, and looks through what was stored before."""
    deadline = time.monotonic() + _STALL_LIMIT_S
    while time.monotonic() < deadline:
        before = _cpu_seconds(gateway.pid)
        await asyncio.sleep(_QUIET_S)
        if _cpu_seconds(gateway.pid) - before < _QUIET_S / 10:
            return


def _cpu_seconds(pid: int) -> float:
    """User and system time, of all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _percentiles_ms(seconds: Sequence[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100)
    return {"median": round(1000 * cuts[49], 2), "p99": round(1000 * cuts[98], 2)}
