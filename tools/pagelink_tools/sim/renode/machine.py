"""A Cortex-M board in Renode. Its time is simulated, at one instruction a cycle."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass

from pagelink_gateway.errors import UserError
from pagelink_tools.boards import Board
from pagelink_tools.provision.image import Image
from pagelink_tools.sim.machine import Machine
from pagelink_tools.sim.renode.emulation import Emulation

_BURST_BYTES = 128
"""Renode's UARTs take no time, so more at once could overflow the firmware's buffer."""
_BETWEEN_BURSTS_S = 0.004


@dataclass(frozen=True)
class _Chip:
    analogue_inputs: tuple[int, ...]
    """The ADC's inputs behind the board's A0, A1 and so on."""
    output_registers: dict[str, int]
    """By the start of a pin's name."""


_CHIPS = {
    "nrf51": _Chip((4, 3, 2, 5, 6, 7), {"P0.": 0x50000504}),
    "nrf52840": _Chip((1, 2, 4, 5, 6, 7), {"P0.": 0x50000504, "P1.": 0x50000804}),
    "stm32f4": _Chip((0, 1, 4, 8, 11, 10), {"PA": 0x40020014, "PB": 0x40020414, "PC": 0x40020814}),
}


class RenodeMachine(Machine):
    """A power cut resets the chip and spoils its RAM. It tears no word of flash, and no erase."""

    def __init__(
        self,
        board: Board,
        image: Image,
        journal: bytes | None = None,
        *,
        log: bytes | None = None,
        keys: bytes | None = None,
        seed: int = 0,
        emulation: Emulation | None = None,
    ) -> None:
        platform = board.simulator["renode"]
        if platform not in _CHIPS:
            raise UserError(f"{board.name} names the chip {platform!r}, which has no simulator.")
        self._chip, self._image = _CHIPS[platform], image
        self._journal = image.journal
        self._unreceived = b""
        self._driven: dict[str, bool] = {}
        self.emulation = emulation or Emulation(seed)
        self._name = self.emulation.add(platform)
        self.write(image.address, image.data)
        for place, content in ((self._journal, journal), (image.log, log), (image.keys, keys)):
            if content:
                self.write(place.start, content[: len(place)])
        self.power_cycle()

    @property
    def time(self) -> float:
        return self.emulation.microseconds / 1e6

    @property
    def instructions(self) -> int:
        """Since the last power cut."""
        return int(self._ask("instructions"))

    @property
    def journal(self) -> bytes:
        return self.read(self._journal.start, len(self._journal))

    @property
    def log(self) -> bytes:
        """The partition that holds the settings and the backlog, if the image claims it."""
        return self.read(self._image.log.start, len(self._image.log))

    @property
    def keys(self) -> bytes:
        """The partition that holds a forward-secret node's key records."""
        return self.read(self._image.keys.start, len(self._image.keys))

    def read(self, address: int, size: int) -> bytes:
        return b64decode(self._ask("read", address, size)) if size else b""

    def read_word(self, address: int) -> int:
        return int(self._ask("word", address))

    def write(self, address: int, data: bytes) -> None:
        self._ask("write", address, b64encode(data).decode())

    def monitor(self, line: str) -> None:
        """Gives Renode's monitor a command, with this chip as its machine."""
        self._ask("monitor", line)

    def attach_i2c(self, model: str, address: int) -> None:
        """Puts Renode's `I2C.BME280` or `I2C.SHT45` on the I2C bus."""
        self._ask("attach_i2c", model, address)

    def set_i2c(self, address: int, quantity: str, value: float) -> None:
        """Sets a property of that model, such as `Temperature`."""
        self._ask("set_i2c", address, quantity, value)

    def detach_i2c(self, address: int) -> None:
        self._ask("detach_i2c", address)

    def watch_radio(self) -> None:
        self._ask("watch_radio")

    def take_packets(self) -> list[bytes]:
        """What a radio that is watched has sent since the last call."""
        return self.emulation.take(self._name, "radio")

    def advance(self, seconds: float) -> bytes:
        """This runs the emulation's other chips too, and for whole quanta."""
        if self._unreceived:
            self._ask("receive", b64encode(self._unreceived[:_BURST_BYTES]).decode())
            self._unreceived = self._unreceived[_BURST_BYTES:]
        if self._unreceived:
            seconds = min(seconds, _BETWEEN_BURSTS_S)
        if seconds > 0:
            self.emulation.run(seconds)
        return b"".join(self.emulation.take(self._name, "uart"))

    def receive(self, data: bytes) -> None:
        self._unreceived += data

    def power_cycle(self) -> None:
        self._reset("power")

    def reset(self) -> None:
        self._reset("pin")

    def _reset(self, cause: str) -> None:
        self._unreceived = b""
        self._ask("reset", cause)
        for name, high in self._driven.items():  # the reset has cleared them
            self.drive_pin(name, high)

    def close(self) -> None:
        self.emulation.remove(self._name)

    def set_voltage(self, channel: int, millivolts: int) -> None:
        inputs = self._chip.analogue_inputs
        if not 0 <= channel < len(inputs):
            raise UserError(f"This board's analogue inputs are A0 to A{len(inputs) - 1}.")
        self._ask("voltage", inputs[channel], millivolts)

    def pin(self, name: str) -> bool:
        parts = re.fullmatch(r"(P[A-Z]|P\d\.)(\d\d?)", name)
        if not parts or parts[1] not in self._chip.output_registers:
            raise UserError(f"This chip has no pin {name}.")
        levels = self.read_word(self._chip.output_registers[parts[1]])
        return bool(levels >> int(parts[2]) & 1)

    def drive_pin(self, name: str, high: bool) -> None:
        self.pin(name)  # refuses a pin that the chip lacks
        self.monitor(f"sysbus.port{name[1]} OnGPIO {int(name[2:].lstrip('.'))} {high}")
        self._driven[name] = high

    def at(self, time: float, action: Callable[[], None]) -> None:
        self.emulation.alarms.add(self.emulation.rounded_us(time), action)

    def _ask(self, request: str, *words: object) -> str:
        return self.emulation.ask(request, self._name, *words)
