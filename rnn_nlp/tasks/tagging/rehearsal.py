"""What a base tagger adds to fine-tuning data, so that it keeps its old labels."""

import itertools
import random
from collections.abc import Collection, Sequence

from rnn_nlp.data.tag_schemes import OUTSIDE, spans_of, tags_of
from rnn_nlp.data.tagged import Tagged
from rnn_nlp.tasks.tagging.predictor import Tagger


def with_spans_of(
    base: Tagger, examples: Sequence[Tagged], types: Collection[str]
) -> Sequence[Tagged]:
    """The examples with the spans of these types that the base finds outside their own."""
    if not (types and base.settings.marks_spans):
        return examples
    completed = []
    for example, found in zip(examples, base.tag(one.tokens for one in examples), strict=True):
        added = [
            (start, end, kind)
            for start, end, kind in spans_of(found.tags)
            if kind in types and set(example.tags[start:end]) == {OUTSIDE}
        ]
        tags = tags_of(spans_of(example.tags) + added, len(example.tokens))
        completed.append(example._replace(tags=tags))
    return completed


def invent_sentences(base: Tagger, hints: Sequence[Tagged], tokens: int, seed: int) -> list[Tagged]:
    """The new sentences with most words swapped for ones that the base knows, as it tags them.

    The words of the new spans always go, or the base's tags would contradict them.
    """
    rng = random.Random(seed)
    # The features come in the order of their frequency.
    words = [name[1:] for name in base.features.names if name[0] == "w" and name[1:]]
    chances = list(itertools.accumulate((rank + 10) ** -0.8 for rank in range(len(words))))
    sentences: list[list[str]] = []
    while words and tokens > 0:
        hint, kept = rng.choice(hints), rng.random() * 0.7
        others = rng.choices(words, cum_weights=chances, k=min(len(hint.tokens), 40))
        sentences.append(
            [
                token if rng.random() < kept and "-" not in tag[1:2] else other
                for token, tag, other in zip(hint.tokens, hint.tags, others, strict=False)
            ]
        )
        tokens -= len(others)
    return [Tagged(found.tokens, found.tags) for found in base.tag(sentences)]
