"""Find entities or parts of speech in text, or train a tagger for any tags.

Example: `python -m apps.tag "Anna Berg flew from Oslo to Lisbon."`
"""

import os
import sys
from collections.abc import Iterable
from typing import Annotated, Literal

from rnn_nlp.cli import verbs
from rnn_nlp.cli.command import Json, new_app, run, show, to_json
from rnn_nlp.cli.streams import Streams
from rnn_nlp.data.conll import CONLL_EXTENSIONS, read_token_file
from rnn_nlp.data.tables import JSON_LINES
from rnn_nlp.data.tagged import read_untagged
from rnn_nlp.data.text import extension
from rnn_nlp.tasks.tagging import writing
from rnn_nlp.tasks.tagging.predictor import Tagger, Tagging
from rnn_nlp.tasks.tagging.settings import TaggingOptions, TagReading

app = new_app("tag", __doc__)

Format = Literal["text", "json", "conll", "conllu"]
_FORMATS: dict[str, Format] = {
    **dict.fromkeys(CONLL_EXTENSIONS, "conll"),
    ".conllu": "conllu",
    ".jsonl": "json",
}


@app.default
@app.command
def predict(
    *text: str,
    model: verbs.Model = None,
    streams: Streams | None = None,
    format: Format | None = None,
    pretokenized: bool = False,
    columns: bool = False,
    tag_column: str | None = None,
    as_json: Json = False,
) -> None:
    """Tag each TEXT, each line, or a CoNLL or JSON Lines file. This is the default verb.

    Example: `python -m apps.tag --input news.txt --format conllu --model pos_en`

    Args:
        text: What to tag. After `--`, nothing is taken for a verb or a flag.
        format: What to write. By default, what the name of the output or input file says.
        pretokenized: Take the words between the spaces as the tokens.
        columns: Read --input as a token on each line, whatever its name.
        tag_column: The column of a CoNLL file to write the tags in.
    """
    streams = streams or Streams()
    tagger = verbs.open_model(Tagger, model)
    named = _FORMATS.get(extension(streams.output)) if streams.output else None
    chosen = "json" if as_json else format or named
    with streams.opened(as_cells=chosen != "json") as out:
        coloured = out.isatty() and "NO_COLOR" not in os.environ

        def write(results: Iterable[Tagging]) -> None:
            out.writelines(_written(one, chosen or "text", tagger, coloured) for one in results)
            out.flush()

        path = None if text else streams.input
        if path and (columns or extension(path) in {".tsv", *CONLL_EXTENSIONS}):
            file = read_token_file(path, streams.encoding)
            results = tagger.stream(file.column(file.token_column))
            if chosen in (None, "conllu" if file.is_conllu else "conll"):
                out.writelines(writing.rewritten(file, results, tagger, tag_column))
            else:
                write(results)
        elif path and extension(path) in JSON_LINES:
            write(tagger.stream(read_untagged(path, streams.encoding)))
        else:
            for lines in streams.chunks(text):
                write(tagger.tag(map(str.split, lines) if pretokenized else lines))


def _written(result: Tagging, format: Format, tagger: Tagger, coloured: bool) -> str:
    if format == "text":
        return writing.as_text(result, tagger.settings.marks_spans, coloured=coloured)
    if format == "json":
        return to_json(result) + "\n"
    return writing.as_conll(result) if format == "conll" else writing.as_conllu(result, tagger)


@app.command
def evaluate(
    data: verbs.Data,
    /,
    *,
    model: verbs.Model = None,
    ignore: list[str] | None = None,
    reading: Annotated[TagReading | None, verbs.FLAT] = None,
    as_json: Json = False,
) -> None:
    """Score a tagger on given tokens and from raw text, in all and for each label.

    Example: `python -m apps.tag evaluate test.conll --model my_model`

    Args:
        ignore: A label to leave out of the scores. May be given several times.
    """
    tagger = verbs.open_model(Tagger, model)
    show(verbs.evaluation(tagger, data, reading or TagReading(), ignore=ignore), as_json)


verbs.add_shared_verbs(app, Tagger, TagReading, TaggingOptions, "entities.conll")

if __name__ == "__main__":
    sys.exit(run(app))
