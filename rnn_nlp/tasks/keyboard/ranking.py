"""Which folded words may be meant, from the network, the lexicon, the text and the person."""

import math

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from rnn_nlp.tasks.keyboard.context import Context
from rnn_nlp.tasks.keyboard.habits import Habits
from rnn_nlp.tasks.keyboard.lexicon import Lexicon, starting_with
from rnn_nlp.tasks.keyboard.privacy import is_private
from rnn_nlp.tasks.keyboard.typos import Typos
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary

# The chance that a word of the text so far comes again, beyond what the network expects.
REPEAT = 0.001
# What the first letter's case says: the factors for names, and for other words.
CASE_EVIDENCE = {
    "none": (1.0, 1.0),
    "capital": (1.0, 0.04),
    "small": (0.15, 1.0),
    # Sentences often start with a name, but hardly with one in lower case.
    "small at the start": (0.005, 1.0),
}
# A prefix with this much probability behind it is taken to be typed right.
SURE_PREFIX = 0.003
# A word that stands there in full is worth less as a suggestion than one that saves keys.
ALREADY_TYPED = 0.3
# The share of the rare words that even the lexicon lacks, and each letter's cost in spelling one.
NOVELTY, LETTER_COST = 0.1, 1.6
# The share of all explanations that a correction needs to be applied unasked.
CERTAINTY = 0.95
# A smaller lexicon lacks too many real words to call any word wrong.
_LEAST_WORDS_TO_CORRECT = 20_000
_USES_OF_A_REAL_WORD = 2

Chances = dict[str, float]


class Ranking:
    def __init__(self, vocabulary: Vocabulary, lexicon: Lexicon, layout: str) -> None:
        self._vocabulary, self._lexicon = vocabulary, lexicon
        self.typos = Typos(lexicon, layout)
        # People leave the capital off `I` and `I'm` far more readily than off a name.
        is_pronoun = np.array([key[1:2] in ("", "'") for key in lexicon.keys])
        self._shares = {
            case: np.asarray(
                lexicon.shares * np.where(lexicon.is_name, np.where(is_pronoun, 1, name), other),
                np.float32,
            )
            for case, (name, other) in CASE_EVIDENCE.items()
        }

    def completions(
        self, context: Context, prefix: str, case: str, habits: Habits, count: int
    ) -> tuple[Chances, float]:
        """At least the `count` likeliest words with this prefix, and all such words' chance."""
        lexicon, shares = self._lexicon, self._shares[case]
        if prefix or count > len(context.best):
            start, end = starting_with(lexicon.keys, prefix)
            chances = context.probabilities.take(lexicon.tokens[start:end]) * shares[start:end]
            best = chances.argpartition(-count)[-count:] if len(chances) > count else None
            places = range(start, end) if best is None else (best + start).tolist()
            values = (chances if best is None else chances[best]).tolist()
            found = {lexicon.keys[at]: value for at, value in zip(places, values, strict=True)}
            total = float(chances.sum())
        else:
            values = context.probabilities[context.best].tolist()
            keys = self._vocabulary.keys
            found = {keys[at]: value for at, value in zip(context.best, values, strict=True)}
            total = 1.0
        previous = context.tokens[-1] if context.tokens else ""
        personal = habits.candidates(previous, prefix)
        repeated = dict.fromkeys(key for key in context.tokens if prefix and key.startswith(prefix))
        for key in dict.fromkeys([*personal, *repeated]):
            if key not in found:
                if (at := lexicon.places.get(key)) is not None:
                    found[key] = float(context.probabilities[lexicon.tokens[at]] * shares[at])
                elif key in habits.counts or (key.isalpha() and not is_private(key)):
                    found[key] = 0.0
        for key in found if personal else repeated:
            if key in found:
                extra = habits.chance(previous, key) + REPEAT * (key in repeated)
                found[key] += extra
                total += extra
        return found, total

    def corrections(
        self, context: Context, typed: str, habits: Habits, *, quickly: bool = False
    ) -> Chances:
        """The whole words that `typed` may be a slip for."""
        found = self.typos.meant(typed, context.probabilities, quickly=quickly)
        if own := habits.like(typed[0]):
            previous, reach = (context.tokens or [""])[-1], 1 + (len(typed) > 4)
            for key, *_ in process.extract(typed, own, scorer=OSA.distance, score_cutoff=reach):
                if key != typed:
                    chance = habits.chance(previous, key) * math.exp(-self.typos.cost(typed, key))
                    found[key] = found.get(key, 0) + chance
        return found

    def mended_completions(self, context: Context, typed: str) -> Chances:
        """The vocabulary's words that `typed` starts but for one slip."""
        vocabulary, found = self._vocabulary, {}
        for prefix, chance in self.typos.mended_prefixes(typed):
            start, end = starting_with(vocabulary.keys, prefix, vocabulary.first_word)
            if start < end:
                best = start + int(context.probabilities[start:end].argmax())
                # Few slips are noticed before the word is finished.
                found[vocabulary.keys[best]] = 0.05 * chance * float(context.probabilities[best])
        return found

    def certain_correction(
        self, context: Context, typed: str, habits: Habits
    ) -> tuple[str, float] | None:
        """The word that was surely meant, and how surely. None for a real word."""
        if len(self._lexicon.keys) < _LEAST_WORDS_TO_CORRECT or self._is_real(typed, habits):
            return None
        found = self.corrections(context, typed, habits)
        if not found:
            return None
        rare = float(context.probabilities[self._vocabulary.id_of(typed)])
        novel = rare * NOVELTY * math.exp(-LETTER_COST * len(typed))
        best = max(found, key=found.__getitem__)
        certainty = found[best] / (sum(found.values()) + novel + 1e-300)
        return (best, certainty) if certainty >= CERTAINTY else None

    def _is_real(self, typed: str, habits: Habits) -> bool:
        # The lexicon may have a rare word's plural and not the word, or the other way round.
        other_number = typed.removesuffix("s") if typed.endswith("s") else f"{typed}s"
        is_rare = other_number in self._lexicon.places and other_number not in self._vocabulary.ids
        is_name = self._lexicon.form(other_number) not in (None, other_number)
        return (len(typed) > 6 and (is_rare or is_name)) or any(
            key in self._lexicon.places
            or self._lexicon.blocklist.forbids(key)
            or key in habits.blocked
            or habits.counts[key] >= _USES_OF_A_REAL_WORD
            for key in (typed, typed.removesuffix("'s"))
        )
