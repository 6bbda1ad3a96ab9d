"""Rebuild the ready model `sentiment_en`. A stopped run goes on where it was.

python -m recipes.sentiment_en --data DIR --work DIR --out DIR
"""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import rnn_nlp
from recipes import corpora, publish
from recipes.constructions import MISREAD, constructed
from rnn_nlp.data.labelled import Labelled
from rnn_nlp.runtime.folder import WEIGHTS_FILE, ModelFolder
from rnn_nlp.runtime.predictor import read_tokenizer
from rnn_nlp.tasks.sentiment.predictor import Classifier
from rnn_nlp.tasks.sentiment.recipe import SentimentRecipe
from rnn_nlp.tasks.sentiment.settings import SentimentOptions

LABELS = ["negative", "neutral", "positive"]
SAMPLE_TEXTS, VALID_TEXTS, LONG_TEXTS = 6000, 1500, 8000
# How much the label that people gave counts beside the teacher's, where there is one.
GIVEN_LABEL_SHARE = 0.35
TEXTS = [
    "Not bad at all.",
    "I wanted to like it.",
    "The battery died after two days.",
    "The parcel arrived on Tuesday.",
    "Great food, but the service was painfully slow.",
    "Oh great, another update that breaks everything.",
]


def labelled(text: str, shares: Sequence[float]) -> Labelled:
    named = {label: round(share, 3) for label, share in zip(LABELS, shares, strict=True)}
    return Labelled(text, max(named, key=named.__getitem__), named)


def taught(data: Path, work: Path) -> Iterator[Labelled]:
    given = dict(corpora.labelled(data / "goemotions/train.csv.gz"))
    given |= corpora.labelled(data / "dynasent/train.csv.gz")
    with (work / "taught.jsonl").open(encoding="utf-8") as file:
        for text, shares in map(json.loads, file):
            weight = GIVEN_LABEL_SHARE * (text in given)
            pairs = zip(LABELS, shares, strict=True)
            yield labelled(
                text, [s + weight * ((name == given.get(text)) - s) for name, s in pairs]
            )


def long_texts(sentences: Sequence[Labelled], rng: random.Random) -> Iterator[Labelled]:
    """Many sentences in a row, labelled by their sum. The teacher would be too slow for these."""
    by_label = [[s for s in sentences if s.label == name and len(s.text) > 25] for name in LABELS]
    for _ in range(LONG_TEXTS):
        lean, feeling = rng.betavariate(0.6, 0.6), rng.choice([0, 0.3, 0.5, 0.7, 0.9])
        odds = [feeling * lean, 1 - feeling, feeling * (1 - lean)]
        parts = [rng.choice(group) for group in rng.choices(by_label, odds, k=rng.randint(3, 14))]
        bad, plain, good = (sum((p.shares or {})[name] for p in parts) for name in LABELS)
        votes = [bad**3, (0.3 * plain) ** 3, good**3]
        yield labelled(" ".join(p.text for p in parts), [vote / sum(votes) for vote in votes])


class FromKeyboard(SentimentRecipe):
    """Pieces that are whole words start from the vectors that `keyboard_en` has for them."""

    def network(self, model: ModelFolder, dropout: float = 0.0) -> Any:
        network: Any = super().network(model, dropout)
        keyboard, tokenizer = rnn_nlp.load("keyboard_en"), read_tokenizer(model)
        table, known = (
            np.array(network.embedding.table),
            keyboard.folder.weights()["embedding/table"],
        )
        known = known.astype(float) - known.mean(axis=0, dtype=float)
        known = known @ np.linalg.svd(known, full_matrices=False)[2][: table.shape[1]].T
        known *= 2 * table.std() / known.std()
        for token in range(len(tokenizer)):
            if at := keyboard.vocabulary.ids.get(tokenizer.decode([token]).strip()):
                table[token] = known[at]
        network.embedding.table.assign(table)
        return network


def without_lean(model: ModelFolder, data: Path) -> ModelFolder:
    """GoEmotions has twice as much praise as blame, and the teacher hands that on. Take it out."""
    counts = Counter(label for _, label in corpora.labelled(data / "goemotions/train.csv.gz"))
    lean = np.log(counts["positive"] / counts["negative"]) / model.manifest.settings["scale"]
    weights = model.weights()
    weights["label_bias"] = weights["label_bias"] + np.float32(lean * np.array([0.5, 0, -0.5]))
    files = {**model.read_all(), WEIGHTS_FILE: safetensors.numpy.save(weights)}
    return ModelFolder(model.manifest, files)


def main() -> None:
    arguments = publish.parse_arguments(__doc__, minutes=14)
    data, work, rng = arguments.data, arguments.work, random.Random(0)
    if not (work / "taught.jsonl").exists():
        from recipes.teacher_sentiment import teach

        teach(data, work)
    examples = [one for one in taught(data, work) if not MISREAD.search(one.text)]
    adjectives = Counter(corpora.web_words(data, "ADJ"))
    clear = [
        one
        for one in examples
        if adjectives[one.text] > 1 and max((one.shares or {}).values()) > 0.85
    ]
    good, bad = (
        [one.text for one in clear if one.label == name] for name in ("positive", "negative")
    )
    examples += [labelled(text, shares) for text, shares in constructed(good, bad)]
    rng.shuffle(examples)
    # The model never sees the sample that it carries, so the sample can measure forgetting.
    sample, valid = examples[:SAMPLE_TEXTS], examples[-VALID_TEXTS:]
    kept = examples[SAMPLE_TEXTS:-VALID_TEXTS]
    splits = {
        name: [Labelled(*row) for row in corpora.labelled(data / f"goemotions/{name}.csv.gz")]
        for name in ("valid", "test")
    }
    options = SentimentOptions(
        minutes=arguments.minutes, width=128, layers=2, vocab=13_000, dropout=0.1, adversary=0
    )
    valid += splits["valid"][:VALID_TEXTS]
    publish.train_on(FromKeyboard(), [*kept, *long_texts(kept, rng)], valid, options, work)
    credits = [*corpora.CREDITS, corpora.GOEMOTIONS, corpora.SYMSPELL, corpora.SENTIMENT_TEACHER]
    without_lean(ModelFolder.open(work / "trained"), data).write(work / "even")
    model = publish.as_ready_model(work / "even", rehearsal=sample, credits=credits)
    classifier = Classifier(model)
    for name, rows in splits.items():
        model.manifest.scores[f"goemotions_{name}"] = classifier.evaluate(rows)
    results = zip(TEXTS, classifier.classify(TEXTS), strict=True)
    outputs = [(text, f"{one.label}, {one.confidence:.2f}") for text, one in results]
    publish.write_with_card(model, Path(__file__).with_suffix(".md"), outputs, arguments.out)


if __name__ == "__main__":
    main()
