"""A list of words or phrases, one on each line, each with a count or without."""

import re
from pathlib import Path

from rnn_nlp.data.tables import HEADER_REACH, read_tables
from rnn_nlp.data.text import all_lines, extension
from rnn_nlp.errors import InputError

_LONGEST_LINE = 1000
_THOUSANDS = r"[1-9]\d{0,2}(?:[,.'’ ]\d{3}){1,5}"
_ENTRY = re.compile(
    rf"""(?x) "? (?P<entry>.*?) "?
    (?: \ ?[\ ,;|]\ ? "? (?: (?P<whole>{_THOUSANDS}) | (?P<count>\d{{1,18}}(?:[.,]\d+)?) ) "? )?"""
)
_HEADER = re.compile(r"(?i)\W*(?:word|phrase|term|token)s?\W+(?:count|freq|frequency)\W*")


def read_word_list(path: Path, encoding: str | None) -> dict[str, float]:
    """Each entry's count, which is 1 where none is given."""
    if extension(path) == ".xlsx":
        lines = ["\t".join(cells) for _, cells in next(read_tables([str(path)], None)).every_row]
    else:
        lines = all_lines(path, encoding)
    first = next((at + 1 for at, line in enumerate(lines[:HEADER_REACH]) if _is_top(line)), 0)
    counts: dict[str, float] = {}
    for number, line in enumerate(lines[first:], first + 1):
        if len(line) > _LONGEST_LINE:
            raise InputError("this entry is too long", "Put one on each line", path, number)
        found = _ENTRY.fullmatch(" ".join(line.split()).strip(",;| "))
        if found and (entry := found["entry"].strip()) and not _is_top(line):
            whole = re.sub(r"\D", "", found["whole"] or "")
            count = whole or (found["count"] or "1").replace(",", ".")
            counts[entry] = float(count) or 1
    return counts


def _is_top(line: str) -> bool:
    """A header, or Excel's note of its separator. What stands above either is a title."""
    return len(line) < 100 and bool(_HEADER.fullmatch(line) or re.fullmatch("sep=.", line))
