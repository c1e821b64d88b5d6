"""The options of a firmware build, as people type them and as CMake takes them."""

import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from pagelink_gateway.errors import UserError
from pagelink_tools.cmake import CacheEntry

PREFIX = "PAGELINK_"

_OFF = re.compile(r"|0|OFF|NO?|FALSE|IGNORE|(.*-)?NOTFOUND", re.IGNORECASE)
_ON = re.compile(r"[1-9]\d*|ON|Y(ES)?|TRUE", re.IGNORECASE)
# Those that are not named as their option is.
_FLAGS = {"PAGELINK_MAX_KEY_BITS": "--key-bits", "PAGELINK_FIRMWARE_VERSION": "--version"}


def is_on(switch: str) -> bool:
    return not _OFF.fullmatch(switch)


def spellings(option: str) -> set[str]:
    """The name as given is kept too, since CMake or the application's app.cmake may read it."""
    return {_untyped(option), _prefixed(option)}


def overridden(flags: Mapping[str, object], options: Mapping[str, object]) -> Iterator[str]:
    """A warning for each flag that a -D option contradicts. `flags` has None for one not given."""
    for option, value in options.items():
        name = _prefixed(option)
        given = flags.get(name)
        agree = is_on(str(value)) if given == "ON" else str(value) == str(given)
        if given is not None and not agree:
            flag = _FLAGS.get(name, "--" + name.removeprefix(PREFIX).lower().replace("_", "-"))
            flag += f" {given}" * (given != "ON")
            yield f"Warning: -D {option}={value} overrides {flag}. Give only one of them."


def unread(options: Mapping[str, object], unused: Set[str], app: Path) -> Iterator[str]:
    """The options that have no effect. `unused` are the variables that CMake never looked at."""
    for option in options:
        name = _untyped(option)
        # The build's own working variables are in small letters, and count as looked at.
        is_working_variable = name.islower() and not _mentions(app, name)
        if _prefixed(option) in unused and (name in unused or is_working_variable):
            yield option


def check_switches(cache: Mapping[str, CacheEntry]) -> None:
    """CMake takes any word that it does not know, such as a mistyped OFF, to mean ON."""
    for name, (kind, value) in cache.items():
        if name.startswith(PREFIX) and kind == "BOOL" and is_on(value) and not _ON.fullmatch(value):
            raise UserError(f"{name} is '{value}', and must be ON or OFF.")


def _mentions(app: Path, name: str) -> bool:
    word = re.compile(rf"\b{re.escape(name)}\b")
    return any(word.search(file.read_text("utf-8", "replace")) for file in app.rglob("*.cmake"))


def _untyped(option: str) -> str:
    return option.partition(":")[0]  # NAME:TYPE is CMake's form


def _prefixed(option: str) -> str:
    return PREFIX + _untyped(option).removeprefix(PREFIX)
