"""What the broker retains converges on the store."""

import asyncio
import json
import struct
import time
from dataclasses import replace

import pytest

from pagelink_gateway.location import Location
from pagelink_protocol.channels import Channel, encode_values
from pagelink_protocol.messages import Content
from pagelink_tools.bench.gateway.measure import enrol
from support import kinds
from support.nodes import CHANNELS, LiveNode, add_node
from support.processes import eventually, pagelink, status, stored

UDP = "--link", "udp://127.0.0.1:0"


class ProtobufNode(LiveNode):
    def _obey(self, content, payload):
        return 0


def states(broker, name="shed"):
    start = f"pagelink/{name}/state/"
    return {t.removeprefix(start): v for t, v in broker.retained().items() if t.startswith(start)}


def announced(broker):
    devices = [json.loads(v) for topic, v in broker.retained().items() if topic.endswith("/config")]
    return {d["device"]["name"]: {c.get("name") for c in d["components"].values()} for d in devices}


def report(gateway, identity, values, channels=CHANNELS):
    with LiveNode(identity, gateway.address("udp"), channels) as node:
        node.report(values)


def queue_payload(node, payload, content=Content.PROTOBUF, age_s=0):
    with node._lock:
        node.node.queue(payload, time.monotonic() - age_s, content)
    eventually(lambda: not node.node.queued)


def set_schema(location, tmp_path, reading, command=""):
    text = f'syntax = "proto3"; message Reading {{ {reading} }} message Command {{ {command} }}'
    (tmp_path / "shed.proto").write_text(text)
    pagelink("node", "schema", "shed", tmp_path / "shed.proto", at=location)


def test_channels_that_change_while_mqtt_is_off(location, start_gateway, broker):
    identity, listener = add_node(location, "shed"), broker.listen()
    gateway = start_gateway(location, *UDP, "--mqtt", broker.url)
    report(gateway, identity, {0: 215, 1: True, 2: 7, 3: "a"})
    eventually(lambda: len(states(broker)) == 4)
    gateway.stop()
    plain = start_gateway(location, *UDP)
    changed = replace(CHANNELS[0], name="air"), CHANNELS[1], replace(CHANNELS[2], unit="mm")
    report(plain, identity, {0: 190}, changed)
    plain.stop()
    gateway.start()
    eventually(lambda: states(broker) == {"air": "19.0", "led": "None", "level": "None"})
    eventually(lambda: announced(broker) == {"shed": {"air", "led", "level"}})
    topic = f"homeassistant/device/pagelink_{identity.node_id:08x}/config"
    removal = listener.json_on(topic)[-2]["components"].values()
    assert [each for each in removal if len(each) == 1] == [
        {"platform": "sensor"},
        {"platform": "text"},
    ]


def test_a_broker_restarted_empty_gets_even_pruned_values(location, start_gateway, broker):
    gateway = start_gateway(location, *UDP, "--mqtt", broker.url, "--retention-days", "1e-9")
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({0: 215, 1: True})
        node.report({0: 220})
    eventually(lambda: status(location)["unpublished"] == {"mqtt": 0})
    gateway.stop()
    gateway.start()
    eventually(lambda: stored(location) == [] and gateway.log.count("connected to") == 2)
    before = broker.retained()
    broker.restart_empty()
    eventually(lambda: states(broker) == {"temperature": "22.0", "led": "on"})
    eventually(lambda: broker.retained().keys() == before.keys())


