"""`pagelink update --all`: starting an update of the nodes that a release suits."""

from collections import defaultdict
from collections.abc import Sequence

import click

from pagelink_protocol.images import FirmwareImage
from pagelink_protocol.versions import Version

from ..errors import UnfitNode, UpdateRefused, UserError
from ..formats.names import printable
from ..formats.release_folder import ReleaseFiles
from ..model import NodeStatus, Update
from ..operator.interface import Operator
from .firmware_text import listed

_NOT_REPORTED, _OTHER_BOARD = "not_reported", "other_board"


async def start_on_all(
    operator: Operator, release: ReleaseFiles
) -> tuple[Update, list[str], list[UnfitNode]]:
    """Returns the update, the nodes that it was started for, and those that were passed over."""
    image, nodes = release.first_image(), (await operator.status()).nodes
    names = [node.name for node in nodes]
    unfit = [found for node in nodes if (found := _plainly_unfit(node, image))]
    passed_over: list[UnfitNode] = []
    # A refusal holds every unfit node, so a third try is needed only if one has changed meanwhile.
    while True:
        _say_passed_over(unfit)
        passed_over += unfit
        left_out = {each.node for each in unfit}
        if not (names := [name for name in names if name not in left_out]):
            raise UserError(printable(f"There is no {image.board} that can take this release."))
        try:
            return await operator.start_update(names, *release), names, passed_over
        except UpdateRefused as error:
            unfit = list(error.nodes)
            if {each.node for each in unfit}.isdisjoint(names):
                raise


def _plainly_unfit(node: NodeStatus, image: FirmwareImage) -> UnfitNode | None:
    """These are not put to the store, so they do not count against the limit of an update."""
    if (runs := node.firmware) is None:
        why = _NOT_REPORTED, "No board has been reported."
    elif runs.board != image.board:
        why = _OTHER_BOARD, f"The board is {runs.board}, not {image.board}."
    elif Version.parse(runs.version) > image.version:
        why = "older", f"The firmware is {runs.version}, which is newer."
    elif not runs.updatable:
        why = "not_updatable" if node.one_way else "no_signing_key", runs.why_not
    else:
        return None
    return UnfitNode(node.name, *why)


def _say_passed_over(unfit: Sequence[UnfitNode]) -> None:
    """Every node of the release's board is named, since the user meant to update it."""
    groups = defaultdict(list)
    for each in unfit:
        groups[each.code, each.reason].append(each.node)
    for (code, reason), names in groups.items():
        named = listed(names) if code in (_NOT_REPORTED, _OTHER_BOARD) else ", ".join(names)
        click.echo(printable(f"Passed over {named}. {reason}"), err=True)
