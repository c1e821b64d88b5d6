"""Metrics with a series for each node. They are off unless `http.node_metrics` is set."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from ..formats.times_and_ids import format_node_id
from ..model import NodeState
from ..store.latest_numbers import Numbers
from ..store.standings import Standing

MAX_NODES = 10_000
MAX_VALUES = 100_000
_LABELS = "node", "node_id"
_Family = type[CounterMetricFamily | GaugeMetricFamily]
# A late frame can fill a gap, so the counts of what is missing can fall, and are gauges.
_SERIES: tuple[tuple[_Family, str, str, Callable[[Standing], float | None]], ...] = (
    (GaugeMetricFamily, "online", "1 while it is online", lambda n: n.state is NodeState.ONLINE),
    (GaugeMetricFamily, "last_heard_timestamp_seconds", "Its last frame", lambda n: n.last_heard),
    (CounterMetricFamily, "readings", "Its readings that were stored", lambda n: n.account.stored),
    (GaugeMetricFamily, "lost_readings", "Its readings known to be lost", lambda n: n.account.lost),
    (CounterMetricFamily, "reboots", "Its reboots", lambda n: n.account.reboots),
    (CounterMetricFamily, "frames", "Its frames that verified", lambda n: n.row.counts.frames),
    (
        GaugeMetricFamily,
        "missed_frames",
        "Its frames that never came",
        lambda n: n.row.counts.missed,
    ),
)


def of_nodes(
    nodes: Sequence[Standing], numbers: Mapping[int, Numbers], total: int
) -> Iterator[Metric]:
    labels = [(node.row.name, format_node_id(node.row.node_id)) for node in nodes]
    for kind, name, meaning, value_of in _SERIES:
        family = kind(f"pagelink_node_{name}", meaning, labels=_LABELS)
        for node, texts in zip(nodes, labels, strict=True):
            if (value := value_of(node)) is not None:
                family.add_metric(texts, value)
        yield family
    values = GaugeMetricFamily(
        "pagelink_node_value", "The channel's last value", labels=(*_LABELS, "channel", "unit")
    )
    for node, texts in zip(nodes, labels, strict=True):
        for channel, (value, unit) in numbers.get(node.row.node_id, {}).items():
            if len(values.samples) < MAX_VALUES:
                values.add_metric((*texts, channel, unit), value)
    yield values
    left_out = GaugeMetricFamily(
        "pagelink_node_metrics_left_out", "What is beyond the limits", labels=["what"]
    )
    left_out.add_metric(["nodes"], total - len(nodes))
    left_out.add_metric(["values"], sum(map(len, numbers.values())) - len(values.samples))
    yield left_out
