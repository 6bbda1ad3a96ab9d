"""Drawing the next token from a model's probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from rnn_nlp.errors import InputError

# Repetition is looked for this many tokens back.
PENALTY_WINDOW = 64
_BLOCK = 128


@dataclass(kw_only=True)
class Sampling:
    """How tokens are drawn.

    Attributes:
        temperature: Lower is safer, higher is wilder; 0 always takes the likeliest (default 0.8).
        top_k: Draw only from this many of the likeliest tokens.
        top_p: Draw only from the fewest likeliest tokens that hold this share of the probability.
        repetition_penalty: Divide a token's probability by this for each of its recent uses.
        seed: The same seed gives the same text.
    """

    temperature: float = 0.8
    top_k: int | None = None
    top_p: float | None = None
    repetition_penalty: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        rules = {
            "temperature": (0 <= self.temperature < math.inf, "0 or more"),
            "top_k": (self.top_k is None or self.top_k >= 1, "1 or more"),
            "top_p": (self.top_p is None or 0 < self.top_p <= 1, "above 0, and at most 1"),
            "repetition_penalty": (1 <= self.repetition_penalty < math.inf, "1 or more"),
            "seed": (self.seed is None or self.seed >= 0, "0 or more"),
        }
        for name, (holds, allowed) in rules.items():
            if not holds:
                raise InputError(f"{name} is {getattr(self, name)}", f"It must be {allowed}")

    def draw(
        self, probabilities: np.ndarray, recent: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """A token per row of (batch, vocab). One of no probability is never drawn.

        `recent` is (batch, time): the tokens so far. The rows need not sum to 1.
        """
        weights, rows = probabilities, np.arange(len(probabilities))[:, None]
        if self.repetition_penalty > 1 or self.temperature != 1:
            with np.errstate(divide="ignore", over="ignore"):
                logits = np.log(probabilities)
                if self.repetition_penalty > 1:
                    penalty = math.log(self.repetition_penalty)
                    np.subtract.at(logits, (rows, recent[:, -PENALTY_WINDOW:]), penalty)
                if self.temperature == 0:
                    return logits.argmax(axis=1)
                # With the largest logit at 0, no temperature can overflow or leave only zeros.
                logits -= logits.max(axis=1, keepdims=True)
                weights = np.exp(logits / np.float32(np.clip(self.temperature, 1e-30, 1e30)))
        if self.top_k and self.top_k < weights.shape[1]:
            kept = np.argpartition(weights, -self.top_k, axis=1)[:, -self.top_k :]
            return kept[rows[:, 0], _pick(self._nucleus(weights[rows, kept]), rng)]
        return _pick(self._nucleus(weights), rng)

    def _nucleus(self, weights: np.ndarray) -> np.ndarray:
        if self.top_p is None:
            return weights
        ranked = np.sort(weights, axis=1)[:, ::-1]
        totals = ranked.cumsum(axis=1)
        last = (totals < self.top_p * totals[:, -1:]).sum(axis=1, keepdims=True)
        return weights * (weights >= np.take_along_axis(ranked, last, axis=1))


def _pick(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An index per row, with chance in proportion to its weight."""
    size = weights.shape[1]
    if size <= _BLOCK:
        totals = weights.cumsum(axis=1, dtype=np.float64)
        return (totals <= rng.random((len(weights), 1)) * totals[:, -1:]).sum(axis=1)
    # Running sums are slow, and plain sums quick: pick a block first, then a place in it.
    blocks = _pick(np.add.reduceat(weights, np.arange(0, size, _BLOCK), axis=1), rng)
    places = blocks[:, None] * _BLOCK + np.arange(_BLOCK)
    inside = weights[np.arange(len(weights))[:, None], np.minimum(places, size - 1)] * (
        places < size
    )
    return blocks * _BLOCK + _pick(inside, rng)
