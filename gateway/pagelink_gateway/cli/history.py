"""`pagelink history`"""

from collections.abc import Iterator

import click

from pagelink_protocol.channels import Kind

from ..formats.history_csv import PARTIAL, history_csv
from ..formats.times_and_ids import parse_time
from ..history import MAX_POINTS, USUAL_POINTS, History, HistoryQuery, Series
from ..operator.interface import Operator
from ..summaries.catalogue import MAX_SERIES
from .options import json_option, print_json, with_expected_store
from .text import duration, local_time, print_table, widen_output_for

_TABLE_POINTS = 30


@click.command("history")
@click.argument("name")
@click.option("--since", help="A time such as 2026-03-01T12:00, or how long ago, such as 1y.")
@click.option("--until", help="The same.")
@click.option(
    "--points",
    type=click.IntRange(1, MAX_POINTS),
    help=f"Most rows for a channel.  [default: {_TABLE_POINTS} in a table, else {USUAL_POINTS}]",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@with_expected_store
async def command(
    operator: Operator,
    name: str,
    since: str | None,
    until: str | None,
    points: int | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Print the least, mean and most of NAME's channels over time, also beyond retention."""
    if as_csv and as_json:
        raise click.UsageError("Give --csv or --json, not both.")
    start, end = (None if text is None else parse_time(text) for text in (since, until))
    points = points or (USUAL_POINTS if as_csv or as_json else _TABLE_POINTS)
    history = await operator.history(HistoryQuery(name, start, end, points))
    if as_json:
        print_json(history)
    elif as_csv:
        widen_output_for(*((series.name, series.unit) for series in history.series))
        for piece in history_csv(history):
            print(piece, end="")
    elif history.series:
        step = f"Steps of {duration(history.step_s)}." if history.step_s else "Single readings."
        click.echo(step, err=True)
        rows = (row for series in history.series for row in _rows(series))
        print_table(("TIME", "CHANNEL", "LEAST", "MEAN", "MOST", "UNIT", "COUNT"), rows)
    else:
        click.echo("There is nothing to plot in that time.", err=True)
    for remark in _remarks(history):
        click.echo(remark, err=True)


def _rows(series: Series) -> Iterator[tuple[object, ...]]:
    columns = series.time, series.least, series.mean, series.most, series.count
    for time, least, mean, most, count in zip(*columns, strict=True):
        if not count:
            yield "(gap)", series.name, "", "", "", "", ""
        elif least is None or most is None:
            yield local_time(time), series.name, "-", "-", "-", series.unit, count
        else:
            middle = _value(series, least) if least == most else f"{mean:.6g}"
            values = _value(series, least), middle, _value(series, most)
            yield local_time(time), series.name, *values, series.unit, count


def _value(series: Series, value: float) -> str:
    return series.options[int(value)] if series.kind is Kind.CHOICE else f"{value:.15g}"


def _remarks(history: History) -> Iterator[str]:
    if history.partial:
        yield PARTIAL
    if history.undated:
        yield f"Readings left out because their time is only a range: {history.undated:,}."
    if history.undecoded:
        yield f"Readings left out because they could not be decoded: {history.undecoded:,}."
    if history.more_series:
        yield f"A node has at most {MAX_SERIES} series, so any further ones are left out."
