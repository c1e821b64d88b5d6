"""A node's firmware and last reset cause, as Home Assistant is told them on a real broker."""

import json

from pagelink_protocol.channels import Channel
from pagelink_protocol.firmware_messages import ResetCause
from support.live_updates import LiveUpdatingNode, lasting_ports, release_folder
from support.nodes import LiveNode, add_node
from support.processes import eventually, pagelink

CAUSE = "pagelink/shed/state/reset_cause"


def announcement(broker, node_id):
    found = broker.retained().get(f"homeassistant/device/pagelink_{node_id:08x}/config")
    return found and json.loads(found)


def test_they_follow_the_node(sqlite, start_gateway, broker, tmp_path):
    gateway = start_gateway(sqlite, *lasting_ports(), "--mqtt", broker.url)

    def shows(version, cause):
        found = announcement(broker, shed.node_id)
        device = found["device"] if found else {}
        shown = device.get("model"), device.get("sw_version"), broker.retained().get(CAUSE)
        return shown == ("microbit", version, cause)

    with LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        eventually(lambda: shows("1.0.0", "reset pin"))
        (sensor,) = announcement(broker, shed.node_id)["components"].values()
        assert (sensor["state_topic"], sensor["entity_category"]) == (CAUSE, "diagnostic")
        pagelink("update", "shed", "--release", release_folder(tmp_path), at=sqlite)
        eventually(lambda: shows("2.0.0", "update"))
        shed.restart(ResetCause.WATCHDOG)
        eventually(lambda: shows("2.0.0", "watchdog"))
    gateway.stop()
    broker.restart_empty()
    gateway.start()
    eventually(lambda: shows("2.0.0", "watchdog"))
    pagelink("node", "remove", "shed", at=sqlite)
    eventually(lambda: list(broker.retained()) == ["pagelink/_gateway/availability"])


def test_firmware_that_sends_no_report_gets_nothing_new(sqlite, start_gateway, broker):
    gateway = start_gateway(sqlite, *lasting_ports(), "--mqtt", broker.url)
    with LiveUpdatingNode(sqlite, "shed", gateway) as shed:
        eventually(lambda: CAUSE in broker.retained())
        shed.flash(reports=False)
        eventually(lambda: CAUSE not in broker.retained())
    barn = add_node(sqlite, "barn")
    with LiveNode(barn, gateway.address("udp"), [Channel("rain")]) as node:
        node.report({0: 1})
    found = eventually(lambda: announcement(broker, barn.node_id))
    assert (found["device"]["model"], "sw_version" in found["device"]) == ("pagelink", False)
    assert [component["name"] for component in found["components"].values()] == ["rain"]
