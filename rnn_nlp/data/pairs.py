"""Texts with their translations, from tables or from line-aligned files."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rnn_nlp.data.corpus import Corpus
from rnn_nlp.data.tables import HEADER_REACH, Table, read_tables
from rnn_nlp.data.text import all_lines, find_files
from rnn_nlp.errors import InputError

Pair = tuple[str, str]

_SOURCE_NAMES = {"source", "src", "original", "input", "term", "from"}
_TARGET_NAMES = {"target", "tgt", "trg", "translation", "translated", "output", "to"}
_HEADER_LOCALES = ("en", "de", "es", "fr", "it", "nl", "pl", "pt", "ru", "ja", "zh")
_COLUMN_FLAGS = "Choose two with --source-column and --target-column"


def read_aligned(
    sources: Sequence[str], targets: Sequence[str], encoding: str | None
) -> Corpus[Pair]:
    """Line n of each source file is translated by line n of its target file."""
    files = find_files(sources, {".txt"}), find_files(targets, {".txt"})
    if len(files[0]) != len(files[1]):
        cause = f"there are {len(files[0])} source files but {len(files[1])} target files"
        raise InputError(cause, "Give one target file for each source file")
    pairs: list[Pair] = []
    corpus = Corpus(pairs)
    for source, target in zip(*files, strict=True):
        left, right = (list(all_lines(path, encoding)) for path in (source, target))
        longer = max(left, right, key=len)
        while len(left) != len(right) and not longer[-1].strip():
            longer.pop()
        if len(left) != len(right):
            cause = f"{source} has {len(left):,} lines but {target} has {len(right):,}"
            raise InputError(cause, "Each line needs its translation on the same line")
        pairs += _complete(zip(left, right, strict=True), corpus.skipped)
        corpus.files[str(source)] = f"line by line with {target}"
    return corpus


def read_pair_tables(
    sources: Sequence[str],
    encoding: str | None,
    columns: tuple[str | None, str | None] = (None, None),
) -> Corpus[Pair]:
    """Two columns of each table: the named ones, or else the first two that hold words."""
    pairs: list[Pair] = []
    corpus = Corpus(pairs)
    first_titles: tuple[str, ...] = ()
    for table in read_tables(sources, encoding):
        if table.header is None:
            _find_header(table, columns)
        if not table.rows:
            raise InputError("there are no rows here", "Give texts with translations", table.name)
        titles = [title.casefold() for title in table.header or ()]
        if first_titles and set(first_titles) <= set(titles):
            # Every file runs in the first one's direction, whatever the order of its columns.
            chosen = (titles.index(first_titles[0]), titles.index(first_titles[1]))
        else:
            chosen = _choose_columns(table, columns)
        if len({titles[at] for at in chosen if at < len(titles)}) == 2:
            first_titles = first_titles or tuple(titles[at] for at in chosen)
        _require_even_rows(table, max(chosen) + 1)
        corpus.skipped += table.skipped
        rows = ((cells[chosen[0]], cells[chosen[1]]) for _, cells in table.rows)
        pairs += _complete(rows, corpus.skipped)
        source, target = map(table.title, chosen)
        corpus.files[table.name] = f"{table.format}; from column {source} to column {target}"
    return corpus


def _complete(pairs: Iterable[Pair], skipped: Counter[str]) -> Iterable[Pair]:
    for source, target in pairs:
        # Any break inside a text is a space. No-break spaces are typography, and stay.
        left, right = (re.sub(r"[^\S\xa0\u202f]+", " ", text.strip()) for text in (source, target))
        if left and right:
            yield left, right
        else:
            skipped["one side blank" if left or right else "blank"] += 1


def _find_header(table: Table, columns: tuple[str | None, str | None]) -> None:
    """A header names languages or sides. Single cells above the first full row are titles."""
    named = {name.strip().casefold() for name in columns if name and not name.isdecimal()}
    for at, (_, cells) in enumerate(table.rows[:HEADER_REACH]):
        titles = [cell.strip().casefold() for cell in cells if cell.strip()]
        if named & set(titles) or sum(map(_names_a_side, set(titles))) >= 2:
            table.take_header(at)
            return
        if len(titles) >= 2:
            break
    widths = [len(cells) for _, cells in table.rows[:HEADER_REACH]]
    table.drop_titles(next((at for at, width in enumerate(widths) if width > 1), 0))


def _names_a_side(title: str) -> bool:
    """True for `target`, `de`, `en-US`, `Deutsch`, `source_text` and `English sentence`."""
    words = re.findall(r"[^\W_]+", re.sub(r"^(\w\w)[-_]\w\w$", r"\1", title))
    words = [word for word in words if word not in ("text", "sentence", "phrase", "word")] or words
    return (
        1 <= len(words) <= 2
        and not title.endswith((".", "!", "?"))
        and all(word in _side_names() for word in words)
    )


@functools.cache
def _side_names() -> frozenset[str]:
    from babel import Locale

    names = _SOURCE_NAMES | _TARGET_NAMES | {"text", "sentence", "eng", "deu", "fra", "spa", "jpn"}
    for locale in _HEADER_LOCALES:
        for code, name in Locale(locale).languages.items():
            if len(code) == 2:
                names |= {code, name.casefold()}
    return frozenset(names)


def _choose_columns(table: Table, columns: tuple[str | None, str | None]) -> tuple[int, int]:
    sample = [cells for _, cells in table.rows[:1000]]
    width = len(table.header or max(sample, key=len))
    if width < 2:
        remedy = "Put a tab between each text and its translation, or name its twin with --target"
        raise InputError("expected 2 columns, found 1", remedy, table.name, table.rows[0][0])
    titles = [title.casefold() for title in table.header or ()]
    candidates = [at for at, title in enumerate(titles) if _names_a_side(title)]
    if len(candidates) > 2:
        # These are codes of languages too, but beside two others they number the rows.
        candidates = [at for at in candidates if titles[at] not in ("id", "no")]
    if len(candidates) < 2:
        candidates = [at for at in range(width) if width == 2 or _holds_words(sample, at)]

    def side(name: str | None, usual: set[str]) -> int | None:
        if name:
            return table.column(name)
        known = [at for at, title in enumerate(titles) if usual & set(re.split(r"[\W_]", title))]
        return next((at for at in known if at in candidates), None)

    source, target = side(columns[0], _SOURCE_NAMES), side(columns[1], _TARGET_NAMES)
    if target is not None and not columns[1] and target == source:
        target = None
    if source is not None and not columns[0] and source == target:
        source = None
    free = [at for at in candidates if at not in (source, target)]
    missing = [source, target].count(None)
    if missing and (len(free) < missing or (table.header and len(free) > missing)):
        listed = ", ".join(table.header or map(str, range(1, width + 1)))
        raise InputError(
            f"it is unclear which columns to use ({listed})", _COLUMN_FLAGS, table.name
        )
    chosen = (free.pop(0) if source is None else source, free.pop(0) if target is None else target)
    if chosen[0] == chosen[1]:
        raise InputError("source and target are the same column", _COLUMN_FLAGS, table.name)
    return chosen


def _holds_words(rows: list[list[str]], column: int) -> bool:
    """False for a column that is mostly empty, or of numbers such as ids."""
    cells = [row[column] for row in rows if column < len(row)]
    return 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells)


def _require_even_rows(table: Table, needed: int) -> None:
    for number, cells in table.rows:
        if len(cells) < needed:
            cause = f"expected {needed} columns ({table.format}), found {len(cells)}"
            raise InputError(cause, "Separate the text and its translation", table.name, number)
    table.require_whole_cells()
