"""The real Home Assistant through restarts, renames and removals. Its log must stay empty."""

from contextlib import ExitStack

import pytest

from pagelink_protocol.channels import Channel, Kind
from pagelink_protocol.identity import Identity
from support.live_updates import lasting_ports
from support.nodes import LiveNode, add_node
from support.processes import eventually, free_port, pagelink
from support.release import Release

CHANNELS = (
    Channel("meter", "kWh", Kind.TOTAL),
    Channel("pump", kind=Kind.BOOLEAN, writable=True),
    Channel("phase", kind=Kind.CHOICE, options=("idle", "busy")),
    Channel("note", kind=Kind.TEXT),
    Channel("button", kind=Kind.EVENT, options=("press",)),
)
VALUES = {"shed": (100, False, 0, "north"), "barn": (9000, False, 1, "south")}
NO_VALUE = {"unknown", "unavailable"}


def states(first_name, pump="off"):
    """An entity's id goes on saying what its node was called at first."""
    meter, _, phase, note = VALUES[first_name]
    return {
        f"sensor.{first_name}_meter": str(meter),
        f"switch.{first_name}_pump": pump,
        f"sensor.{first_name}_phase": CHANNELS[2].options[phase],
        f"sensor.{first_name}_note": note,
    }


def registry(assistant):
    return {name: (each["id"], each["device"]) for name, each in assistant.entities().items()}


def names_on(broker):
    return {topic.split("/")[1] for topic in broker.retained() if topic.startswith("pagelink/")}


class Farm:
    """Two nodes that Home Assistant shows, known here by the names that they had at first."""

    def __init__(self, location, gateway, assistant, stack):
        self.location, self.gateway, self._assistant = location, gateway, assistant
        self.identities = {name: add_node(location, name) for name in VALUES}
        self.nodes = {}
        for name, identity in self.identities.items():
            node = stack.enter_context(LiveNode(identity, gateway.address("udp"), CHANNELS))
            node.report(dict(enumerate(VALUES[name])))
            self.nodes[name] = node
        assistant.shows({f"event.{name}_button": "unknown" for name in VALUES})
        self.shows_both()
        self.registry = registry(assistant)

    def shows_both(self):
        self._assistant.shows(states("shed") | states("barn"))

    def rename(self, *names):
        for old, new in zip(names[::2], names[1::2], strict=True):
            pagelink("node", "rename", old, new, at=self.location)

    def is_called(self, **names):
        def device_names():
            by_id = {each["id"]: name for name, each in self._assistant.devices().items()}
            return {first: by_id.get(self.registry[f"switch.{first}_pump"][1]) for first in names}

        eventually(lambda: device_names() == names)

    def obeys(self):
        """Each switch reaches its own node and no other, and every entity is the one it was."""
        self.shows_both()
        for name, node in self.nodes.items():
            # After a restart of the gateway, it takes a reading for the node to come back.
            node.report({0: VALUES[name][0]})
            for state in "on", "off":
                self._assistant.call(f"switch.{name}_pump", f"turn_{state}")
                self._assistant.shows({f"switch.{name}_pump": state})
            assert node.commands == [{1: True}, {1: False}]
            node.commands.clear()
        assert not any(node.commands for node in self.nodes.values())
        assert registry(self._assistant) == self.registry

    def never_showed_the_others_value(self):
        for entity_id, state in (states("shed") | states("barn")).items():
            if entity_id.startswith("sensor."):
                assert set(self._assistant.states_of(entity_id)) - NO_VALUE == {state}


@pytest.fixture
def farm(sqlite, start_gateway, broker, assistant):
    gateway = start_gateway(sqlite, *lasting_ports(), "--mqtt", broker.url)
    with ExitStack() as stack:
        yield Farm(sqlite, gateway, assistant, stack)


def test_a_restart_of_each_part(farm, broker, assistant):
    unavailable = dict.fromkeys(farm.registry, "unavailable")
    farm.nodes["shed"].report({4: 0})
    eventually(lambda: assistant.entities()["event.shed_button"]["event_type"])

    farm.gateway.kill()
    assistant.shows(unavailable)
    farm.gateway.start()
    farm.obeys()
    assert len(set(assistant.states_of("event.shed_button")) - NO_VALUE) == 1

    assistant.stop()
    births = broker.listen("homeassistant/status")
    assistant.start()
    farm.obeys()

    assistant.call("switch.shed_pump", "turn_on")
    assistant.shows(states("shed", pump="on"))
    farm.nodes["shed"].__exit__()
    address = farm.gateway.address("udp")
    with LiveNode(farm.identities["shed"], address, CHANNELS, counter=1000) as rebooted:
        assistant.shows(states("shed", pump="unknown") | states("barn"))
        farm.nodes["shed"] = rebooted
        assistant.call("switch.shed_pump", "turn_off")
        eventually(lambda: rebooted.commands)
        rebooted.commands.clear()
        farm.obeys()

        # Home Assistant would log that it could not send this.
        eventually(lambda: "online" in births.on("homeassistant/status"))
        broker.stop()
        assistant.notices_the_broker_gone()
        farm.rename("shed", "roof", "barn", "shed")
        rebooted.report({3: "meanwhile"})
        broker.start_empty()
        farm.is_called(shed="roof", barn="shed")
        assistant.shows({"sensor.shed_note": "meanwhile"})
        rebooted.report({3: "north"})
        farm.obeys()
    assert names_on(broker) == {"_gateway", "roof", "shed"}


