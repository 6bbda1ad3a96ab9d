"""Tables of any format as rows of text."""

import bisect
import codecs
import contextlib
import io
import itertools
import json
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnn_nlp.data import delimited, tfds
from rnn_nlp.data.delimited import Row
from rnn_nlp.data.spool import Spool
from rnn_nlp.data.text import MOST_BYTES, all_lines, extension, find_files
from rnn_nlp.errors import InputError

JSON_LINES = {".jsonl", ".ndjson", ".json"}
TABLE_EXTENSIONS = {".csv", ".tsv", ".txt", ".xlsx", *JSON_LINES}
# How many rows from the top a header is looked for.
HEADER_REACH = 10
_MOST_CELLS = 50_000_000


@dataclass
class Table:
    """The rows that hold something. `header` is None where the first row may be either."""

    name: str
    format: str
    rows: Sequence[Row]
    header: list[str] | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    # What it takes to write the table back as it was.
    header_number: int | None = None
    separator: str | None = None
    has_mark: bool = False
    sheet: str | None = None
    records: Sequence[dict[str, Any]] = ()

    def __post_init__(self) -> None:
        self.every_row = self.rows
        filled = Spool(row for row in self.rows if "".join(row[1]).strip())
        self.skipped["blank"] += len(self.rows) - len(filled)
        self.rows = filled

    def drop_titles(self, count: int) -> None:
        self.rows = self.rows[count:]
        self.skipped["title"] += count

    def take_header(self, at: int) -> None:
        """Make row `at` the header; what stands above it is a title."""
        self.drop_titles(at)
        (self.header_number, cells), self.rows = self.rows[0], self.rows[1:]
        self.header = [cell.strip() for cell in cells]

    def body(self) -> Sequence[Row]:
        """The rows below the header and any titles, the blank ones included."""
        first = (self.header_number or 0) + 1 if self.header or not self.rows else self.rows[0][0]
        return self.every_row[bisect.bisect_left(self.every_row, first, key=lambda row: row[0]) :]

    def title(self, column: int) -> str:
        """How a message names the column."""
        return (
            repr(self.header[column])
            if column < len(self.header or ()) and self.header
            else str(column + 1)
        )

    def require_whole_cells(self) -> None:
        """Extra cells are ignored after tabs. After commas they mean that a text was cut up."""
        if self.separator in (None, "\t"):
            return
        widths = Counter(len(cells) for _, cells in self.rows)
        usual = len(self.header or ()) or widths.most_common(1)[0][0]
        for number, cells in self.rows:
            if any(map(str.strip, cells[usual:])):
                cause = f"expected {usual} columns ({self.format}), found {len(cells)}"
                raise InputError(
                    cause, "Put quotes around a text that holds one", self.name, number
                )

    def column(self, name: str) -> int:
        """The index of the column with this name, in any letter case, or this number from 1."""
        names = [title.casefold() for title in self.header or ()]
        if name.strip().casefold() in names:
            return names.index(name.strip().casefold())
        width = max((len(cells) for _, cells in self.rows), default=0)
        if name.isdecimal() and 1 <= int(name) <= width:
            return int(name) - 1
        choices = ", ".join(self.header or map(str, range(1, width + 1)))
        raise InputError(f"there is no column {name!r}", f"Choose from: {choices}", self.name)


def read_tables(sources: Sequence[str], encoding: str | None) -> Iterator[Table]:
    """A table for each file, each file of a folder, and each `tfds:` name."""
    for source in sources:
        if source.startswith(tfds.PREFIX):
            yield _from_records(source, "TFDS", Spool(tfds.read_records(source)))
        else:
            for path in find_files([source], TABLE_EXTENSIONS):
                yield _read_file(path, encoding)


def _read_file(path: Path, encoding: str | None) -> Table:
    if extension(path) == ".xlsx":
        return _read_workbook(path)
    lines = all_lines(path, encoding)
    if extension(path) in JSON_LINES:
        return _from_records(str(path), "JSON Lines", Spool(json_records(lines, path)))
    separator, rows = delimited.split_rows(lines, path)
    form = f"split at {delimited.SEPARATORS.get(separator, separator)}"
    # Excel needs the byte-order mark to read UTF-8, so a table that had one keeps it.
    with path.open("rb") if path.is_file() else io.BytesIO() as file:
        has_mark = bool(encoding) or file.read(3) == codecs.BOM_UTF8
    return Table(str(path), form, rows, separator=separator, has_mark=has_mark)


def json_records(lines: Sequence[str], path: Path) -> Iterator[dict[str, Any]]:
    """Each line's object, which is empty for a blank one; or those of a file that is one array."""
    if next(filter(str.strip, lines), "").lstrip().startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            lines = list(map(json.dumps, json.loads("\n".join(lines))))
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line) if line.strip() else {}
            if not isinstance(record, dict):
                raise ValueError(f"found {type(record).__name__}")
            json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            cause = f"this line is not a JSON object ({error})"
            raise InputError(cause, "Write one {...} on each line", path, number) from None
        yield record


def _from_records(name: str, form: str, records: Sequence[dict[str, Any]]) -> Table:
    flat = Spool(dict(_leaves(record)) for record in records)
    # The fullest record sets the order, which a first record without some key would upset.
    fullest_first = sorted(dict.fromkeys(map(tuple, flat)), key=len, reverse=True)
    header = list(dict.fromkeys(itertools.chain.from_iterable(fullest_first)))
    _require_few_cells(len(flat), len(header), name)
    cells = ([_as_text(record.get(key)) for key in header] for record in flat)
    return Table(name, form, Spool(enumerate(cells, 1)), header, records=records)


def _leaves(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """`{"translation": {"en": ...}}` has the column `en`, unless that name is taken."""
    nested = [value for value in record.values() if isinstance(value, dict)]
    uses = Counter(itertools.chain(record, *nested))
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((k if uses[k] == 1 else f"{key}.{k}", v) for k, v in value.items())
        else:
            yield key.strip().casefold(), value


def _read_workbook(path: Path) -> Table:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise InputError(f"this unpacks to over {MOST_BYTES:,} bytes", "Split it", path)
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            tables = [_read_sheet(sheet, path) for sheet in workbook.worksheets]
        longest = max(tables, key=lambda table: len(table.rows))
    except InputError:
        raise
    except Exception as error:  # Openpyxl hands on whatever a damaged part makes its parsers raise.
        cause = f"this is not an Excel workbook ({error})"
        raise InputError(cause, "Save it again as .xlsx or .csv", path) from None
    longest.skipped["on another sheet"] = sum(len(t.rows) for t in tables if t is not longest)
    return longest


def _read_sheet(sheet: Any, path: Path) -> Table:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut rows off.
    cells, width = [], 0
    for row in sheet.iter_rows(values_only=True):
        # Formatting alone can reach to the last column.
        end = next((at for at in range(len(row), 0, -1) if row[at - 1] is not None), 0)
        cells.append(list(map(_as_text, row[:end])))
        width = max(width, end, 1)
        _require_few_cells(len(cells), width, str(path))
    rows = [(at, row + [""] * (width - len(row))) for at, row in enumerate(cells, 1)]
    return Table(str(path), f"sheet {sheet.title}", rows, sheet=sheet.title)


def _require_few_cells(rows: int, columns: int, name: str) -> None:
    if rows * columns > _MOST_CELLS:
        cause = f"{rows:,} rows of {columns:,} columns are more than {_MOST_CELLS:,} cells"
        raise InputError(cause, "Remove the columns that are not needed", name)


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)
