"""Labelling a column of a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Self

from rnn_nlp.data.corpus import portions
from rnn_nlp.data.spool import Spool
from rnn_nlp.data.table_writing import write_with_columns
from rnn_nlp.data.tables import Table, read_tables
from rnn_nlp.data.text_columns import find_columns
from rnn_nlp.messages import say
from rnn_nlp.tasks.sentiment.predictor import Classification, Classifier

_MOST_PROBABILITY_COLUMNS = 10


class LabelledTable:
    """A table, and a result for each row below its header, the blank ones included."""

    def __init__(self, classifier: Classifier, table: Table, column: int, **options: Any) -> None:
        self._classifier, self._table, self._column = classifier, table, column
        self._options = options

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
        found, _ = find_columns(table, column, None, needs_label=False)
        return cls(classifier, table, found, **options)

    @classmethod
    def of_lines(cls, classifier: Classifier, lines: Iterable[str], **options: Any) -> Self:
        rows = Spool((at, [line]) for at, line in enumerate(lines, 1))
        return cls(classifier, Table("the text", "lines", rows, ["text"]), 0, **options)

    def results(self) -> Iterator[tuple[str, Classification]]:
        """Each row's text and result, as they are made."""
        rows, at, blank = self._table.body(), self._column, 0
        for texts in portions("".join(cells[at : at + 1]) for _, cells in rows):
            results = self._classifier.classify(texts, **self._options)
            blank += sum(result.label is None for result in results)
            yield from zip(texts, results, strict=True)
        without = f"; {blank:,} have no text, and so no label" if blank else ""
        say(f"Labelled column {self._table.title(at)} of {len(rows):,} rows{without}.")

    def write(self, kind: str, out: IO[bytes]) -> None:
        """The table with the new columns, in the format with this extension."""
        titles = list(_cells(*self._classifier.classify(["any text"], **self._options)))
        added = (list(map(_cells(result).get, titles)) for _, result in self.results())
        write_with_columns(self._table, titles, added, kind, out)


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
