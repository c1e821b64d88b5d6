"""A board's built bootloader in Unicorn, up to its jump into a slot.

The flash controllers, reset flags and watchdogs are modelled on Nordic's and ST's register maps.
"""

import functools

import unicorn
from unicorn import arm_const as arm

from pagelink_protocol import slots
from pagelink_protocol.images import HEADER_LENGTH
from pagelink_tools import boards
from pagelink_tools.bench.crypto.machine import Image
from pagelink_tools.build import build_bootloader
from pagelink_tools.layout import Layout
from support.slot_rig import CHIPS, ENTRY_AT, KEY, STACK_TOP, PowerCut, Started

RAM, PERIPHERALS, SYSTEM, UICR = 0x20000000, 0x40000000, 0xE000E000, 0x10001000
VTOR = 0xE000ED08
LONGEST_BOOT_US = 100_000_000


class Nordic:
    RESETREAS, WDT_START, READY, CONFIG = 0x40000400, 0x40010000, 0x4001E400, 0x4001E504
    ERASERS = (0x4001E508, 0x4001E50C, 0x4001E514)

    def __init__(self, by_watchdog):
        self.registers = {self.RESETREAS: 2 * by_watchdog}
        self.busy_reads, self.watchdog_runs = 0, False

    @property
    def takes_a_word(self):
        return self.registers.get(self.CONFIG) == 1

    @property
    def is_locked(self):
        return not self.registers.get(self.CONFIG)

    def read(self, address):
        if address != self.READY:
            return self.registers.get(address, 0)
        self.busy_reads = max(self.busy_reads - 1, 0)
        return int(not self.busy_reads)

    def write(self, address, value):
        assert address not in self.ERASERS, "the bootloader erases"
        assert not (address == self.CONFIG and self.busy_reads), "CONFIG is written while busy"
        self.watchdog_runs |= (address, value) == (self.WDT_START, 1)
        self.registers[address] = value


class Stm32:
    CSR, IWDG_KR, KEYR, SR, CR = 0x40023874, 0x40003000, 0x40023C04, 0x40023C0C, 0x40023C10
    LOCK, BUSY, PROGRAM_WORDS, ERASERS = 1 << 31, 1 << 16, 0x201, 0x10006

    def __init__(self, by_watchdog):
        self.registers = {self.CSR: 0x24000000 if by_watchdog else 0x0E000000, self.CR: self.LOCK}
        self.busy_reads, self.watchdog_runs = 0, False

    @property
    def takes_a_word(self):
        return self.registers[self.CR] == self.PROGRAM_WORDS

    @property
    def is_locked(self):
        return bool(self.registers[self.CR] & self.LOCK)

    def read(self, address):
        if address != self.SR:
            return self.registers.get(address, 0)
        self.busy_reads = max(self.busy_reads - 1, 0)
        return self.BUSY * bool(self.busy_reads)

    def write(self, address, value):
        if address == self.CR:
            assert not value & self.ERASERS, "the bootloader erases"
            assert not self.busy_reads, "CR is written while busy"
            if self.is_locked:
                return
        elif address == self.KEYR:
            assert self.is_locked, "keys are written while unlocked"
            if (self.registers.get(address), value) == (0x45670123, 0xCDEF89AB):
                self.registers[self.CR] = 0
        self.watchdog_runs |= (address, value) == (self.IWDG_KR, 0xCCCC)
        self.registers[address] = value


