"""Home Assistant's device discovery."""

import json
import re
import zlib
from importlib.metadata import version
from typing import Any, NamedTuple

from pagelink_protocol.channels import INT32, MAX_TEXT, Channel, Kind

from ..formats.names import printable
from ..formats.times_and_ids import format_node_id
from ..model import Firmware, Node
from ..payloads.channels import scaled
from ..store.retained_topics import Entities
from . import firmware, signals, templates
from .device_classes import class_without_unit, quantity, state_class
from .topics import Topics

_SMALLEST_STEP = 0.001
_ON_OFF = {"payload_on": "on", "payload_off": "off"}
_DIAGNOSTICS = {signals.CHANNEL: signals.COMPONENT, firmware.CHANNEL: firmware.COMPONENT}


class Announcement(NamedTuple):
    """What a discovery message that was found on the broker says."""

    node_id: int
    store: str | None
    entities: Entities
    topics: list[str]


class Discovery:
    def __init__(self, prefix: str, topics: Topics, store_id: str) -> None:
        self.birth_topic = f"{prefix}/status"
        self.filter = f"{prefix}/device/+/config"
        self._prefix = prefix
        self._topics = topics
        self._store_id = store_id
        self._origin = {"name": "pagelink", "sw_version": version("pagelink")}

    def topic(self, node: Node) -> str:
        return f"{self._prefix}/device/{_device_id(node)}/config"

    def components(self, node: Node) -> dict[str, dict[str, Any]]:
        """A field that is both sent and taken has two entities, a sensor and a control."""
        controls = () if node.one_way else node.controls
        shown = {channel.name: channel for channel in (*node.fields, *node.channels)}
        return dict(self._component(node, channel) for channel in (*shown.values(), *controls))

    def diagnostic(self, node: Node, name: str) -> dict[str, Any]:
        return _DIAGNOSTICS[name] | {
            "unique_id": f"{_device_id(node)}_{name}",
            "state_topic": self._topics.state(node.name, name),
        }

    def device(
        self, node: Node, runs: Firmware | None, components: dict[str, dict[str, Any]]
    ) -> str:
        device = {
            "identifiers": [_device_id(node)],
            "name": node.name,
            "model": "pagelink",
            # It tells this store's devices from those of another on the same broker.
            "serial_number": f"{format_node_id(node.node_id)}@{self._store_id}",
        }
        if runs is not None:
            device |= {"model": printable(runs.board), "sw_version": runs.version}
        announcement = {
            "device": device,
            "origin": self._origin,
            "availability": [
                {"topic": self._topics.gateway},
                {"topic": self._topics.availability(node.name)},
            ],
            "availability_mode": "all",
            "components": components,
        }
        return json.dumps(announcement)

    def parse(self, payload: bytes) -> Announcement | None:
        """None unless a gateway with the same prefix announced it."""
        try:
            found = json.loads(payload)
            gateway, availability = (each["topic"] for each in found["availability"])
            components = found["components"]
            announcement = Announcement(
                int(found["device"]["identifiers"][0].removeprefix("pagelink_"), 16),
                found["device"].get("serial_number", "").partition("@")[2] or None,
                {key: str(each["platform"]) for key, each in components.items()},
                [str(availability), *(str(c.get("state_topic")) for c in components.values())],
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        return announcement if gateway == self._topics.gateway else None

    def _component(self, node: Node, channel: Channel) -> tuple[str, dict[str, Any]]:
        writable = channel.writable and not node.one_way
        component = _entity(channel, node, writable=writable)
        # The checksum keeps apart names that differ only in what the slug leaves out.
        slug = re.sub("[^a-z0-9]+", "_", channel.name.lower())
        key = f"{component['platform']}_{slug}_{zlib.crc32(channel.name.encode()):08x}"
        topic = self._topics.event if channel.kind is Kind.EVENT else self._topics.state
        component |= {
            "name": channel.name,
            "unique_id": f"{_device_id(node)}_{key}",
            "state_topic": topic(node.name, channel.name),
        }
        if writable:
            component["command_topic"] = self._topics.set(node.name, channel.name)
            component["command_template"] = templates.command(node.node_id)
        return key, component


def channels_of(node: Node) -> dict[str, Channel]:
    controls = () if node.one_way else node.controls
    return {channel.name: channel for channel in (*controls, *node.fields, *node.channels)}


def _device_id(node: Node) -> str:
    return f"pagelink_{format_node_id(node.node_id)}"


def _entity(channel: Channel, node: Node, *, writable: bool) -> dict[str, Any]:
    entity: dict[str, Any]
    match channel.kind:
        case Kind.NUMBER | Kind.TOTAL:
            return _number(channel) if writable else _measurement(channel, node)
        case Kind.BOOLEAN:
            entity = {"platform": "switch" if writable else "binary_sensor", **_ON_OFF}
        case Kind.TEXT:
            entity = {"platform": "text", "max": MAX_TEXT} if writable else {"platform": "sensor"}
            if channel not in node.channels:
                shortened = templates.SHORT_TEXT_OR_EMPTY if writable else templates.SHORT_TEXT
                entity["value_template"] = shortened
        case Kind.CHOICE if writable:
            entity = {"platform": "select", "options": channel.options}
        case Kind.CHOICE:
            entity = {"platform": "sensor", "device_class": "enum", "options": channel.options}
        case Kind.EVENT:
            entity = {"platform": "event", "event_types": channel.options}
    # Home Assistant trims what a template gives, which would then match no such option.
    if channel.kind is Kind.CHOICE and all(each == each.strip() for each in channel.options):
        entity["value_template"] = templates.AN_OPTION
    if device_class := class_without_unit(channel, entity["platform"]):
        entity["device_class"] = device_class
    return entity


def _quantity(channel: Channel) -> dict[str, Any]:
    unit, device_class = quantity(channel)
    given = {"unit_of_measurement": unit, "device_class": device_class}
    return {name: value for name, value in given.items() if value}


def _measurement(channel: Channel, node: Node) -> dict[str, Any]:
    component = {"platform": "sensor", **_quantity(channel)}
    component["state_class"] = state_class(channel, component.get("device_class"))
    if channel in node.channels or channel.exponent:
        component["suggested_display_precision"] = max(0, -channel.exponent)
    return component


def _number(channel: Channel) -> dict[str, Any]:
    bounded = channel.minimum < channel.maximum
    steps = (channel.minimum, channel.maximum) if bounded else (INT32[0], INT32[-1])
    low, high = (scaled(bound, channel.exponent) for bound in steps)
    return {
        "platform": "number",
        **_quantity(channel),
        "min": low,
        "max": high,
        "step": max(_SMALLEST_STEP, scaled(1, channel.exponent)),
        "mode": "auto" if bounded else "box",
        "value_template": templates.within(low, high),
    }
