"""Texts with a label each: from tables, fastText lines, or a folder for each label."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rnn_nlp.data import tfds
from rnn_nlp.data.corpus import Corpus
from rnn_nlp.data.labels import merged_spellings
from rnn_nlp.data.passages import TEXT_EXTENSIONS
from rnn_nlp.data.tables import TABLE_EXTENSIONS, Table, read_tables
from rnn_nlp.data.text import all_lines, extension, find_files, read_lines
from rnn_nlp.data.text_columns import find_columns
from rnn_nlp.errors import InputError

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.IGNORECASE)


class Labelled(NamedTuple):
    text: str
    label: str
    # Each label's probability, where a model did the labelling.
    shares: dict[str, float] | None = None


def read_labelled(
    sources: Sequence[str], encoding: str | None, columns: tuple[str | None, str | None]
) -> Corpus[Labelled]:
    corpus: Corpus[Labelled] = Corpus([])
    rows = []
    for text, label in (row for one in sources for row in _rows(one, encoding, columns, corpus)):
        if text.strip() and label.strip():
            rows.append((text, label))
        else:
            reason = "no label" if text.strip() else "no text" if label.strip() else "blank"
            corpus.skipped[reason] += 1
    usual = merged_spellings((label for _, label in rows), corpus.notes)
    corpus.examples = [Labelled(text.strip(), usual[label]) for text, label in rows]
    return corpus


def _rows(
    source: str,
    encoding: str | None,
    columns: tuple[str | None, str | None],
    corpus: Corpus[Labelled],
) -> Iterator[tuple[str, str]]:
    if source.startswith(tfds.PREFIX):
        yield from _table_rows(next(read_tables([source], None)), columns, corpus)
        return
    files, root = find_files([source], TABLE_EXTENSIONS | TEXT_EXTENSIONS), Path(source)
    documents = [file for file in files if root.is_dir() and file.parent != root]
    if documents and all(extension(file) in TEXT_EXTENSIONS for file in documents):
        corpus.files[source] = f"a folder for each label, with {len(documents):,} files"
        if outside := len(files) - len(documents):
            corpus.skipped["file outside the labels' folders"] += outside
        for file in documents:
            yield "\n".join(read_lines(file, encoding)), file.relative_to(root).parts[0]
        return
    for file in files:
        if _is_fasttext(file, encoding):
            corpus.files[str(file)] = "fastText lines"
            yield from _fasttext_rows(file, encoding)
        else:
            yield from _table_rows(next(read_tables([str(file)], encoding)), columns, corpus)


def _table_rows(
    table: Table, columns: tuple[str | None, str | None], corpus: Corpus[Labelled]
) -> Iterator[tuple[str, str]]:
    chosen = [at or 0 for at in find_columns(table, *columns, needs_label=True)]
    text, label = map(table.title, chosen)
    corpus.files[table.name] = f"{table.format}; text in column {text}, label in column {label}"
    corpus.skipped += table.skipped
    for _, cells in table.rows:
        found = [cells[at] if at < len(cells) else "" for at in chosen]
        yield found[0], found[1]


def _is_fasttext(path: Path, encoding: str | None) -> bool:
    if extension(path) in (".xlsx", ".jsonl", ".json") or not path.is_file():
        return False
    first = itertools.islice(filter(str.strip, read_lines(path, encoding)), 5)
    return any(map(_FASTTEXT_LABEL.search, first))


def _fasttext_rows(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(all_lines(path, encoding), 1):
        labels = set(_FASTTEXT_LABEL.findall(line))
        if len(labels) > 1:
            raise InputError("this line has several labels", "Give each text one", path, number)
        yield _FASTTEXT_LABEL.sub("", line), "".join(labels)
