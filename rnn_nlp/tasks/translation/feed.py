"""Pairs as batches of ids, with slots put in so that the network learns to place them."""

import random
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex

from rnn_nlp.data.batching import Batch, batches_of_few_shapes, pad
from rnn_nlp.data.corpus import Mapped, shuffled
from rnn_nlp.data.pairs import Pair
from rnn_nlp.data.tokenizer import END, START, Tokenizer
from rnn_nlp.messages import say
from rnn_nlp.tasks.translation import slots
from rnn_nlp.tasks.translation.dictionary import WORDS, likely_translations
from rnn_nlp.tasks.translation.settings import Settings
from rnn_nlp.tasks.translation.slots import FIRST_SLOT, NAME, SLOT_COUNT, TERM, WORD, Span
from rnn_nlp.tasks.translation.source import SourceReader

LONGEST_PAIR = 400
_SHORTEST = 6

# Ordinary words become slots in about this many pairs, within these shares of all.
_PRACTICE_PAIRS = 1500
_PRACTICE_SHARES = (0.05, 0.25)
_IS_WORD = regex.compile(WORD)
_WIDE_DIGITS = str.maketrans("０１２３４５６７８９", "0123456789")

# A span of the source, and where its text stands in the target.
Link = tuple[Span, int, int]


class PairFeed:
    def __init__(
        self,
        pairs: Sequence[Pair],
        reader: SourceReader,
        tokenizer: Tokenizer,
        settings: Settings,
        batch_tokens: int,
        *,
        training: bool,
    ) -> None:
        self._reader, self._tokenizer, self._settings = reader, tokenizer, settings
        self._batch_tokens = batch_tokens
        self._rng = random.Random(0)
        self._dictionary = likely_translations(shuffled(pairs, seed=0)[:10_000]) if training else {}
        least, most = _PRACTICE_SHARES
        self._practice_share = min(max(_PRACTICE_PAIRS / len(pairs), least), most) * training
        self._encoded = [self._encode(*pair) for pair in pairs]
        self._lengths = np.array([(len(t) - 1, len(s)) for s, t in self._encoded])
        if cut := np.count_nonzero(self._lengths.max(axis=1) > LONGEST_PAIR):
            say(f"Only the first {LONGEST_PAIR} tokens are used of {cut:,} pairs that are longer.")
        self._lengths = np.minimum(self._lengths, LONGEST_PAIR)
        self._shares = self._lengths.mean(axis=0) / self._lengths.mean()

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        # One length stands for both sides, each at its usual share, so that shapes are few.
        lengths = np.ceil((self._lengths[chosen] / self._shares).max(axis=1)).astype(int)
        groups = batches_of_few_shapes(lengths, self._batch_tokens, rng, _SHORTEST)
        return Mapped(lambda group: self._batch(chosen[group[0]], group[1]), groups)

    def _batch(self, rows: np.ndarray, length: int) -> Batch:
        pairs = [self._encoded[row] for row in rows]
        written, read = np.minimum(np.ceil(length * self._shares), LONGEST_PAIR).astype(int)
        return {
            "source": pad([source[:LONGEST_PAIR] for source, _ in pairs], read),
            "target": pad([target[: LONGEST_PAIR + 1] for _, target in pairs], written + 1),
        }

    def _encode(self, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
        rng = self._rng
        source, target = (unicodedata.normalize("NFC", text) for text in (source, target))
        if rng.random() < self._practice_share / 10:
            # This teaches slots even where no words can be matched up.
            frame = rng.choice(("{text} %s", "%s: {text}", "{text} 12"))
            source, target = frame.format(text=source), frame.format(text=target)
        wanted = self._reader.spans(source)
        if self._dictionary and rng.random() < self._practice_share:
            wanted += self._practice(source, wanted)
        links = sorted(_find_in(target, wanted)[:SLOT_COUNT])
        # Prediction numbers slots from 0, but few pairs have enough of them to teach the last.
        first = rng.randrange(SLOT_COUNT - len(links) + 1) if links and rng.random() < 0.6 else 0
        numbers = range(FIRST_SLOT + first, FIRST_SLOT + first + len(links))
        spans = [span for span, _, _ in links]
        ids = slots.encode_source(
            self._tokenizer, source, spans, numbers, lower=self._settings.lowercase
        )
        written, at, spaced = [START], 0, " " + target
        for start, end, number in sorted(
            (a, b, n) for (_, a, b), n in zip(links, numbers, strict=True)
        ):
            written += [*self._tokenizer.encode(spaced[at : start + 1]), number]
            at = end + 1
        written += [*self._tokenizer.encode(spaced[at:]), END]
        return np.array(ids, np.int32), np.array(written, np.int32)

    def _practice(self, source: str, taken: Sequence[Span]) -> list[Span]:
        """Some words with a known translation, as the slots that users' terms and names will be."""
        words = [
            (match, translation)
            for match in WORDS.finditer(source)
            if (translation := self._dictionary.get(match[0].lower()))
            and all(span.end <= match.start() or match.end() <= span.start for span in taken)
        ]
        chosen = self._rng.sample(words, min(len(words), self._rng.choice((1, 1, 2, 4))))
        markers = self._rng.choices((TERM, NAME), (2, 1), k=len(chosen))
        return [
            Span(match.start(), match.end(), marker, translation)
            for (match, translation), marker in zip(chosen, markers, strict=True)
        ]


def _find_in(target: str, wanted: Sequence[Span]) -> list[Link]:
    """Link each span to the first free place where the target has its text."""
    links: list[Link] = []
    target = target.translate(_WIDE_DIGITS) if wanted else target
    for span in wanted:
        text, start = span.text, -1
        while (start := target.find(text, start + 1)) >= 0:
            end = start + len(text)
            before, after = target[start - 1 : start], target[end : end + 1]
            # An ending may follow ("Annas", "3rd"), but a number must not be part of a longer one.
            cut = _IS_WORD.match(before) or (after.isdigit() and text[-1].isdigit())
            if not cut and all(b <= start or end <= a for _, a, b in links):
                links.append((span, start, end))
                break
    return links
