"""A table written back with new columns, in such a way that no text becomes a formula."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from rnn_nlp.data.tables import JSON_LINES, Table

Cells = Sequence[str | float | None]

_NUMBER = re.compile(r"\s*[-+]?(\d+([.,]\d+)*|[.,]\d+)([eE][-+]?\d+)?%?\s*")
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|\t")


def write_with_columns(
    table: Table, titles: Sequence[str], added: Iterable[Cells], kind: str, out: IO[bytes]
) -> None:
    """`added` has the new cells of each row of the body. `kind` is the format's extension."""
    titles = [_unused(title, table.header or ()) for title in titles]
    if kind == ".xlsx":
        # A zip file is written with seeks, which a pipe or gzip would refuse.
        _workbook(table, titles, added).save(content := io.BytesIO())
        out.write(content.getbuffer())
        return
    if kind in JSON_LINES:
        out.writelines(map(str.encode, _json_lines(table, titles, added)))
        return
    separator = "\t" if kind == ".tsv" else table.separator or ","
    if kind == ".csv" and separator == "\t" and not table.name.lower().endswith(".csv"):
        separator = ","
    worded = _columns_with_words(table)
    text = codecs.getwriter("utf-8-sig" if table.has_mark else "utf-8")(out)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [_inert(cell, at not in worded, separator) for at, cell in enumerate(cells)]
        for cells in _rows(table, titles, added)
    )


def _unused(title: str, taken: Sequence[str]) -> str:
    while title.casefold() in map(str.casefold, taken):
        title += "_new"
    return title


def _width(table: Table) -> int:
    return max(len(table.header or ()), max((len(cells) for _, cells in table.rows), default=0))


def _rows(table: Table, titles: Sequence[str], added: Iterable[Cells]) -> Iterator[Cells]:
    """Every row that was read, with the titles above the header and the blank ones."""
    width, body = _width(table), table.body()

    def extended(cells: list[str], new: Cells) -> Cells:
        return [*cells[:width], *[""] * (width - len(cells)), *new] if new else cells

    if table.header and table.header_number is None:
        yield [*table.header, *titles]
    for number, cells in table.every_row[: len(table.every_row) - len(body)]:
        yield extended(cells, titles if number == table.header_number else ())
    for (_, cells), new in zip(body, added, strict=True):
        yield extended(cells, new)


def _columns_with_words(table: Table) -> set[int]:
    found: set[int] = set()
    for _, cells in table.rows:
        for at, cell in enumerate(cells):
            if at not in found and cell and not _NUMBER.fullmatch(cell):
                found.add(at)
    return found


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


def _json_lines(table: Table, titles: Sequence[str], added: Iterable[Cells]) -> Iterator[str]:
    names = [
        *(table.header or ()),
        *map(str, range(len(table.header or ()) + 1, _width(table) + 1)),
    ]
    for (number, cells), new in zip(table.body(), added, strict=True):
        record = (
            table.records[number - 1] if table.records else dict(zip(names, cells, strict=False))
        )
        yield json.dumps(record | dict(zip(titles, new, strict=True)), ensure_ascii=False) + "\n"


def _workbook(table: Table, titles: Sequence[str], added: Iterable[Cells]) -> Any:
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
        sheet = workbook[table.sheet]
        # Not the table's width: a formula that was never calculated reads as blank there.
        column = 1 + max(cell.column for cell in sheet._cells.values() if cell.value is not None)
        if table.header_number:
            put(table.header_number, column, titles)
        for (number, _), new in zip(table.body(), added, strict=True):
            put(number, column, new)
    else:
        workbook = openpyxl.Workbook()
        sheet = workbook.active
        for at, cells in enumerate(_rows(table, titles, added), 1):
            put(at, 1, cells)
    return workbook
