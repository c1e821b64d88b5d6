"""The real C link, built for this computer, as a Python object."""

import ctypes
import functools
from ctypes import c_bool, c_char_p, c_int32, c_uint8, c_uint16, c_uint32, c_void_p
from enum import IntEnum

from pagelink_tools import cmake
from support.host_build import SOURCE, _firmware, asan_is_loaded, host_build

NEVER = 2**32 - 1
CLOCK_MASK = 2**32 - 1
EXTENSIONS = frozenset(
    ("BATCHES", "GATHERING", "WIDE_READINGS", "FAST_RETURN", "TIMED_COMMANDS", "CHALLENGES")
)


class Status(IntEnum):
    OK = 0
    QUEUE_FULL = 1
    TOO_LONG = 2
    BAD_ARGUMENT = 3
    NO_IDENTITY = 4
    NO_COUNTER = 5
    COUNTER_SPENT = 6
    STORAGE_FAILED = 7


# The memory under the key records: its 16-byte slots in a page, its pages, and memory.h's traits.
KEY_MEMORIES = {
    "eeprom": (1, 16, 0),
    "flash": (16, 2, 0),
    "flash that erases to zero": (10, 3, 2),
    "flash that takes one write": (4, 3, 4 | 8),
}

SENT, COMMAND, KEY, ACCEPTED, POWER_CUT = range(1, 6)


class _Options(ctypes.Structure):
    _fields_ = (
        ("bit_rate", c_uint32),
        ("entropy_seed", c_uint32),
        ("mtu", c_uint16),
        ("latency_ms", c_uint16),
        ("queue_bytes", c_uint16),
        ("heartbeat_s", c_uint16),
        ("slots_per_page", c_uint16),
        ("pages", c_uint16),
        ("gather_s", c_uint16),
        ("gather_readings", c_uint8),
        ("one_way", c_bool),
        ("serial", c_bool),
        ("sleeps", c_bool),
    )


class _Memory(ctypes.Structure):
    _fields_ = (("cells", c_uint8 * 512), ("worn", c_uint8 * 512), ("_alignment", c_void_p))


class _Shared(ctypes.Structure):
    _fields_ = (
        ("log_bytes", c_uint32),
        ("log", c_uint8 * 32768),
        ("identity", c_uint8 * 64),
        ("description_bytes", c_uint16),
        ("description", c_uint8 * 4096),
        ("command_result", c_uint8),
        ("sending", c_bool),
        ("memory", _Memory),
    )


_SIGNATURES = {
    "host_new": (c_void_p,),
    "host_free": (None,),
    "host_boot": (c_uint8, c_uint32),
    "host_initialise_counter": (c_uint8, c_char_p),
    "host_send": (c_uint8, c_uint32, c_uint8, c_char_p, c_uint16, c_bool),
    "host_poll": (c_uint32, c_uint32, c_char_p, c_uint16),
    "host_cut_power_after": (None, c_int32, c_uint8),
    "host_fit_keys": (c_void_p, c_uint16, c_uint16, c_uint8),
    "host_cut_power_in_keys_after": (None, c_int32, c_uint8),
    "host_link_memory": (c_void_p, c_void_p),
    "host_slept": (None, c_uint32),
    "host_flush": (None,),
    "host_error": (c_uint8,),
    "host_connected": (c_bool,),
    "host_listening": (c_bool,),
    "host_drained": (c_bool,),
    "host_contending": (c_bool,),
    "host_waiting": (c_bool,),
    "host_queued_bytes": (c_uint16,),
    "host_records_written": (c_uint32,),
    "host_skip_sequence_to": (None, c_uint32),
    "host_skip_messages_to": (None, c_uint32),
    "host_skip_mark_to": (None, c_uint32),
}


def _build(extensions):
    if not extensions:
        return host_build(asan_is_loaded())
    assert extensions <= EXTENSIONS | {"BACKLOG", "FORWARD_SECRET", "UPDATES"}
    options = {"FIRMWARE_DIR": _firmware(), "CMAKE_C_COMPILER": "gcc"}
    options |= {"SANITIZE": int(asan_is_loaded())}
    options |= {f"PAGELINK_{name}": "ON" for name in sorted(extensions)}
    return cmake.build(SOURCE, "host-link", options)


@functools.cache
def library(extensions=frozenset()):
    loaded = ctypes.PyDLL(_build(extensions) / "libhost_node.so")
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, [c_void_p, *arguments]
    return loaded


