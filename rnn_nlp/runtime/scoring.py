"""Scores that several tasks share."""

from rnn_nlp.runtime.folder import Scores


def precision_recall(hits: int, predicted: int, expected: int) -> Scores:
    """With F1 and the `support`. Where there is nothing to divide by, a score is 0."""
    return {
        "precision": round(hits / max(predicted, 1), 4),
        "recall": round(hits / max(expected, 1), 4),
        "f1": round(2 * hits / max(predicted + expected, 1), 4),
        "support": expected,
    }