class BootloaderChip:
    """`cells` holds slot 0 and then slot 1. `written` counts the words of the last boot."""

    def __init__(self, port):
        board = boards.load(CHIPS[port].board)
        elf, text = build_bootloader(board)
        self._layout = layout = Layout.parse(text)
        first, second = layout.slots
        assert first.stop == second.start
        self.chip = CHIPS[port]._replace(
            slot_bytes=len(first), addresses=(first.start, second.start)
        )
        self._kind = Stm32 if port == "stm32f4" else Nordic
        self._has_vtor, self._ram_bytes = port != "nrf51", board.ram_bytes
        self._cpu = cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        cpu.ctl_set_cpu_model(getattr(arm, f"UC_CPU_ARM_{board.mcu.upper().replace('-', '_')}"))
        cpu.mem_map(
            layout.boot.start, len(layout.boot), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        )
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        cpu.mem_map(first.start, 2 * len(first), data)
        cpu.mem_map(RAM, board.ram_bytes, data)
        cpu.mem_map(SYSTEM, 0x1000, data)
        cpu.mem_map(UICR, 0x1000, unicorn.UC_PROT_READ)
        cpu.mmio_map(PERIPHERALS, 0x30000, self._read, None, self._write, None)
        for address, contents in Image.load(elf).segments:
            cpu.mem_write(address, contents)
        signer = slots.signer_block(KEY.public_key())
        cpu.mem_write(layout.boot.start + slots.SIGNER_BLOCK_AT, signer)
        cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE, self._program, None, first.start, second.stop - 1)
        cpu.hook_add(unicorn.UC_HOOK_MEM_FETCH_PROT, self._jump)

    def boot(self, cells, by_watchdog=False, cut_at=None, spared_bits=0):
        """Raises PowerCut in word `cut_at`, of which the `spared_bits` are left as they were."""
        cpu, self.cells, self.written = self._cpu, bytearray(cells), 0
        self._cut = cut_at, spared_bits
        self._peripherals, self._entry, self._pending = self._kind(by_watchdog), None, None
        cpu.mem_write(self.chip.addresses[0], bytes(cells))
        cpu.mem_write(RAM, b"\xa5" * self._ram_bytes)
        cpu.mem_write(VTOR, bytes(4))
        cpu.reg_write(arm.UC_ARM_REG_SP, self._word(self._layout.boot.start))
        try:
            cpu.emu_start(self._word(self._layout.boot.start + 4), 0, LONGEST_BOOT_US)
        except unicorn.UcError:
            if self._entry is None:
                raise
        return None if self._entry is None else self._started()

    def _started(self):
        slot = self.chip.addresses.index(self._entry - ENTRY_AT)
        vectors = self.chip.addresses[slot] + HEADER_LENGTH
        assert self._cpu.reg_read(arm.UC_ARM_REG_SP) == STACK_TOP
        assert self._word(VTOR if self._has_vtor else RAM) == vectors
        assert self._peripherals.is_locked
        told_slot, on_trial = self._cpu.mem_read(RAM + 9, 2)
        assert (told_slot, on_trial) == (slot, self._peripherals.watchdog_runs)
        return Started(slot, bool(on_trial))

    def _word(self, address):
        return int.from_bytes(self._cpu.mem_read(address, 4), "little")

    def _jump(self, _cpu, _access, address, *_):
        self._entry = address

    def _program(self, _cpu, _access, address, size, value, _):
        assert self._peripherals.takes_a_word and not self._peripherals.busy_reads
        assert size == 4 and address % 4 == 0
        assert any(address in trailer for trailer in self._layout.trailers)
        cut_at, spared_bits = self._cut
        is_cut = cut_at is not None and self.written >= cut_at
        if not is_cut or self.written == cut_at:
            at = address - self.chip.addresses[0]
            word = self._word(address) & (value | spared_bits * is_cut)
            self.cells[at : at + 4] = word.to_bytes(4, "little")
            self._pending = address, bytes(self.cells[at : at + 4])
        self.written += 1
        self._peripherals.busy_reads = 3
        if is_cut:
            raise PowerCut

    def _read(self, cpu, offset, *_):
        # Unicorn has stored the word as if in RAM, and the driver now waits for it.
        if self._pending:
            cpu.mem_write(*self._pending)
            self._pending = None
        return self._peripherals.read(PERIPHERALS + offset)

    def _write(self, _cpu, offset, _size, value, _):
        self._peripherals.write(PERIPHERALS + offset, value)


bootloader_chip = functools.cache(BootloaderChip)
