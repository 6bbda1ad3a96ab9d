"""How well predicted tags and spans match the right ones."""

from collections import Counter
from collections.abc import Iterable

from rnn_nlp.runtime.folder import Scores
from rnn_nlp.runtime.scoring import precision_recall

# The sentence's number, a start, an end and a label.
Item = tuple[int, int, int, str]


def overall(right: Iterable[Item], found: Iterable[Item]) -> Scores:
    """An item counts only if its place and its label are both exact."""
    right, found = set(right), set(found)
    return precision_recall(len(right & found), len(found), len(right))


def per_label(right: Iterable[Item], found: Iterable[Item]) -> dict[str, Scores]:
    right, found = set(right), set(found)
    hits, predicted, expected = (
        Counter(label for *_, label in items) for items in (right & found, found, right)
    )
    return {
        label: precision_recall(hits[label], predicted[label], expected[label])
        for label in sorted({*expected, *predicted})
    }
