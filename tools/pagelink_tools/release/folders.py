"""The folder that holds a release."""

from collections.abc import Sequence
from pathlib import Path

from pagelink_protocol.images import FirmwareImage
from pagelink_tools.release.manifest import Manifest

IMAGE_FILES = ("slot0.bin", "slot1.bin")
MANIFEST_FILE = "release.json"


def write(folder: Path, images: Sequence[FirmwareImage], manifest: Manifest) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in zip(IMAGE_FILES, images, strict=True):
        (folder / name).write_bytes(image.data)
    (folder / MANIFEST_FILE).write_bytes(manifest.encode())
