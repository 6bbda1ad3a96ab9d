"""The CRF against a sum over every sequence of tags."""

import itertools

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from keras import ops
from numpy.testing import assert_allclose

from rnn_nlp import chains, layers
from rnn_nlp.data.tag_schemes import allowed_steps, bioes_tags, spans_of, tags_of
from rnn_nlp.training import backend

TAGS = bioes_tags(["X"])
LENGTHS = np.array([4, 2, 1])
MASK = np.arange(4) < LENGTHS[:, None]
SCORES = np.random.default_rng(0).normal(0, 2, (3, 4, 5)).astype("float32")
GOLD = np.array([[1, 2, 3, 0], [4, 4, 2, 2], [0, 3, 3, 3]], np.int32)


@pytest.fixture(params=[None, allowed_steps(TAGS)], ids=["free", "bioes"])
def crf(request):
    layer = layers.CRF(len(TAGS), request.param)
    layer.build()
    layer.set_weights([np.random.default_rng(1).normal(size=(6, 6)).astype("float32")])
    return layer


def every_path(scores, transitions):
    """Each path's probability."""
    paths = list(itertools.product(range(len(TAGS)), repeat=len(scores)))
    totals = np.array(
        [
            sum(row[tag] for row, tag in zip(scores.astype(float), path, strict=True))
            + sum(float(transitions[a, b]) for a, b in itertools.pairwise([-1, *path, -1]))
            for path in paths
        ]
    )
    return dict(zip(paths, np.exp(totals - np.logaddexp.reduce(totals)), strict=True))


def test_loss_path_and_certainties_equal_brute_force(crf):
    losses, decoded = crf(SCORES, GOLD, mask=MASK), crf.decode(SCORES, MASK)
    arguments = (SCORES.swapaxes(0, 1), crf.transitions(), LENGTHS, decoded.T.clip(0))
    alone, following = chains.certainties(*arguments)
    for row, length in enumerate(LENGTHS):
        chances = every_path(SCORES[row, :length], crf.transitions())
        best = max(chances, key=chances.get)
        assert_allclose(losses[row], -np.log(chances[tuple(GOLD[row, :length])]), atol=1e-4)
        assert decoded[row].tolist() == [*best, *[-1] * (4 - length)]
        for a, b in itertools.combinations(range(length + 1), 2):
            expected = sum(p for path, p in chances.items() if path[a:b] == best[a:b])
            assert_allclose(alone[a, row] * following[a + 1 : b, row].prod(), expected, atol=1e-5)


def test_compiled_gradients_are_expected_minus_observed_counts(crf):
    def gradients(mask, scores, table):
        def total(values):
            return ops.sum(crf.stateless_call(values[1:], [], values[0], GOLD, mask=mask)[0]), ()

        return backend.with_gradients(total, [scores, table])[1]

    arguments = (MASK, SCORES, crf.get_weights()[0])
    found = backend.compiled(gradients, *arguments, free=1)(*arguments)
    expected = [np.zeros(SCORES.shape), np.zeros((6, 6))]
    for row, length in enumerate(LENGTHS):
        chances = every_path(SCORES[row, :length], crf.transitions())
        for path, weight in [*chances.items(), (GOLD[row, :length], -1)]:
            expected[0][row, range(length), path] += weight
            np.add.at(expected[1], ([-1, *path], [*path, -1]), weight)
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours, theirs, atol=1e-4)


@settings(max_examples=40)
@given(st.integers(0, 2**16), st.integers(1, 30), st.sampled_from([0.1, 3, 500]))
def test_it_never_emits_an_invalid_sequence(seed, length, spread):
    tags = bioes_tags(["X", "Y"])
    crf = layers.CRF(len(tags), allowed_steps(tags))
    crf.build()
    scores = np.random.default_rng(seed).normal(0, spread, (1, length, len(tags)))
    found = [tags[tag] for tag in crf.decode(scores)[0]]
    assert tags_of(spans_of(found), length, ends=True) == found


def test_it_saves_and_loads_inside_a_model(crf, tmp_path):
    inputs = [keras.Input((None, 5)), keras.Input((None,), dtype="int32")]
    model = keras.Model(inputs, crf(*inputs))
    model.save(tmp_path / "model.keras")
    gold = GOLD[:1].repeat(3, axis=0)
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert_allclose(loaded([SCORES, gold]), model([SCORES, gold]), atol=1e-6)
