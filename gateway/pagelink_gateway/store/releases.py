"""Checking that files are a release, and that a release suits a node.

This only spares a node a useless transfer. The gateway has no key to check a signature with.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from pagelink_protocol.firmware_messages import (
    MAX_BOARD_NAME,
    NO_BUILD_ID,
    FirmwareReport,
    UpdateStatus,
)
from pagelink_protocol.images import BadImageError, FirmwareImage
from pagelink_protocol.room import SMALLEST_MTU_FOR_FULL_TAG
from pagelink_protocol.versions import Version

from ..errors import UpdateRefused
from ..formats.names import quoted
from ..model import ImageFile
from ..operator.interface import check_image_limits
from . import update_reasons as reasons
from .update_reasons import Reason

BOARDS_WITH_SLOTS = frozenset({"microbit", "nrf52840-dk", "nucleo-f4"})
_STORAGE_LENGTH = 7
_FORWARD_SECRET_IDENTITY = 2
_STORAGE_PARTS = {
    "storage format": slice(0, 1),
    "forward secrecy": slice(1, 2),
    "key length": slice(2, 3),
    "flash layout": slice(3, 7),
}
_SHARED = {
    "version": "version",
    "security_counter": "security counter",
    "board": "board",
    "storage": "storage",
    "signer_id": "signing key",
    "build_id": "build",
}


class Release(NamedTuple):
    """As the table of updates has it."""

    digest: bytes
    version: str
    board: str
    signer_id: bytes | None
    storage: bytes
    slot0_bytes: int
    slot1_bytes: int
    build_id: bytes

    def is_run_by(self, report: FirmwareReport | None) -> bool:
        if report is None or (str(report.version), report.board) != (self.version, self.board):
            return False
        builds = {
            self.build_id,
            report.update_facts.build_id if report.update_facts else NO_BUILD_ID,
        }
        return len(builds - {NO_BUILD_ID}) < 2

    def bytes_for(self, report: FirmwareReport | None) -> int:
        runs_slot_1 = report and report.update_facts and report.update_facts.running_slot
        return self.slot0_bytes if runs_slot_1 else self.slot1_bytes


def read_release(files: Sequence[ImageFile]) -> tuple[Release, list[bytes]]:
    """With its images, by slot. Or `UpdateRefused`."""
    check_image_limits(files)
    images = sorted(map(_read_image, files), key=lambda image: image.address)
    if len({image.address for image in images}) < 2:
        given = ("there is none", "there is only one", "both are for the same slot")[len(images)]
        raise UpdateRefused(
            f"A release has an image for each of the two slots, but {given}.", "missing_slot"
        )
    first, second = images
    if odd := [
        word for name, word in _SHARED.items() if getattr(first, name) != getattr(second, name)
    ]:
        raise UpdateRefused(
            f"{quoted(files[0].name)} and {quoted(files[1].name)} are not of one release: "
            f"they differ in {' and '.join(odd)}.",
            "mismatched_images",
        )
    release = Release(
        sha256(first.data + second.data).digest(),
        *(str(first.version), first.board, first.signer_id, first.storage),
        *(len(first.data), len(second.data), first.build_id),
    )
    return release, [first.data, second.data]


def is_board_name(name: str) -> bool:
    return name.isprintable() and 1 <= len(name.encode()) <= MAX_BOARD_NAME


def why_not_updatable(report: FirmwareReport | None) -> Reason | None:
    if report is None:
        return reasons.NO_REPORT
    if report.update_facts is None:
        return reasons.NO_SIGNING_KEY if report.board in BOARDS_WITH_SLOTS else reasons.NO_SLOTS
    return None


def why_unfit(release: Release, report: FirmwareReport | None) -> Reason | None:
    """For a node that does not run the release. `report` is None if its firmware sends none."""
    if report is None or (facts := report.update_facts) is None:
        return why_not_updatable(report)
    if report.board != release.board:
        boards = f"it is for {quoted(release.board)}, and the node is {quoted(report.board)}"
        return Reason("other_board", f"The release is for another board: {boards}.")
    if release.signer_id is not None and release.signer_id != facts.signer_id:
        ids = f"its signer is {release.signer_id.hex()}, and the node's is {facts.signer_id.hex()}"
        return Reason("other_signer", f"The release is signed with another key: {ids}.")
    if report.version > Version.parse(release.version):
        versions = f"it is {release.version}, and the node runs {report.version}"
        return Reason("older", f"The release is older than the node's firmware: {versions}.")
    if report.version == Version.parse(release.version):
        return Reason(
            "same_version",
            f"The node runs another build of {release.version}. "
            "Give the release a higher --version.",
        )
    if odd := [n for n, at in _STORAGE_PARTS.items() if release.storage[at] != facts.storage[at]]:
        return Reason(
            "other_storage",
            f"The release is for other storage: it differs from the node in {' and '.join(odd)}. "
            f"Build it with {_options_for(facts.storage, odd)}.",
        )
    if (length := release.bytes_for(report)) > facts.room:
        sizes = f"it has {length:,} bytes, and the node has room for {facts.room:,}"
        return Reason("too_large", f"The image is too large: {sizes}.")
    return None


def why_mtu_unfit(mtu: int | None, tag_length: int) -> Reason | None:
    """The node cannot tell: it would install the release, and then fail to connect."""
    if mtu is None or mtu >= SMALLEST_MTU_FOR_FULL_TAG or tag_length == 12:
        return None
    return Reason(
        "mtu_too_small",
        f"The release has an MTU of {mtu}, which is too small for the node's {tag_length}-byte "
        f"tag. Build it with --mtu {SMALLEST_MTU_FOR_FULL_TAG} or more.",
    )


def _options_for(storage: bytes, odd_parts: Sequence[str]) -> str:
    is_forward_secret = storage[1] == _FORWARD_SECRET_IDENTITY
    options = {
        "storage format": "the version of pagelink that flashed the node",
        "forward secrecy": "--forward-secret" if is_forward_secret else "--no-forward-secret",
        "key length": f"--key-bits {8 * storage[2]}",
        "flash layout": "the partitions that the node was flashed with",
    }
    return " and ".join(options[part] for part in odd_parts)


def _read_image(file: ImageFile) -> FirmwareImage:
    try:
        image = FirmwareImage.decode(file.data)
        if image.signature is None:
            raise BadImageError(UpdateStatus.UNSIGNED)
    except BadImageError as error:
        code, fault = reasons.IMAGE_FAULTS[error.reason]
        advice = " `pagelink sign` signs it." if error.reason is UpdateStatus.UNSIGNED else ""
        raise UpdateRefused(f"{quoted(file.name)} {fault}.{advice}", code) from None
    is_ours = is_board_name(image.board) and len(image.storage) == _STORAGE_LENGTH
    if not is_ours or image.security_counter is None:
        raise UpdateRefused(
            f"{quoted(file.name)} is not an image from `pagelink release`: it lacks its board, "
            "its storage or its security counter.",
            "not_an_image",
        )
    return image
