"""What the recipes of the two ready taggers share."""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recipes import publish
from rnn_nlp.data.tagged import Tagged, read_tagged
from rnn_nlp.runtime.folder import Credit
from rnn_nlp.tasks.tagging.predictor import Tagger
from rnn_nlp.tasks.tagging.recipe import RECIPE
from rnn_nlp.tasks.tagging.settings import TaggingOptions
from rnn_nlp.tasks.tagging.writing import as_text

LOWER_SHARE, UPPER_SHARE = 0.15, 0.08
TEXTS = [
    "Anna Berg flew from Oslo to Lisbon for Siemens.",
    "The Italian team won the World Cup in Berlin.",
    "i don't think maria lives in new york anymore",
    "UNITED NATIONS SENDS AID TO HAITI",
]


def read(path: Path) -> list[Tagged]:
    return list(read_tagged([str(path)], None, None).examples)


def recased(example: Tagged, upper: bool) -> Tagged:
    return example._replace(tokens=[t.upper() if upper else t.lower() for t in example.tokens])


def with_other_cases(examples: Sequence[Tagged]) -> Iterator[Tagged]:
    """Some sentences come once more in lower case or in capitals, as people also type them."""
    rng = random.Random(0)
    for example in examples:
        yield example
        if (draw := rng.random()) < LOWER_SHARE + UPPER_SHARE:
            yield recased(example, upper=draw < UPPER_SHARE)


def build(
    arguments: argparse.Namespace,
    card: Path,
    *,
    train: Sequence[Tagged],
    valid: Sequence[Tagged],
    sample: Sequence[Tagged],
    tests: dict[str, Sequence[Tagged]],
    credits: list[Credit],
    **options: Any,
) -> None:
    """Train unless that is done, score the tests in each letter case, and write the model."""
    chosen = TaggingOptions(minutes=arguments.minutes, **options)
    publish.train_on(RECIPE, list(with_other_cases(train)), valid, chosen, arguments.work)
    model = publish.as_ready_model(arguments.work / "trained", rehearsal=sample, credits=credits)
    tagger = Tagger(model)
    for name, examples in tests.items():
        model.manifest.scores[name] = RECIPE.assess(tagger, examples)
        for case in ("lower", "upper"):
            changed = [recased(example, case == "upper") for example in examples]
            model.manifest.scores[f"{name}_{case}"] = RECIPE.assess(tagger, changed)
    spans = tagger.settings.marks_spans
    outputs = [(one.text, as_text(one, spans, coloured=False).strip()) for one in tagger.tag(TEXTS)]
    publish.write_with_card(model, card, outputs, arguments.out)
