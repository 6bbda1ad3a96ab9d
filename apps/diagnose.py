"""See whether gradients vanish or explode, and how far back a network remembers.

Example: `python -m apps.diagnose --cell elman --steps 50 --plot elman.png`
"""

import sys
from pathlib import Path

import rnn_nlp
from rnn_nlp.cli.command import Json, new_app, run, to_json
from rnn_nlp.cli.output import require_not_an_input
from rnn_nlp.cli.streams import Streams

app = new_app("diagnose", __doc__)

_MOST_CHARACTERS = 200_000


@app.default
def diagnose(
    *text: str,
    model: str | None = None,
    input: Path | None = None,
    encoding: str | None = None,
    cell: str | None = None,
    width: int | None = None,
    steps: int | None = None,
    seed: int = 0,
    plot: Path | None = None,
    as_json: Json = False,
) -> None:
    """Diagnose a trained model on a text, or a fresh cell on noise.

    Args:
        text: What the model reads, in place of a file or standard input.
        model: A model folder, or a ready model's name.
        input: A file of text for the model.
        encoding: The file's encoding, if it is not UTF-8.
        cell: A fresh cell, in place of a model: elman, lstm, gru, cifg, mamba or liquid.
        width: The fresh cell's width (default 32).
        steps: How many steps to look back (default 50, or a text's last 100 tokens).
        seed: Seeds the fresh cell's weights and inputs.
        plot: A .png file for a picture.
    """
    if plot:
        require_not_an_input(plot, input)
    read = ""
    if text or input or (model and sys.stdin and not sys.stdin.isatty()):
        for lines in Streams(input=input, encoding=encoding).chunks(text):
            read = "\n".join(filter(None, [read, *lines]))[-_MOST_CHARACTERS:]
    found = rnn_nlp.diagnose(model, read, cell=cell, width=width, steps=steps, seed=seed)
    if plot:
        found.plot(plot)
    print(to_json(found) if as_json else "\n".join(found.reading))


if __name__ == "__main__":
    sys.exit(run(app))
