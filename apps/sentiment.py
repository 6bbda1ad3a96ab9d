"""Label texts by their sentiment, or train a classifier for any labels.

Example: `python -m apps.sentiment "Not bad at all."`
"""

import itertools
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from rnn_nlp.cli import verbs
from rnn_nlp.cli.command import Json, new_app, run, show, to_json
from rnn_nlp.cli.output import require_not_an_input
from rnn_nlp.cli.streams import Streams
from rnn_nlp.data.tables import TABLE_EXTENSIONS
from rnn_nlp.data.text import extension
from rnn_nlp.errors import InputError
from rnn_nlp.messages import printable
from rnn_nlp.tasks.sentiment.metrics import plot_confusion
from rnn_nlp.tasks.sentiment.predictor import Classification, Classifier
from rnn_nlp.tasks.sentiment.settings import LabelReading, SentimentOptions
from rnn_nlp.tasks.sentiment.tables import LabelledTable, reasons

app = new_app("sentiment", __doc__)

Labels = Annotated[
    list[str] | None,
    Parameter(name="--only", help="Choose only among these labels. Give it once for each."),
]
_TABLES = TABLE_EXTENSIONS - {".txt"}


@app.default
@app.command(alias="classify")
def predict(
    *text: str,
    model: verbs.Model = None,
    streams: Streams | None = None,
    text_column: str | None = None,
    explain: bool = False,
    labels: Labels = None,
    as_json: Json = False,
) -> None:
    """Label each TEXT, each line, or each row of a table. This is the default verb.

    Example: `python -m apps.sentiment --input reviews.xlsx --output labelled.xlsx`

    Args:
        text: What to label. After `--`, nothing is taken for a verb or a flag.
        text_column: The name or number of the table's column of texts.
        explain: Also show the words that weighed most, for the label (+) and against it (-).
    """
    streams = streams or Streams()
    classifier = verbs.open_model(Classifier, model)
    options: dict[str, Any] = {"explain": explain, "labels": labels}
    kinds = [extension(path) for path in (streams.output, streams.input) if path]
    with streams.opened() as out:
        if streams.input and not text and (text_column or kinds[-1] in _TABLES):
            table = LabelledTable.of_file(
                classifier, streams.input, streams.encoding, text_column, **options
            )
            if as_json:
                out.writelines(itertools.starmap(_as_json, table.results()))
            else:
                kind = kinds[0] if streams.output or kinds[0] != ".xlsx" else ".csv"
                table.write(kind, out.buffer)
        elif streams.output and kinds[0] in _TABLES and not as_json:
            texts = itertools.chain.from_iterable(streams.chunks(text))
            table = LabelledTable.of_lines(classifier, texts, **options)
            table.write(kinds[0], out.buffer)
        elif text_column:
            raise InputError("--text-column needs a table", "Name one with --input")
        else:
            for lines in streams.chunks(text):
                results = classifier.classify(lines, **options)
                out.writelines(map(_as_json if as_json else _as_line, lines, results))
                out.flush()


def _as_json(text: str, result: Classification) -> str:
    return to_json({"text": text, **msgspec.to_builtins(result)}) + "\n"


def _as_line(text: str, result: Classification) -> str:
    cells = [result.label, f"{result.confidence:.3f}", reasons(result)] if result.label else []
    return "\t".join(map(printable, filter(None, cells))) + "\n"


@app.command
def evaluate(
    data: verbs.Data,
    /,
    *,
    model: verbs.Model = None,
    labels: Labels = None,
    plot: Path | None = None,
    reading: Annotated[LabelReading | None, verbs.FLAT] = None,
    as_json: Json = False,
) -> None:
    """Score a classifier: in all and for each label, with its confusions and worst mistakes.

    Example: `python -m apps.sentiment evaluate test.csv --model my_model --plot confusion.png`

    Args:
        plot: A .png file for a picture of the confusion matrix.
    """
    classifier = verbs.open_model(Classifier, model)
    report = verbs.evaluation(classifier, data, reading or LabelReading(), labels=labels)
    if plot:
        require_not_an_input(plot, *map(Path, data))
        plot_confusion(report["confusion"], plot)
    show(report, as_json)


verbs.add_shared_verbs(app, Classifier, LabelReading, SentimentOptions, "reviews.csv")

if __name__ == "__main__":
    sys.exit(run(app))
