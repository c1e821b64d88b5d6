"""/metrics, for Prometheus."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from aiohttp import web
from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from ..errors import StoreError
from ..model import Health, Overview, StatusQuery
from ..runtime.gateway import Gateway
from ..store.latest_numbers import Numbers
from ..store.signals import Signal
from . import node_metrics

_MOST_SIGNALS = 1000
_NODES_PER_STEP = 256
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class _Snapshot(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics


class Metrics:
    def __init__(
        self, gateway: Gateway, mqtt_connected: Callable[[], bool] | None, per_node: bool
    ) -> None:
        self._gateway = gateway
        self._mqtt_connected = mqtt_connected
        self._per_node = per_node
        self._one_at_a_time = asyncio.Lock()

    async def serve(self, _: web.Request) -> web.Response:
        metrics = list(_of_this_gateway(self._gateway.health()))
        if self._mqtt_connected is not None:
            connected = self._mqtt_connected()
            metrics.append(_gauge("mqtt_connected", "1 while the broker is connected", connected))
        with suppress(StoreError):
            metrics += _of_the_store(await self._gateway.operator.status(StatusQuery(limit=0)))
            metrics += _of_the_radios((await self._gateway.operator.signals())[:_MOST_SIGNALS])
            metrics += _of_updates(*await self._gateway.operator.update_counts())
        registry = CollectorRegistry()
        registry.register(_Snapshot(metrics))
        ProcessCollector(registry=registry)
        body = generate_latest(registry)
        if self._per_node:
            with suppress(StoreError):
                async with self._one_at_a_time:
                    body += await self._of_each_node()
        return web.Response(body=body, headers={"Content-Type": _CONTENT_TYPE})

    async def _of_each_node(self) -> bytes:
        operator = self._gateway.operator
        everyone = await operator.standings()
        heard_first = sorted(everyone, key=lambda node: node.last_heard is None)
        nodes = heard_first[: node_metrics.MAX_NODES]
        numbers: dict[int, Numbers] = {}
        # In steps, so that the pages get their turns at the store.
        for start in range(0, len(nodes), _NODES_PER_STEP):
            step = nodes[start : start + _NODES_PER_STEP]
            numbers |= await operator.latest_numbers([node.row.node_id for node in step])
        metrics = _Snapshot(node_metrics.of_nodes(nodes, numbers, len(everyone)))
        # For a large fleet this takes a second, for which the event loop would acknowledge nothing.
        return await asyncio.to_thread(generate_latest, metrics)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"pagelink_{name}", meaning, value)


def _counter(name: str, meaning: str, value: float) -> Metric:
    return CounterMetricFamily(f"pagelink_{name}", meaning, value)


def _labelled(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    meaning: str,
    label: str,
    values: Mapping[str, float],
) -> Metric:
    family = kind(f"pagelink_{name}", meaning, labels=[label])
    for text, value in values.items():
        family.add_metric([text], value)
    return family


def _of_this_gateway(health: Health) -> Iterator[Metric]:
    yield _counter("frames", "Frames received", health.frames)
    yield _counter("readings", "Readings stored", health.readings)
    yield _counter("handshakes", "Handshakes begun", health.handshakes)
    yield _counter("commits", "Group commits", health.commits)
    yield _counter("update_bytes", "Bytes of images sent to nodes", health.update_bytes)
    yield _labelled(CounterMetricFamily, "drops", "Frames dropped", "reason", health.drops)
    yield _gauge("sessions", "Live sessions", health.sessions)
    yield _gauge("queued_frames", "Frames that wait for a commit", health.queued)
    yield _gauge("store_up", "1 while the store can be written", health.store_error is None)
    links = {link.url: link.up for link in health.links}
    yield _labelled(GaugeMetricFamily, "link_up", "1 while the link is open", "link", links)


def _of_the_radios(signals: list[Signal]) -> Iterator[Metric]:
    strengths = {signal.name: signal.rssi_dbm for signal in signals}
    ratios = {signal.name: signal.snr_db for signal in signals if signal.snr_db is not None}
    for name, meaning, values in (
        ("rssi_dbm", "The strength of the node's latest frame", strengths),
        ("snr_db", "The signal-to-noise ratio of the node's latest frame", ratios),
    ):
        if values:
            yield _labelled(GaugeMetricFamily, name, meaning, "node", values)


def _of_updates(updates: Mapping[str, int], nodes: Mapping[str, int]) -> Iterator[Metric]:
    yield _labelled(GaugeMetricFamily, "updates", "Updates in the store", "state", updates)
    yield _labelled(
        GaugeMetricFamily, "update_nodes", "Nodes in unfinished updates", "state", nodes
    )


def _of_the_store(overview: Overview) -> Iterator[Metric]:
    states = {str(state): count for state, count in overview.states.items()}
    yield _labelled(GaugeMetricFamily, "nodes", "Nodes in the store", "state", states)
    backlog = overview.unpublished
    yield _labelled(
        GaugeMetricFamily, "unpublished_readings", "Readings waiting", "outbox", backlog
    )
    if (store := overview.store) is not None:
        yield _gauge("store_bytes", "The size of the store", store.bytes)
        yield _gauge("store_readings", "Readings that the store holds", store.readings)
        yield _gauge("unsummarised_readings", "Readings not yet summarised", store.unsummarised)
        if store.bytes_per_day is not None:
            yield _gauge("store_growth_bytes_per_day", "Over the last week", store.bytes_per_day)
