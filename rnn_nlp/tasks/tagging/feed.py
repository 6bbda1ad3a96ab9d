"""Tagged sentences as batches."""

from collections.abc import Sequence

import numpy as np

from rnn_nlp.data.batching import Batch, batches_of_few_shapes
from rnn_nlp.data.corpus import Mapped
from rnn_nlp.data.labels import label_key
from rnn_nlp.data.tag_schemes import TokenSpan, spans_of, tags_of
from rnn_nlp.data.tagged import Tagged
from rnn_nlp.tasks.tagging.features import SLOTS, Features
from rnn_nlp.tasks.tagging.pieces import pieces
from rnn_nlp.tasks.tagging.settings import Settings

# A feature seen n times is hidden with the chance RARE / (RARE + n), as new text would hide it.
RARE = 1.0
# The share of the spans that each epoch swaps for others of their type (Dai and Adel, 2020).
SWAPPED = 0.3
_UNKNOWN = np.arange(1, len(SLOTS) + 1, dtype=np.int32)


class SentenceFeed:
    """A batch's `tokens` are (sentences, time, slots)."""

    def __init__(
        self,
        examples: Sequence[Tagged],
        features: Features,
        settings: Settings,
        batch_tokens: int,
        *,
        dropout: float,
    ) -> None:
        self._batch_tokens, self._dropout = batch_tokens, dropout
        self._ids = np.concatenate([features.of(example.tokens) for example in examples])
        counts = np.bincount(self._ids.ravel(), minlength=len(features.names))
        self._hidden = RARE / (RARE + counts)
        numbers = {label_key(tag): at for at, tag in enumerate(settings.tags())}
        known = set(map(label_key, settings.labels))
        # Each piece's example, its start and end among all tokens, and its spans there.
        self._pieces: list[tuple[int, int, int, list[TokenSpan]]] = []
        self._mentions: dict[str, list[range]] = {}
        tags: list[int] = []
        for number, example in enumerate(examples):
            for start, end in pieces(example.tokens):
                names, spans, first = example.tags[start:end], [], len(tags)
                if settings.marks_spans:
                    spans = [span for span in spans_of(names) if label_key(span[2]) in known]
                    names = tags_of(spans, end - start, ends=True)
                    spans = [(first + a, first + b, kind) for a, b, kind in spans]
                lookup = {name: numbers.get(label_key(name), 0) for name in set(names)}
                tags += map(lookup.__getitem__, names)
                self._pieces.append((number, first, len(tags), spans))
                for a, b, kind in spans:
                    self._mentions.setdefault(kind, []).append(range(a, b))
        self._tags = np.array(tags, np.int32)
        self._firsts = np.searchsorted(
            [piece[0] for piece in self._pieces], range(len(examples) + 1)
        )

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        numbers = (at for one in chosen.tolist() for at in range(*self._firsts[one : one + 2]))
        rows = [self._places(at, rng) for at in numbers]
        groups = batches_of_few_shapes(np.array(list(map(len, rows))), self._batch_tokens, rng)
        seed = int(rng.integers(2**32))

        def batch(number: int) -> Batch:
            group, time = groups[number]
            places = np.full((len(group), time), -1)
            for padded, at in zip(places, group, strict=True):
                padded[: len(rows[at])] = rows[at]
            return self._batch(places, np.random.default_rng([seed, number]))

        return Mapped(batch, range(len(groups)))

    def _places(self, piece: int, rng: np.random.Generator) -> Sequence[int]:
        """Where the piece's tokens are, with some of its spans swapped."""
        _, start, end, spans = self._pieces[piece]
        places: list[int] = []
        for first, last, kind in spans if self._dropout else ():
            if (draw := rng.random() / SWAPPED) < 1:
                others = self._mentions[kind]
                places += [*range(start, first), *others[int(draw * len(others))]]
                start = last
        return [*places, *range(start, end)] if places else range(start, end)

    def _batch(self, places: np.ndarray, rng: np.random.Generator) -> Batch:
        tokens = self._ids[places]
        if self._dropout:
            # One draw for each word: with a rare word go its rarer parts.
            draws = rng.random((*places.shape, 1), np.float32)
            hidden = draws < self._hidden[tokens]
            hidden[..., 0] |= draws[..., 0] > 1 - self._dropout / 3
            hidden[..., 2:] |= draws > 1 - self._dropout / 6
            hidden[..., 1] |= rng.random(places.shape) < self._dropout / 10
            tokens = np.where(hidden, _UNKNOWN, tokens)
        return {"tokens": tokens * (places >= 0)[..., None], "tags": self._tags[places]}
