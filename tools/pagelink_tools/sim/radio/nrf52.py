"""nRF52840 nodes and their bridge, on Renode's radio model and its wireless medium."""

from collections.abc import Callable, Sequence

from pagelink_protocol.identity import Identity
from pagelink_tools.build import Firmware
from pagelink_tools.provision.identity import personalise
from pagelink_tools.provision.image import Image
from pagelink_tools.release import Release, first_image
from pagelink_tools.sim.nodes import flashed_journal
from pagelink_tools.sim.radio.site import Site
from pagelink_tools.sim.renode.emulation import Emulation
from pagelink_tools.sim.renode.machine import RenodeMachine

_LONGEST_ADVANCE_S = 0.02
"""The nodes' timeouts run while a frame waits in the bridge's UART for the end of an advance."""
_LENGTH_AT = 5
"""In a packet on Renode's medium, the length follows the address."""


class RenodeSite(Site):
    def __init__(
        self,
        node: Firmware | Release,
        bridge: Firmware,
        identities: Sequence[Identity],
        seed: int = 0,
    ) -> None:
        flashed = [
            (first_image(node, identity), None)
            if isinstance(node, Release)
            else (personalise(node, identity), flashed_journal(node, identity))
            for identity in identities
        ]
        emulation = Emulation(seed)
        hub = RenodeMachine(bridge.board, Image.load(bridge.elf, bridge.hex), emulation=emulation)
        self.chips = [
            RenodeMachine(bridge.board, image, journal, emulation=emulation)
            for image, journal in flashed
        ]
        super().__init__(hub, self.chips)
        self._listeners: dict[int, Callable[[bytes], None]] = {}
        hub.monitor('emulation CreateBLEMedium "air"')
        for chip in (hub, *self.chips):
            chip.monitor("connector Connect sysbus.radio air")

    def overhear(self, node: int, listener: Callable[[bytes], None]) -> bool:
        self._listeners[node] = listener
        self.chips[node].watch_radio()
        return True

    def advance(self, seconds: float) -> bytes:
        sent = super().advance(min(seconds, _LONGEST_ADVANCE_S))
        for node, listener in self._listeners.items():
            for packet in self.chips[node].take_packets():
                listener(packet[_LENGTH_AT + 1 :][: packet[_LENGTH_AT]])
        return sent
