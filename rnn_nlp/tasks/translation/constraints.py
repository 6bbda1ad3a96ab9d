"""Rules that every translation obeys, whatever the network prefers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rnn_nlp.data.tokenizer import END, Tokenizer
from rnn_nlp.runtime.search import State, Step
from rnn_nlp.tasks.translation.slots import FIRST_SLOT, SLOT_COUNT
from rnn_nlp.tasks.translation.source import Sentence

# The longest phrase, in tokens, whose repetition counts as a loop.
_LONGEST_LOOP = 8
# This share of a forbidden loop's probability goes to the end, or the loop would only restart.
_LOOP_TO_END = 0.2
# Placing a forgotten slot at the very end costs this factor, so the beam prefers better places.
_LATE_SLOT = 0.05


def constrain(
    step: Step, state: State, sentences: Sequence[Sentence], tokenizer: Tokenizer
) -> tuple[Step, State]:
    """Wrap a step so that each slot comes exactly once, and no phrase goes round in a loop."""
    slots = slice(FIRST_SLOT, FIRST_SLOT + SLOT_COUNT)
    periods = np.arange(1, _LONGEST_LOOP + 1)
    # A phrase may stand twice in a row, or as often as the source's most frequent token.
    copies = np.array([max(2, *Counter(sentence.ids).values()) for sentence in sentences])
    longest_runs = copies[:, None] * periods - 1

    def constrained(
        tokens: np.ndarray, owners: np.ndarray, state: State
    ) -> tuple[np.ndarray, State]:
        owed, recent, runs, *inner = state
        owed = owed & (tokens[:, None] != np.arange(slots.start, slots.stop))
        # For each period, how many tokens in a row have equalled the one that far back.
        runs = (runs + 1) * (recent == tokens[:, None])
        recent = np.column_stack([tokens, recent[:, :-1]])
        probabilities, following = step(tokens, owners, tuple(inner))

        rows, back = np.nonzero(runs >= longest_runs[owners])
        looping = probabilities[rows, recent[rows, back]]
        probabilities[rows, recent[rows, back]] = 0
        probabilities[rows, END] += looping * _LOOP_TO_END
        ending = probabilities[:, END].copy()
        chances = probabilities[:, slots]
        # Where the network wants a slot that is not owed, it gets one that is.
        spare = np.where(owed, 0, chances).sum(axis=1) + ending * _LATE_SLOT
        chances = np.where(owed, chances + spare[:, None], 0)
        probabilities[:, : tokenizer.first_byte] = 0
        owing = owed.any(axis=1)
        if owing.any():
            # Rather than ramble on, a row that wants to end pays what it owes.
            probabilities[owing & (ending > 0.5)] *= _LATE_SLOT / 2
            probabilities[:, slots] = chances
        is_first = recent[:, 1] < 0
        probabilities[:, END] = np.where(owing | is_first, 0, ending)
        return probabilities, (owed, recent, runs, *following)

    owed = (
        np.arange(SLOT_COUNT) < np.array([len(sentence.spans) for sentence in sentences])[:, None]
    )
    shape = (len(sentences), _LONGEST_LOOP)
    return constrained, (owed, np.full(shape, -1), np.zeros(shape, int), *state)
