"""A one-way sketch that Arduino has compiled, as a firmware that `pagelink flash` can key."""

from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile
from intelhex import IntelHexError

from pagelink_gateway.errors import UserError
from pagelink_protocol.versions import Version
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, measure
from pagelink_tools.provision.image import Image

_AVR_ARCHITECTURES = {"atmega328p": 5, "atmega2560": 6}
_ARCHITECTURE_BITS = 0x7F


def one_way_sketch(
    board: Board, elf: Path, baud: int | None = None, version: Version | None = None
) -> Firmware:
    """`elf` has its .hex file beside it. Its journal is where the board's preset has one."""
    hex_file = elf.with_suffix(".hex")
    try:
        with elf.open("rb") as file:
            header = ELFFile(file).header
        image = Image.load(elf, hex_file)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except (ELFError, IntelHexError, ValueError):
        raise UserError(f"{elf} and its .hex file are not what Arduino's builder makes.") from None
    built_for = header["e_machine"], header["e_flags"] & _ARCHITECTURE_BITS
    if built_for != ("EM_AVR", _AVR_ARCHITECTURES.get(board.mcu)):
        raise UserError(f"{elf} was not compiled for the {board.title}.")
    if (mtu := image.locate("pl_one_way_sketch_mtu")) is None:
        raise UserError(
            f"{elf} is no sketch with PagelinkOneWay.h. Arduino itself uploads a two-way sketch."
        )
    flash_bytes, ram_bytes = measure(elf)
    if flash_bytes > board.flash_bytes:
        raise UserError(f"{elf} needs {flash_bytes} bytes, but there are {board.flash_bytes}.")
    options = {
        "APP": str(elf),  # no folder, so it has no schema
        "BAUD": str(baud or board.baud),
        "FIRMWARE_VERSION": str(version or Version()),
        "MTU": str(int.from_bytes(image.data[mtu], "little")),
        "MAX_KEY_BITS": "128",
        "BACKLOG_CHOSEN": "off",
        "ONE_WAY": "ON",
        **dict.fromkeys(("FORWARD_SECRET", "KEYLESS", "RS485"), "OFF"),
    }
    prefixed = {f"PAGELINK_{name}": value for name, value in options.items()}
    return Firmware(board, elf, hex_file, flash_bytes, ram_bytes, prefixed)
