"""Types that JSON spells as text: times, node ids, bytes and keys."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

from .. import clock
from ..errors import UserError
from .keys import parse_key, parse_node_id
from .names import quoted

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 365 * 86_400}
# In a URL's query, a plus that is not encoded arrives as a space.
_OFFSET_AFTER_SPACE = re.compile(r"(.*\d[T ]\d[\d:.,]*) +([+-]?)(\d\d(?::?\d\d)?)")
_MILLISECONDS = [f".{count:03}Z" for count in range(1000)]


def format_time(seconds: float) -> str:
    """ISO 8601, in UTC, to the millisecond."""
    whole, fraction = divmod(seconds, 1)
    # As `datetime` does it: rounded to the microsecond, and then cut.
    milliseconds = round(fraction * 1e6) // 1000
    if milliseconds == 1000:
        whole, milliseconds = whole + 1, 0
    return _format_second(whole) + _MILLISECONDS[milliseconds]


@lru_cache(maxsize=256)
def _format_second(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().removesuffix("+00:00")


def format_node_id(node_id: int) -> str:
    return f"{node_id:08x}"


def parse_duration(text: str) -> float:
    """Seconds, from "90", "15m", "2h", "7d", "1w" or "1y"."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smhdwy]?)", text.strip().lower())
    if match is None:
        raise UserError(f"{quoted(text)} is not a length of time such as 30s, 15m, 2h or 7d.")
    return float(match[1]) * _SECONDS[match[2] or "s"]


def parse_time(text: str) -> float:
    """ISO 8601, in local time unless it has a zone; or how long ago, as in "2h"."""
    try:
        if text.strip()[-1:].lower() in _SECONDS:
            return clock.now().wall - parse_duration(text)
        moment = re.sub(" ?(UTC|Z)$", "Z", text.strip().upper())
        if len(moment) < 64 and (parts := _OFFSET_AFTER_SPACE.fullmatch(moment)):
            moment = parts[1] + (parts[2] or "+") + parts[3]
        return datetime.fromisoformat(moment).timestamp()
    except (UserError, ValueError, OverflowError, OSError):
        raise UserError(
            f"{quoted(text)} is not a time such as 2026-03-01, 2026-03-01T12:00Z or 2h (ago)."
        ) from None


@dataclass(frozen=True)
class _Spelling:
    """A hook for pydantic, which is imported only by the commands that speak JSON."""

    parse: Callable[[str], Any]
    show: Callable[[Any], str]
    format: str
    shown_as: str
    """A pattern for what `show` gives. `parse` takes more."""

    def __get_pydantic_core_schema__(self, source: type, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(
            self.parse,
            core_schema.str_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(self.show),
        )

    def __get_pydantic_json_schema__(self, _: object, handler: Any) -> dict[str, str]:
        shown = {"pattern": f"^{self.shown_as}$"} if handler.mode == "serialization" else {}
        return {"type": "string", "format": self.format, **shown}


_HEX = "([0-9a-f]{2})*"
Time = Annotated[float, _Spelling(parse_time, format_time, "date-time", ".*Z")]
NodeId = Annotated[int, _Spelling(parse_node_id, format_node_id, "hex", "[0-9a-f]{8}")]
Hex = Annotated[bytes, _Spelling(bytes.fromhex, bytes.hex, "hex", _HEX)]
Secret = Annotated[bytes, _Spelling(parse_key, bytes.hex, "hex", _HEX)]
