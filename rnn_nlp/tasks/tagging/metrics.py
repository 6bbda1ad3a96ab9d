"""How well predicted tags and spans match the right ones."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rnn_nlp.data.labels import label_key
from rnn_nlp.data.splitting import Offsets
from rnn_nlp.data.tag_schemes import OUTSIDE, marks_spans, spans_of
from rnn_nlp.runtime.folder import Scores
from rnn_nlp.runtime.scoring import precision_recall
from rnn_nlp.tasks.tagging.settings import Settings

# The sentence's number, a start, an end and a label.
Item = tuple[int, int, int, str]
Tags = Sequence[Sequence[str]]


class Scorer:
    """Compares tags in any spelling of a model's labels, leaving out those to `ignore`."""

    def __init__(self, settings: Settings, ignore: Collection[str]) -> None:
        self._has_spans, self._ignored = settings.marks_spans, set(map(label_key, ignore))
        self._usual = {label_key(label): label for label in settings.labels}
        self._usual |= dict.fromkeys(self._ignored, "")

    def scores(self, right: Tags, found: Tags) -> Scores:
        flat = [list(itertools.chain.from_iterable(rows)) for rows in (right, found)]
        forms = {tag: self._same_form(tag) for tag in {*flat[0], *flat[1]}}
        pairs = ((forms[a], forms[b]) for a, b in zip(*flat, strict=True))
        hits = [a == b for a, b in pairs if a not in self._ignored]
        scores = {"accuracy": round(sum(hits) / max(len(hits), 1), 4)}
        if not (self._has_spans and marks_spans(flat[0])):
            return scores
        places = [[(at, at + 1) for at in range(len(row))] for row in right]
        spans = overall(self.items(right, places), self.items(found, places))
        return {name: spans[name] for name in ("f1", "precision", "recall")} | scores

    def items(self, tags: Tags, offsets: Sequence[Offsets]) -> list[Item]:
        """The spans, or with plain tags the tokens, with labels in the model's spelling."""
        has_spans = marks_spans(itertools.chain.from_iterable(tags))
        items = [
            (number, places[start][0], places[end - 1][1], label)
            for number, (row, places) in enumerate(zip(tags, offsets, strict=True))
            for start, end, label in (
                spans_of(row) if has_spans else ((at, at + 1, tag) for at, tag in enumerate(row))
            )
        ]
        spelling = {name: self._usual.get(label_key(name), name) for name in {i[3] for i in items}}
        return [(*item[:3], spelling[item[3]]) for item in items if spelling[item[3]]]

    def _same_form(self, tag: str) -> str:
        is_ignored = self._has_spans and label_key(tag[2:]) in self._ignored
        return label_key(OUTSIDE if is_ignored else tag)


def token_f1(right: Sequence[Offsets], found: Sequence[Offsets]) -> float:
    """How well raw text was split."""
    items = (
        [(at, start, end, "") for at, row in enumerate(rows) for start, end in row]
        for rows in (right, found)
    )
    return overall(*items)["f1"]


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
