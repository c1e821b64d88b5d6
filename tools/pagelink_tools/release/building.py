"""Building a program for both slots."""

from pathlib import Path
from typing import Any

from intelhex import IntelHex

from pagelink_gateway.errors import UserError
from pagelink_protocol.images import HEADER_LENGTH, FirmwareImage, build_id_of
from pagelink_protocol.versions import Version
from pagelink_tools.boards import Board
from pagelink_tools.build import Firmware, build_firmware, build_for_other_slot
from pagelink_tools.layout import Layout
from pagelink_tools.provision import policy
from pagelink_tools.provision.identity import schema_of
from pagelink_tools.release.manifest import Manifest
from pagelink_tools.release.release import Release

_SIGNING_ADDS_BYTES = 2 * (4 + 64)  # the fields for the key's hash and the signature


def build_release(
    board: Board | str,
    app: Path | str = "sensor",
    version: Version | None = None,
    *,
    forward_secret: bool | None = None,
    types: tuple[str | None, str | None] = (None, None),
    **settings: Any,
) -> Release:
    """An unsigned release. `settings` are further arguments of `build_firmware`.

    Unless `forward_secret` says otherwise it is forward-secret if that fits, as a flashed node is.
    `types` names the reading and command messages, if they are not Reading and Command.
    """

    def build(secret: bool) -> Firmware:
        return build_firmware(
            board, app, version=version, slot=0, forward_secret=secret, **settings
        )

    asked = policy.asked_for(forward_secret, settings.get("options") or {})
    first = policy.build_forward_secret_if_it_fits(build) if asked is None else build(asked)
    return release_of(first, types)


def release_of(first: Firmware, types: tuple[str | None, str | None] = (None, None)) -> Release:
    """Completes a build for slot 0."""
    manifest = Manifest(
        board=first.board.name,
        version=first.version,
        layout=Layout.parse(first.options["PAGELINK_LAYOUT"]),
        forward_secret=first.forward_secret,
        key_bits=first.key_bits,
        baud=first.baud,
        mtu=first.mtu,
        radio=first.radio,
        rs485=first.rs485,
        schema=schema_of(first, types),
    )
    firmwares = first, build_for_other_slot(first)
    programs = [_program(firmware, slot, manifest) for slot, firmware in enumerate(firmwares)]
    build_id = build_id_of(programs)
    images = tuple(_image(each, slot, manifest, build_id) for slot, each in enumerate(programs))
    return Release(images, manifest, firmwares)


def _program(firmware: Firmware, slot: int, manifest: Manifest) -> bytes:
    content = IntelHex(str(firmware.hex))
    if content.minaddr() != manifest.layout.slots[slot].start + HEADER_LENGTH:
        raise UserError(f"The program starts at {content.minaddr():#x}, not in slot {slot}.")
    return bytes(content.tobinstr())


def _image(program: bytes, slot: int, manifest: Manifest, build_id: bytes) -> FirmwareImage:
    address = manifest.layout.slots[slot].start
    image = FirmwareImage.unsigned(
        program, address, manifest.version, manifest.board, manifest.storage, build_id
    )
    needed, room = len(image.data) + _SIGNING_ADDS_BYTES, manifest.layout.image_room_bytes
    if needed > room:
        raise UserError(
            f"The signed image would need {needed:,} bytes, but a slot of {manifest.board} has "
            f"room for {room:,}."
        )
    return image
