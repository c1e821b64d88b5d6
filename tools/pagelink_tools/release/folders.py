"""The folder that holds a release. Nothing in it is ever replaced, except to sign it."""

from collections.abc import Sequence
from pathlib import Path

from pagelink_gateway.errors import UserError
from pagelink_gateway.formats.text_files import as_text, read_bytes
from pagelink_protocol.images import BadImageError, FirmwareImage
from pagelink_protocol.versions import Version
from pagelink_tools.release.manifest import Manifest

IMAGE_FILES = ("slot0.bin", "slot1.bin")
MANIFEST_FILE = "release.json"

_MAX_FILE_BYTES = 4 << 20


def read(folder: Path) -> tuple[tuple[FirmwareImage, ...], Manifest]:
    """The manifest is not signed, so all that the images can confirm of it is checked."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the one that `pagelink release` wrote.")
    manifest = _read_manifest(folder / MANIFEST_FILE)
    images = tuple(_read_image(folder / name) for name in IMAGE_FILES)
    for name, image, slot in zip(IMAGE_FILES, images, manifest.layout.slots, strict=True):
        agreements = {
            "board": image.board == manifest.board,
            "version": image.version == manifest.version,
            "security counter": image.security_counter == manifest.version.security_counter,
            "slot": image.address == slot.start,
            "storage": image.storage == manifest.storage,
            "size": len(image.data) <= manifest.layout.image_room_bytes,
        }
        for fact, agrees in agreements.items():
            if not agrees:
                raise UserError(
                    f"The {fact} of {folder / name} does not agree with {MANIFEST_FILE}, so they "
                    "are not of one release. Copy the whole folder again."
                )
    if images[0].build_id != images[1].build_id:
        raise UserError(
            f"The two images in {folder} are from different builds. Copy the whole folder again."
        )
    return images, manifest


def check_free(folder: Path, board: str, version: Version | None) -> None:
    """Refuses what can be told before a build."""
    try:
        if folder.exists() and not folder.is_dir():
            raise UserError(f"{folder} is not a folder.")
        # macOS leaves a hidden ._slot0.bin beside each file on a stick.
        strays = sorted({path.name for path in folder.glob("[!.]*.bin")} - set(IMAGE_FILES))
        if strays:
            raise _taken(folder, f"{strays[0]}, which `pagelink update` would take for an image")
        if (folder / MANIFEST_FILE).exists():
            held = _read_manifest(folder / MANIFEST_FILE)
            if (held.board, held.version) != (board, version or held.version):
                raise _taken(folder, f"version {held.version} for {held.board!r}")
    except OSError as error:
        raise UserError(f"Cannot look into {folder}: {error.strerror}.") from None


def write(folder: Path, images: Sequence[FirmwareImage], manifest: Manifest) -> None:
    """It can be repeated after an interruption."""
    check_free(folder, manifest.board, manifest.version)
    another_build = _taken(folder, f"another build of version {manifest.version}")
    files = {}
    for name, image in zip(IMAGE_FILES, images, strict=True):
        if (folder / name).exists():
            held = _read_image(folder / name)
            if held.digest != image.digest:
                raise another_build
            if held.signature not in (None, image.signature):
                other = " with another key" * bool(image.signature)
                raise _taken(folder, f"this release, signed{other}")
        files[name] = image.data
    if not (folder / MANIFEST_FILE).exists():
        files[MANIFEST_FILE] = manifest.encode()
    elif _read_manifest(folder / MANIFEST_FILE) != manifest:
        raise another_build
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            partial = folder / f".{name}.part"
            partial.write_bytes(content)
            partial.replace(folder / name)
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None


def _taken(folder: Path, content: str) -> UserError:
    return UserError(f"{folder} already holds {content}. Give --output another folder.")


def _read_manifest(path: Path) -> Manifest:
    text = as_text(read_bytes(path, "a release's description", _MAX_FILE_BYTES), path)
    try:
        return Manifest.decode(text)
    except UserError as error:
        raise UserError(f"{path} does not describe a release: {error}") from None


def _read_image(path: Path) -> FirmwareImage:
    try:
        return FirmwareImage.decode(read_bytes(path, "an image", _MAX_FILE_BYTES))
    except BadImageError as error:
        raise UserError(f"{path} is not as `pagelink release` wrote it: {error}.") from None
