"""An interrupt that is masked just after it was raised. This runs in Renode's IronPython 2.7.

A chip lets it wait. Renode 1.16 takes it anyway, as exception 528, and jumps to whatever word of
the program stands where that vector would be. So for that one exception the core is lent a table
whose handler only returns.
"""

from Antmicro.Renode.Peripherals.Bus import BusPointRegistration
from Antmicro.Renode.Peripherals.Memory import MappedMemory


class SpuriousInterrupts:
    NUMBER, IRQ_ENTRY = 528, 5
    TABLE, TABLE_BYTES, REAL_VECTORS_BYTES = 0x3FFF0000, 0x1000, 0x200
    HANDLER, BX_LR = 0xC00, 0x4770

    def __init__(self, chip):
        self.bus, self.own_table = chip.bus, None
        self.cpu, self.nvic = chip.machine["sysbus.cpu"], chip.machine["sysbus.nvic"]
        self.memory = MappedMemory(chip.machine, self.TABLE_BYTES)
        self.bus.Register(self.memory, BusPointRegistration(self.TABLE))
        self.memory.WriteDoubleWord(4 * self.NUMBER, self.TABLE + self.HANDLER + 1)
        self.memory.WriteWord(self.HANDLER, self.BX_LR)
        self.cpu.AddHookAtInterruptBegin(self.entering)
        self.cpu.AddHookAtInterruptEnd(self.leaving)
        chip.machine.MachineReset += self.forget

    def entering(self, kind):
        if kind != self.IRQ_ENTRY or self.own_table is not None:
            return
        if self.nvic.FindPendingInterrupt() == self.NUMBER:
            self.own_table = self.cpu.VectorTableOffset
            # A real interrupt may still come before the core fetches its vector.
            self.memory.WriteBytes(0, self.bus.ReadBytes(self.own_table, self.REAL_VECTORS_BYTES))
            self.cpu.VectorTableOffset = self.TABLE

    def leaving(self, _):
        if self.own_table is not None:
            self.cpu.VectorTableOffset, self.own_table = self.own_table, None

    def forget(self, _):
        self.own_table = None
