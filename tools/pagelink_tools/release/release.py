"""One version of a program, as an image for each slot."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from pagelink_gateway.errors import UserError
from pagelink_protocol.images import FirmwareImage, signer_id_of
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

    def trusting(self, key: Ed25519PublicKey) -> Self:
        """Refuses a key that a bootloader would refuse these images under."""
        for name, image in zip(folders.IMAGE_FILES, self.images, strict=True):
            if image.signature is None:
                raise UserError(f"The release's {name} is not signed. Run `pagelink sign` first.")
            if not image.is_signed_by(key):
                raise UserError(
                    f"The release's {name} is not signed with this public key, whose signer id is "
                    f"{signer_id_of(key).hex()}. It names the signer "
                    f"{(image.signer_id or b'').hex()}."
                )
        return replace(self, public_key=key)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(*folders.read(folder))

    def write(self, folder: Path) -> None:
        folders.write(folder, self.images, self.manifest)
