"""A firmware image in memory, where a key can be put into it without touching a disk."""

import io
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from intelhex import IntelHex

from pagelink_gateway.errors import UserError
from pagelink_tools.layout import Layout

_SMALLEST_PAGE_BYTES = 1024  # a shorter gap is only the linker's padding


@dataclass(frozen=True)
class Image:
    """What goes into flash from `address` on. `elf` is the keyless build that names its parts."""

    address: int
    data: bytes = field(repr=False)
    elf: Path
    gaps: tuple[range, ...] = ()
    """Addresses within `data` that are no part of the image, and that a programmer leaves alone."""
    layout: Layout | None = None
    """Only an image with a bootloader has one."""
    blank: tuple[range, ...] = ()
    """Addresses at which `data` has 0xFF, and which must be erased but not written."""

    @classmethod
    def load(cls, elf: Path, hex_file: Path) -> Self:
        content = IntelHex(str(hex_file))
        between = (range(low[1], high[0]) for low, high in pairwise(content.segments()))
        gaps = tuple(gap for gap in between if len(gap) >= _SMALLEST_PAGE_BYTES)
        return cls(content.minaddr(), content.tobinstr(), elf, gaps)

    def locate(self, symbol: str) -> slice | None:
        """Where in `data` a symbol is, or None if flash holds no such thing."""
        with self.elf.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            if not isinstance(table, SymbolTableSection):
                return None
            for found in table.get_symbol_by_name(symbol) or []:
                start = found["st_value"] - self.address
                if 0 <= start <= len(self.data) - found["st_size"]:
                    return slice(start, start + found["st_size"])
        return None

    @property
    def log(self) -> range:
        """The addresses of a Cortex-M image's partition `log`. Empty if it claims none."""
        return self._partition("log")

    @property
    def keys(self) -> range:
        """The same for the partition `keys`."""
        return self._partition("keys")

    @property
    def journal(self) -> range:
        """The same for the partition `journal`."""
        return self._partition("journal")

    def _partition(self, partition: str) -> range:
        with self.elf.open("rb") as file:
            table = ELFFile(file).get_section_by_name(".symtab")
            if not isinstance(table, SymbolTableSection):
                return range(0)
            address, size = (
                sum(found["st_value"] for found in table.get_symbol_by_name(name) or [])
                for name in (f"pl_{partition}_address", f"pl_{partition}_bytes")
            )
        return range(address, address + size)

    def places(self, *, blank: bool = True) -> list[range]:
        """The addresses that are part of the image, with or without those to be left blank."""
        holes = sorted(self.gaps + self.blank * (not blank), key=lambda hole: hole.start)
        starts = self.address, *(hole.stop for hole in holes)
        stops = *(hole.start for hole in holes), self.address + len(self.data)
        return list(filter(None, map(range, starts, stops)))

    def patched(self, symbol: str, content: bytes) -> Self:
        place = self.locate(symbol)
        if place is None or place.stop - place.start != len(content):
            raise UserError(
                f"The firmware has no {symbol} of {len(content)} bytes in flash. "
                "Does the application start the link, as the examples do?"
            )
        data = self.data[: place.start] + content + self.data[place.stop :]
        return replace(self, data=data)

    def intel_hex(self) -> bytes:
        content, text = IntelHex(), io.StringIO()
        content.frombytes(self.data, self.address)
        for gap in self.gaps + self.blank:
            del content[gap.start : gap.stop]
        content.write_hex_file(text)
        return text.getvalue().encode()
