"""Files with a token on each line: CoNLL columns, CoNLL-U, and the same in a spreadsheet."""

import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rnn_nlp.data.delimited import Row
from rnn_nlp.data.spool import Spool
from rnn_nlp.data.tables import HEADER_REACH, Table, read_tables
from rnn_nlp.data.text import all_lines, extension
from rnn_nlp.errors import InputError

CONLL_EXTENSIONS = {".conll", ".conllu", ".bio", ".iob", ".iob2", ".bioes"}
CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
UPOS, XPOS, MISC = 3, 4, 9
# In CoNLL-U, an entity's tag is this attribute of the last column.
ENTITY = re.compile(r"(?:^|\|)(?:NER?|name)=([^|]*)")

_COMMENT = re.compile(r"#\s*[\w.:-]+\s*=(\s|$)|# (newdoc|newpar)\b")
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")
_TOKEN_TITLES = {"token", "tokens", "word", "words", "form"}
_TAG_TITLES = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "upos", "pos")


@dataclass
class TokenFile:
    """Every line of the file in cells, and those that are the tokens of each sentence."""

    table: Table
    separator: str
    sentences: Sequence[list[Row]]
    is_conllu: bool
    token_column: int

    def column(self, column: int) -> Iterator[list[str]]:
        return ([cells[column].strip() for _, cells in rows] for rows in self.sentences)

    def width(self) -> int:
        return len(self.sentences[0][0][1])

    def tag_column(self, name: str | None) -> int:
        """The named one; or else UPOS in CoNLL-U, and elsewhere the last."""
        if name:
            return MISC if self.is_conllu and name.casefold() == "ner" else self.table.column(name)
        if self.is_conllu:
            return UPOS
        titles = [title.casefold() for title in self.table.header or ()]
        return next((titles.index(t) for t in _TAG_TITLES if t in titles), self.width() - 1)

    def spaces(self) -> list[list[bool]] | None:
        """Whether a space follows each token, where the file tells."""
        if not self.is_conllu:
            return None
        found = {n: "SpaceAfter=No" not in c[MISC] for rows in self.sentences for n, c in rows}
        rows = self.table.rows
        for at, (_, cells) in enumerate(rows):
            if span := re.fullmatch(r"(\d+)-(\d+)", cells[0]):
                words = rows[at + 1 : at + 2 + int(span[2]) - int(span[1])]
                if "".join(word[1] for _, word in words if word[1:]) == "".join(cells[1:2]):
                    found |= {number: False for number, _ in words}
                found |= {n: "SpaceAfter=No" not in cells[-1] for n, _ in words[-1:]}
        return [[found[number] for number, _ in rows] for rows in self.sentences]


def read_token_file(path: Path, encoding: str | None) -> TokenFile:
    table, separator = _cells(path, encoding)
    rows: Sequence[Row] = Spool(
        row
        for row in table.rows
        if row[1][0][:1] != "#" or not _COMMENT.match(separator.join(row[1]))
    )
    widths = Counter(len(cells) for _, cells in rows if not cells[0].startswith("#"))
    width = max(
        widths, key=lambda size: (widths[size], size), default=len(rows[0][1]) if rows else 0
    )
    is_conllu = width == len(CONLLU_COLUMNS) and any(c[0] == "1" for _, c in rows[:HEADER_REACH])
    # In plain columns, `#` may be a token. It is one if its line has as many cells as the others.
    kept = (r for r in rows if r[1][0][:1] != "#" or (len(r[1]) == width and not is_conllu))
    top = list(itertools.islice(kept, HEADER_REACH))
    body = itertools.chain(top[_top_rows(table, top, width) :], kept)
    if is_conllu:
        table.header, table.format = CONLLU_COLUMNS, "CoNLL-U"
    sentences = Spool(_sentences(table, body, width, is_conllu))
    if not sentences:
        raise InputError("there are no tokens here", "Put a token and its tag on each line", path)
    return TokenFile(table, separator, sentences, is_conllu, _token_column(table, sentences))


def _cells(path: Path, encoding: str | None) -> tuple[Table, str]:
    if extension(path) in (".csv", ".xlsx"):
        table = next(read_tables([str(path)], encoding))
        return table, "\t"
    lines = all_lines(path, encoding)
    has_tab = Counter("\t" in line.strip() for line in lines if line.strip() and line[0] != "#")
    separator = "\t" if has_tab[True] > has_tab[False] else " "
    split = re.compile("\t+" if separator == "\t" else "[ \t]+").split
    rows = Spool((at, split(line.strip(" \t"))) for at, line in enumerate(lines, 1))
    return Table(str(path), "columns", rows, separator=separator), separator


def _top_rows(table: Table, rows: Sequence[Row], width: int) -> int:
    """How many rows are a header, or a title above it."""
    for at, (number, cells) in enumerate(rows[:HEADER_REACH]):
        titles = [cell.strip().casefold() for cell in cells]
        if _TOKEN_TITLES.intersection(titles) and set(_TAG_TITLES).intersection(titles):
            if len(cells) != width:
                cause = f"the header has {len(cells)} columns, but the rows have {width}"
                raise InputError(cause, "Fill in every column", table.name, number)
            table.header, table.header_number = [cell.strip() for cell in cells], number
            table.skipped["title"] += at
            return at + 1
        if sum(map(bool, titles)) == width:
            break
    return 0


def _sentences(
    table: Table, rows: Iterable[Row], width: int, is_conllu: bool
) -> Iterator[list[Row]]:
    titles = [title.casefold() for title in table.header or ()]
    group = next((at for at, title in enumerate(titles) if title.startswith("sent")), None)
    sentence: list[Row] = []
    blanks: Iterator[Row] = ((n, []) for n, cells in table.every_row if not "".join(cells).strip())
    name = ""
    for number, cells in heapq.merge(rows, blanks):
        is_marker = bool(cells) and cells[0].upper() == "-DOCSTART-"
        table.skipped["-DOCSTART- marker"] += is_marker
        if cells and not is_marker:
            _require_cells(table, number, cells, width, is_conllu)
        # A spreadsheet may number its sentences, in place of blank rows between them.
        is_next = bool(cells) and group is not None and cells[group] not in ("", name)
        if sentence and (not cells or is_marker or is_next or (is_conllu and cells[0] == "1")):
            yield sentence
            sentence = []
        if is_next and group is not None:
            name = cells[group]
        if cells and not is_marker and (not is_conllu or cells[0].isdecimal()):
            sentence.append((number, cells))
    if sentence:
        yield sentence


def _require_cells(
    table: Table, number: int, cells: list[str], width: int, is_conllu: bool
) -> None:
    if len(cells) != width:
        cause = f"expected {width} columns, as on the other lines, but found {len(cells)}"
        remedy = "Put tabs between the columns, and a blank line between sentences"
        raise InputError(cause, remedy, table.name, number)
    if is_conllu and not _CONLLU_ID.fullmatch(cells[0]):
        raise InputError(f"{cells[0]!r} is no CoNLL-U id", "Correct it", table.name, number)


def _token_column(table: Table, sentences: Sequence[Sequence[Row]]) -> int:
    for at, title in enumerate(table.header or ()):
        if title.casefold() in _TOKEN_TITLES:
            return at
    rows = list(itertools.chain.from_iterable(sentences[:100]))
    return int(len(rows[0][1]) > 2 and all(cells[0].isdecimal() for _, cells in rows))
