"""Which names are allowed, and how text from outside is shown."""

import re
import unicodedata

from ..errors import UserError

MAX_NAME_LENGTH = 64
_MAX_QUOTED = 80
_PUNCTUATION = " ._-"
_NUMBER = re.compile(r"\d+")
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")


def printable(text: str) -> str:
    """With control characters spelled out, so that the text cannot steer a terminal or a log."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(text: object) -> str:
    shown = printable(str(text))
    return f'"{shown[:_MAX_QUOTED]}..."' if len(shown) > _MAX_QUOTED else f'"{shown}"'


def normal_form(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def check_node_name(name: str) -> str:
    return check_name(name, "node")


def check_name(name: str, of: str) -> str:
    """The name as it is stored. It is then safe in a topic, a path and a spreadsheet."""
    name = normal_form(name)
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"A {of}'s name has 1 to {MAX_NAME_LENGTH} characters: {quoted(name)}.")
    for letter in name:
        if unicodedata.category(letter)[0] not in "LMN" and letter not in _PUNCTUATION:
            raise UserError(
                f"The name {quoted(name)} holds {quoted(letter)}. "
                "Use letters, digits, spaces, dots, hyphens and underscores."
            )
    if not name[0].isalnum():
        raise UserError(f"The name {quoted(name)} must start with a letter or a digit.")
    return name


def folded(text: str) -> str:
    """For searching: the same whatever the case, the spacing and the Unicode form."""
    if not text.isascii():
        # Folding the case can undo a normal form, and the other way round.
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", text).casefold())
        # The dot is what folding leaves of the Turkish capital I.
        text = _INVISIBLE.sub("", text).replace("i\N{COMBINING DOT ABOVE}", "i")
    return " ".join(text.lower().split())


def natural_order(name: str) -> str:
    """A key that sorts node-2 before node-10, and an accented letter with its plain one."""
    text = name.casefold()
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    return _NUMBER.sub(_with_its_length, text) + "\0" + name


def _with_its_length(number: re.Match[str]) -> str:
    digits = str(int(number[0]))
    return f"{len(digits):02}{digits}"
