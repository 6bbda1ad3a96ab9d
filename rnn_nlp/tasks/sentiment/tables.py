"""Labelling a column of a table."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from rnn_nlp.data.table_writing import with_columns
from rnn_nlp.data.tables import Table, read_tables
from rnn_nlp.data.text_columns import find_columns
from rnn_nlp.messages import say
from rnn_nlp.tasks.sentiment.predictor import Classification, Classifier

_MOST_PROBABILITY_COLUMNS = 10


class LabelledTable:
    """A table, and a result for each row below its header, the blank ones included."""

    def __init__(self, classifier: Classifier, table: Table, column: int, **options: Any) -> None:
        self._table = table
        rows = table.body()
        self._numbers = [number for number, _ in rows]
        self.texts = [cells[column] if column < len(cells) else "" for _, cells in rows]
        self.results = classifier.classify(self.texts, **options)
        blank = sum(result.label is None for result in self.results)
        without = f"; {blank:,} have no text, and so no label" if blank else ""
        say(f"Labelled column {table.title(column)} of {len(rows):,} rows{without}.")

    @classmethod
    def of_file(
        cls,
        classifier: Classifier,
        path: Path,
        encoding: str | None,
        column: str | None,
        **options: Any,
    ) -> Self:
        table = next(read_tables([str(path)], encoding))
        return cls(
            classifier, table, find_columns(table, column, None, needs_label=False)[0], **options
        )

    @classmethod
    def of_lines(cls, classifier: Classifier, chunks: Iterable[list[str]], **options: Any) -> Self:
        rows = [(at, [line]) for at, line in enumerate(itertools.chain.from_iterable(chunks), 1)]
        return cls(classifier, Table("the text", "lines", rows, ["text"]), 0, **options)

    def content(self, kind: str) -> bytes:
        """The table with the new columns, in the format with this extension."""
        rows = list(map(_cells, self.results))
        titles = list(max(rows, key=len, default=()))
        added = {n: list(map(row.get, titles)) for n, row in zip(self._numbers, rows, strict=True)}
        return with_columns(self._table, titles, added, kind)


def reasons(result: Classification) -> str:
    return ", ".join(f"{one.text} {one.weight:+.1f}" for one in result.explanation or ())


def _cells(result: Classification) -> dict[str, str | float | None]:
    cells: dict[str, str | float | None] = {
        "predicted_label": result.label,
        "confidence": round(result.confidence, 4) or None,
    }
    if len(result.probabilities) <= _MOST_PROBABILITY_COLUMNS:
        cells |= {f"p_{label}": round(share, 4) for label, share in result.probabilities.items()}
    return cells if result.explanation is None else cells | {"explanation": reasons(result)}
