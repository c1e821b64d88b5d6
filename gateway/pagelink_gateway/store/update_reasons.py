"""Why an update ends as it does: a code for programs, and a sentence for people."""

from typing import NamedTuple

from pagelink_protocol.firmware_messages import FIRST_REVERT, UpdateStatus


class Reason(NamedTuple):
    code: str
    text: str


NONE = Reason("", "")
ALREADY_RUNS = Reason("already_runs", "It already runs this version.")
CANCELLED = Reason("cancelled", "The update was cancelled.")
HALTED = Reason("halted", "The update halted before this node had installed anything.")
RESTORED = Reason("restored", "The store was restored from a backup. Start the update again.")
REMOVED = Reason("removed", "The node was removed.")
SILENT = Reason("silent", "It has not been heard for hours since it was told to install the image.")
OTHER_VERSION = Reason("failed", "It confirmed the image, but runs another version.")
ONE_WAY = Reason(
    "not_updatable",
    "A one-way node cannot be updated this way, since it receives nothing. Flash it by cable.",
)
NO_REPORT = Reason(
    "not_updatable",
    "Its firmware sends no report, so it cannot be updated this way. Flash it by cable.",
)
NO_SLOTS = Reason(
    "not_updatable",
    "It cannot be updated this way: an AVR board, like any without pagelink's bootloader, "
    "must be flashed by cable.",
)
NO_SIGNING_KEY = Reason(
    "no_signing_key",
    "It was flashed without a signing key, so it has no bootloader for updates. "
    "Flash it once by cable with `pagelink flash --signing-key`.",
)

IMAGE_FAULTS: dict[int, Reason] = {
    UpdateStatus.NOT_AN_IMAGE: Reason("not_an_image", "is not a firmware image"),
    UpdateStatus.TRUNCATED: Reason("truncated", "is truncated"),
    UpdateStatus.UNSIGNED: Reason("unsigned", "is unsigned"),
    UpdateStatus.ALTERED: Reason("altered", "has been altered since it was built"),
    UpdateStatus.OTHER_SIGNER: Reason("other_signer", "is signed with another key"),
    UpdateStatus.OTHER_BOARD: Reason("other_board", "is for another board"),
    UpdateStatus.OTHER_SLOT: Reason("other_slot", "is for the other slot"),
    UpdateStatus.OLDER: Reason("older", "is older than the node allows"),
    UpdateStatus.OTHER_STORAGE: Reason("other_storage", "is for other storage"),
    UpdateStatus.TOO_LARGE: Reason("too_large", "is too large for the slot"),
    UpdateStatus.FLASH_FAILED: Reason("flash_failed", "did not stay in the node's flash"),
}
_REVERTS: dict[int, Reason] = {
    UpdateStatus.CRASHED: Reason("crashed", "the new image crashed"),
    UpdateStatus.HUNG: Reason("hung", "the new image hung"),
    UpdateStatus.UNHEARD: Reason("unheard", "the new image did not reach the gateway"),
    UpdateStatus.POWER_FAILED: Reason("power_failed", "the power failed in every trial"),
    UpdateStatus.RESTARTED: Reason("restarted", "the new image restarted itself"),
}


def of_failure(status: int) -> Reason:
    if fault := IMAGE_FAULTS.get(status):
        return Reason(fault.code, f"It refused the image, which {fault.text}.")
    if revert := _REVERTS.get(status):
        return Reason(revert.code, f"It reverted, because {revert.text}.")
    deed = "reverted" if status >= FIRST_REVERT else "refused the image"
    return Reason("failed", f"It {deed}, with the status {status:#04x}.")
