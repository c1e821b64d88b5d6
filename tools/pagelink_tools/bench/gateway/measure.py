"""The gateway runs as users run it. The load is this process, whose time is not counted."""

import asyncio
import os
import re
import secrets
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pagelink_gateway.errors import UserError
from pagelink_gateway.location import Location
from pagelink_gateway.model import NewNode, StatusQuery
from pagelink_gateway.operator.local import LocalOperator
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


async def enrol(location: Location, count: int, prefix: str = "bench") -> list[Identity]:
    keys = [secrets.token_bytes(16) for _ in range(count)]
    async with await LocalOperator.open(location) as operator:
        new = [NewNode(f"{prefix}-{number}", key) for number, key in enumerate(keys)]
        nodes = await operator.add_nodes(new)
    return [Identity.two_way(RootKey(n.node_id, key)) for n, key in zip(nodes, keys, strict=True)]


async def measure(
    location: Location, nodes: int, seconds: float, mqtt: str | None
) -> dict[str, object]:
    if await _unpublished_and_nodes(location) != (0, 0):
        raise UserError(f"{location} has nodes in it. The benchmark needs an empty database.")
    identities = await enrol(location, nodes)
    # The secrets in these go through the environment, which other users cannot read.
    settings = {"DB": location.db, "MQTT_URL": mqtt, "MQTT_HOME_ASSISTANT": "false"}
    settings["MQTT_PREFIX"] = "pagelink-bench"
    settings["KEY_FILE"] = str(location.key_file or "")
    gateway = GatewayProcess(["udp://127.0.0.1:0"], Path(location.data_dir), settings)
    try:
        await gateway.start()
        port = int(re.findall(r"listening on udp://127.0.0.1:(\d+)", gateway.logged())[0])
        with closing(Fleet(identities, [("127.0.0.1", port)])) as fleet:
            _connect(fleet)
            load = Load(fleet)
            figures = await _run(load, gateway, location, seconds)
    finally:
        await gateway.stop()
    with closing(open_database(location)) as db, db.reading():
        stored = db.value("SELECT COUNT(*) FROM readings")
    if stored != load.acknowledged:
        raise UserError(f"{load.acknowledged} readings were acknowledged, but {stored} stored.")
    store = "postgresql" if location.postgresql_url else "sqlite"
    return {"nodes": nodes, "store": store, "mqtt": mqtt is not None, **figures}


async def _run(
    load: Load, gateway: GatewayProcess, location: Location, seconds: float
) -> dict[str, object]:
    load.run(_WARM_UP_S, _WINDOW)
    await _await_publishing(location)

    cpu_s, began = _cpu_seconds(gateway.pid), time.monotonic()
    latencies = load.run(seconds, _WINDOW)
    await _await_publishing(location)
    cpu_s, wall_s = _cpu_seconds(gateway.pid) - cpu_s, time.monotonic() - began

    count, alone = len(latencies), load.run(_LONE_S, 1)
    status = Path(f"/proc/{gateway.pid}/status").read_text()
    return {
        "readings": count,
        "cpu_seconds": round(cpu_s, 2),
        "frames_per_cpu_second": round(count / cpu_s),
        "frames_per_second": round(count / wall_s),
        "ack_latency_ms": _percentiles_ms(alone),
        "ack_latency_under_load_ms": _percentiles_ms(latencies),
        "peak_memory_mb": round(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6),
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


async def _await_publishing(location: Location) -> None:
    """What it costs to publish a reading counts too, however late that happens."""
    least, deadline = float("inf"), 0.0
    while waiting := (await _unpublished_and_nodes(location))[0]:
        if waiting < least:
            least, deadline = waiting, time.monotonic() + _STALL_LIMIT_S / 4
        if time.monotonic() > deadline:
            raise UserError("The gateway publishes nothing. Is the broker running?")
        await asyncio.sleep(0.2)


def _cpu_seconds(pid: int) -> float:
    """User and system time, of all its threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _percentiles_ms(seconds: Sequence[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100)
    return {"median": round(1000 * cuts[49], 2), "p99": round(1000 * cuts[98], 2)}