def test_values_from_before_mqtt_was_turned_on(location, start_gateway, broker):
    plain = start_gateway(location, *UDP)
    with LiveNode(add_node(location, "shed"), plain.address("udp")) as node:
        node.report({0: 215, 1: True})
        node.report({0: 220})
    plain.stop()
    start_gateway(location, *UDP, "--mqtt", broker.url)
    eventually(lambda: states(broker) == {"temperature": "22.0", "led": "on"})


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_restore_spares_another_stores_topics(sqlite, start_gateway, broker, tmp_path, protocol):
    other, options = Location(tmp_path / "other"), (*UDP, "--mqtt", broker.url)
    environment = {"PAGELINK_MQTT_PROTOCOL": protocol}
    gateway, neighbour = (
        start_gateway(at, *options, environment=environment) for at in (sqlite, other)
    )
    shed = add_node(sqlite, "shed")
    report(gateway, shed, {0: 215}, CHANNELS[:1])
    add_node(sqlite, "barn")
    eventually(lambda: "pagelink/barn/availability" in broker.retained())
    pagelink("node", "remove", "barn", at=sqlite)
    eventually(lambda: "pagelink/barn/availability" not in broker.retained())
    report(neighbour, add_node(other, "barn"), {2: 5})
    pagelink("backup", tmp_path / "backup", at=sqlite)
    report(gateway, shed, {0: 300, 1: True})
    report(gateway, add_node(sqlite, "later"), {0: 1})
    eventually(lambda: announced(broker).keys() == {"shed", "barn", "later"})
    eventually(lambda: states(broker, "later") and states(broker, "barn"))
    gateway.stop()
    pagelink("restore", tmp_path / "backup", "--exact", at=sqlite)
    gateway.start()
    eventually(lambda: not any("/later/" in topic for topic in broker.retained()))
    eventually(lambda: states(broker) == {"temperature": "21.5"})
    eventually(
        lambda: announced(broker) == {"shed": {"temperature"}, "barn": {c.name for c in CHANNELS}}
    )
    assert states(broker, "barn") == {"level": "5"}
    assert "pagelink/barn/availability" in broker.retained()


def test_the_second_gateway_takes_over_what_is_retained(location, start_gateway, broker):
    first = start_gateway(location, *UDP, "--mqtt", broker.url, "--name", "a")
    report(first, add_node(location, "shed"), {0: 215})
    eventually(lambda: states(broker))
    start_gateway(location, *UDP, "--mqtt", broker.url, "--name", "b")
    first.stop()
    broker.restart_empty()
    eventually(lambda: states(broker) == {"temperature": "21.5"})
    pagelink("node", "remove", "shed", at=location)
    eventually(lambda: broker.retained() == {"pagelink/_gateway/availability": "online"})


def test_a_large_store_converges_too(sqlite, start_gateway, broker, tmp_path):
    asyncio.run(enrol(sqlite, 2100, "node"))
    pagelink("backup", tmp_path / "backup", at=sqlite)
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    report(gateway, add_node(sqlite, "shed"), {0: 215})
    eventually(lambda: len(broker.retained()) == 2104)
    broker.restart_empty()
    eventually(lambda: len(broker.retained()) == 2104)
    gateway.stop()
    pagelink("restore", tmp_path / "backup", "--exact", at=sqlite)
    gateway.start()
    eventually(lambda: len(broker.retained()) == 2101)


def test_nan_is_unknown_and_a_schema_changes_the_topics(sqlite, start_gateway, broker, tmp_path):
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp"), ()) as node:
        queue_payload(node, b"\x0d" + struct.pack("<f", 21.5))
        eventually(lambda: status(sqlite)["unpublished"] == {"mqtt": 0})
        set_schema(sqlite, tmp_path, "float air = 1;")
        eventually(lambda: states(broker) == {"air": "21.5"})
        queue_payload(node, b"\x0d" + struct.pack("<f", float("nan")))
        eventually(lambda: states(broker) == {"air": "None"})
        set_schema(sqlite, tmp_path, "reserved 1; uint32 kwh = 2;")
        queue_payload(node, b"\x10\x07")
        eventually(lambda: states(broker) == {"kwh": "7"})


def test_nan_replaces_a_number(sqlite, start_gateway, broker, tmp_path):
    identity, listener = add_node(sqlite, "shed"), broker.listen()
    set_schema(sqlite, tmp_path, "float air = 1;")
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    with LiveNode(identity, gateway.address("udp"), ()) as node:
        for value, text in (21.5, "21.5"), (float("nan"), "None"):
            queue_payload(node, b"\x0d" + struct.pack("<f", value))
            eventually(lambda text=text: listener.on("pagelink/shed/state/air")[-1:] == [text])


