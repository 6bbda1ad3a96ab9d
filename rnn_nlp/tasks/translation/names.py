"""Which words a model can translate, so that it copies the names that it cannot."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import regex

from rnn_nlp.data.pairs import Pair
from rnn_nlp.data.tokenizer import Tokenizer
from rnn_nlp.tasks.translation.slots import NAME, Span, plain

KNOWN_WORDS_FILE = "known_words.bin"

# A name this frequent is learned as a word, with its gender and its translations.
_FREQUENT = 30
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_CAPITALIZED = regex.compile(r"(?<![\p{L}\p{M}])(?:\p{Ll}{1,2})?\p{Lu}[\p{L}\p{M}]+")


def _hash(word: str) -> int:
    return zlib.crc32(plain(word).casefold().encode())


class KnownWords:
    """Stored as 32-bit hashes, which are small and quick to load."""

    def __init__(self, content: bytes = b"") -> None:
        self._hashes = set(np.frombuffer(content, "<u4", len(content) // 4).tolist())

    def __contains__(self, word: str) -> bool:
        return _hash(word) in self._hashes

    def share_in(self, texts: Iterable[str]) -> float:
        """The share of the texts' words that are known."""
        words = _WORD.findall(" ".join(texts))
        return sum(word in self for word in words) / max(len(words), 1)

    def to_bytes(self) -> bytes:
        return np.array(sorted(self._hashes), "<u4").tobytes()

    def learn(self, pairs: Iterable[Pair]) -> Self:
        """Add the source words, except rare capitalized ones that translators mostly copied."""
        seen: Counter[str] = Counter()
        copied: Counter[str] = Counter()
        for source, target in pairs:
            words = _WORD.findall(source)
            seen.update(words)
            copied.update(word for word in words if not word.islower() and word in target)
        self._hashes.update(
            _hash(word)
            for word, count in seen.items()
            if count >= _FREQUENT or 2 * copied[word] < count
        )
        return self

    def unknown_names(self, text: str) -> Iterator[Span]:
        """Runs of capitalized words that are not known."""
        start = end = 0
        for match in _CAPITALIZED.finditer(text):
            if match[0] in self:
                continue
            if not end or text[end : match.start()] not in (" ", "-"):
                if end:
                    yield Span(start, end, NAME, text[start:end])
                start = match.start()
            end = match.end()
        if end:
            yield Span(start, end, NAME, text[start:end])


def foreign_spans(text: str, tokenizer: Tokenizer) -> Iterator[Span]:
    """Emoji, and words with letters that the model has never seen."""
    if text.isascii():
        return
    for match in regex.finditer(
        r"(?:[\p{Latin}\p{M}]+)|(?:(?=[^\0-\x7f\s\p{P}\p{Latin}])\X)+", text
    ):
        unseen = [not tokenizer.knows(character) for character in plain(match[0])]
        # One rare character in a line of Chinese is no reason to leave the line untranslated.
        if unseen and (2 * sum(unseen) > len(unseen) or (any(unseen) and match[0][0] < "\u0250")):
            yield Span(match.start(), match.end(), NAME, match[0])
