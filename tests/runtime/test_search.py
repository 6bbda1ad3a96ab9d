import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp.runtime.search import beam_search

END, START, VOCAB = 0, 1, 3


def chances(seed, prefix):
    """A scripted model, whose next token depends on the input and on the whole prefix."""
    return np.random.default_rng([seed, *prefix, 9]).dirichlet(np.ones(VOCAB))


def search(seeds, limits, beam_size, **options):
    def step(tokens, owners, state):
        prefixes = np.column_stack([state[0], tokens])
        rows = [chances(seeds[owner], row) for owner, row in zip(owners, prefixes, strict=True)]
        return np.array(rows), (prefixes,)

    state = (np.zeros((len(seeds), 0), int),)
    return beam_search(
        step, state, np.array(limits), start_id=START, end_id=END, beam_size=beam_size, **options
    )


def score(seed, tokens):
    return np.mean([np.log(chances(seed, [START, *tokens[:at]])[t]) for at, t in enumerate(tokens)])


@given(st.integers(0, 1000), st.integers(1, 8))
def test_a_beam_of_one_is_greedy(seed, limit):
    tokens = []
    while len(tokens) < limit and END not in tokens:
        tokens.append(int(chances(seed, [START, *tokens]).argmax()))
    [[found]] = search([seed], [limit], beam_size=1)
    assert found.ids == [token for token in tokens if token != END]
    assert found.score == pytest.approx(score(seed, tokens))


@given(st.integers(0, 1000))
def test_a_wide_beam_ranks_every_sequence_as_brute_force_does(seed):
    sequences = [[*ids, END] for n in range(3) for ids in itertools.product((1, 2), repeat=n)]
    sequences += [list(ids) for ids in itertools.product((1, 2), repeat=3)]
    sequences.sort(key=lambda tokens: -score(seed, tokens))
    [found] = search([seed], [3], beam_size=len(sequences))
    assert [one.ids for one in found] == [[t for t in tokens if t != END] for tokens in sequences]


@given(
    st.lists(st.tuples(st.integers(0, 99), st.integers(1, 6)), min_size=1, max_size=5),
    st.integers(1, 4),
)
def test_an_input_does_not_depend_on_its_batch(inputs, beam_size):
    alone = [search([seed], [limit], beam_size)[0] for seed, limit in inputs]
    assert search(*zip(*inputs, strict=True), beam_size) == alone


def test_a_token_without_probability_is_never_chosen():
    def step(tokens, owners, state):
        return np.tile([0.5, 0.0, 0.5], (len(tokens), 1)), state

    [found] = beam_search(step, (), np.array([3]), start_id=START, end_id=END, beam_size=8)
    assert sorted(one.ids for one in found) == [[], [2], [2, 2], [2, 2, 2]]


@given(st.integers(0, 1000))
def test_with_no_margin_one_row_is_followed_and_greedy_is_still_matched(seed):
    [[greedy]], [found] = search([seed], [6], 1), search([seed], [6], 2, margin=0)
    assert found[0].score >= greedy.score - 1e-9
    # The second can only have branched off the first at its last token.
    shorter, *longer = sorted((one.ids for one in found), key=len)
    assert all(one[: len(shorter[:-1])] == shorter[:-1] for one in longer)
