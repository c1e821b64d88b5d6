"""Reading a list of nodes from CSV, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..model import NewNode
from .keys import parse_key, parse_node_id
from .names import check_node_name, quoted
from .notes import MAX_NOTE_LENGTH, as_one_line, shortened
from .text_files import as_text, read_bytes
from .times_and_ids import format_node_id

MAX_ROWS = 200_000
MAX_NODES_WITHOUT_PAUSE = 10_000
"""Adding more at once can keep a gateway from the store for over a second."""
MAX_FILE_BYTES = 64 << 20
MAX_IMPORT_BYTES = 64 << 20
"""Of the list as JSON, on its way to a remote gateway."""
MAX_TITLE_LINES = 50
_DELIMITERS = ",;\t|"
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_COLUMNS = {
    "name": "name",
    "node": "name",
    "node_name": "name",
    "key": "key",
    "root_key": "key",
    "id": "id",
    "node_id": "id",
    "key_bits": "key_bits",
    "tag_length": "tag_length",
    "forward_secret": "forward_secret",
    "forward_secrecy": "forward_secret",
}
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "description", "location")
# A spreadsheet writes a truth value in its own language.
_YES = re.compile(r"y|yes|x|on|1([.,]0+)?|true|wahr|vrai|verdadero|vero|waar", re.IGNORECASE)
_NO = re.compile(r"|n|no|off|0([.,]0+)?|false|falsch|faux|falso|onwaar", re.IGNORECASE)
_KEY_IN_HEX = re.compile(r"[0-9a-f](?:[ :-]?[0-9a-f]){31,}", re.IGNORECASE)
_KNOWN = "name, key, id, key_bits, tag_length, forward_secret and notes"


def read_node_list(path: Path, note: Callable[[str], None] = lambda _: None) -> list[NewNode]:
    """A mistake is named with its line. No message repeats a cell that could be a key."""
    text = _text(path)
    start, delimiter = _find_header(path, text)
    above = islice(io.StringIO(text), start - 1)
    if any(re.search(r"\w", line) and not _STATED_DELIMITER.match(line) for line in above):
        note(f"The header is on line {start}. What stands above it is taken as a title.")
    header: list[str | None] | None = None
    nodes: list[NewNode] = []
    first_lines: dict[str, int] = {}
    for line, cells in _rows(path, text, start, delimiter):
        origin = f"{path}, line {line}"
        try:
            if header is None:
                header = _header(cells)
            elif len(nodes) == MAX_ROWS:
                raise UserError(f"A file holds at most {MAX_ROWS:,} nodes.")
            else:
                nodes.append(_node(header, cells, origin))
                _check_not_repeated(nodes[-1], line, first_lines)
        except UserError as error:
            raise UserError(f"{origin}: {error}") from None
    if not nodes:
        raise UserError(f"{path} lists no nodes. It needs a header, and a row for each.")
    *others, last = nodes
    if len(others) > 1 and (
        last.key_bits == sum(node.key_bits for node in others) and "total" in last.name.lower()
    ):
        raise UserError(f"{last.origin}: This row is a total, and not a node. Remove it.")
    return _with_fit_notes(nodes, note)


def _with_fit_notes(nodes: list[NewNode], tell: Callable[[str], None]) -> list[NewNode]:
    """No note stops an import. Notes are shown to those who may see no key, so they keep none."""
    keys = {node.key.hex() for node in nodes if node.key}
    lengths = {len(key) for key in keys}

    def hide_key(found: re.Match[str]) -> str:
        """The run may begin or end with letters of the words beside the key."""
        places = [digit.start() for digit in re.finditer("[^ :-]", found[0])]
        digits = re.sub("[ :-]", "", found[0]).lower()
        for length in lengths:
            for first in range(len(digits) - length + 1):
                if digits[first : first + length] in keys:
                    before, after = (
                        found[0][: places[first]],
                        found[0][places[first + length - 1] + 1 :],
                    )
                    return f"{before}(key left out){after}"
        return found[0]

    fit, with_key, too_long = [], [], []
    for node in nodes:
        text = start = node.note[: 2 * MAX_NOTE_LENGTH]
        while (hidden := _KEY_IN_HEX.sub(hide_key, text)) != text:
            text = hidden
        if text != start:
            with_key.append(node.origin)
        if len(text) > MAX_NOTE_LENGTH:
            too_long.append(node.origin)
        text = shortened(text, MAX_NOTE_LENGTH)
        fit.append(node if text == node.note else replace(node, note=text))
    for origins, change in (
        (with_key, "A key is left out of the note"),
        (too_long, f"The note is cut to {MAX_NOTE_LENGTH:,} characters"),
    ):
        if origins:
            others = len(origins) - 1
            tell(f"{origins[0]}: {change}" + (f", as in {others:,} more." if others else "."))
    return fit


def _text(path: Path) -> str:
    data = read_bytes(path, "the node list", MAX_FILE_BYTES)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook. Save it as CSV.")
    return as_text(data, path)


def _find_header(path: Path, text: str) -> tuple[int, str]:
    """Its line and its delimiter. What stands above it is a title."""
    stated = _STATED_DELIMITER.match(text)
    written = ((n, line) for n, line in enumerate(io.StringIO(text), 1) if re.search(r"\w", line))
    found: dict[tuple[int, bool], tuple[int, str]] = {}
    for number, line in islice(written, MAX_TITLE_LINES + 1):
        delimiter = stated[1] if stated else max(_DELIMITERS, key=line.count)
        names = {_column_name(cell.strip(' "\n')) for cell in line.split(delimiter)}
        columns = {_COLUMNS[name] for name in names if name in _COLUMNS}
        if "name" in columns:
            found.setdefault((len(columns), "name" in names), (number, delimiter))
        elif not found and re.search("[0-9a-fA-F]{32}", line):
            break  # This is a node, and not a title.
    if not found:
        if not text.strip():
            raise UserError(f"{path} lists no nodes. It needs a header, and a row for each.")
        raise UserError(f"{path} needs a header above its nodes. The columns are {_KNOWN}.")
    # A title such as "Node" could pass for a header, so the one that looks most like it wins.
    return found[max(found)]


def _rows(path: Path, text: str, start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """From the line `start`, those that are not blank, each with the line that it starts on."""
    # Strict, or a quote left open would swallow the rows below it. That allows no space after one.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    lines = islice(io.StringIO(text), start - 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Is a quote left open?") from None


def _check_not_repeated(node: NewNode, line: int, first_lines: dict[str, int]) -> None:
    own = [f'name "{node.name}"']
    if node.node_id is not None:
        own.append(f"id {format_node_id(node.node_id)}")
    for what in own:
        if first_lines.setdefault(what, line) != line:
            raise UserError(f"The {what} is in the list twice: on line {first_lines[what]} too.")


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def _header(cells: list[str]) -> list[str | None]:
    names = [_column_name(cell) for cell in cells]
    columns = [_COLUMNS.get(name) for name in names]
    if "name" not in columns:
        raise UserError(f"The header has no column for the name. The columns are {_KNOWN}.")
    for number, (name, column) in enumerate(zip(names, columns, strict=True), 1):
        if name and column is None and name not in _NOTES:
            shown = quoted(cells[number - 1]) if len(name) < 20 else number
            raise UserError(f"Column {shown} is not known. The columns are {_KNOWN}.")
        if column and columns.count(column) > 1:
            raise UserError(f"There are two columns for {column}.")
    return [column or name or None for name, column in zip(names, columns, strict=True)]


def _node(header: list[str | None], cells: list[str], origin: str) -> NewNode:
    given = {}
    for number, cell in enumerate(cells):
        column = header[number] if number < len(header) else None
        if cell and column is None:
            raise UserError(f"Cell {number + 1} has no header. Quote a cell that holds a comma.")
        given[column] = cell
    notes = (as_one_line(c) for column, c in zip(header, cells, strict=False) if column in _NOTES)
    return NewNode(
        _name(given.get("name", "")),
        parse_key(given["key"]) if given.get("key") else None,
        parse_node_id(given["id"]) if given.get("id") else None,
        _number(given, "key_bits", 128),
        _number(given, "tag_length", 16),
        origin=origin,
        forward_secret=_is_yes(given.get("forward_secret", "")),
        note="; ".join(filter(None, notes)),
    )


def _name(cell: str) -> str:
    if "\n" in cell:
        raise UserError("The name runs over several lines. Is a quote left open?")
    try:
        parse_key(cell)
    except UserError:
        pass
    else:
        if re.search(r"[0-9a-fA-F]{32}|[:={]", cell):
            raise UserError("The name looks like a key. Are the columns swapped?")
    # With the wrong delimiter, a key would be in this cell too.
    if len(cell) > 24 and re.search(f"[{_DELIMITERS}]", cell):
        raise UserError("The row is not split into cells as the header is.")
    return check_node_name(cell)


def _is_yes(cell: str) -> bool:
    if not (_YES.fullmatch(cell) or _NO.fullmatch(cell)):
        raise UserError("forward_secret must be yes or no.")
    return bool(_YES.fullmatch(cell))


def _number(given: dict[str | None, str], column: str, default: int) -> int:
    cell = given.get(column) or str(default)
    # A spreadsheet writes a number as its cell is formatted: 128, 128,00 or 1.28E+02.
    if re.fullmatch(r"[0-9]{1,4}([.,][0-9]+)?([eE]\+?0?[0-2])?", cell):
        number = Decimal(cell.replace(",", "."))
        if number == int(number):
            return int(number)
    raise UserError(f"{column} must be a number such as {default}.")
