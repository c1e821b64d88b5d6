"""One version of a program, as an image for each slot."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools.build import Firmware
from pagelink_tools.release import folders
from pagelink_tools.release.manifest import Manifest


@dataclass(frozen=True)
class Release:
    images: tuple[FirmwareImage, ...]
    """By slot."""
    manifest: Manifest
    firmwares: tuple[Firmware, ...] = field(default=(), compare=False)
    """The builds, by slot. A release that was read from a folder has none."""
    public_key: Ed25519PublicKey | None = field(default=None, compare=False)
    """The key that the images are known to be signed with."""

    @property
    def version(self) -> Version:
        return self.images[0].version

    @property
    def board(self) -> str:
        return self.images[0].board

    def signed(self, key: Ed25519PrivateKey) -> Self:
        images = tuple(image.signed(key) for image in self.images)
        return replace(self, images=images, public_key=key.public_key())

    def write(self, folder: Path) -> None:
        folders.write(folder, self.images, self.manifest)
