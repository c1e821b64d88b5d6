"""The series for each node, as prometheus_client's parser reads them."""

import time

from prometheus_client.parser import text_string_to_metric_families

from pagelink_gateway.http import node_metrics
from pagelink_gateway.model import NewNode
from pagelink_gateway.store import nodes
from pagelink_gateway.store.fleet_index import FleetIndex
from pagelink_protocol.channels import Channel, Kind
from support.desk import Desk
from support.nodes import LiveNode, add_node
from support.processes import eventually, pagelink
from support.pushes import fetch_text

SERVE = "--link", "udp://127.0.0.1:0", "--http", "127.0.0.1:0"
ODD = 'a"} 1\\n'


def series(gateway):
    return {
        (sample.name.removeprefix("pagelink_node_"), *sorted(sample.labels.items())): sample.value
        for family in text_string_to_metric_families(fetch_text(gateway, "/metrics"))
        for sample in family.samples
        if sample.name.startswith("pagelink_node_")
    }


def test_they_are_off_until_asked_for_and_labels_stay_text(sqlite, start_gateway):
    identity = add_node(sqlite, "Küche")
    pagelink("node", "add", "barn", "--id", "0000000b", at=sqlite)
    barn = ("node", "barn"), ("node_id", "0000000b")
    kitchen = ("node", "Küche"), ("node_id", f"{identity.node_id:08x}")
    plain = start_gateway(sqlite, *SERVE)
    channels = Channel(ODD, '"\\', exponent=-1), Channel("label", kind=Kind.TEXT)
    with LiveNode(identity, plain.address("udp"), channels) as node:
        node.report({0: -15, 1: "text"})
    assert series(plain) == {}

    gateway = start_gateway(sqlite, *SERVE, "--node-metrics", "--name", "second")
    eventually(lambda: series(gateway)["online", *kitchen])
    found = series(gateway)
    assert abs(found.pop(("last_heard_timestamp_seconds", *kitchen)) - time.time()) < 300
    assert found.pop(("frames_total", *kitchen)) > 0
    assert found.pop(("missed_frames", *kitchen)) >= 0
    counts = "online", "readings_total", "lost_readings", "reboots_total"
    assert found == {
        **{(name, *barn): 0 for name in (*counts, "frames_total", "missed_frames")},
        **{(name, *kitchen): value for name, value in zip(counts, (1, 1, 0, 0), strict=True)},
        ("value", ("channel", ODD), *kitchen, ("unit", '"\\')): -1.5,
        ("metrics_left_out", ("what", "nodes")): 0,
        ("metrics_left_out", ("what", "values")): 0,
    }


def test_what_is_beyond_the_limits_is_counted(sqlite, monkeypatch):
    monkeypatch.setattr(node_metrics, "MAX_VALUES", 2)
    desk = Desk(sqlite)
    (shed,) = desk.write(nodes.add_all, [NewNode("shed")], desk.now)
    standings = desk.write(FleetIndex().by_name, desk.moment)
    desk.db.close()
    numbers = {shed.node_id: dict.fromkeys("abcde", (1.0, ""))}
    *_, values, left_out = node_metrics.of_nodes(standings, numbers, total=8)
    assert [sample.labels["channel"] for sample in values.samples] == ["a", "b"]
    assert [sample.value for sample in left_out.samples] == [7, 3]
