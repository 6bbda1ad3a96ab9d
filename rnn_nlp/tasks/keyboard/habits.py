"""A profile's counts in memory, as chances that suggestions can use."""

import bisect
import heapq
from collections import Counter

from rnn_nlp.tasks.keyboard.lexicon import starting_with
from rnn_nlp.tasks.keyboard.profile import Contents
from rnn_nlp.tasks.keyboard.words import fold

# How much say a person's words and pairs get beside the network, once there are many.
_WORD_WEIGHT, _WORDS_FOR_HALF = 0.08, 30
_PAIR_WEIGHT, _PAIRS_FOR_HALF = 0.6, 3
_MOST_CANDIDATES = 6


class Habits:
    def __init__(self, contents: Contents) -> None:
        self.counts: Counter[str] = Counter()
        self.forms: dict[str, str] = {}
        self.blocked: set[str] = set()
        self._keys: list[str] = []
        self._total = 0
        self._following: dict[str, Counter[str]] = {}
        self._uses_before: Counter[str] = Counter()
        self._commonest: dict[str, list[str]] = {}
        self.add(contents)

    def add(self, contents: Contents) -> None:
        for form, count in contents.words.items():
            if (key := fold(form)) not in self.counts:
                bisect.insort(self._keys, key)
            self.counts[key] += count
            self._total += count
            if self.forms.get(key) != key:
                self.forms[key] = form
        for first, key, count in contents.pairs:
            self._following.setdefault(first, Counter())[key] += count
            self._uses_before[first] += count
        self.blocked.update(map(fold, contents.blocked))
        self._commonest.clear()

    def candidates(self, previous: str, prefix: str) -> list[str]:
        """The person's likeliest words with this prefix."""
        if not self._keys:
            return []
        following = self._following.get(previous, Counter())
        paired = [key for key in following if key.startswith(prefix)]
        if prefix in self._commonest:
            common = self._commonest[prefix]
        else:
            start, end = starting_with(self._keys, prefix)
            common = heapq.nlargest(
                _MOST_CANDIDATES, self._keys[start:end], self.counts.__getitem__
            )
            if end - start > 50:
                self._commonest[prefix] = common
        return common + heapq.nlargest(_MOST_CANDIDATES, paired, following.__getitem__)

    def like(self, letter: str) -> list[str]:
        """The person's words with this first letter."""
        start, end = starting_with(self._keys, letter)
        return self._keys[start:end]

    def chance(self, previous: str, key: str) -> float:
        """What to add to the network's probability for the word."""
        if key not in self.counts:
            return 0.0
        paired = self._following[previous][key] if previous in self._following else 0
        alone = _WORD_WEIGHT * self.counts[key] / (self._total + _WORDS_FOR_HALF)
        return alone + _PAIR_WEIGHT * paired / (self._uses_before[previous] + _PAIRS_FOR_HALF)
