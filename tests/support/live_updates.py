"""Scripted nodes that take updates from a real gateway process, and folders of releases."""

import json
import math

from support.nodes import LiveNode, add_node
from support.processes import eventually, free_port, status
from support.updating_node import UpdatingNode, release


class PausingNode(UpdatingNode):
    """It falls silent once it holds `pauses_at` bytes, so that a test can look at a transfer."""

    pauses_at = math.inf

    def poll(self, now):
        return None if len(self.image) >= self.pauses_at else super().poll(now)


class LiveUpdatingNode(LiveNode):
    def __init__(self, location, name, gateway, **firmware):
        identity = add_node(location, name)
        super().__init__(identity, gateway.address("udp"))
        self.node = PausingNode(identity, heartbeat_s=1, **firmware)
        self.node.trial_s, self.node.reply_timeout_s = 0.3, 0.2
        self._location, self._name = location, name

    def __enter__(self):
        super().__enter__()
        shown = "firmware" if self.node.reports else "last_heard"
        eventually(lambda: node_status(self._location, self._name)[shown])
        return self.node


def node_status(location, name):
    return next(node for node in status(location)["nodes"] if node["name"] == name)


def lasting_ports():
    """Options with which a gateway is found again after a restart."""
    return "--link", f"udp://127.0.0.1:{free_port()}", "--http", f"127.0.0.1:{free_port()}"


def release_folder(parent, version="2.0.0", schema=None, mtu=64, **options):
    folder = parent / f"release-{version}"
    folder.mkdir()
    for file in release(version, **options):
        (folder / file.name).write_bytes(file.data)
    manifest = {"format": 1, "mtu": mtu, "schema": schema}
    (folder / "release.json").write_text(json.dumps(manifest, indent=2))
    return folder
