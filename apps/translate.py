"""Translate text, or train a translator.

Example: `python -m apps.translate "Where is the station?"`
"""

import sys
from pathlib import Path
from typing import Annotated

from rnn_nlp.cli import verbs
from rnn_nlp.cli.command import Json, new_app, run, show, to_json
from rnn_nlp.cli.output import require_not_an_input
from rnn_nlp.cli.streams import Streams
from rnn_nlp.tasks.translation.glossary import Glossary
from rnn_nlp.tasks.translation.predictor import BEAM_SIZE, Translator
from rnn_nlp.tasks.translation.settings import PairReading, TranslationOptions

app = new_app("translate", __doc__)


@app.default
@app.command
def predict(
    *text: str,
    model: verbs.Model = None,
    streams: Streams | None = None,
    beam_size: int = BEAM_SIZE,
    n_best: int | None = None,
    glossary: Path | None = None,
    attention: Path | None = None,
    as_json: Json = False,
) -> None:
    """Translate each TEXT, a file or standard input. This is the default verb.

    Example: `python -m apps.translate --input letter.txt --output brief.txt`

    Args:
        text: What to translate. After `--`, nothing is taken for a verb or a flag.
        beam_size: How many hypotheses to follow (default 4). 1 is greedy, and fastest.
        n_best: Print up to this many translations of each line: line number, score and text.
        glossary: A table of terms, and the translations that they must get.
        attention: A .png file for a picture of the first sentence's alignment.
    """
    streams = streams or Streams()
    translator = verbs.open_model(Translator, model)
    terms = Glossary.read(glossary, streams.encoding) if glossary else None
    number = 0
    with streams.opened(glossary, as_cells=not as_json) as out:
        for lines in streams.chunks(text):
            if attention and (line := next(filter(str.strip, lines), None)):
                require_not_an_input(attention, streams.input, glossary)
                translator.align(line, beam_size=beam_size, glossary=terms).plot(attention)
                attention = None
            count = 1 if n_best is None else n_best
            found = translator.n_best(lines, count, beam_size=beam_size, glossary=terms)
            for source, best in zip(lines, found, strict=True):
                number += 1
                if as_json:
                    record = {"source": source, "text": best[0].text, "score": best[0].score}
                    print(to_json(record | ({"n_best": best} if n_best else {})), file=out)
                elif n_best:
                    out.writelines(f"{number}\t{one.score:.3f}\t{one.text}\n" for one in best)
                else:
                    print(best[0].text, file=out)
            out.flush()


@app.command
def evaluate(
    data: verbs.Data,
    /,
    *,
    model: verbs.Model = None,
    beam_size: int = BEAM_SIZE,
    reading: Annotated[PairReading | None, verbs.FLAT] = None,
    as_json: Json = False,
) -> None:
    """Score a model's translations by BLEU and chrF.

    Example: `python -m apps.translate evaluate test.tsv --model my_model`

    Args:
        beam_size: How many hypotheses to follow (default 4). 1 is greedy.
    """
    translator = verbs.open_model(Translator, model)
    show(verbs.evaluation(translator, data, reading or PairReading(), beam_size=beam_size), as_json)


verbs.add_shared_verbs(app, Translator, PairReading, TranslationOptions, "pairs.tsv")

if __name__ == "__main__":
    sys.exit(run(app))
