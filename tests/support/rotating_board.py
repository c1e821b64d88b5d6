"""A forward-secret node at a desk, and the commands that rotate its key."""

import json

from pagelink_gateway.store.fingerprints import fingerprint
from pagelink_protocol.messages import Content
from pagelink_protocol.node import Keyring, Node
from support.processes import pagelink


class Board:
    """A forward-secret node whose stored keys outlast its boots."""

    def __init__(self, desk, location, name="shed", **key):
        self.desk, self.location, self.name, self.boots = desk, location, name, 0
        self.identity = desk.add_key(name, forward_secret=True, **key)
        self.wipe()

    def wipe(self):
        self.keyring = Keyring(self.identity)
        self.boot()

    def boot(self, **options):
        self.boots += 1
        self.node = Node(self.identity, keyring=self.keyring, counter=1000 * self.boots, **options)
        self.run()

    def run(self, seconds=0):
        self.desk.run(self.node, seconds)

    def command(self, *arguments, **options):
        return pagelink(*arguments, at=self.location, **options)

    def rotate(self, *options):
        self.command("node", "rotate", self.name, "--no-wait", *options)

    def rotated(self, *options):
        self.rotate(*options)
        self.run()
        return self.held[-1]

    def delivers(self):
        self.node.queue(b"alive", self.desk.now, Content.RAW)
        for _ in range(70):
            self.run(1)
            if not self.node.queued:
                return True
        return False

    @property
    def held(self):
        return [fingerprint(root.secret) for root in self.keyring.roots]

    @property
    def shown(self):
        return json.loads(self.command("node", "show", self.name, "--json"))

    @property
    def valid(self):
        return [key["fingerprint"] for key in self.shown["keys"]]
