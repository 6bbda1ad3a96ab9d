import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp import InputError
from rnn_nlp.runtime.sampling import Sampling

# Spread over a vocabulary of several blocks, the last one short.
PLACES, CHANCES = [5, 127, 128, 299], np.array([0.5, 0.3, 0.15, 0.05])


def frequencies(recent=(), **options):
    probabilities = np.zeros((20_000, 300), np.float32)
    probabilities[:, PLACES] = CHANCES
    history = np.tile(np.array(recent, int), (20_000, 1))
    drawn = Sampling(**options).draw(probabilities, history, np.random.default_rng(0))
    assert set(drawn) <= set(PLACES)
    return np.bincount(drawn, minlength=300)[PLACES] / len(drawn)


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 1}, CHANCES),
        ({"temperature": 0.5}, CHANCES**2),
        ({"temperature": 0}, [1, 0, 0, 0]),
        ({"temperature": 0.001}, [1, 0, 0, 0]),
        ({"temperature": 1e60}, [1, 1, 1, 1]),
        ({"temperature": 1, "top_k": 2}, [5, 3, 0, 0]),
        ({"temperature": 1, "top_k": 200}, CHANCES),
        ({"temperature": 1, "top_p": 0.85}, [50, 30, 15, 0]),
        ({"temperature": 1, "top_p": 0.01}, [1, 0, 0, 0]),
        ({"temperature": 1, "top_p": 1}, CHANCES),
        (
            {"temperature": 1, "repetition_penalty": 2, "recent": [5, 5, 128]},
            CHANCES / [4, 1, 2, 1],
        ),
    ],
)
def test_draws_follow_the_distribution_that_the_options_define(options, weights):
    np.testing.assert_allclose(frequencies(**options), np.divide(weights, sum(weights)), atol=0.012)


@given(
    st.sampled_from(["temperature", "top_k", "top_p", "repetition_penalty", "seed"]),
    st.sampled_from([-1, np.nan]),
)
def test_a_value_out_of_range_is_refused(name, value):
    with pytest.raises(InputError, match=name):
        Sampling(**{name: value})
