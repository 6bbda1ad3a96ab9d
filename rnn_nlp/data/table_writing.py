"""A table written back with new columns, in such a way that no text becomes a formula."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rnn_nlp.data.tables import JSON_LINES, Table

# For each row's number, its new cells.
Added = Mapping[int, Sequence[str | float | None]]

_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d+)*|[.,]\d+)([eE][-+]?\d+)?%?\s*")
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|\t")


def with_columns(table: Table, titles: Sequence[str], added: Added, kind: str) -> bytes:
    """The file's content. `kind` is the extension of the format to write."""
    titles = [_unused(title, table.header or ()) for title in titles]
    if kind == ".xlsx":
        return _workbook(table, titles, added)
    if kind in JSON_LINES:
        return "".join(_json_lines(table, titles, added)).encode()
    separator = "\t" if kind == ".tsv" else table.separator or ","
    if kind == ".csv" and separator == "\t" and not table.name.lower().endswith(".csv"):
        separator = ","
    rows = list(_rows(table, titles, added))
    numeric = _numeric_columns([cells for number, cells in rows if number in added])
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [_inert(cell, at in numeric, separator) for at, cell in enumerate(cells)]
        for number, cells in rows
    )
    return text.getvalue().encode("utf-8-sig" if table.has_mark else "utf-8")


def _unused(title: str, taken: Sequence[str]) -> str:
    while title.casefold() in map(str.casefold, taken):
        title += "_new"
    return title


def _width(table: Table) -> int:
    return max([len(table.header or ()), *(len(cells) for _, cells in table.rows)])


def _rows(table: Table, titles: Sequence[str], added: Added) -> Iterator[tuple[int, list[Any]]]:
    """Every row that was read, with the titles above the header and the blank ones."""
    width = _width(table)
    if table.header and table.header_number is None:
        yield 0, [*table.header, *titles]
    for number, cells in table.every_row:
        new = titles if number == table.header_number else added.get(number, ())
        yield number, [*cells, *[""] * (width - len(cells)), *new] if new else list(cells)


def _numeric_columns(rows: Sequence[Sequence[Any]]) -> set[int]:
    return {
        at
        for at, cells in enumerate(zip(*rows, strict=False))
        if all(not isinstance(cell, str) or not cell or _NUMBER.fullmatch(cell) for cell in cells)
    }


def _inert(cell: str | float | None, is_numeric: bool, separator: str) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        # Where semicolons separate cells, a spreadsheet expects a decimal comma.
        return f"{cell:.4f}".replace(".", "," if separator == ";" else ".")
    # The csv module leaves a lone CR unquoted, and a spreadsheet would start a row there.
    cell = cell.replace("\r\n", "\n").replace("\r", " ")
    is_number = is_numeric and _NUMBER.fullmatch(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not is_number else cell


def _json_lines(table: Table, titles: Sequence[str], added: Added) -> Iterator[str]:
    names = [
        *(table.header or ()),
        *map(str, range(len(table.header or ()) + 1, _width(table) + 1)),
    ]
    first = table.header_number or 0
    for number, cells in table.every_row:
        if number > first:
            record = table.records.get(number, dict(zip(names, cells, strict=False)))
            new = dict(zip(titles, added.get(number, ()), strict=False))
            yield json.dumps(record | new, ensure_ascii=False) + "\n"


def _workbook(table: Table, titles: Sequence[str], added: Added) -> bytes:
    """A workbook that was read keeps its other sheets, its types and its formatting."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def put(row: int, column: int, values: Sequence[Any]) -> None:
        for at, value in enumerate(values, column):
            if isinstance(value, str):
                sheet.cell(row, at, ILLEGAL_CHARACTERS_RE.sub(" ", value)).data_type = "s"
            else:
                sheet.cell(row, at, value)

    if table.sheet:
        workbook = openpyxl.load_workbook(Path(table.name))
        sheet, column = workbook[table.sheet], _width(table) + 1
        for number, cells in [(table.header_number, titles), *added.items()]:
            if number:
                put(number, column, cells)
    else:
        workbook = openpyxl.Workbook()
        sheet = workbook.active
        for at, (_, cells) in enumerate(_rows(table, titles, added), 1):
            put(at, 1, cells)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
