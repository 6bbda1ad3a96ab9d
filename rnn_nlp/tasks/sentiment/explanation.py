"""Which words weighed most: each is left out in turn, and the model is asked again."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
import regex

from rnn_nlp.data.scripts import UNSPACED

_WORD = regex.compile(rf"[^\W{UNSPACED}]+(?:['’]\w+)*|\w|(?=\p{{Extended_Pictographic}})\X")
# A long text is explained stretch by stretch, so the time grows only with its length.
_STRETCH = 50
_MOST_WORDS = 8


class Reason(msgspec.Struct):
    """Without this word, the log odds of the predicted label fall by `weight`."""

    text: str
    start: int
    end: int
    weight: float


def weighty_words(
    text: str, label: int, logits: Callable[[Sequence[str]], np.ndarray]
) -> list[Reason]:
    """The words that weighed most for the label or against it, the heaviest first."""
    words, reasons = list(_WORD.finditer(text)), []
    for first in range(0, len(words), _STRETCH):
        stretch, following = (
            words[first : first + _STRETCH],
            words[first + _STRETCH : first + _STRETCH + 1],
        )
        start, end = stretch[0].start() if first else 0, following[0].start() if following else None
        without = [text[start : word.start()] + text[word.end() : end] for word in stretch]
        found = logits([text[start:end], *without])
        odds = found[:, label] - np.logaddexp.reduce(np.delete(found, label, axis=1), axis=1)
        for word, fall in zip(stretch, (odds[0] - odds[1:]).tolist(), strict=True):
            reasons.append(Reason(word[0], word.start(), word.end(), round(fall, 3)))
    return sorted(reasons, key=lambda reason: -abs(reason.weight))[:_MOST_WORDS]
