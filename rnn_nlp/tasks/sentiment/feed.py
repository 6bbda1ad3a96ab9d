"""Labelled texts as batches."""

import math
from collections.abc import Sequence

import numpy as np

from rnn_nlp.data.batching import Batch, batches_of_few_shapes, pad
from rnn_nlp.data.corpus import Mapped
from rnn_nlp.data.labelled import Labelled
from rnn_nlp.data.labels import label_key
from rnn_nlp.data.tokenizer import UNKNOWN, Tokenizer
from rnn_nlp.tasks.sentiment.settings import SEGMENT
from rnn_nlp.tasks.sentiment.text import plain

# Of a longer text, each epoch trains on another stretch of this many tokens.
_MOST_TOKENS = 2048
_MOST_ROWS = 512


def target_shares(examples: Sequence[Labelled], labels: Sequence[str]) -> np.ndarray:
    """(examples, labels). An example whose label is not among them has a row of zeros."""
    places = {label_key(label): at for at, label in enumerate(labels)}
    targets = np.zeros((len(examples), len(labels)), np.float32)
    for row, example in zip(targets, examples, strict=True):
        for label, share in (example.shares or {example.label: 1}).items():
            if (at := places.get(label_key(label))) is not None:
                row[at] = share
    return targets


def balancing_weights(targets: np.ndarray) -> np.ndarray:
    """Rare labels count more, by the square root. In full, they would be predicted too often."""
    weights = targets @ (targets.sum(axis=0) + 1) ** -0.5
    return np.asarray(weights / max(weights.mean(), 1e-9), np.float32)


class TextFeed:
    """A batch's `tokens` are (texts, segments, time)."""

    def __init__(
        self,
        examples: Sequence[Labelled],
        tokenizer: Tokenizer,
        labels: Sequence[str],
        batch_tokens: int,
        *,
        token_dropout: float,
    ) -> None:
        self._ids = [
            np.array(ids, np.int32)
            for start in range(0, len(examples), 1000)
            for ids in tokenizer.encode_all(
                [plain(one.text) for one in examples[start : start + 1000]]
            )
        ]
        self._lengths = np.minimum(list(map(len, self._ids)), _MOST_TOKENS)
        self._targets = target_shares(examples, labels)
        self._batch_tokens, self._token_dropout = batch_tokens, token_dropout

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        weights = balancing_weights(self._targets[chosen])
        # Very short texts would otherwise come in so few batches that each counts for nothing.
        shortest = max(self._batch_tokens // _MOST_ROWS, 4)
        groups = batches_of_few_shapes(self._lengths[chosen], self._batch_tokens, rng, shortest)
        seed = int(rng.integers(2**32))

        def batch(number: int) -> Batch:
            group, length = groups[number]
            tokens = self._tokens(chosen[group], length, np.random.default_rng([seed, number]))
            targets = self._targets[chosen[group]]
            return {"tokens": tokens, "targets": targets, "weights": weights[group]}

        return Mapped(batch, range(len(groups)))

    def _tokens(self, rows: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
        texts = [self._ids[row] for row in rows]
        starts = rng.integers([max(len(ids) - _MOST_TOKENS, 0) + 1 for ids in texts])
        texts = [ids[at : at + _MOST_TOKENS] for ids, at in zip(texts, starts, strict=True)]
        segments = math.ceil(length / SEGMENT)
        time = math.ceil(length / segments)
        tokens = pad(texts, segments * time)
        # Hiding a word of a very short text would leave it with a label and no reason.
        chances = self._token_dropout * np.minimum(self._lengths[rows] / 20, 1)[:, None]
        tokens[(rng.random(tokens.shape) < chances) & (tokens > 0)] = UNKNOWN
        return tokens.reshape(len(rows), segments, time)
