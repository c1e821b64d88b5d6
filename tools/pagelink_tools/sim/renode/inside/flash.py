"""Flash, in which a write can only clear bits. This runs in Renode's IronPython 2.7.

Renode lets the core write flash as if it were RAM. So each time that the core has finished
writing, what it wrote is compared with a copy of what the cells held.
"""

from Antmicro.Renode.Core import Range
from System import Array, Byte
from System.Collections import BitArray
from System.Linq import Enumerable

same = Enumerable.SequenceEqual[Byte]


class Cells:
    BLOCK_BYTES, PIECE_BYTES = 0x4000, 0x200

    def __init__(self, chip):
        self.memory = chip.machine["sysbus.flash"]
        self.remember()

    def remember(self):
        """Takes what the flash holds for right, as after a programmer's work."""
        starts = range(0, int(self.memory.Size), self.BLOCK_BYTES)
        self.held = {start: self.memory.ReadBytes(start, self.BLOCK_BYTES) for start in starts}

    def erase(self, start, count):
        self.memory.WriteBytes(start, filled(0xFF, count))
        Array.Copy(filled(0xFF, count), 0, self.block_of(start), start % self.BLOCK_BYTES, count)

    def block_of(self, offset):
        return self.held[offset - offset % self.BLOCK_BYTES]

    def settle(self):
        for start, held in self.held.items():
            if not same(held, self.memory.ReadBytes(start, self.BLOCK_BYTES)):
                for offset in range(start, start + self.BLOCK_BYTES, self.PIECE_BYTES):
                    self.settle_piece(offset)

    def settle_piece(self, offset):
        block, at = self.block_of(offset), offset % self.BLOCK_BYTES
        held = Array.CreateInstance(Byte, self.PIECE_BYTES)
        Array.Copy(block, at, held, 0, self.PIECE_BYTES)
        written = self.memory.ReadBytes(offset, self.PIECE_BYTES)
        if not same(held, written):
            bits = BitArray(held).And(BitArray(written))
            bits.CopyTo(held, 0)
            Array.Copy(held, 0, block, at, self.PIECE_BYTES)
            if not same(held, written):
                self.memory.WriteBytes(offset, held)


class Nvmc(Registers):
    """The flash controller of an nRF52."""

    READY, CONFIG, ERASEPAGE = 0x400, 0x504, 0x508
    WRITABLE, ERASABLE, PAGE_BYTES = 1, 2, 4096

    def Reset(self):
        self.values, self.mode = {self.READY: 1}, 0

    def written(self, offset, value):
        if offset == self.CONFIG:
            if self.mode == self.WRITABLE:
                self.chip.cells.settle()
            self.mode = value
        elif offset == self.ERASEPAGE and self.mode == self.ERASABLE:
            self.chip.cells.erase(value & -self.PAGE_BYTES, self.PAGE_BYTES)


class Nrf51Nvmc(Nvmc):
    PAGE_BYTES = 1024


class Stm32FlashWatcher:
    """Follows FLASH_CR. Renode's model of the controller erases only part of sectors 4 and 5."""

    CR, PROGRAM, ERASE_SECTOR, LOCKED = 0x10, 1, 1 << 16 | 2, 1 << 31
    SECTORS_KB = (16, 16, 16, 16, 64, 128, 128, 128)

    def __init__(self, chip):
        self.chip, self.control = chip, 0
        self.controller = chip.machine["sysbus.flashController"]
        before_write(chip, "flashController", self.written, Range(self.CR, 4))

    def written(self, value, _):
        if self.control & self.PROGRAM:
            self.chip.cells.settle()
        self.control = int(value)
        is_locked = int(self.controller.ReadDoubleWord(self.CR)) & self.LOCKED
        if self.control & self.ERASE_SECTOR == self.ERASE_SECTOR and not is_locked:
            sector = self.control >> 3 & 15
            ends = sum(self.SECTORS_KB[:sector]), sum(self.SECTORS_KB[: sector + 1])
            for start in range(1024 * ends[0], 1024 * ends[1], Cells.BLOCK_BYTES):
                self.chip.cells.erase(start, Cells.BLOCK_BYTES)
        return value
