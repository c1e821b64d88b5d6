"""Python nodes that talk to a real gateway process."""

import asyncio
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

from pagelink_gateway.formats.keys import parse_identity
from pagelink_gateway.store.opening import open_database
from pagelink_protocol.channels import (
    Channel,
    Kind,
    decode_values,
    encode_description,
    encode_values,
)
from pagelink_protocol.framing import StreamDecoder, encode_frame
from pagelink_protocol.messages import Content
from pagelink_protocol.node import Node
from pagelink_tools.bench.gateway.fleet import Fleet
from pagelink_tools.bench.gateway.measure import enrol
from support.processes import eventually, pagelink

CHANNELS = (
    Channel("temperature", "Cel", exponent=-1),
    Channel("led", kind=Kind.BOOLEAN, writable=True),
    Channel("level", "%", writable=True, minimum=0, maximum=100),
    Channel("label", kind=Kind.TEXT, writable=True),
)


def add_node(location, name):
    pagelink("node", "add", name, at=location)
    return parse_identity(pagelink("node", "export", name, at=location))


class LiveNode:
    """Runs on a thread of its own, over UDP or TCP."""

    def __init__(self, identity, address, channels=CHANNELS, *, tcp=False, counter=0, **more):
        self.commands = []
        self.node = Node(
            identity,
            counter=counter,
            description=encode_description(channels),
            on_command=self._obey,
            reply_timeout_s=0.1,
            mtu=512,
            **more,
        )
        self._decoder = StreamDecoder() if tcp else None
        self._socket = socket.socket(type=socket.SOCK_STREAM if tcp else socket.SOCK_DGRAM)
        self._socket.connect(address)
        self._socket.settimeout(0.01)
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        self._socket.close()

    def queue(self, values):
        with self._lock:
            self.node.queue(encode_values(values), time.monotonic())

    def report(self, values):
        """Returns once it is acknowledged."""
        self.queue(values)
        eventually(lambda: not self.node.queued)

    def _obey(self, content, payload):
        self.commands.append(decode_values(payload) if content == Content.CHANNELS else payload)
        return 0

    def _run(self):
        while not self._stopping.is_set():
            with self._lock:
                frame = self.node.poll(time.monotonic())
            with suppress(OSError):
                if frame is not None:
                    self._socket.send(encode_frame(frame) if self._decoder else frame)
                data = self._socket.recv(8192)
                with self._lock:
                    for reply in self._decoder.feed(data) if self._decoder else [data]:
                        self.node.receive(reply, time.monotonic())


class BusyFleet(Fleet):
    def delivers(self, more):
        goal = self.acknowledged + more
        eventually(lambda: self.acknowledged >= goal)

    def acknowledged_ids(self):
        return {
            f"{node.stream_id.hex()}-{message}"
            for node in self.nodes
            for message in range(node.next_message)
        }


@contextmanager
def busy_fleet(location, addresses, count=20, pause_s=0.002, reply_timeout_s=0.02):
    """Sends readings without end. On leaving, it waits until those in flight are acknowledged."""
    identities = asyncio.run(enrol(location, count, "node"))
    stopping = threading.Event()
    with closing(BusyFleet(identities, addresses, reply_timeout_s=reply_timeout_s)) as fleet:
        thread = threading.Thread(target=fleet.run, args=[lambda: stopping.wait(pause_s)])
        thread.start()
        try:
            yield fleet
        finally:
            stopping.set()
            thread.join()
        deadline = time.monotonic() + 60
        fleet.run(lambda: time.monotonic() > deadline, 0)
        assert not any(node.queued for node in fleet.nodes)


def stored_ids(location):
    with closing(open_database(location)) as db, db.reading():
        rows = db.rows("SELECT stream, message FROM readings")
    return sorted(f"{stream.hex()}-{message}" for stream, message in rows)


def is_welcomed(read):
    """A RESET may come first, because the gateway sends one when it opens a line."""
    decoder = StreamDecoder()

    def welcomes():
        frames = decoder.feed(read())
        return [frame for frame in frames if isinstance(frame, bytes) and frame[0] & 0x1F == 0x11]

    return eventually(welcomes)
