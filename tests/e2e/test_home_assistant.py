"""What the real Home Assistant makes of each kind of channel. Its log must stay empty."""

import json
import socket
import struct
import time
from contextlib import ExitStack
from dataclasses import replace

import pytest

from pagelink_gateway.mqtt.device_classes import UNITS, WITHOUT_UNITS
from pagelink_protocol.channels import MAX_TOTAL, Channel, Kind
from pagelink_protocol.firmware_messages import ResetCause
from pagelink_protocol.framing import StreamDecoder, encode_frame
from pagelink_protocol.messages import Content
from pagelink_protocol.signal_notes import SignalNote
from support.home_assistant import HomeAssistant
from support.live_updates import LiveUpdatingNode
from support.nodes import LiveNode, add_node
from support.processes import eventually, pagelink

MODES = "off", "auto", "Eco {{ 1 }}"
EVERY_KIND = (
    Channel("air", "Cel", exponent=-1),
    Channel("target", "C", exponent=-1, writable=True, minimum=50, maximum=300),
    Channel("door", kind=Kind.BOOLEAN, device_class="door"),
    Channel("pump", kind=Kind.BOOLEAN, writable=True),
    Channel("note", kind=Kind.TEXT),
    Channel("label", kind=Kind.TEXT, writable=True),
    Channel("phase", kind=Kind.CHOICE, options=MODES),
    Channel("mode", kind=Kind.CHOICE, writable=True, options=MODES),
    Channel("water", "L", Kind.TOTAL, device_class="water"),
    Channel("bell", kind=Kind.EVENT, device_class="doorbell", options=("ring", "knock")),
)
FIRST_VALUES = dict(enumerate((215, 200, True, False, "dry", "north", 1, 0, MAX_TOTAL)))
FIRST_STATES = {
    "sensor.shed_air": "21.5",
    "number.shed_target": "20.0",
    "binary_sensor.shed_door": "on",
    "switch.shed_pump": "off",
    "sensor.shed_note": "dry",
    "text.shed_label": "north",
    "sensor.shed_phase": "auto",
    "select.shed_mode": "off",
    "sensor.shed_water": str(MAX_TOTAL),
    "event.shed_bell": "unknown",
}


@pytest.fixture
def gateway(sqlite, start_gateway, broker):
    links = "--link", "udp://127.0.0.1:0", "--link", "tcp://127.0.0.1:0"
    return start_gateway(sqlite, *links, "--mqtt", broker.url)


def test_every_kind_appears_and_every_control_obeys(sqlite, gateway, assistant):
    with LiveNode(add_node(sqlite, "shed"), gateway.address("udp"), EVERY_KIND) as node:
        node.report(FIRST_VALUES)
        assistant.shows(FIRST_STATES, only=True)
        found = assistant.entities()
        for entity_id, attributes in {
            "sensor.shed_air": {"device_class": "temperature", "unit_of_measurement": "°C"},
            "number.shed_target": {"min": 5, "max": 30, "step": 0.1, "unit_of_measurement": "°C"},
            "binary_sensor.shed_door": {"device_class": "door"},
            "sensor.shed_phase": {"device_class": "enum", "options": list(MODES)},
            "select.shed_mode": {"options": list(MODES)},
            "sensor.shed_water": {"device_class": "water", "state_class": "total_increasing"},
            "event.shed_bell": {"device_class": "doorbell", "event_types": ["ring", "knock"]},
        }.items():
            assert {name: found[entity_id][name] for name in attributes} == attributes

        awkward = 'a "b" \\ {{ 7*7 }} <é>'
        for entity_id, service, fields, command, state in [
            ("switch.shed_pump", "turn_on", {}, {3: True}, "on"),
            ("switch.shed_pump", "toggle", {}, {3: False}, "off"),
            ("number.shed_target", "set_value", {"value": 21.1111}, {1: 211}, "21.1"),
            ("number.shed_target", "set_value", {"value": 30}, {1: 300}, "30.0"),
            ("select.shed_mode", "select_option", {"option": MODES[2]}, {7: 2}, MODES[2]),
            ("text.shed_label", "set_value", {"value": awkward}, {5: awkward}, awkward),
            ("text.shed_label", "set_value", {"value": " 007 "}, {5: " 007 "}, " 007 "),
            ("text.shed_label", "set_value", {"value": ""}, {5: ""}, ""),
        ]:
            assistant.call(entity_id, service, **fields)
            assistant.shows({entity_id: state})
            assert node.commands.pop() == command
        assert node.commands == []

        for option in 1, 0:
            node.report({9: option})
        eventually(lambda: assistant.entities()["event.shed_bell"]["event_type"] == "ring")

        node.report({1: 301})
        assistant.shows({"number.shed_target": "unknown"})
        node.report(FIRST_VALUES)
        assistant.shows({"number.shed_target": "20.0", "text.shed_label": "north"})
        node.report(dict.fromkeys(FIRST_VALUES))
        unknown = dict.fromkeys(FIRST_STATES.keys() - {"event.shed_bell"}, "unknown")
        assistant.shows(unknown | {"text.shed_label": ""})


