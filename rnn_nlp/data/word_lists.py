"""A list of words or phrases, one on each line, each with a count or without."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnn_nlp.data.tables import HEADER_REACH, read_tables
from rnn_nlp.data.text import all_lines, extension
from rnn_nlp.errors import InputError

_LONGEST_LINE = 1000
_WORD_TITLES = {"word", "words", "phrase", "term", "token"}
_COUNT_TITLES = {"count", "counts", "freq", "frequency"}
_TOTAL_TITLES = {"total", "grand total", "sum"}
# Markdown's fences and headings, and comments.
_NO_ENTRY = re.compile(r"```|~~~|#+(?: |$)")
_BULLET = re.compile(r"^(?:[-*+•–]|\d{1,6}[.)])\s+")
_THOUSANDS = r"[1-9]\d{0,2}(?:[,.'’ ]\d{3}){1,5}"
_COUNT = rf"{_THOUSANDS}|\d{{1,18}}(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?"
_ENTRY_FIRST = re.compile(rf'"?(?P<entry>.*?)"?(?: ?[ ,;|] ?"?(?P<count>{_COUNT})"?)?')
# As `uniq -c` writes it.
_COUNT_FIRST = re.compile(r'(?P<count>\d{1,18}) ?[ ,;|] ?"?(?P<entry>\D.*?)"?')


def read_word_list(path: Path, encoding: str | None) -> dict[str, float]:
    """Each entry's count, which is 1 where none is given."""
    lines: Sequence[str]
    if extension(path) == ".xlsx":
        lines = ["\t".join(cells) for _, cells in next(read_tables([str(path)], None)).every_row]
    else:
        lines = all_lines(path, encoding)
    for number, line in enumerate(lines, 1):
        if len(line) > _LONGEST_LINE:
            raise InputError("this entry is too long", "Put one on each line", path, number)
    has_header = any(_is_header(re.split(r'[\t,;|"]', line)) for line in lines[:HEADER_REACH])
    entries = _by_titles(path, encoding) if has_header else _by_lines(lines, path)
    counted = [
        (entry.strip(), _number(count))
        for entry, count in entries
        if entry.strip() and not _NO_ENTRY.match(entry)
    ]
    return dict(counted[:-1] if _ends_with_total(counted) else counted)


def _ends_with_total(counted: Sequence[tuple[str, float]]) -> bool:
    """Only its count tells a spreadsheet's total from the word `total`."""
    if len(counted) < 3 or counted[-1][0].rstrip(":").casefold() not in _TOTAL_TITLES:
        return False
    return math.isclose(counted[-1][1], sum(count for _, count in counted[:-1]), rel_tol=1e-3)


def _is_header(cells: Sequence[str]) -> bool:
    titles = {cell.strip().casefold() for cell in cells}
    return bool(titles & _WORD_TITLES and titles & _COUNT_TITLES)


def _by_titles(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    table = next(read_tables([str(path)], encoding))
    at = next((at for at, (_, cells) in enumerate(table.rows) if _is_header(cells)), None)
    if at is None:
        raise InputError("the header is split unlike the rows", "Use one separator", path)
    table.take_header(at)
    table.require_whole_cells()
    titles = [title.casefold() for title in table.header or ()]
    columns = [[t in names for t in titles].index(True) for names in (_WORD_TITLES, _COUNT_TITLES)]
    for number, cells in table.rows:
        entry, count = (" ".join("".join(cells[at : at + 1]).split()) for at in columns)
        if count and not re.fullmatch(_COUNT, count):
            raise InputError(f"{count!r} is no count", "Correct it, or leave it out", path, number)
        yield entry, count


def _by_lines(lines: Sequence[str], path: Path) -> list[tuple[str, str]]:
    bare = (_BULLET.sub("", line.strip()).replace("\t", ";") for line in lines)
    spaced = (" ".join(line.split()).strip(",;| ") for line in bare)
    lines = [line for line in spaced if line and not _NO_ENTRY.match(line)]
    is_turned = len(lines) > 2 and all(map(_COUNT_FIRST.fullmatch, lines))
    matches = filter(None, map((_COUNT_FIRST if is_turned else _ENTRY_FIRST).fullmatch, lines))
    entries = [(found["entry"].strip(",;| "), found["count"] or "") for found in matches]
    # A phrase may hold a comma. Where most do, they are several entries, or untitled columns.
    divided = [entry for entry, _ in entries if re.search("[,;|]", entry)]
    if 2 * len(divided) >= len(entries) > 0:
        remedy = "Put one entry on each line, or title the columns `word` and `count`"
        raise InputError(f"{divided[0][:40]!r} looks like several entries", remedy, path)
    return entries


def _number(count: str) -> float:
    whole = re.sub(r"\D", "", count) if re.fullmatch(_THOUSANDS, count) else ""
    return float(whole or count.replace(",", ".") or 1) or 1
