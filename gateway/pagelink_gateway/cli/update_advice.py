"""What to do about an update that has failed, where its reason does not say so itself."""

from collections.abc import Iterable

from ..errors import UpdateRefused
from ..model import NodeUpdate

_COPY_AGAIN = "Copy the whole folder again from where `pagelink release` wrote it."
_MEND = "The node is back on its old firmware. Mend the program, and make a new release."
_ADVICE = {
    **dict.fromkeys(
        ("not_an_image", "truncated", "altered", "missing_slot", "mismatched_images"), _COPY_AGAIN
    ),
    **dict.fromkeys(("crashed", "hung", "restarted"), _MEND),
    "other_signer": "Sign the release with the key that the node was flashed with.",
    "other_board": "Make a release with the node's --board, which `pagelink status` shows.",
    "other_slot": "Build the release with the version of pagelink that flashed the node.",
    "older": "To go back, release the old program under a higher --version.",
    "too_large": "Make the program smaller.",
    "flash_failed": "Check the node's supply and try again. If it recurs, its flash is worn out.",
    "unheard": "The node is back on its old firmware. Check that the release has the node's radio, "
    "bit rate and MTU, and that the gateway stayed up.",
    "power_failed": "Check the node's supply or battery, and start the update again.",
    "silent": "Check the node's power and link. `pagelink status` then shows what it runs.",
    "cancelled": "To go on from where it stopped, start the update again.",
}


def advice_on(failed: Iterable[NodeUpdate]) -> list[str]:
    return list(dict.fromkeys(_ADVICE[part.code] for part in failed if part.code in _ADVICE))


def explain_refusal(error: UpdateRefused) -> str:
    return f"Nothing was started ({error.code}). {error} {_ADVICE.get(error.code, '')}".rstrip()
