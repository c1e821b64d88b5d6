"""A firmware's version."""

import re
from typing import NamedTuple

from .errors import FormatError

_VERSION = re.compile(r"\s*[vV]?([0-9]{1,9})(?:\.([0-9]{1,9})(?:\.([0-9]{1,9}))?)?\s*")


class Version(NamedTuple):
    major: int = 0
    minor: int = 0
    patch: int = 0

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.patch}"

    @staticmethod
    def parse(text: str) -> "Version":
        """Takes 1.2.3, and v1.2 for 1.2.0."""
        if found := _VERSION.fullmatch(text):
            version = Version(*map(int, found.groups("0")))
            if max(version.major, version.minor) <= 0xFF and version.patch <= 0xFFFF:
                return version
        raise FormatError(
            f"{text[:40]!r} is not a version. Give three numbers, such as 1.2.0, "
            "of at most 255.255.65535."
        )

    @property
    def security_counter(self) -> int:
        return self.major << 24 | self.minor << 16 | self.patch
