"""Generate and score text, or train a language model.

Example: `python -m apps.lm "Once upon a time"`
"""

import dataclasses
import sys
from typing import Annotated, Any

from cyclopts import Parameter

from rnn_nlp.cli import verbs
from rnn_nlp.cli.command import Json, new_app, run, show, to_json
from rnn_nlp.cli.streams import Streams
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.sampling import Sampling
from rnn_nlp.tasks.lm.predictor import MAX_TOKENS, LanguageModel
from rnn_nlp.tasks.lm.settings import LanguageOptions
from rnn_nlp.training.options import Reading

app = new_app("lm", __doc__)

Cache = Annotated[bool, Parameter(help="Also predict from what the text itself has said so far.")]


@app.default
@app.command(alias="generate")
def predict(
    *text: str,
    model: verbs.Model = None,
    prompt: str | None = None,
    streams: Streams | None = None,
    max_tokens: int = MAX_TOKENS,
    sampling: Annotated[Sampling | None, verbs.FLAT] = None,
    stop: list[str] | None = None,
    samples: int = 1,
    as_json: Json = False,
) -> None:
    """Continue each TEXT, or each line of a file or standard input. This is the default verb.

    Example: `python -m apps.lm "Once upon a time" --max-tokens 40 --seed 1`

    Args:
        text: A prompt, which may be empty. After `--`, nothing is taken for a verb or a flag.
        prompt: The same as TEXT.
        max_tokens: How many tokens to add at most (default 100).
        stop: End before this string. May be given several times. `\\n` is a line break.
        samples: How many continuations to make of each prompt, in one batch.
    """
    streams = streams or Streams()
    lm = verbs.open_model(LanguageModel, model)
    options: dict[str, Any] = {
        "max_tokens": max_tokens,
        "stop": [string.replace("\\n", "\n") for string in stop or ()],
        **dataclasses.asdict(sampling or Sampling()),
    }
    prompts = text if prompt is None else (*text, prompt)
    with streams.opened(as_cells=not as_json) as out:
        for start in (line for lines in streams.chunks(prompts) for line in lines):
            if as_json:
                texts = lm.samples(start, samples, **options)
                record = {"prompt": start, "text": texts[0]}
                print(to_json(record | ({"samples": texts} if samples > 1 else {})), file=out)
            elif samples != 1:
                print(*lm.samples(start, samples, **options), sep="\n---\n", file=out)
            else:
                pieces = lm.stream(start, **options)
                out.write(start)
                for piece in pieces:
                    print(piece, end="", file=out, flush=True)
                print(file=out)
            out.flush()


@app.command
def score(
    *text: str,
    model: verbs.Model = None,
    streams: Streams | None = None,
    tokens: bool = False,
    cache: Cache = False,
    as_json: Json = False,
) -> None:
    """Print the natural log of each line's probability, a tab, and the line.

    Example: `python -m apps.lm score "I am here." "Here am I."`

    Args:
        text: What to score, in place of a file or standard input.
        tokens: Also print each token's log probability.
    """
    streams = streams or Streams()
    lm = verbs.open_model(LanguageModel, model)
    with streams.opened(as_cells=not as_json) as out:
        for lines in streams.chunks(text):
            each = lm.score_tokens(lines, cache=cache) if tokens else [[]] * len(lines)
            sums = [sum(token.log_probability for token in found) for found in each]
            totals = sums if tokens else lm.score(lines, cache=cache)
            for line, total, found in zip(lines, totals, each, strict=True):
                if as_json:
                    record = {"text": line, "log_probability": total}
                    print(to_json(record | ({"tokens": found} if tokens else {})), file=out)
                else:
                    print(f"{total:.3f}\t{line}", file=out)
                    out.writelines(f"\t{one.log_probability:.3f}\t{one.text!r}\n" for one in found)
            out.flush()


@app.command
def evaluate(
    data: verbs.Data,
    /,
    *,
    model: verbs.Model = None,
    cache: Cache = False,
    pretokenized: bool = False,
    reading: Annotated[Reading | None, verbs.FLAT] = None,
    as_json: Json = False,
) -> None:
    """Give a model's perplexity per word, and its bits per byte, on running text.

    Example: `python -m apps.lm evaluate test.txt --model my_model`

    Args:
        pretokenized: Insist on a model of words, whose figures compare with those in papers.
    """
    lm = verbs.open_model(LanguageModel, model)
    if pretokenized and lm.settings.unit != "word":
        raise InputError("this is not a model of words", "Train one with --pretokenized")
    show(verbs.evaluation(lm, data, reading or Reading(), cache=cache), as_json)


verbs.add_shared_verbs(app, LanguageModel, Reading, LanguageOptions, "my_writing/")

if __name__ == "__main__":
    sys.exit(run(app))
