"""A history as CSV: a line for each row of each series, which a spreadsheet can pivot."""

from collections.abc import Iterator

from ..history import History, Series
from .csv_export import csv_lines, guarded
from .times_and_ids import format_time

PARTIAL = "Some readings are missing from this history, until a gateway has summarised them."


def history_csv(history: History) -> Iterator[str]:
    """The header, and then each series. A history that lacks readings gains a last column."""
    yield (
        "time,step_s,channel,unit,kind,least,mean,most,count" + ",partial" * history.partial + "\n"
    )
    for series in history.series:
        yield csv_lines(_rows(series, history.step_s, ["true"] * history.partial))


def _rows(series: Series, step_s: int, ending: list[str]) -> Iterator[list[object]]:
    same = step_s, guarded(series.name), guarded(series.unit), series.kind.name.lower()
    columns = series.least, series.mean, series.most, series.count
    for time, *cells in zip(series.time, *columns, strict=True):
        yield [format_time(time), *same, *map(_plain, cells), *ending]


def _plain(number: float | None) -> float | None:
    return int(number) if number is not None and abs(number) < 1e15 and not number % 1 else number