def test_state_follows_a_confirmed_command(location, start_gateway, broker):
    gateway = start_gateway(location, *UDP, "--mqtt", broker.url)
    with LiveNode(add_node(location, "shed"), gateway.address("udp")) as node:
        node.report({1: True, 2: 1})
        pagelink("send", "shed", "led=off", "level=0x10", at=location)
        eventually(lambda: states(broker) == {"led": "off", "level": "16"})
        queue_payload(node, encode_values({0: 5, 1: True}), Content.CHANNELS, age_s=600)
        eventually(lambda: states(broker) == {"led": "off", "level": "16", "temperature": "0.5"})
        broker.restart_empty()
        eventually(lambda: states(broker).get("led") == "off")
        node.report({1: True})
        eventually(lambda: states(broker)["led"] == "on")


def test_a_restart_at_another_gateway_makes_what_can_be_set_unknown(
    location, start_gateway, broker
):
    start_gateway(location, *UDP, "--mqtt", broker.url, "--name", "a")
    other, identity = start_gateway(location, *UDP, "--name", "b"), add_node(location, "shed")
    with LiveNode(identity, other.address("udp")) as node:
        node.report({0: 215, 2: 1})
        pagelink("send", "shed", "led=on", at=location)
        eventually(lambda: states(broker) == {"temperature": "21.5", "led": "on", "level": "1"})
    with LiveNode(identity, other.address("udp"), counter=100) as node:
        forgotten = {"temperature": "21.5", "led": "None", "level": "None"}
        eventually(lambda: states(broker) == forgotten)
        pagelink("send", "shed", "led=on", at=location)
        eventually(lambda: states(broker) == forgotten | {"led": "on"})
        node.report({2: 1})
        eventually(lambda: states(broker) == {"temperature": "21.5", "led": "on", "level": "1"})


def test_names_change_hands_while_the_broker_is_away(location, start_gateway, broker):
    gateway = start_gateway(location, *UDP, "--mqtt", broker.url)
    report(gateway, add_node(location, "shed"), {0: 215, 1: True})
    report(gateway, add_node(location, "barn"), {0: 50, 2: 7})
    eventually(lambda: len(states(broker)) == len(states(broker, "barn")) == 2)
    broker.stop()
    pagelink("node", "rename", "barn", "roof", at=location)
    pagelink("node", "rename", "shed", "barn", at=location)
    broker.start()
    eventually(lambda: states(broker, "barn") == {"temperature": "21.5", "led": "on"})
    eventually(lambda: states(broker, "roof") == {"temperature": "5.0", "level": "7"})
    assert not any("shed" in topic + payload for topic, payload in broker.retained().items())
    assert announced(broker).keys() == {"barn", "roof"}


