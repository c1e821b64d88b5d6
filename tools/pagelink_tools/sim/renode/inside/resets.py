"""What a chip remembers of a reset, which Renode's models forget. This runs in IronPython 2.7."""

from Antmicro.Renode.Core import Range
from System import Func, Int64, UInt32

POWER, PIN, SOFTWARE, WATCHDOG = "power", "pin", "software", "watchdog"


def after_read(chip, name, hook):
    """`hook` takes the register's value and offset, and returns what the core is to read."""
    hook = Func[UInt32, Int64, UInt32](hook)
    chip.bus.SetHookAfterPeripheralRead[UInt32](chip.machine["sysbus." + name], hook)


def before_write(chip, name, hook, subrange=None):
    hook = Func[UInt32, Int64, UInt32](hook)
    chip.bus.SetHookBeforePeripheralWrite[UInt32](chip.machine["sysbus." + name], hook, subrange)


class Resets:
    """A reset that neither the host nor the core has asked for is the watchdog's."""

    VTOR, AIRCR, SCR, KEY, SYSRESETREQ = 0xD08, 0xD0C, 0xD10, 0x05FA, 4
    has_vtor = True

    def __init__(self, chip):
        self.chip, self.coming, self.flags = chip, WATCHDOG, 0
        before_write(chip, "nvic", self.core_written, Range(self.VTOR, 8))
        chip.machine.MachineReset += self.happened

    def core_written(self, value, offset):
        if offset == self.AIRCR and value >> 16 == self.KEY and value & self.SYSRESETREQ:
            self.requested()
        return value if offset == self.AIRCR or self.has_vtor else 0

    def requested(self):
        self.coming = SOFTWARE

    def happened(self, _):
        cause, self.coming = self.coming, WATCHDOG
        self.flags = self.FLAGS[cause] | (0 if cause == POWER else self.flags)
        # Renode leaves SLEEPDEEP set, so a chip that was reset in its sleep would get no tick.
        self.chip.machine["sysbus.nvic"].WriteDoubleWord(self.SCR, 0)
        self.after(cause)

    def after(self, cause):
        pass


class Nrf52Resets(Resets):
    """POWER's RESETREAS gathers flags until a 1 is written to them. A reset by software leaves the
    watchdog running, and GPREGRET as it was. One by the pin may set any other flag too, by Nordic's
    erratum 136, and here it always does."""

    RESETREAS, GPREGRET = 0x400, 0x51C
    FLAGS = {POWER: 0, PIN: 15, WATCHDOG: 2, SOFTWARE: 4}  # noqa: RUF012
    WDT_START, WDT_SETTINGS = 0x000, (0x504, 0x508)

    def __init__(self, chip):
        Resets.__init__(self, chip)
        self.retained, self.counting = 0, None
        self.watchdog = chip.machine["sysbus.watchdog"]
        after_read(chip, "clock", self.read)
        before_write(chip, "clock", self.written)

    def read(self, value, offset):
        return {self.RESETREAS: self.flags, self.GPREGRET: self.retained}.get(int(offset), value)

    def written(self, value, offset):
        if offset == self.RESETREAS:
            self.flags &= ~int(value)
        elif offset == self.GPREGRET:
            self.retained = int(value) & 0xFF
        return value

    def requested(self):
        Resets.requested(self)
        settings = [(offset, self.watchdog.ReadDoubleWord(offset)) for offset in self.WDT_SETTINGS]
        self.counting = (settings, self.watchdog.Value) if self.watchdog.Enabled else None

    def after(self, cause):
        if cause != SOFTWARE:
            self.retained = 0
        elif self.counting:
            settings, left = self.counting
            for offset, value in settings:
                self.watchdog.WriteDoubleWord(offset, value)
            self.watchdog.WriteDoubleWord(self.WDT_START, 1)
            self.watchdog.Value = left


class Nrf51Resets(Nrf52Resets):
    """Its Cortex-M0 has the vector table at address 0 for good. Renode's would let it move."""

    has_vtor = False
    FLAGS = {POWER: 0, PIN: 1, WATCHDOG: 2, SOFTWARE: 4}  # noqa: RUF012


class Stm32Resets(Resets):
    """RCC_CSR gathers flags until RMVF is written. Every reset also pulls the reset pin low."""

    CSR, RMVF, OWN_BITS = 0x74, 1 << 24, 0xFFFFFF
    FLAGS = {POWER: 7 << 25, PIN: 1 << 26, SOFTWARE: 5 << 26, WATCHDOG: 9 << 26}  # noqa: RUF012

    def __init__(self, chip):
        Resets.__init__(self, chip)
        after_read(chip, "rcc", self.read)
        before_write(chip, "rcc", self.written)

    def read(self, value, offset):
        return int(value) & self.OWN_BITS | self.flags if offset == self.CSR else value

    def written(self, value, offset):
        if offset == self.CSR and value & self.RMVF:
            self.flags = 0
        return value


RESETS = {"nrf51": Nrf51Resets, "nrf52840": Nrf52Resets, "stm32f4": Stm32Resets}
