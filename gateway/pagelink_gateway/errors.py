"""The errors that commands show as a message instead of a traceback."""

from collections.abc import Sequence
from dataclasses import dataclass


class UserError(Exception):
    """Something that the user can put right. The text names the cause and never holds a key."""


class NotFound(UserError):
    """No such node, command, update or token."""


class StoreError(UserError):
    """The database could not be read or written. The same call may work later."""


@dataclass(frozen=True, slots=True)
class UnfitNode:
    """One that cannot take a release."""

    node: str
    code: str
    reason: str


class UpdateRefused(UserError):
    """An update was not started. `code` names the reason for programs.

    `nodes` holds every node that the release does not suit. It is empty if the files are at fault.
    """

    def __init__(self, text: str, code: str, nodes: Sequence[UnfitNode] = ()) -> None:
        super().__init__(text)
        self.code = code
        self.nodes = tuple(nodes)
