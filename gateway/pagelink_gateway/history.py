"""A node's values over time, and the size of the store. docs/history.md has the rules."""

from dataclasses import dataclass

from pagelink_protocol.channels import Kind

from .formats.times_and_ids import Time

USUAL_POINTS = 500
MAX_POINTS = 2000


@dataclass(frozen=True, slots=True)
class HistoryQuery:
    node: str
    since: float | None = None
    """If None, from the node's first reading."""
    until: float | None = None
    """If None, until now."""
    points: int = USUAL_POINTS
    """The most rows that a series has, not counting its gaps."""


@dataclass(frozen=True, slots=True)
class Series:
    """One channel in one unit, as columns of equal length.

    A gap is a row whose count is 0 and whose values are None. An event has only counts.
    """

    name: str
    unit: str
    kind: Kind
    options: tuple[str, ...]
    """A choice's value is an index into these."""
    time: tuple[float, ...]
    """The start of each step, or the time of each reading, in seconds since 1970."""
    least: tuple[float | None, ...]
    mean: tuple[float | None, ...]
    most: tuple[float | None, ...]
    count: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class History:
    since: Time
    until: Time
    """Both as they were asked for, or widened to whole steps."""
    first: Time | None
    """The node's oldest known time."""
    step_s: int
    """0 where the rows are single readings."""
    series: tuple[Series, ...]
    partial: bool = False
    """Some readings are missing from it, until a running gateway has summarised them."""
    undated: int = 0
    """Readings that are left out because their time is only a range."""
    undecoded: int = 0
    """Readings that are left out because they could not be decoded."""
    more_series: bool = False
    """The node has reached the limit on series, so any further ones are left out."""


@dataclass(frozen=True, slots=True)
class StoreSize:
    bytes: int
    readings: int
    """Those that it holds now."""
    bytes_per_day: int | None
    """Over the last week at most. None until a gateway has watched it for ten minutes."""
    unsummarised: int = 0
    """At most so many readings wait to be summarised."""
