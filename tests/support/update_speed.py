"""How long an image of 30 KB takes at 115200 baud and an MTU of 256. From the repository's root:

PYTHONPATH=tests .venv/bin/python -m support.update_speed

Renode's UART takes no time, so the wire is modelled here, at ten bits a byte in each direction.
The node runs in simulated time, in which flash takes none. That time stands still while the
gateway works, and each answer then starts as much later as the gateway took by the wall clock.
"""

import asyncio
import os
import select
import tempfile
import time
import tty
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

from pagelink_gateway.location import Location
from pagelink_gateway.operator.local import LocalOperator
from pagelink_protocol.firmware_messages import UpdateStatus
from pagelink_protocol.framing import StreamDecoder, encode_frame
from pagelink_tools import boards
from pagelink_tools.demo.audit import Audit
from pagelink_tools.release import first_image
from pagelink_tools.release.installing import key_for_release
from pagelink_tools.sim.renode.emulation import Emulation
from pagelink_tools.sim.renode.machine import RenodeMachine
from support.processes import GatewayRun, pagelink
from support.scripted_gateway import identity_for
from support.signed_images import BOARDS, KEY, CarelessGateway, first_release, remade, rereleased

IMAGE_BYTES = 30 * 1024
BYTE_S = 10 / 115_200
BARE_S = IMAGE_BYTES * BYTE_S
_STEP_US = 500
_PATIENCE_S = 5


@dataclass
class Transfer:
    """From the node's first request for bytes until it has said that it holds them all."""

    total_s: float = 0.0
    down_s: float = 0.0
    up_s: float = 0.0
    gateway_s: float = 0.0

    @property
    def node_s(self):
        """The rest, which has the steps of the simulation in it too."""
        return self.total_s - self.down_s - self.up_s - self.gateway_s


class _Line:
    """One direction of the wire."""

    def __init__(self):
        self._on_their_way, self._clear_at = deque(), 0.0

    def send(self, data, at):
        for byte in data:
            self._clear_at = max(self._clear_at, at) + BYTE_S
            self._on_their_way.append((self._clear_at, byte))

    def take(self, now):
        arrived = bytearray()
        while self._on_their_way and self._on_their_way[0][0] <= now:
            arrived.append(self._on_their_way.popleft()[1])
        return bytes(arrived)


def measure(release, identity, answers):
    """`answers` takes a frame and the time, and gives the replies and the seconds they took."""
    said, audit = [], Audit(identity)
    audit.on_update = said.append
    up, down, decoder = _Line(), _Line(), StreamDecoder()
    transfer, began = Transfer(), None
    board, image = boards.load(release.board), first_image(release, identity)
    with RenodeMachine(board, image, emulation=Emulation(quantum_us=_STEP_US)) as machine:
        while True:
            assert machine.time < 60
            machine.receive(down.take(machine.time))
            sent = machine.advance(_STEP_US / 1e6)
            up.send(sent, machine.time)
            for frame in decoder.feed(up.take(machine.time)):
                audit.observe(frame)
                transfer.up_s += len(encode_frame(frame)) * BYTE_S
                if said and said[-1].status > UpdateStatus.FETCHING:
                    assert said[-1][1:] == (UpdateStatus.COMPLETE, IMAGE_BYTES)
                    transfer.total_s = machine.time - began
                    return transfer
                if said and said[-1].status == UpdateStatus.FETCHING and began is None:
                    transfer, began = Transfer(), machine.time
                replies, seconds = answers(frame, machine.time)
                transfer.gateway_s += seconds
                for reply in replies:
                    audit.observe(reply)
                    down.send(encode_frame(reply), machine.time + seconds)
                    transfer.down_s += len(encode_frame(reply)) * BYTE_S


def _of_30_kb(image):
    """It is cut to size, which does not matter since it is never started."""
    return remade(image, growth=IMAGE_BYTES - len(image.data)).signed(KEY)


def with_an_instant_gateway(board):
    release, gateway = first_release(board), CarelessGateway(identity_for())
    gateway.serve(_of_30_kb(release.images[1]).data)
    return measure(release, gateway.identity, lambda frame, now: (gateway.answers(frame, now), 0))


def with_the_real_gateway(board, folder):
    release, store = first_release(board), Location(folder / "data")
    identity = asyncio.run(_add_node(store, key_for_release(release)))
    padded = tuple(map(_of_30_kb, release.images))
    replace(rereleased(release), images=padded).write(folder / "release")
    pagelink("update", "node", "--release", folder / "release", "--no-wait", at=store)
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    gateway = GatewayRun(store, ["--link", os.ttyname(theirs)], folder / "gateway.log").start()
    decoder = StreamDecoder()

    def answers(frame, _):
        while select.select([ours], [], [], 0)[0]:  # the RESET with which it opens the line
            os.read(ours, 4096)
        replies, began = [], time.perf_counter()
        os.write(ours, encode_frame(frame))
        while not replies and select.select([ours], [], [], _PATIENCE_S)[0]:
            replies = decoder.feed(os.read(ours, 4096))
        return replies, time.perf_counter() - began

    try:
        return measure(release, identity, answers)
    finally:
        gateway.stop()
        os.close(ours)
        os.close(theirs)


async def _add_node(store, key):
    async with await LocalOperator.open(store) as operator:
        return await operator.add_key("node", key)


if __name__ == "__main__":
    print(f"The bare image takes {BARE_S:.2f} s. All figures but the last are seconds.")
    print("board        gateway  down    up  node  gateway  total  times bare")
    for board in BOARDS:
        with tempfile.TemporaryDirectory() as folder:
            real = with_the_real_gateway(board, Path(folder))
        for name, took in (("instant", with_an_instant_gateway(board)), ("real", real)):
            print(
                f"{board:12} {name:7} {took.down_s:5.2f} {took.up_s:5.2f} {took.node_s:5.2f}"
                f" {took.gateway_s:8.2f} {took.total_s:6.2f} {took.total_s / BARE_S:11.2f}",
                flush=True,
            )
