"""Putting an identity into a built image, and reading from the image what goes with its key."""

import re

from pagelink_gateway.errors import UserError
from pagelink_gateway.model import FirmwareLabel, NewKey, Schema
from pagelink_gateway.payloads.schemas import compile_schema
from pagelink_protocol.channels import encode_description
from pagelink_protocol.identity import IDENTITY_LENGTH, Identity, Mode
from pagelink_protocol.room import SMALLEST_MTU_FOR_FULL_TAG
from pagelink_tools.build import Firmware
from pagelink_tools.flash_tables import flash_tables
from pagelink_tools.provision.channel_table import declared_channels
from pagelink_tools.provision.image import Image
from pagelink_tools.provision.policy import check_match

INITIALISER_FAILED = b"pagelink counter failed\n"
_IDENTITY = "pl_identity_image"


def personalise(firmware: Firmware, identity: Identity) -> Image:
    """The image for one node. It holds the key, so it must never be written to a disk."""
    check_match(firmware.forward_secret, identity)
    image = Image.load(firmware.elf, firmware.hex).patched(_IDENTITY, identity.encode())
    if identity.mode is Mode.ONE_WAY:
        for symbol, table in flash_tables(identity.key, identity.salt).items():
            if image.locate(symbol):
                image = image.patched(symbol, table)
    return image


def initialiser_done(identity: Identity) -> bytes:
    """The line that the initialiser prints once the counter belongs to this one-way key."""
    return f"pagelink counter ready {identity.binding.hex()}\n".encode()


def key_for(
    firmware: Firmware,
    *,
    tag_length: int | None = None,
    types: tuple[str | None, str | None] = (None, None),
) -> NewKey:
    """The key to ask the store for. It fails first if the image could not take one.

    `types` names the reading and command messages, if they are not Reading and Command.
    """
    image = Image.load(firmware.elf, firmware.hex)
    if firmware.slot is None:  # or else the identity lies in the bootloader
        image.patched(_IDENTITY, bytes(IDENTITY_LENGTH))
    label = FirmwareLabel(str(firmware.version), firmware.board.name)
    return NewKey(
        firmware.one_way,
        key_bits=firmware.key_bits,
        tag_length=tag_length_for(firmware.mtu, tag_length),
        description=_description(image) if firmware.one_way else None,
        schema=schema_of(firmware, types),
        forward_secret=firmware.forward_secret,
        firmware=label if firmware.one_way else None,
    )


def tag_length_for(mtu: int, asked: int | None) -> int:
    if mtu < SMALLEST_MTU_FOR_FULL_TAG and asked == 16:
        raise UserError(f"An MTU of {mtu} needs a node with --tag-length 12.")
    return asked or (12 if mtu < SMALLEST_MTU_FOR_FULL_TAG else 16)


def schema_of(firmware: Firmware, types: tuple[str | None, str | None]) -> Schema | None:
    files, (reading_type, command_type) = firmware.schemas, types
    if not files:
        return None
    name = re.escape((reading_type or "Reading").rpartition(".")[2])
    pattern = re.compile(rf"\bmessage\s+{name}\b")
    defining = (file for file in files if pattern.search(file.read_text("utf-8", "replace")))
    return compile_schema(next(defining, files[0]), reading_type, command_type)


def _description(image: Image) -> bytes | None:
    channels = declared_channels(image)
    return None if channels is None else encode_description(channels)