class HostNode:
    """Times are milliseconds on the node's own clock, and wrap here.

    `extensions` is True for all of EXTENSIONS, or some of their names. Each set is a build. An
    identity of format 2 adds FORWARD_SECRET. With `zeroes_identity` that node can write its own
    image, as a Cortex-M can.
    """

    def __init__(
        self,
        identity,
        *,
        description=b"",
        bit_rate=115200,
        entropy_seed=1,
        mtu=64,
        latency_ms=200,
        queue_bytes=128,
        heartbeat_s=0,
        slots_per_page=1,
        pages=8,
        serial=False,
        sleeps=False,
        extensions=(),
        gather_readings=0,
        gather_s=0,
        key_memory="eeprom",
        zeroes_identity=False,
    ):
        extensions = EXTENSIONS if extensions is True else frozenset(extensions or ())
        self._library = library(extensions | {"FORWARD_SECRET"} if identity[4] == 2 else extensions)
        one_way = identity[5] == 2
        options = _Options(
            *(bit_rate, entropy_seed, mtu, latency_ms, queue_bytes, heartbeat_s),
            *(slots_per_page, pages, gather_s, gather_readings, one_way, serial, sleeps),
        )
        self._node = self._library.host_new(ctypes.byref(options))
        self.shared = _Shared.from_address(self._node)
        self._log = memoryview(self.shared.log).cast("B")
        self.memory = memoryview(self.shared.memory.cells).cast("B")[: 16 * slots_per_page * pages]
        self.worn = memoryview(self.shared.memory.worn).cast("B")[: len(self.memory)]
        keys = _Memory.from_address(
            self._library.host_fit_keys(self._node, *KEY_MEMORIES[key_memory])
        )
        self.key_memory = memoryview(keys.cells).cast("B")
        self.worn_key_memory = memoryview(keys.worn).cast("B")
        if zeroes_identity:
            self._library.host_let_zero_identity(c_void_p(self._node))
        self.shared.identity[:] = identity
        self.shared.description[: len(description)] = description
        self.shared.description_bytes = len(description)

    def __del__(self):
        self._library.host_free(self._node)

    def boot(self, now):
        return Status(self._library.host_boot(self._node, now & CLOCK_MASK))

    def fit_report(self, report, reset_cause):
        """For a build with UPDATES, which brings the report with it."""
        self._report = ctypes.create_string_buffer(report, len(report))
        self._library.host_fit_report(c_void_p(self._node), self._report, c_uint8(reset_cause))

    def initialise_counter(self, identity):
        return Status(self._library.host_initialise_counter(self._node, identity))

    def erase_memory(self):
        self.memory[:] = b"\xff" * len(self.memory)

    def erase_keys(self):
        self.key_memory[:] = b"\xff" * len(self.key_memory)

    def send(self, now, payload, content=0, confirmed=True):
        return self._library.host_send(
            self._node, now & CLOCK_MASK, content, payload, len(payload), confirmed
        )

    def poll(self, now, received=b""):
        """Returns the milliseconds until the next poll is due."""
        return self._library.host_poll(self._node, now & CLOCK_MASK, received, len(received))

    def events(self):
        """What has happened since the last call, as (kind, bytes)."""
        end = self.shared.log_bytes
        if not end:
            return ()
        self.shared.log_bytes = 0
        log, at, found = bytes(self._log[:end]), 0, []
        while at < end:
            following = at + 3 + (log[at + 1] << 8 | log[at + 2])
            found.append((log[at], log[at + 3 : following]))
            at = following
        return found

    def cut_power_after(self, storage_steps, tear):
        self._library.host_cut_power_after(self._node, storage_steps, tear)

    def cut_power_in_keys_after(self, storage_steps, tear):
        """The same for the key records' memory. -1 takes the cut back."""
        self._library.host_cut_power_in_keys_after(self._node, storage_steps, tear)

    @property
    def link_memory(self):
        size = c_uint32()
        return ctypes.string_at(
            self._library.host_link_memory(self._node, ctypes.byref(size)), size.value
        )

    def flush(self):
        self._library.host_flush(self._node)

    def slept(self, milliseconds):
        self._library.host_slept(self._node, milliseconds)

    def skip_sequence_to(self, number):
        self._library.host_skip_sequence_to(self._node, number)

    def skip_messages_to(self, number):
        self._library.host_skip_messages_to(self._node, number)

    def skip_mark_to(self, number):
        self._library.host_skip_mark_to(self._node, number)

    @property
    def error(self):
        return Status(self._library.host_error(self._node))

    @property
    def connected(self):
        return self._library.host_connected(self._node)

    @property
    def listening(self):
        return self._library.host_listening(self._node)

    @property
    def drained(self):
        return self._library.host_drained(self._node)

    @property
    def contending(self):
        return self._library.host_contending(self._node)

    @property
    def waiting(self):
        return self._library.host_waiting(self._node)

    @property
    def queued_bytes(self):
        return self._library.host_queued_bytes(self._node)

    @property
    def records_written(self):
        return self._library.host_records_written(self._node)
