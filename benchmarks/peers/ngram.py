"""An interpolated Kneser-Ney 5-gram as a keyboard."""

import bisect
import functools
import re
from collections import Counter

import numpy as np

from rnn_nlp.tasks.keyboard.words import fold

WORD = re.compile(r"\w+(?:['’]\w+)*")
TOKEN = re.compile(WORD.pattern + r"|\S")
PARTIAL_WORD = re.compile(r"(?:\w+(?:'\w+)*'?)?$")
ORDER = 5


class KneserNey:
    """Unpruned, with three discounts per order. Id 0 pads the start of a line."""

    def __init__(self, lines: list[str]) -> None:
        tokenized = [TOKEN.findall(fold(line)) for line in lines]
        self.tokens = ["", *sorted(Counter(t for line in tokenized for t in line))]
        self.ids = {token: i for i, token in enumerate(self.tokens)}
        self.is_word = np.array([bool(WORD.fullmatch(token)) for token in self.tokens])
        padding = [0] * (ORDER - 1)
        stream = np.array([i for line in tokenized for i in padding + [self.ids[t] for t in line]])
        grams = np.lib.stride_tricks.sliding_window_view(stream, ORDER)
        grams = grams[grams[:, -1] != 0]
        weights = np.ones(len(grams))
        self.orders: list[tuple[np.ndarray, ...]] = []
        self._next_word = functools.lru_cache(4)(self._distribution)
        for _ in range(ORDER):
            contexts = self._hash(grams[:, :-1])
            order = np.lexsort((grams[:, -1], contexts))
            grams, contexts = grams[order], contexts[order]
            is_new = (contexts[1:] != contexts[:-1]) | (grams[1:, -1] != grams[:-1, -1])
            firsts = np.flatnonzero(np.r_[True, is_new])
            counts, grams = np.add.reduceat(weights[order], firsts), grams[firsts]
            n = [max((counts == c).sum(), 1) for c in range(5)]
            y = n[1] / (n[1] + 2 * n[2])
            discounts = np.array([0] + [c - (c + 1) * y * n[c + 1] / n[c] for c in (1, 2, 3)])
            taken = discounts[np.minimum(counts, 3).astype(int)]
            self.orders.insert(0, (contexts[firsts], grams[:, -1], counts, taken))
            if grams.shape[1] > 1:
                # Lower orders count distinct left neighbours, but a line's start keeps its counts.
                weights = np.where(grams[:, 1] == 0, counts, 1)
                grams = grams[:, 1:]

    @staticmethod
    def _hash(rows: np.ndarray) -> np.ndarray:
        keys = np.zeros(len(rows), np.uint64)
        for column in rows.T:
            keys = keys * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
        return keys

    def _distribution(self, context: str) -> np.ndarray:
        ids = [0] * ORDER + [self.ids.get(t, len(self.tokens)) for t in TOKEN.findall(context)]
        probabilities = np.full(len(self.tokens), 1 / len(self.tokens))
        for length, (contexts, targets, counts, taken) in enumerate(self.orders):
            key = self._hash(np.array([ids[len(ids) - length :]]))[0]
            rows = slice(contexts.searchsorted(key), contexts.searchsorted(key, "right"))
            if not (total := counts[rows].sum()):
                break
            probabilities *= taken[rows].sum() / total
            probabilities[targets[rows]] += (counts[rows] - taken[rows]) / total
        return np.asarray(probabilities * self.is_word)

    def suggest(self, text: str) -> list[str]:
        text = fold(text)
        prefix = PARTIAL_WORD.findall(text)[0]
        low, high = (bisect.bisect_left(self.tokens, p) for p in (prefix, prefix + "\U0010ffff"))
        scores = self._next_word(text[: len(text) - len(prefix)])[low:high]
        best = np.argpartition(-scores, 3)[:3] if len(scores) > 3 else range(len(scores))
        return [self.tokens[low + i] for i in sorted(best, key=lambda i: -scores[i])]
