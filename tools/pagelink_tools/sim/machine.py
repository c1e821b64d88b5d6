"""What a simulated board needs from the simulator of its chip."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from pagelink_gateway.errors import UserError


@dataclass(frozen=True)
class Stats:
    """Totals since the machine was made. A simulator leaves at zero what it cannot count."""

    cycles: int = 0
    awake_cycles: int = 0
    eeprom_writes: int = 0
    torn_bytes: int = 0
    stack_bytes: int = 0
    """The deepest that the stack pointer went below the end of RAM; meaningless under an RTOS."""
    overruns: int = 0
    """Bytes lost because the program did not empty the UART in time."""
    crashes: int = 0
    reference_changes: int = 0
    """How often the program chose another ADC reference. An AVR starts with its AREF pin, and any
    other choice shorts a voltage on that pin."""
    spi_flash_writes: int = 0
    """The programs and erases that the SPI flash chip began."""
    spi_flash_tears: int = 0
    """Those of them that a power cut ended."""

    @property
    def storage_writes(self) -> int:
        return self.eeprom_writes + self.spi_flash_writes


class Machine(ABC):
    """One chip running one image. It is not thread-safe; `SimulatedBoard` does the locking."""

    free_running = False
    """True if the chip follows the wall clock by itself, so that `advance` only waits for it."""
    has_analogue_inputs = True

    @property
    @abstractmethod
    def time(self) -> float:
        """Simulated seconds since the machine was made."""

    @property
    @abstractmethod
    def journal(self) -> bytes:
        """The non-volatile memory that holds the counter journal."""

    @abstractmethod
    def advance(self, seconds: float) -> bytes:
        """Runs for at most `seconds`, and returns what the UART sent meanwhile."""

    @abstractmethod
    def receive(self, data: bytes) -> None:
        """Puts bytes on the wire to the UART."""

    @abstractmethod
    def power_cycle(self) -> None:
        """Cuts the power and restores it. Only non-volatile memory survives."""

    @abstractmethod
    def close(self) -> None:
        """Releases the simulator."""

    def read(self, address: int, size: int) -> bytes:
        """What a Cortex-M core would find at that address."""
        raise UserError("This board's simulator does not show its memory.")

    def halt(self) -> None:
        """Stops a chip that runs by itself, so that its memories can be read at one moment."""
        return

    def reset(self) -> None:
        """Pulses the reset pin."""
        self.power_cycle()

    @property
    def in_bootloader(self) -> bool:
        return False

    @property
    def line_busy(self) -> bool:
        """Whether a byte is on its way into or out of the UART."""
        return False

    @property
    def baud(self) -> float | None:
        """The rate that the program has set, if the simulator models one."""
        return None

    def set_voltage(self, channel: int, millivolts: int) -> None:
        raise UserError("This board's simulator has no analogue inputs.")

    def pin(self, name: str) -> bool:
        """Whether the chip drives the pin high."""
        raise UserError("This board's simulator does not show its pins.")

    def drive_pin(self, name: str, high: bool) -> None:
        """Gives a pin the level that it has whenever it is an input."""
        raise UserError("This board's simulator cannot drive its pins.")

    def at(self, time: float, action: Callable[[], None]) -> None:
        """Calls `action` from `advance`, when the simulated time has come."""
        raise UserError("This board's simulator has no clock of its own.")

    def stats(self) -> Stats:
        return Stats()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
