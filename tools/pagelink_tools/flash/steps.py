"""Erases and writes in a fixed order, for flash that must survive being interrupted."""

from dataclasses import dataclass, field

from pagelink_protocol import slots
from pagelink_tools.provision.image import Image

VECTORS_BYTES = 8
"""The first two: the stack pointer and the entry."""


@dataclass(frozen=True)
class Erase:
    """Every page or sector that holds one of these addresses."""

    place: range


@dataclass(frozen=True)
class Write:
    """Exactly these bytes, in whole words, which are then read back."""

    address: int
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class CheckBlank:
    place: range


Step = Erase | Write | CheckBlank


def installation(image: Image, *, slot_is_one_sector: bool = False) -> list[Step]:
    """For an image with a bootloader. The old key goes first, and the new one comes last."""
    assert image.layout is not None
    boot = image.layout.boot

    def write(place: range) -> Write:
        start = place.start - image.address
        return Write(place.start, image.data[start : start + len(place)])

    in_slots = [
        range(max(place.start, boot.stop), place.stop)
        for place in image.places(blank=False)
        if place.stop > boot.stop
    ]
    bootloader = write(boot[: slots.SIGNER_BLOCK_AT]).data.rstrip(b"\xff")
    return [
        # Without its vectors the old program cannot start, however little of it an erase clears.
        Write(boot.start, bytes(VECTORS_BYTES)),
        *map(Erase, (boot, *image.layout.slots) if slot_is_one_sector else image.places()),
        *map(CheckBlank, image.blank),
        *map(write, in_slots),
        # Before the bootloader, which without it would pass for a program of the other layout.
        write(boot[slots.SIGNER_BLOCK_AT : slots.IDENTITY_AT]),
        write(boot[: len(bootloader) + -len(bootloader) % 4]),
        write(boot[slots.IDENTITY_AT :]),
    ]
