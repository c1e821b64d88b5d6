"""A node's note: one line of free text."""

import re

from ..errors import UserError
from .names import normal_form

MAX_NOTE_LENGTH = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def as_one_line(text: str) -> str:
    """Line breaks and other control characters become spaces, and pasted colour codes go."""
    text = _TERMINAL_CODE.sub("", text)
    text = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", _CONTROL.sub(" ", text))
    return normal_form(" ".join(text.split()))


def check_note(text: str) -> str:
    """The note as it is stored."""
    note = as_one_line(text)
    if len(note) > MAX_NOTE_LENGTH:
        raise UserError(f"A note has at most {MAX_NOTE_LENGTH:,} characters, not {len(note):,}.")
    return note


def shortened(note: str, length: int) -> str:
    return note if len(note) <= length else f"{note[: length - 3].rstrip()}..."