def test_a_renamed_node_comes_online_although_its_old_topics_are_refused(
    sqlite, start_gateway, broker, tmp_path
):
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    report(gateway, add_node(sqlite, "shed"), {0: 215})
    eventually(lambda: states(broker))
    (tmp_path / "acl").write_text("topic deny pagelink/shed/#\ntopic readwrite #\n")
    broker.configure(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    broker.reload()
    eventually(lambda: not states(broker))
    pagelink("node", "rename", "shed", "barn", at=sqlite)
    eventually(lambda: broker.retained().get("pagelink/barn/availability") == "online")
    assert states(broker, "barn") == {"temperature": "21.5"}


def test_the_set_topics_round_to_the_step(sqlite, start_gateway, broker):
    target = Channel("target", "Cel", exponent=-1, writable=True, minimum=50, maximum=300)
    gateway, listener = start_gateway(sqlite, *UDP, "--mqtt", broker.url), broker.listen()
    eventually(lambda: "connected to" in gateway.log)
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp"), [target]) as node:
        node.report({0: 200})
        for value in ("21.1111", "30.04", "4.95", "21.15", "30.06"):
            listener.publish("pagelink/shed/set/target", value)
        listener.publish("pagelink/shed/set", '{"target": 22.2222}')
        listener.publish("pagelink/shed/command", '{"values": {"target": 21.1111}}')
        eventually(lambda: len(listener.on("pagelink/shed/result")) == 7)
    assert node.commands == [{0: steps} for steps in (211, 300, 50, 212, 222)]
    assert "steps of 0.1" in pagelink("send", "shed", "target=21.1111", at=sqlite, status=1)


def test_a_protobuf_command_is_rounded_and_followed(sqlite, start_gateway, broker, tmp_path):
    identity, listener = add_node(sqlite, "shed"), broker.listen()
    set_schema(
        sqlite, tmp_path, "uint32 speed = 1; uint32 gear = 2;", "uint32 speed = 1; uint32 gear = 2;"
    )
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    with ProtobufNode(identity, gateway.address("udp"), ()) as node:
        queue_payload(node, b"\x08\x01\x10\x02")
        eventually(lambda: states(broker))
        listener.publish("pagelink/shed/set/speed", "6.7")
        eventually(lambda: states(broker) == {"speed": "7", "gear": "2"})


@pytest.mark.parametrize("meanwhile", ["broker away", "mqtt off"])
def test_commands_and_readings_keep_their_order(sqlite, start_gateway, broker, meanwhile):
    broker.stop()
    options = ["--mqtt", broker.url] if meanwhile == "broker away" else []
    gateway = start_gateway(sqlite, *UDP, *options)
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp")) as node:
        node.report({1: True, 2: 1})
        pagelink("send", "shed", "led=off", "level=2", at=sqlite)
        node.report({2: 3})
    gateway.stop()
    broker.start()
    start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    eventually(lambda: states(broker) == {"led": "off", "level": "3"})


def entities(broker):
    """Each entity of the only device, by its name and platform."""
    devices = [json.loads(v) for topic, v in broker.retained().items() if topic.endswith("/config")]
    return {(c["name"], c["platform"]): c for d in devices for c in d["components"].values()}


def test_totals_choices_and_unknown_values_are_state_and_an_event_is_not(
    sqlite, start_gateway, broker
):
    identity, listener = add_node(sqlite, "shed"), broker.listen()
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    with LiveNode(identity, gateway.address("udp"), kinds.CHANNELS) as node:
        queue_payload(node, encode_values({2: 0, 3: 4}), Content.CHANNELS, age_s=600)
        node.report({0: 2**40, 1: 0, 2: 0, 3: None})
        eventually(lambda: states(broker) == {"w": "109951162777.6", "m": "off", "r": "None"})
        found = entities(broker)
        listener.publish(found["m", "select"]["command_topic"], "auto")
        eventually(lambda: states(broker)["m"] == "auto")
    assert node.commands == [{1: 1}]
    assert found["m", "select"]["options"] == ["off", "auto"]
    water, button = found["w", "sensor"], found["b", "event"]
    assert (water["device_class"], water["state_class"]) == ("water", "total_increasing")
    assert found["r", "sensor"]["device_class"] == "precipitation"
    assert (button["event_types"], button["device_class"]) == (["press"], "button")

    gateway.stop()
    gateway.start()
    with LiveNode(identity, gateway.address("udp"), kinds.CHANNELS, counter=1000) as node:
        node.report({3: 5})
        eventually(lambda: listener.on("pagelink/shed/state/r")[-1] == "5")
    (fired,) = listener.json_on(button["state_topic"])
    assert (fired["event_type"], fired["reading"]) == ("press", stored(sqlite)[1]["id"])
    assert button["state_topic"] not in broker.retained()


def test_a_protobuf_node_gets_units_and_controls(sqlite, start_gateway, broker, tmp_path):
    identity, listener = add_node(sqlite, "shed"), broker.listen()
    reading = "sint32 target = 1; // pagelink: unit=C exponent=-1\n"
    command = "enum Mode { OFF = 0; AUTO = 1; } optional sint32 target = 1; optional Mode mode = 2;"
    set_schema(sqlite, tmp_path, reading, command)
    gateway = start_gateway(sqlite, *UDP, "--mqtt", broker.url)
    with ProtobufNode(identity, gateway.address("udp"), ()) as node:
        queue_payload(node, b"\x08\x64")
        eventually(lambda: states(broker) == {"target": "5.0"})
        found = entities(broker)
        assert found.keys() == {("target", "sensor"), ("target", "number"), ("mode", "select")}
        assert found["target", "sensor"]["unit_of_measurement"] == "°C"
        listener.publish(found["target", "number"]["command_topic"], "21.48")
        listener.publish(found["mode", "select"]["command_topic"], "AUTO")
        eventually(lambda: states(broker) == {"target": "21.5", "mode": "AUTO"})
