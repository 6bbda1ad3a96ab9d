"""The rules hold even for a network that does all it can to break them."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp.data.tokenizer import END, START, Tokenizer
from rnn_nlp.runtime.search import beam_search
from rnn_nlp.tasks.translation.constraints import constrain
from rnn_nlp.tasks.translation.slots import (
    FIRST_SLOT,
    NAME,
    SLOT_COUNT,
    SYMBOLS,
    Span,
    decode_target,
)
from rnn_nlp.tasks.translation.source import Sentence

TOKENIZER = Tokenizer.train([" one two"], 300, SYMBOLS)
ONE, TWO = TOKENIZER.encode(" one two")


def decode(favourites, sentence, beam_size):
    """Search a network that goes round `favourites` for ever."""

    def step(tokens, owners, state):
        probabilities = np.full((len(tokens), len(TOKENIZER)), 1e-6)
        probabilities[:, END] = 1e-3
        probabilities[np.arange(len(tokens)), np.take(favourites, state[0], mode="wrap")] = 0.99
        return probabilities, (state[0] + 1,)

    step, state = constrain(step, (np.zeros(1, int),), [sentence], TOKENIZER)
    return beam_search(
        step, state, np.array([30]), start_id=START, end_id=END, beam_size=beam_size
    )[0]


@given(
    st.lists(
        st.sampled_from([ONE, TWO, END, NAME, FIRST_SLOT, FIRST_SLOT + 5]), min_size=1, max_size=5
    ),
    st.integers(0, SLOT_COUNT),
    st.integers(1, 3),
)
def test_every_slot_comes_out_exactly_once(favourites, count, beam_size):
    spans = [Span(0, 0, NAME, f"[{number}]") for number in range(count)]
    for found in decode(favourites, Sentence([ONE, END], spans, False), beam_size):
        text = decode_target(TOKENIZER, found.ids, spans)
        assert [text.count(span.text) for span in spans] == [1] * count
        assert found.ids
        assert NAME not in found.ids


def test_a_loop_is_cut_unless_the_source_repeats_too():
    once, often = (Sentence([*[TWO] * times, END], [], False) for times in (1, 5))
    assert decode([ONE], once, 1)[0].ids == [ONE, ONE]
    assert decode([ONE], often, 1)[0].ids == [ONE] * 5
    assert Counter(decode([ONE, TWO], once, 1)[0].ids) == {ONE: 3, TWO: 2}
