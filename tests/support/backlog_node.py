"""The host's C node with a backlog on a modelled memory, and the real gateway core."""

import ctypes
from ctypes import c_bool, c_char_p, c_int32, c_uint8, c_uint16, c_uint32, c_void_p

from support.desk_node import DeskNode
from support.host_node import EXTENSIONS, NEVER, POWER_CUT, Status

KB = 1024
# The bytes of the memory, of a page and of a write unit.
EEPROM = (512, 0, 1)
SMALL_FLASH = (2 * KB, 256, 4)
MICROBIT = (96 * KB, KB, 4)
NUCLEO = (48 * KB, 16 * KB, 4)
SPI_CHIP = (4096 * KB, 4 * KB, 1)
MINUTE = 60_000
# A reading's time and its boot's tie are each rounded down to a tick.
TWO_TICKS_MS = 256


class Chip(ctypes.Structure):
    _fields_ = (
        ("cells", c_void_p),
        ("bytes", c_uint32),
        ("erase_bytes", c_uint32),
        ("write_bytes", c_uint32),
        ("steps_to_cut", c_int32),
        ("steps", c_uint32),
        ("bytes_read", c_uint32),
        ("dead_from", c_uint32),
        ("dead_to", c_uint32),
        ("is_unplugged", c_bool),
        ("drops_newest", c_bool),
        ("writes_all", c_bool),
        ("on_cut", c_void_p),
    )


class BacklogNode(DeskNode):
    """Each reading starts with its serial number, and `made` has the true time of each."""

    def __init__(self, location, memory, *, drops_newest=False, writes_all=False, **options):
        super().__init__(location, **{"extensions": EXTENSIONS | {"BACKLOG"}} | options)
        self.desk.mtu = 4096
        self._cells = (c_uint8 * memory[0])()
        self.cells = memoryview(self._cells).cast("B")
        self.chip = Chip(ctypes.addressof(self._cells), *memory, -1)
        self.chip.drops_newest, self.chip.writes_all = drops_newest, writes_all
        self.made, self.refused, self.cuts = {}, [], 0
        self._call("host_fit_chip", None, ctypes.byref(self.chip))
        self.erase_log()
        self.reset()

    def _call(self, name, result, *arguments, on=None):
        function = getattr(self.node._library, name)
        function.restype = result
        return function(c_void_p(on or self.node._node), *arguments)

    def erase_log(self):
        self.cells[:] = b"\xff" * len(self.cells)

    def reset(self, off_ms=0):
        self.now += off_ms
        self.desk.now = self.began + self.now / 1000
        assert self.node.boot(self.now) is Status.OK

    def on_events(self, events):
        if any(kind == POWER_CUT for kind, _ in events):
            self.cuts += 1
            self.reset()
            return True
        return False

    def hear(self, frame):
        if self.node.poll(self.now, frame) == NEVER:
            assert self.on_events(self.node.events())

    def read(self, size=4, **options):
        """Makes a reading, and returns the status of its sending."""
        serial = len(self.made)
        payload = serial.to_bytes(4) + bytes((serial + at) % 251 for at in range(size - 4))
        self.made[payload] = self.now
        status = Status(self.node.send(self.now, payload, **options))
        if status is not Status.OK:
            self.refused.append(payload)
        return status

    def read_durably(self, size=4):
        """With `writes_all`. A reading whose write is cut counts as refused."""
        assert self.read(size) is Status.OK
        if self.node.poll(self.now) == NEVER:
            assert self.on_events(self.node.events())
            self.refused.append(next(reversed(self.made)))

    def read_for(self, readings, interval_ms=MINUTE, size=4):
        for _ in range(readings):
            self.read(size)
            self.run(interval_ms)

    def outage(self, readings, **options):
        self.gateway_is_up = False
        self.read_for(readings, **options)

    def recover(self):
        """The gateway is back. Runs until the node has sent all that it has."""
        self.gateway_is_up = True
        self.desk.restart()
        self.node.flush()
        self.run_until(lambda: self.node.connected, 10 * MINUTE)
        self.drain(30 * MINUTE)

    def stored(self):
        found = []
        while page := self.desk.readings(after_position=found[-1].position if found else 0):
            found += page
        return found

    def payloads(self):
        return [reading.payload for reading in self.stored()]

    def check_times(self):
        for reading in self.stored():
            latest = 1000 * (reading.time - self.began)
            earliest = 1000 * ((reading.earliest or reading.time) - self.began)
            true = self.made[reading.payload]
            assert earliest - TWO_TICKS_MS <= true <= latest + TWO_TICKS_MS, reading

    def check_account(self):
        """Each reading is stored once and in order, or else counted once. Returns how many are."""
        payloads = self.payloads()
        assert payloads == sorted(set(payloads))
        assert self.desk.status.lost == len(self.made) - len(payloads)
        self.check_times()
        return len(payloads)

    @property
    def backlog_error(self):
        return Status(self._call("host_backlog_error", c_uint8))

    def put(self, key, value):
        log = self._call("host_chip_log", c_void_p)
        arguments = c_uint16(key), c_char_p(value), c_uint16(len(value))
        return Status(self._call("pl_log_put", c_uint8, *arguments, on=log))

    def get(self, key):
        log, value = self._call("host_chip_log", c_void_p), ctypes.create_string_buffer(1024)
        length = self._call("pl_log_get", c_uint16, c_uint16(key), value, c_uint16(1024), on=log)
        return value.raw[:length]
