"""CSV and TSV, with whichever separator and quoting they were saved with."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnn_nlp.data.spool import Spool
from rnn_nlp.data.text import LONGEST_LINE, extension
from rnn_nlp.errors import InputError

# A row's first line number, and its cells.
Row = tuple[int, list[str]]

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
# A spreadsheet quotes a cell whole, and doubles the quotes inside it.
# With both a tab and a line break inside, it would more likely be two stray quotes.
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"(?:(?:[^"\t]|"")*+|(?:[^"\n]|"")*+)"(?![^\t\n])')


def split_rows(lines: Sequence[str], path: Path) -> tuple[str, Sequence[Row]]:
    """The separator and the rows."""
    skipped = 0
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):
        separator, lines, skipped = declared[1], lines[1:], 1
    else:
        separator = _find_separator(lines, path)
    # In a plain TSV file a quote is text. It only quotes if every quote in the file does.
    if separator == "\t" and not _only_quotes_cells(lines):
        numbered = enumerate(lines, skipped + 1)
        return separator, Spool((at, line.split("\t")) for at, line in numbered)
    return separator, Spool(_quoted_rows(lines, separator, skipped, path))


def _only_quotes_cells(lines: Sequence[str]) -> bool:
    # The lines from one with a quote up to the one that makes the quotes even.
    pending: list[str] = []
    quotes = 0
    for line in lines:
        if pending or '"' in line:
            pending.append(line)
            quotes += line.count('"')
            if quotes % 2 == 0:
                if '"' in _QUOTED_CELL.sub("", "\n".join(pending)):
                    return False
                pending = []
    return not pending


def _quoted_rows(lines: Sequence[str], separator: str, skipped: int, path: Path) -> Iterator[Row]:
    number = skipped + 1
    try:
        for last_line, cells in _parse(lines, separator, strict=True):
            yield number, cells
            number = skipped + last_line + 1
    except csv.Error as error:
        remedy = 'Put the whole cell in quotes, and double each quote inside it ("")'
        raise InputError(
            f"a quote is not closed properly ({error})", remedy, path, number
        ) from None


def _parse(lines: Sequence[str], separator: str, *, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    # To the csv module a lone CR ends a row; to us it is white space in a cell.
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, strict=strict, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _find_separator(lines: Sequence[str], path: Path) -> str:
    """The one that splits the most rows into an equal number of cells."""
    sample = list(itertools.islice(filter(str.strip, lines), 500))
    with_tabs = sum("\t" in line for line in sample)
    if with_tabs and (extension(path) == ".tsv" or 2 * with_tabs > len(sample)):
        return "\t"

    def evenness(separator: str) -> float:
        rows = [cells for _, cells in _parse(sample, separator, strict=False)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0) / max(len(rows), 1)

    best = max(SEPARATORS, key=evenness)
    # Plain sentences hold commas too, so only a .csv file gets the benefit of the doubt.
    return best if evenness(best) >= (0 if extension(path) == ".csv" else 0.5) else "\t"