def test_new_firmware_changes_drops_and_adds_channels(sqlite, gateway, assistant):
    identity = add_node(sqlite, "shed")
    with LiveNode(identity, gateway.address("udp"), EVERY_KIND) as node:
        node.report(FIRST_VALUES)
    assistant.shows(FIRST_STATES)
    before = assistant.entities()
    changed = (
        Channel("air", kind=Kind.TEXT),
        replace(EVERY_KIND[1], minimum=400, maximum=900),
        Channel("note", "V"),
        replace(EVERY_KIND[6], options=("idle", "busy")),
        replace(EVERY_KIND[7], options=("slow", "fast")),
        Channel("water", kind=Kind.CHOICE, options=("low", "high")),
        replace(EVERY_KIND[3], writable=False),
    )
    with LiveNode(identity, gateway.address("udp"), changed, counter=100) as node:
        node.report(dict(enumerate(("warm", 500, 3, 1, 1, 0, True))))
    states = {
        "sensor.shed_air": "warm",
        "number.shed_target": "50.0",
        "sensor.shed_note": "3",
        "sensor.shed_phase": "busy",
        "select.shed_mode": "fast",
        "sensor.shed_water": "low",
    }
    assistant.shows(states | {"binary_sensor.shed_pump": "on"}, only=True)
    assert all(assistant.entities()[name]["id"] == before[name]["id"] for name in states)
    with LiveNode(identity, gateway.address("udp"), EVERY_KIND[:1], counter=200) as node:
        node.report({0: 5})
    assistant.shows({"sensor.shed_air": "0.5"}, only=True)


def channels_of_every_class():
    """Each with the platform and the class that it is to get."""
    short = {"volatile_organic_compounds": "voc", "volatile_organic_compounds_parts": "voc_parts"}
    for name, units in UNITS.items():
        for index, unit in enumerate(units.split()):
            channel = Channel("", unit.strip("-"), device_class=short.get(name, name))
            yield channel, "sensor", name
            if index == 0:
                yield replace(channel, writable=True), "number", name
    for name, units in {
        "water": "L m³ ft³ gal",
        "gas": "L m³ ft³",
        "energy": "Wh kWh",
        "precipitation": "mm",
    }.items():
        for unit in units.split():
            yield Channel("", unit, Kind.TOTAL, device_class=name), "sensor", name
    for platform, channel in {
        "binary_sensor": Channel("", kind=Kind.BOOLEAN),
        "switch": Channel("", kind=Kind.BOOLEAN, writable=True),
        "event": Channel("", kind=Kind.EVENT, options=("press", "ring")),
    }.items():
        for name in WITHOUT_UNITS[platform].split():
            yield replace(channel, device_class=name), platform, name
    for unit, guess in {"degF": "temperature", "%RH": "humidity", "mm": "distance"}.items():
        yield Channel("", unit), "sensor", guess
    yield Channel("", "ug/m3", device_class="pm25"), "sensor", "pm25"
    yield Channel("", "mm", device_class="none"), "sensor", None
    yield Channel("", "V", device_class="water"), "sensor", None
    yield Channel("", "°C", Kind.TOTAL), "sensor", None


def test_every_class_is_taken_with_each_of_its_units(sqlite, gateway, assistant):
    cases, expected = list(channels_of_every_class()), {}
    with ExitStack() as nodes:
        for start in range(0, len(cases), 32):
            channels = []
            for index, (channel, platform, name) in enumerate(cases[start : start + 32]):
                channels.append(replace(channel, name=f"c{index}"))
                expected[f"{platform}.n{start}_c{index}"] = name
            node = LiveNode(add_node(sqlite, f"n{start}"), gateway.address("udp"), channels)
            nodes.enter_context(node).report(
                {
                    index: True if channel.kind is Kind.BOOLEAN else 1
                    for index, channel in enumerate(channels)
                    if channel.kind is not Kind.EVENT
                }
            )

    def have_values():
        found = assistant.entities()
        states = {found.get(name, {}).get("state") for name in expected if "event." not in name}
        return states.isdisjoint({None, "unknown", "unavailable"}) or time.sleep(0.3)

    eventually(have_values, within_s=180)
    assert {k: each.get("device_class") for k, each in assistant.entities().items()} == expected


TANK = """
syntax = "proto3";
enum Mode { SLOW = 0; FAST = 1; }
enum Touch { TAP = 0; HOLD = 1; }
message Reading {
  uint32 water = 1;           // pagelink: unit=m³ exponent=-3 kind=total class=water
  optional sint32 target = 2; // pagelink: unit=°C exponent=-1 absent=unknown
  bool pump = 3;
  optional string label = 4;  // pagelink: absent=unknown
  Mode mode = 5;
  float ratio = 6;
  optional Touch touch = 7;   // pagelink: kind=event class=button
}
message Command {
  optional sint32 target = 1; // pagelink: min=5 max=30
  optional bool pump = 2;
  optional string label = 3;
  optional Mode mode = 4;
  optional float gain = 5;
}
"""


