"""How well predicted labels match the right ones."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rnn_nlp.runtime.folder import Scores
from rnn_nlp.runtime.scoring import precision_recall

_BINS = 10
_MOST_DRAWN = 40


def per_label(right: Sequence[str], found: Sequence[str]) -> dict[str, Scores]:
    hits = Counter(label for label, other in zip(right, found, strict=True) if label == other)
    expected, predicted = Counter(right), Counter(found)
    return {
        label: precision_recall(hits[label], predicted[label], expected[label])
        for label in sorted({*expected, *predicted})
    }


def score(right: Sequence[str], found: Sequence[str], confidences: Sequence[float]) -> Scores:
    """The calibration error is the mean gap between confidence and accuracy, in ten bins."""
    is_right = np.array([label == other for label, other in zip(right, found, strict=True)])
    bins = np.minimum(np.multiply(confidences, _BINS).astype(int), _BINS - 1)
    gaps = np.bincount(bins, is_right - np.array(confidences))
    return {
        "accuracy": round(float(is_right.mean()), 4),
        "macro_f1": round(float(np.mean([s["f1"] for s in per_label(right, found).values()])), 4),
        "calibration_error": round(float(np.abs(gaps).sum() / len(right)), 4),
    }


def confusion(right: Sequence[str], found: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each right label, how often each label was predicted."""
    table: dict[str, dict[str, int]] = {}
    for (label, other), count in sorted(Counter(zip(right, found, strict=True)).items()):
        table.setdefault(label, {})[other] = count
    return table


def plot_confusion(table: dict[str, dict[str, int]], path: str | os.PathLike[str]) -> None:
    from rnn_nlp import plots

    labels = sorted({*table, *(label for row in table.values() for label in row)})
    counts = np.array([[table.get(a, {}).get(b, 0) for b in labels] for a in labels])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names, side = [label[:24] for label in labels], 3.5 + 0.4 * min(len(labels), _MOST_DRAWN)
    with plots.figure(path, (side, side), names) as figure:
        axes: Any = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set(xlabel="predicted", ylabel="right", title=f"{counts.sum():,} texts")
        if len(labels) <= _MOST_DRAWN:
            axes.set_xticks(range(len(labels)), names, rotation=45, ha="right")
            axes.set_yticks(range(len(labels)), names)
            for (row, column), count in np.ndenumerate(counts):
                colour = "white" if shares[row, column] > 0.6 else "black"
                axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
