"""Reading the folder that `pagelink release` writes. The store judges its images."""

import base64
import json
from pathlib import Path
from typing import NamedTuple

from pagelink_protocol.images import BadImageError, FirmwareImage

from ..errors import UserError
from ..model import ImageFile, Schema
from ..operator.interface import IMAGES_PER_RELEASE, MAX_IMAGE_BYTES
from .names import printable, quoted
from .text_files import as_text, read_bytes

_MANIFEST = "release.json"
_MANIFEST_FORMAT = 1
_MAX_MANIFEST_BYTES = 4 << 20
"""Room for the largest schema, in base64 and UTF-16."""
_WANTED = "Give the folder that `pagelink release --output` wrote."


class ReleaseFiles(NamedTuple):
    images: tuple[ImageFile, ...]
    schema: Schema | None = None
    mtu: int | None = None

    def first_image(self) -> FirmwareImage:
        first = self.images[0]
        try:
            return FirmwareImage.decode(first.data)
        except BadImageError as error:
            raise UserError(f"Cannot use {quoted(first.name)}: {error}. {_WANTED}") from None


def read_release_folder(folder: Path) -> ReleaseFiles:
    files = _visible_files(folder)
    images = [file for file in files if file.suffix.lower() == ".bin"]
    if not images:
        raise UserError(f"{folder} holds no .bin file. {_WANTED}")
    if len(images) > IMAGES_PER_RELEASE:
        names = printable(", ".join(file.name for file in images[:5])) + ", ..." * (len(images) > 5)
        raise UserError(
            f"{folder} holds {len(images):,} .bin files ({names}), and a release has "
            f"{IMAGES_PER_RELEASE}. Keep each release in a folder of its own."
        )
    manifest = next((file for file in files if file.name.lower() == _MANIFEST), None)
    return ReleaseFiles(
        tuple(map(_image, images)), *(_schema_and_mtu(manifest) if manifest else ())
    )


def _visible_files(folder: Path) -> list[Path]:
    """macOS leaves a hidden ._slot0.bin beside each file on a stick or in an archive."""
    try:
        if folder.is_file():
            advice = _WANTED
            if folder.suffix.lower() in (".bin", ".json"):
                advice = f"An update needs both slots' images: give --release {folder.parent}"
            raise UserError(f"{folder} is a file, and a release is a folder. {advice}")
        listed = (path for path in folder.iterdir() if not path.name.startswith("."))
        return sorted(path for path in listed if path.is_file())
    except OSError as error:
        raise UserError(f"Cannot read the release {folder}: {error.strerror}. {_WANTED}") from None


def _image(file: Path) -> ImageFile:
    return ImageFile(printable(file.name), read_bytes(file, "an image", MAX_IMAGE_BYTES))


def _schema_and_mtu(file: Path) -> tuple[Schema | None, int | None]:
    text = as_text(read_bytes(file, "a release's description", _MAX_MANIFEST_BYTES), file)
    try:
        match manifest := json.loads(text):
            case {"format": int(later)} if later > _MANIFEST_FORMAT:
                raise UserError(f"{file} has format {later}, which needs a newer pagelink.")
            case {"schema": None}:
                return None, _mtu(manifest)
            case {
                "schema": {
                    "descriptors": str(descriptors),
                    "reading_type": str(reading_type),
                    "command_type": str() | None as command_type,
                }
            }:
                compiled = base64.b64decode(descriptors, validate=True)
                return Schema(compiled, reading_type, command_type), _mtu(manifest)
        fault = 'its "schema" is missing or incomplete'
    except json.JSONDecodeError as error:
        fault = f"it is not JSON, at line {error.lineno}"
    except (ValueError, RecursionError):
        fault = 'its "schema" cannot be decoded'
    raise UserError(f"{file} is damaged: {fault}. Copy the release again.")


def _mtu(manifest: dict[str, object]) -> int | None:
    return mtu if type(mtu := manifest.get("mtu")) is int else None
