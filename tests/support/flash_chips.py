"""Models of NOR flash: bare, and behind the controllers that OpenOCD drives (RM0368, NVMC)."""

from collections import Counter
from itertools import pairwise

from pagelink_tools.flash.steps import CheckBlank, Erase, Write
from support.debug_port import DebugPort

KB = 1024
STM32_SECTORS = [0x08000000 + KB * start for start in (0, 16, 32, 48, 64, 128, 256, 384, 512)]


class Flash:
    """A write only clears bits. `writes` counts those of each byte since its erase."""

    def __init__(self, bounds, fill=0xFF):
        self.sectors = [range(*pair) for pair in pairwise(bounds)]
        self.addresses = range(bounds[0], bounds[-1])
        self.cells = bytearray([fill]) * len(self.addresses)
        self.writes, self.erased = Counter(), []

    def _slice(self, place):
        return slice(place.start - self.addresses.start, place.stop - self.addresses.start)

    def __getitem__(self, place):
        return bytes(self.cells[self._slice(place)])

    def put(self, address, data):
        self.cells[self._slice(range(address, address + len(data)))] = data

    def program(self, address, data):
        old = int.from_bytes(self[range(address, address + len(data))])
        self.put(address, (old & int.from_bytes(data)).to_bytes(len(data)))

    def erase(self, address):
        sector = next(sector for sector in self.sectors if address in sector)
        self.put(sector.start, b"\xff" * len(sector))
        self.writes = Counter({at: n for at, n in self.writes.items() if at not in sector})
        self.erased.append(sector)

    def take(self, step):
        match step:
            case Write(address, data):
                self.program(address, data)
                assert self[range(address, address + len(data))] == data
            case Erase(place):
                for sector in self._touched(place):
                    self.erase(sector.start)
            case CheckBlank(place):
                assert set(self[place]) == {0xFF}

    def tear(self, step, random):
        """The power fails in this step: a write stops short, and an erase clears only stretches."""
        match step:
            case Write(address, data):
                done = random.randrange(len(data))
                self.program(address, data[:done] + bytes([data[done] | random.getrandbits(8)]))
            case Erase(place):
                sector = self._touched(place)[0]
                for start in sector[: 32 * KB : 64]:
                    if random.getrandbits(1):
                        self.put(start, b"\xff" * 64)

    def _touched(self, place):
        return [s for s in self.sectors if s.start < place.stop and place.start < s.stop]


class FlashChip(DebugPort):
    """`programmed` has each address in the order of its writing."""

    def __init__(self, registers, flash):
        super().__init__(registers)
        self.flash, self.programmed = flash, []

    def _memory(self, address, size, value):
        if address not in self.flash.addresses:
            if value is not None:
                self._command(address, value)
            return super()._memory(address, size, value)
        word = address & ~3
        if value is None:
            return int.from_bytes(self.flash[range(word, word + 4)], "little")
        self.flash.program(address, value.to_bytes(4, "little")[address - word :][:size])
        self.flash.writes.update(range(address, address + size))
        self.programmed.append(address)
        return None


class Stm32Chip(FlashChip):
    CR, SECTOR_ERASE, START = 0x40023C10, 1 << 1, 1 << 16

    def _command(self, address, value):
        if address == self.CR and value & self.SECTOR_ERASE and value & self.START:
            self.flash.erase(self.flash.sectors[value >> 3 & 0xF].start)


class NordicChip(FlashChip):
    ERASEPAGE = 0x4001E508

    def _command(self, address, value):
        if address == self.ERASEPAGE:
            self.flash.erase(value)
