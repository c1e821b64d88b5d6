"""Scripted nodes on the links of one or more gateway cores, in virtual time."""

from random import Random

import pytest

from pagelink_gateway.store import releases, update_ends, update_start, update_views
from pagelink_protocol.frames import FrameType
from pagelink_protocol.signal_notes import SignalNote
from support.desk import Desk
from support.updating_node import UpdatingNode

STEP_S = 0.25
on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)
"""For a test whose subject is the same on both kinds of store."""


class Line:
    """One gateway's link. A frame takes one step each way."""

    def __init__(self, desk, name, mtu=256, pace_s=0):
        self.desk, self.name, self.mtu = desk, name, mtu
        self.note = SignalNote(b"", -80, None, pace_s) if pace_s else None
        self.in_flight, self.sent = [], []

    def send(self, frame, address):
        assert len(frame) <= self.mtu
        self.in_flight.append((frame, address))
        self.sent.append((self.desk.now, FrameType(frame[0] & 0x1F)))


class Site:
    """A node whose `line` is None is out of reach. `watch` is called after each step."""

    def __init__(self, location):
        self.desk = Desk(location)
        self.desks, self.lines, self.nodes = [self.desk], [], []
        self.line = self.add_line("wire")
        self.loss, self.random, self.watch = 0.0, Random(1), lambda: None

    def add_line(self, name, desk=None, **options):
        self.lines.append(Line(desk or self.desk, name, **options))
        return self.lines[-1]

    def add(self, name="shed", line=None, key=None, **options):
        node = UpdatingNode(self.desk.add_key(name, **key or {}), **options)
        node.name, node.line = name, line or self.line
        self.nodes.append(node)
        return node

    def connect(self, *names, **options):
        nodes = [self.add(name, **options) for name in names]
        self.run(3)
        return nodes

    def start(self, files, nodes=None, schema=None):
        names, release = [n.name for n in nodes or self.nodes], releases.read_release(files)
        self.update_id = self.desk.write(update_start.start, names, *release, schema, self.desk.now)
        return self.update

    def cancel(self):
        self.desk.write(update_ends.cancel, self.update_id, self.desk.now)

    @property
    def update(self):
        with self.desk.db.reading():
            return update_views.load(self.desk.db, self.update_id, None, self.desk.moment)

    def outcomes(self):
        return {part.node: (part.state, part.code) for part in self.update.nodes}

    def status(self, node):
        return next(each for each in self.desk.overview().nodes if each.name == node.name)

    def count(self, table):
        with self.desk.db.reading():
            return self.desk.db.value(f"SELECT COUNT(*) FROM {table}")

    def step(self, step_s=STEP_S):
        now = self.desk.now
        for node in self.nodes:
            frame, line = node.poll(now), node.line
            if frame is not None and line is not None and self.random.random() >= self.loss:
                line.desk.core.receive(frame, line, node, now, line.note)
        for desk in self.desks:
            desk.commit()
            desk.now = now + step_s
        for line in self.lines:
            arrived, line.in_flight = line.in_flight, []
            for frame, node in arrived:
                if node.line is line and self.random.random() >= self.loss:
                    node.receive(frame, now)
        self.watch()

    def run(self, seconds, step_s=STEP_S):
        for _ in range(int(seconds / step_s)):
            self.step(step_s)

    def run_until(self, condition, within_s=300, step_s=STEP_S):
        end = self.desk.now + within_s
        while not condition():
            assert self.desk.now < end, f"not within {within_s} s"
            self.step(step_s)

    def finish(self, **options):
        self.run_until(lambda: self.update.finished, **options)
        return self.update
