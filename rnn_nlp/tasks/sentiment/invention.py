"""Texts that a base classifier labels itself, for fine-tuning to rehearse."""

import itertools
import random
from collections.abc import Sequence

from rnn_nlp.data.labelled import Labelled
from rnn_nlp.data.labels import unknown_labels
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import REHEARSAL_FILE
from rnn_nlp.tasks.sentiment.predictor import Classifier
from rnn_nlp.tasks.sentiment.text import plain

_LONGEST_HINT = 1000
_SWAPPED_SHARE = 0.2
_ENOUGH_FAMILIAR = 50


def invent_texts(
    base: Classifier, hints: Sequence[Labelled], size: int, seed: int
) -> list[Labelled]:
    """Variants of the new rows that have an old label, and strings of the base's own words.

    The base would contradict a row with a new label. So parts of those are used only for want of
    others, lest all natural text be taken for the new label.
    """
    rng, tokenizer = random.Random(seed), base.tokenizer
    # Pieces come in the order of their frequency.
    ids = range(tokenizer.first_byte + 256, len(tokenizer))
    words = [
        at for at in ids if tokenizer.piece(at)[:1].isspace() or not tokenizer.piece(at).isascii()
    ]
    chances = list(itertools.accumulate(1 / (rank + 100) for rank in range(len(words))))
    new_labels = unknown_labels((hint.label for hint in hints), base.labels)
    familiar = [hint.text for hint in hints if hint.label not in new_labels]
    if not familiar and REHEARSAL_FILE not in base.folder:
        cause = f"from rows of {new_labels[0]!r} alone, the model would learn to call any text so"
        raise InputError(cause, "Add rows with its old labels, or give its old data with --old")
    texts: list[str] = []
    while size > 0:
        if rng.random() < 0.3:
            tokens = rng.choices(words, cum_weights=chances, k=rng.randint(2, 16))
        elif rng.random() * _ENOUGH_FAMILIAR >= len(familiar):
            tokens = tokenizer.encode(plain(rng.choice(hints).text[:_LONGEST_HINT]))
            length = rng.randint(len(tokens) // 4, len(tokens) * 3 // 5) or 1
            tokens = tokens[:length] if rng.random() < 0.5 else tokens[-length:]
        else:
            tokens = tokenizer.encode(plain(rng.choice(familiar)[:_LONGEST_HINT]))
            others = rng.choices(words, cum_weights=chances, k=len(tokens))
            pairs = zip(tokens, others, strict=True)
            tokens = [other if rng.random() < _SWAPPED_SHARE else own for own, other in pairs]
        texts.append(tokenizer.decode(tokens))
        size -= len(texts[-1].encode())
    results = zip(texts, base.classify(texts), strict=True)
    return [Labelled(text, one.label, one.probabilities) for text, one in results if one.label]
