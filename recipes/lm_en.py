"""Rebuild the ready model `lm_en`. A stopped run goes on where it was.

python -m recipes.lm_en --data DIR --work DIR --out DIR
"""

import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import sentencex

import rnn_nlp
from recipes import publish
from recipes.corpora import CREDITS, lines, reviews, web_sentences, wikitext_paragraphs
from rnn_nlp.data.passages import as_passages, read_passages
from rnn_nlp.tasks.lm.predictor import LanguageModel

SAMPLE_PASSAGES = 2000
VALID_PASSAGES = 300
PROMPTS = ["Once upon a time", "The city was founded", "Could you please", "To cook rice, first"]


def articles(data: Path) -> Iterator[str]:
    """WikiText's paragraphs, without the sentences in which it has hidden a word."""
    for paragraph in wikitext_paragraphs(data):
        whole = [text for text in sentencex.segment("en", paragraph) if "<unk>" not in text]
        if whole:
            yield "".join(whole).strip()


def tidy(texts: Iterable[str]) -> Iterator[str]:
    """Lines with ordinary spacing, since the model will copy whatever it sees."""
    for text in texts:
        if "@" not in text:
            yield re.sub(r" +(?=[,;:!?]|\.(?!\w))", "", " ".join(text.split())) + "\n"


def passages(data: Path) -> list[str]:
    """All sources, mixed in runs that are long enough to keep a topic."""
    rng = random.Random(0)
    # Each source, and how many times it is used. The largest and narrowest are sampled.
    sources = [
        (articles(data), 2),
        (lines(data / "chat/train-topical.txt.gz"), 1),
        (lines(data / "chat/train-selfdialogue.txt.gz"), 0.7),
        (lines(data / "chat/train-requests.txt.gz"), 0.2),
        (lines(data / "chat/train-tatoeba.txt.gz"), 1),
        (lines(data / "chat/train-commonvoice.txt.gz"), 1),
        (web_sentences(data), 2),
        (reviews(data), 1),
    ]
    runs = []
    for texts, times in sources:
        all_passages = list(as_passages(tidy(texts)))
        for start in range(0, len(all_passages), 4):
            if rng.random() < times:
                runs.append((all_passages[start : start + 4], max(1, int(times))))
    rng.shuffle(runs)
    spared = (SAMPLE_PASSAGES + VALID_PASSAGES) // 4 + 8
    repeated = [run for run, times in runs[spared:] for _ in range(times)]
    rng.shuffle(repeated)
    return [passage for run in (*(run for run, _ in runs[:spared]), *repeated) for passage in run]


def main() -> None:
    arguments = publish.parse_arguments(__doc__, minutes=30)
    data, work = arguments.data, arguments.work
    mixed = passages(data)
    # The model never sees the sample that it carries, so the sample can measure forgetting.
    sample, rest = mixed[:SAMPLE_PASSAGES], mixed[SAMPLE_PASSAGES:]
    if not publish.is_trained(work):
        (work / "valid.txt").write_text("".join(rest[:VALID_PASSAGES]), encoding="utf-8")
        (work / "train.txt").write_text("".join(rest[VALID_PASSAGES:]), encoding="utf-8")
        rnn_nlp.train(
            "lm",
            work / "train.txt",
            valid=work / "valid.txt",
            out=work / "trained",
            minutes=arguments.minutes,
            width=256,
            layers=2,
            vocab=6000,
            resume=True,
        )
    model = publish.as_ready_model(work / "trained", rehearsal=sample, credits=CREDITS)
    lm = LanguageModel(model)
    for split in ("valid", "test"):
        text = read_passages([str(data / f"chat/{split}.txt.gz")], None).examples
        model.manifest.scores[f"chat_{split}"] = lm.evaluate(text)
    outputs = [(p, lm.generate(p, max_tokens=40, seed=0, stop="\n")[len(p) :]) for p in PROMPTS]
    publish.write_with_card(model, Path(__file__).with_suffix(".md"), outputs, arguments.out)


if __name__ == "__main__":
    main()