class ProtobufNode(LiveNode):
    def send(self, message):
        with self._lock:
            self.node.queue(message, time.monotonic(), Content.PROTOBUF)

    def _obey(self, content, payload):
        self.commands.append(payload)
        return 0


def test_the_fields_and_controls_of_a_schema(sqlite, gateway, assistant, tmp_path):
    identity = add_node(sqlite, "tank")
    (tmp_path / "tank.proto").write_text(TANK)
    pagelink("node", "schema", "tank", tmp_path / "tank.proto", at=sqlite)
    with ProtobufNode(identity, gateway.address("udp"), ()) as node:
        node.send(b"\x08\x7b\x10\x78\x18\x01\x22\x02up\x35" + struct.pack("<f", 0.5))
        assistant.shows(
            {
                "sensor.tank_water": "0.123",
                **dict.fromkeys(("sensor.tank_target", "number.tank_target"), "6.0"),
                **dict.fromkeys(("binary_sensor.tank_pump", "switch.tank_pump"), "on"),
                **dict.fromkeys(("sensor.tank_label", "text.tank_label"), "up"),
                **dict.fromkeys(("sensor.tank_mode", "select.tank_mode"), "SLOW"),
                "sensor.tank_ratio": "0.5",
                "event.tank_touch": "unknown",
                "number.tank_gain": "unknown",
            },
            only=True,
        )
        for entity_id, service, fields, message, state in [
            ("number.tank_target", "set_value", {"value": 5.04}, b"\x08\x64", "5.0"),
            ("switch.tank_pump", "turn_off", {}, b"\x10\x00", "off"),
            ("text.tank_label", "set_value", {"value": "é"}, b"\x1a\x02\xc3\xa9", "é"),
            ("select.tank_mode", "select_option", {"option": "FAST"}, b"\x20\x01", "FAST"),
            ("number.tank_gain", "set_value", {"value": 1.5}, b"\x2d\0\0\xc0\x3f", "1.5"),
        ]:
            assistant.call(entity_id, service, **fields)
            assistant.shows({entity_id: state})
            assert node.commands.pop() == message

        # A target out of range, 300 letters, a mode that has no name, NaN, and an event.
        nan = struct.pack("<f", float("nan"))
        node.send(b"\x10\x02\x22\xac\x02" + 300 * b"x" + b"\x28\x07\x35" + nan + b"\x38\x01")
        assistant.shows(
            {
                "sensor.tank_target": "0.1",
                "number.tank_target": "unknown",
                **dict.fromkeys(("sensor.tank_label", "text.tank_label"), 255 * "x"),
                "sensor.tank_mode": "7",
                "select.tank_mode": "unknown",
                "sensor.tank_ratio": "unknown",
            }
        )
        eventually(lambda: assistant.entities()["event.tank_touch"]["event_type"] == "HOLD")
        node.send(b"\x08\x01")
        assistant.shows({"sensor.tank_label": "unknown", "text.tank_label": ""})


class NotingSocket(socket.socket):
    """As a radio bridge does, it says how strongly each frame was heard."""

    def send(self, framed):
        (frame,) = StreamDecoder().feed(framed)
        return super().send(encode_frame(SignalNote(frame[-2:], -87, None).encode()) + framed)


def test_the_diagnostic_entities(sqlite, gateway, assistant):
    roof = LiveNode(add_node(sqlite, "roof"), gateway.address("tcp"), EVERY_KIND[:1], tcp=True)
    roof._socket = NotingSocket(fileno=roof._socket.detach())
    roof._socket.settimeout(0.01)
    with roof, LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        roof.report({0: 1})
        assistant.shows({"sensor.shed_last_reset_cause": "reset pin"})
        shed.flash(version="1.1.0")
        shed.restart(ResetCause.WATCHDOG)
        diagnostics = {
            "sensor.shed_last_reset_cause": "watchdog",
            "sensor.roof_signal_strength": "-87",
        }
        assistant.shows(diagnostics | {"sensor.roof_air": "0.1"}, only=True)
    assert {assistant.entities()[name]["category"] for name in diagnostics} == {"diagnostic"}
    eventually(lambda: assistant.devices()["shed"]["version"] == "1.1.0")
    assert assistant.devices()["shed"]["model"] == "microbit"


def test_a_complaint_in_its_log_fails_a_test(broker, tmp_path):
    sensor = {"name": "x", "state_topic": "x", "device_class": "enum", "options": ["a"]}
    publisher = broker.listen()
    publisher.publish("homeassistant/sensor/x/config", json.dumps(sensor), retain=True)
    publisher.publish("x", "b", retain=True)
    with (
        pytest.raises(AssertionError, match=r"logged:\nWARNING.*invalid option"),
        HomeAssistant(broker, tmp_path / "home-assistant") as assistant,
    ):
        eventually(lambda: assistant.log)
