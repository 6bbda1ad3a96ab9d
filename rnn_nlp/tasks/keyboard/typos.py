"""How likely it is that one word was meant and another typed."""

import functools
import itertools
import math
import unicodedata
from collections.abc import Iterator

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from rnn_nlp.tasks.keyboard.lexicon import Lexicon, starting_with

# Each slip's cost, which is -ln of its chance.
COSTS = {
    "mark left out": 2.0,
    "double left out": 3.5,
    "left out": 5.0,
    "doubled": 5.0,
    "neighbour added": 7.0,
    "added": 8.0,
    "swapped": 5.0,
    "neighbour": 5.5,
    "vowel": 6.0,
    "other": 9.0,
    "first letter": 1.0,
}
_VOWELS = frozenset("aeiouy")
_MOST_PRICED = 6


class Typos:
    def __init__(self, lexicon: Lexicon, layout: str) -> None:
        self._lexicon = lexicon
        # Each row of keys starts half a key further right than the one above.
        places = {
            key: (column + row / 2, row)
            for row, keys in enumerate(layout.lower().split())
            for column, key in enumerate(keys)
        }
        self.neighbours = {
            key: "".join(k for k in places if 0 < math.dist(places[k], places[key]) < 1.5)
            for key in places
        }
        self._like = functools.lru_cache(2000)(self._find_like)
        self._keys = np.array(lexicon.keys, object)
        self._lengths = np.fromiter(map(len, lexicon.keys), int, len(lexicon.keys))
        self._first_letters = sorted(filter(str.islower, {key[:1] for key in lexicon.keys}))[:80]

    def meant(self, typed: str, probabilities: np.ndarray, *, quickly: bool) -> dict[str, float]:
        """The words that may have been meant, with P(word) P(typed | word).

        `quickly` looks for one slip only, and only among the network's own words.
        """
        lexicon = self._lexicon
        reach = 1 if quickly or len(typed) < 4 else 2 if len(typed) < 9 else 3
        like = self._like(typed[0], len(typed), reach, quickly)
        near = process.extract(typed, like, scorer=OSA.distance, score_cutoff=reach, limit=200)
        distances = {key: distance for key, distance, _ in near}
        distances |= {key: 1 for key in self._first_letter_slips(typed) if key in lexicon.places}
        distances.pop(typed, None)
        if not distances:
            return {}
        keys, places = list(distances), [lexicon.places[key] for key in distances]
        priors = probabilities[lexicon.tokens[places]] * lexicon.shares[places]
        # Pricing is slow, so the number of slips picks the words that are worth it.
        rough = priors * np.exp(-5.0 * np.array(list(distances.values())))
        likeliest = np.argsort(-rough)[:_MOST_PRICED]
        return {
            keys[at]: float(priors[at]) * math.exp(-self.cost(typed, keys[at]))
            for at in likeliest.tolist()
            if rough[at] > 1e-4 * rough[likeliest[0]]
        }

    def mended_prefixes(self, typed: str) -> Iterator[tuple[str, float]]:
        """What a word may start with if one slip is in `typed`, and that slip's chance."""
        chance = math.exp(-COSTS["neighbour"])
        for at in range(max(len(typed) - 4, 0), len(typed)):
            start, rest = typed[:at], typed[at + 1 :]
            for middle in (*self.neighbours.get(typed[at], ""), rest[:1] + typed[at]):
                yield start + middle + rest[len(middle) - 1 :], chance

    def cost(self, typed: str, meant: str) -> float:
        """The cheapest sum of slips that turns `meant` into `typed`."""
        # Only the part that differs is aligned.
        same = min(len(typed), len(meant))
        start = next((at for at in range(same) if typed[at] != meant[at]), same)
        tail = next((at for at in range(same - start) if typed[~at] != meant[~at]), same - start)
        rows, columns = range(start, len(typed) - tail), range(start, len(meant) - tail)
        left_out = [self._left_out(meant, at) for at in columns]
        table = [[0.0, *itertools.accumulate(left_out)]]
        for row in rows:
            added, above = self._added(typed, row), table[-1]
            costs = [above[0] + added]
            for at, column in enumerate(columns):
                replaced = self._replaced(typed[row], meant[column])
                best = min(above[at] + replaced, above[at + 1] + added, costs[at] + left_out[at])
                is_swap = typed[row] == meant[column - 1] and typed[row - 1] == meant[column]
                if is_swap and at and row > start:
                    best = min(best, table[-2][at - 1] + COSTS["swapped"])
                costs.append(best)
            table.append(costs)
        return table[-1][-1] + COSTS["first letter"] * (start == 0)

    def _left_out(self, meant: str, at: int) -> float:
        if meant[at] == "'":
            return COSTS["mark left out"]
        return COSTS["double left out" if meant[at] in _beside(meant, at) else "left out"]

    def _added(self, typed: str, at: int) -> float:
        beside = _beside(typed, at)
        if typed[at] in beside:
            return COSTS["doubled"]
        is_near = any(key in beside for key in self.neighbours.get(typed[at], ""))
        return COSTS["neighbour added" if is_near else "added"]

    def _replaced(self, typed: str, meant: str) -> float:
        if typed == meant:
            return 0.0
        if typed in self.neighbours.get(meant, ""):
            return COSTS["neighbour"]
        if not meant.isascii() and unicodedata.normalize("NFD", meant)[0] == typed:
            return COSTS["mark left out"]
        return COSTS["vowel" if typed in _VOWELS and meant in _VOWELS else "other"]

    def _first_letter_slips(self, typed: str) -> Iterator[str]:
        yield typed[1:]
        yield typed[1::-1] + typed[2:]
        for letter in self._first_letters:
            yield letter + typed
            yield letter + typed[1:]

    def _find_like(self, letter: str, length: int, reach: int, common: bool) -> list[str]:
        """The words with this first letter and about this length."""
        start, end = starting_with(self._lexicon.keys, letter)
        fits = np.abs(self._lengths[start:end] - length) <= reach
        if common:
            fits &= self._lexicon.shares[start:end] == 1
        return list(self._keys[start:end][fits])


def _beside(word: str, at: int) -> str:
    return word[max(at - 1, 0) : at] + word[at + 1 : at + 2]