def test_a_rename_a_removal_and_a_new_node_under_the_freed_name(farm, broker, assistant):
    farm.rename("shed", "Küche 2")
    farm.is_called(shed="Küche 2", barn="barn")
    farm.obeys()
    assert names_on(broker) == {"_gateway", "Küche 2", "barn"}
    farm.nodes["shed"].report({4: 0})
    eventually(lambda: assistant.entities()["event.shed_button"]["event_type"])

    pagelink("node", "remove", "barn", at=farm.location)
    farm.rename("Küche 2", "barn")
    eventually(lambda: len(assistant.devices()) == 1)
    farm.is_called(shed="barn")
    assistant.shows(states("shed"))
    assert registry(assistant) == {k: v for k, v in farm.registry.items() if ".shed_" in k}

    address = farm.gateway.address("udp")
    with LiveNode(add_node(farm.location, "shed"), address, CHANNELS[:2]) as newcomer:
        newcomer.report({0: 7, 1: False})
        assistant.shows({"sensor.shed_meter_2": "7", "switch.shed_pump_2": "off"})
        assistant.call("switch.shed_pump_2", "turn_on")
        assistant.shows(states("shed") | {"switch.shed_pump_2": "on"})
    assert (newcomer.commands, farm.nodes["shed"].commands) == ([{1: True}], [])
    farm.never_showed_the_others_value()

    for name in "shed", "barn":
        pagelink("node", "remove", name, at=farm.location)
    assistant.shows({}, only=True)
    eventually(lambda: not assistant.devices())
    eventually(lambda: list(broker.retained()) == ["pagelink/_gateway/availability"])


SWAP = "shed", "spare", "barn", "shed", "spare", "barn"


def test_two_nodes_swap_names_with_the_gateway_running_and_away(farm, broker, assistant):
    farm.rename(*SWAP)
    farm.is_called(shed="barn", barn="shed")
    farm.obeys()

    farm.gateway.stop()
    farm.rename(*SWAP)
    farm.gateway.start()
    farm.is_called(shed="shed", barn="barn")
    farm.obeys()
    farm.never_showed_the_others_value()
    assert names_on(broker) == {"_gateway", "shed", "barn"}


def test_a_command_from_before_a_swap_reaches_no_other_node(farm, broker, assistant, tmp_path):
    """The broker refuses the discovery messages, so Home Assistant goes on using the old names."""
    listener = broker.listen("pagelink/+/result")
    (tmp_path / "acl").write_text("topic read homeassistant/#\ntopic readwrite pagelink/#\n")
    listener.publish("readable", "until the rules hold", retain=True)
    broker.configure(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    broker.reload()
    eventually(lambda: "readable" not in broker.retained())
    farm.gateway.stop()
    farm.rename(*SWAP)
    farm.gateway.start()
    eventually(lambda: "refused a message on homeassistant" in farm.gateway.log.replace('"', ""))
    eventually(lambda: broker.retained()["pagelink/shed/availability"] == "online")
    assistant.shows({"switch.shed_pump": "off"})
    assistant.call("switch.shed_pump", "turn_on")
    (refusal,) = eventually(lambda: listener.json_on("pagelink/shed/result"))
    assert refusal["state"] == "failed"
    assert f"for node {farm.identities['shed'].node_id:08x}" in refusal["detail"]
    assert not any(node.commands for node in farm.nodes.values())


def test_entities_that_release_0_1_announced_keep_their_ids(
    sqlite, start_gateway, broker, assistant
):
    if (release := Release.install()) is None:
        pytest.skip("this checkout has no history, so no release to run")
    release.run("node", "add", "shed", at=sqlite)
    identity = Identity.decode(bytes.fromhex(release.run("node", "export", "shed", at=sqlite)))
    options = "--link", f"udp://127.0.0.1:{(port := free_port())}", "--mqtt", broker.url
    shown = {
        "sensor.shed_temperature": "21.5",
        "switch.shed_led": "off",
        "number.shed_level": "3",
        "text.shed_label": "north",
    }
    with LiveNode(identity, ("127.0.0.1", port)) as node:
        with release.running("gateway", *options, at=sqlite, until="connected to"):
            node.report({0: 215, 1: False, 2: 3, 3: "north"})
            assistant.shows(shown, only=True)
        before = registry(assistant)
        pagelink("node", "rename", "shed", "barn", at=sqlite)
        start_gateway(sqlite, *options)
        node.report({0: 220})
        assistant.shows(shown | {"sensor.shed_temperature": "22.0"}, only=True)
        assistant.call("switch.shed_led", "turn_on")
        assistant.shows({"switch.shed_led": "on"})
    assert (registry(assistant), list(assistant.devices())) == (before, ["barn"])
    eventually(lambda: names_on(broker) == {"_gateway", "barn"})
