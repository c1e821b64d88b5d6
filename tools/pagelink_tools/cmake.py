"""Incremental CMake builds in the cache, safe to start from several processes at once."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from pagelink_gateway.errors import UserError
from pagelink_tools import programs
from pagelink_tools.paths import cache_dir

_UNREAD = re.compile(r"variables were not used by the project:\s+((?:.+\n)+)")
_OUR_DEFAULTS = ("cmake/*.cmake", "node/*.cmake", "runtimes/*/CMakeLists.txt", "boards/*.json")
_THEIR_DEFAULTS = ("options.cmake", "*.proto", "*.options")
_RADIO_ERROR = re.compile(r"Error at .*(?:radio|sx127x|nrf\d\d)[/.]\S* \(message\):\n((?:  .*\n)+)")
_SLOTS_ERROR = re.compile(r"slots.cmake:\d+ \(message\): (.*?), so it cannot be updated")
_PIN_ERROR = re.compile(r"PAGELINK_(\w+_PIN) is '(.*)',\s+not\s+a\s+pin")
_CACHE_ENTRY = re.compile(r"^(\w+):(\w+)=(.*)$", re.MULTILINE)


class CacheEntry(NamedTuple):
    kind: str
    value: str


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Creates `directory` and keeps other pagelink processes out of it meanwhile."""
    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / ".lock"):
        yield


def build(source: Path, name: str, options: Mapping[str, str | Path]) -> Path:
    """Builds the project in `source` and returns its build directory, one per set of options."""
    directory = _directory(source, name, options)
    with locked(directory):
        if not (directory / "build.ninja").exists():
            _configure(source, name, options)
        programs.run(["cmake", "--build", directory], f"Building {name}")
    return directory


def cache(source: Path, name: str, options: Mapping[str, str | Path]) -> dict[str, CacheEntry]:
    """The variables of a build, which is configured first if it is new."""
    directory = _directory(source, name, options)
    with locked(directory):
        if not (directory / "build.ninja").exists():
            _configure(source, name, options)
        text = (directory / "CMakeCache.txt").read_text("utf-8")
    return {key: CacheEntry(kind, value) for key, kind, value in _CACHE_ENTRY.findall(text)}


def unread_options(source: Path, name: str, options: Mapping[str, str | Path]) -> set[str]:
    """Configures a build, even one that is cached, to learn which options nothing reads."""
    with locked(_directory(source, name, options)):
        listed = _UNREAD.search(_configure(source, name, options))
    return set(listed[1].split()) if listed else set()


def _definitions(options: Mapping[str, str | Path]) -> list[str]:
    # To CMake a backslash starts an escape, on Windows too.
    return [
        f"-D{key}={value.as_posix() if isinstance(value, Path) else value}"
        for key, value in sorted(options.items())
    ]


def _directory(source: Path, name: str, options: Mapping[str, str | Path]) -> Path:
    digest = hashlib.sha256(repr((source.resolve(), _definitions(options))).encode())
    # CMake keeps a default once it has cached it, so a change to its source needs a new folder.
    files = [file for pattern in _OUR_DEFAULTS for file in source.glob(pattern)]
    if application := options.get("PAGELINK_APP"):
        files += [file for pattern in _THEIR_DEFAULTS for file in Path(application).glob(pattern)]
    for file in sorted(files):
        digest.update(file.read_bytes())
    return cache_dir() / "build" / f"{name}-{digest.hexdigest()[:12]}"


def _configure(source: Path, name: str, options: Mapping[str, str | Path]) -> str:
    programs.require("ninja")
    places = "-S", source, "-B", _directory(source, name, options)
    # CMake says whether an option was read only if its cache did not have it.
    forgotten = (f"-U{key}" for key in options)
    return _run(["-G", "Ninja", *places, *forgotten, *_definitions(options)], f"Configuring {name}")


def run_script(script: Path, options: Mapping[str, str]) -> str:
    """Returns what it printed."""
    return _run([*_definitions(options), "-P", script], f"Running {script.name}")


def not_updatable(reason: str) -> UserError:
    return UserError(
        f"{reason}, so it cannot be updated over the link. Change its firmware by cable, with "
        "`pagelink flash` and no signing key."
    )


def _run(arguments: list[str | Path], purpose: str) -> str:
    try:
        return programs.run(["cmake", *arguments], purpose)
    except UserError as error:
        if said := _PIN_ERROR.search(str(error)):
            raise UserError(
                f"{said[1]} is '{said[2]}', which is not a pin of this board. Give its name in "
                "capitals, as docs/peripherals.md lists it."
            ) from None
        if said := _SLOTS_ERROR.search(" ".join(str(error).split())):
            raise not_updatable(said[1]) from None
        if said := _RADIO_ERROR.search(str(error)):
            raise UserError(" ".join(said[1].split())) from None
        raise
