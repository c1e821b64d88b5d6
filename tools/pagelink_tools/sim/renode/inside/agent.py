"""Serves pagelink's requests on two inherited pipes. Each is a line of words between tabs.

This runs in Renode's IronPython 2.7, after the models. Images hold keys, so they come through the
pipe and never lie in a file.
"""

from Antmicro.Renode.Core import EmulationManager
from Antmicro.Renode.Core.Structure import NumberRegistrationPoint
from Antmicro.Renode.Peripherals.Bus import BusPointRegistration
from Antmicro.Renode.Time import TimeInterval, TimeStamp
from System import Array, Byte, Convert, Random
from System.IO import FileAccess, StreamReader, StreamWriter
from System.Threading import AutoResetEvent

MODELS = {
    "nrf51": {0x4001E000: Nrf51Nvmc, 0x40007000: Nrf51Adc, 0x40009000: Nrf51Timer},
    "nrf52840": {0x4001E000: Nvmc, 0x40007000: Saadc},
    "stm32f4": {0x40012000: Stm32Adc},
}
chips = {}


def emulation():
    return EmulationManager.Instance.CurrentEmulation


class Clock:
    """Renode's RunFor starts and ends each core's thread, which costs more than a short run. So
    the emulation runs freely, and its clock's thread waits here between runs."""

    def __init__(self):
        self.reached, self.released = AutoResetEvent(False), AutoResetEvent(False)
        self.running = False

    def run_for(self, microseconds):
        source = emulation().MasterTimeSource
        end = source.ElapsedVirtualTime + TimeInterval.FromMicroseconds(microseconds)
        source.ExecuteInSyncedState(self.hold, TimeStamp(end, source.Domain))
        if self.running:
            self.released.Set()
        else:
            self.running = True
            # Each new thread of a core would otherwise draw the same random numbers again.
            emulation().SetSeed(Random(emulation().GetSeed()).Next())
            for chip in chips.values():
                chip.machine.Start()
            source.Start()
        reached = False
        while not reached:
            reached = self.reached.WaitOne(500)
            if any(chip.aborted for chip in chips.values()):
                raise RuntimeError("The firmware crashed in a way that Renode cannot simulate.")

    def hold(self, _):
        self.reached.Set()
        self.released.WaitOne()
        if not self.running:
            emulation().MasterTimeSource.Stop()
            self.reached.Set()

    def stop(self):
        """A real pause, which whatever changes a machine needs."""
        if self.running:
            self.running = False
            self.released.Set()
            self.reached.WaitOne()
            emulation().PauseAll()


clock = Clock()


def obey(line):
    clock.stop()
    if not monitor.Parse(line):
        raise ValueError("Renode refused: " + line)


class Chip:
    def __init__(self, name, platform):
        obey('mach create "' + name + '"')
        obey("machine LoadPlatformDescription @" + platform + ".repl")
        self.machine = monitor.Machine
        self.bus = self.machine.SystemBus
        self.uart = self.machine["sysbus.uart"]
        self.millivolts, self.sensors = {}, {}
        self.noise = Random(emulation().RandomGenerator.Next())
        self.sent, self.packets = [], []
        self.uart.CharReceived += lambda byte: self.sent.append(byte)
        for address, model in MODELS[platform].items():
            self.bus.Register(model(self), BusPointRegistration(address))
        self.fill("flash", 0xFF)
        self.cells, self.resets = Cells(self), RESETS[platform](self)
        if platform == "stm32f4":
            Stm32FlashWatcher(self)
        SpuriousInterrupts(self)
        self.aborted = False
        cpu = self.machine["sysbus.cpu"]
        cpu.Halted += self.halted

    def halted(self, arguments):
        """Renode gives up on a core that jumps out of memory, and its clock then stands still."""
        self.aborted = self.aborted or str(arguments.Reason) == "Abort"

    def fill(self, name, value):
        memory = self.machine["sysbus." + name]
        block = filled(value, 0x1000)
        for offset in range(0, int(memory.Size), block.Length):
            memory.WriteBytes(offset, block)


def do_clear(seed, quantum_us):
    if chips:
        obey("Clear")
        chips.clear()
    obey("logLevel 3")
    emulation().SetSeed(int(seed))
    emulation().MasterTimeSource.Quantum = TimeInterval.FromMicroseconds(int(quantum_us))
    emulation().MasterTimeSource.AdvanceImmediately = True


def do_add(name, platform):
    chips[name] = Chip(name, platform)


def do_monitor(name, line):
    obey('mach set "' + name + '"')
    obey(line)


def do_write(name, address, data):
    chips[name].bus.WriteBytes(Convert.FromBase64String(data), int(address))
    chips[name].cells.remember()


def do_read(name, address, size):
    return Convert.ToBase64String(chips[name].bus.ReadBytes(int(address), int(size)))


def do_word(name, address):
    return chips[name].bus.ReadDoubleWord(int(address))


def do_instructions(name):
    return chips[name].machine["sysbus.cpu"].ExecutedInstructions


def do_voltage(name, channel, millivolts):
    chips[name].millivolts[int(channel)] = int(millivolts)


def do_attach_i2c(name, model, address):
    clock.stop()
    make, wire = SENSORS[model]
    sensor = make()
    device = wire(sensor)
    chips[name].machine["sysbus.i2c"].Register(device, NumberRegistrationPoint[int](int(address)))
    chips[name].sensors[address] = sensor, device


def do_set_i2c(name, address, quantity, value):
    sensor = chips[name].sensors[address][0]
    setattr(sensor, quantity, type(getattr(sensor, quantity))(float(value)))


def do_detach_i2c(name, address):
    clock.stop()
    chips[name].machine["sysbus.i2c"].Unregister(chips[name].sensors.pop(address)[1])


def do_receive(name, data):
    for byte in Convert.FromBase64String(data):
        chips[name].uart.WriteChar(byte)


def do_watch_radio(name):
    chip = chips[name]
    radio = chip.machine["sysbus.radio"]
    radio.FrameSent += lambda _, packet: chip.packets.append(packet)


def do_reset(name, cause):
    chip = chips[name]
    clock.stop()
    chip.resets.coming = cause
    chip.machine.Reset()
    if cause == POWER:
        chip.fill("ram", 0xA5)


def do_run(microseconds):
    clock.run_for(int(microseconds))
    words = []
    for name, chip in chips.items():
        if chip.sent:
            words += [name, "uart", Convert.ToBase64String(Array[Byte](chip.sent))]
        for packet in chip.packets:
            words += [name, "radio", Convert.ToBase64String(packet)]
        chip.sent, chip.packets = [], []
    return "\t".join(words)


def serve():
    requests = StreamReader(pipe("PAGELINK_REQUESTS", FileAccess.Read))
    replies = StreamWriter(pipe("PAGELINK_REPLIES", FileAccess.Write))
    for line in iter(lambda: requests.ReadLine(), None):
        words = line.split("\t")
        try:
            result = globals()["do_" + words[0]](*words[1:])
            replies.WriteLine("+" + ("" if result is None else str(result)))
        except Exception:
            replies.WriteLine("-" + failure())
        replies.Flush()


serve()
