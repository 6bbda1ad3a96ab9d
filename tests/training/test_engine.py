"""The compiled step, on a network that is nothing but a tied embedding."""

import keras
import msgspec
import numpy as np
import pytest
from keras import ops

from rnn_nlp.layers import TiedEmbedding
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.network import Network
from rnn_nlp.training.plan import Plan
from rnn_nlp.training.sampled_softmax import SAMPLED_SHARE_OF_RUN, CandidateSampler

VOCAB = 6000
PLAN = Plan(seconds=None, epochs=1, batch_tokens=1, learning_rate=0.1, weight_decay=0, dropout=0)


class Unigram(Network):
    traces = 0

    def __init__(self):
        super().__init__()
        keras.utils.set_random_seed(0)
        self.embedding = TiedEmbedding(VOCAB, 2, name="embedding")
        self.embedding.build()
        self.built = True

    def call(self, batch, carry, training=False):
        self.traces += 1
        ids = batch["target"][:, 1:]
        losses = self.embedding.cross_entropy(
            self.embedding(ids) * 0, ids, sample=batch.get("sample")
        )
        return ops.sum(losses), ops.sum(ops.ones_like(losses)), carry


def batch(rows, time, seed=0):
    ids = np.random.default_rng(seed).zipf(1.3, (rows, time + 1)) % VOCAB
    return {"target": ids.astype("int32")}


@pytest.mark.parametrize("rows", [1, 5])
def test_a_step_on_shards_equals_a_step_on_the_whole_batch(rows):
    results = []
    for shards in (1, 3):
        engine = Engine(Unigram(), PLAN, batch(1, 1), shards, None)
        losses = [engine.train(batch(rows, 9, step), step, 0.1) for step in range(3)]
        results.append([*losses, *engine.weights()["embedding/bias"]])
    np.testing.assert_allclose(*results, atol=1e-3)


def test_no_shape_of_batch_makes_it_trace_again():
    network = Unigram()
    engine = Engine(network, PLAN, batch(2, 2), 2, CandidateSampler(np.ones(VOCAB)))
    traces = network.traces
    for size in range(1, 6):
        engine.train(batch(size, 7 - size), size, 0.19 * size)
        engine.validate([batch(size, size)])
    assert network.traces == traces


def test_the_gradient_norm_is_clipped():
    plan = msgspec.structs.replace(PLAN, clip_norm=0.01)
    engine = Engine(Unigram(), plan, batch(1, 1), 1, None)
    engine.train(batch(4, 4), 0, 0.1)
    # After one step, Adam's first moment is a tenth of the gradient.
    moment = engine.snapshot()["momentum/embedding/bias"]
    assert np.linalg.norm(moment) == pytest.approx(0.001, rel=1e-3)


def test_the_sampled_softmax_learns_the_true_frequencies():
    counts = np.bincount(batch(1000, 1000)["target"].ravel(), minlength=VOCAB)
    frequencies = counts / counts.sum()
    plan = msgspec.structs.replace(PLAN, learning_rate=0.2)
    engine = Engine(Unigram(), plan, batch(1, 1), 1, CandidateSampler(counts))
    for step in range(400):
        # It stops short of the last steps, which would use the exact softmax.
        engine.train(batch(32, 16, step + 1), step, SAMPLED_SHARE_OF_RUN * step / 400)
    learned = np.asarray(ops.softmax(engine.weights()["embedding/bias"]))
    # Without the offsets, rare tokens would get several times their share.
    assert learned[1000:].sum() == pytest.approx(frequencies[1000:].sum(), rel=0.2)
    assert learned[1] == pytest.approx(frequencies[1], rel=0.1)


def test_the_adversary_learns_from_a_table_that_is_moved_uphill():
    class Bowl(Unigram):
        def call(self, batch, carry, training=False):
            squares = ops.sum(self.embedding.table[:2] ** 2) + ops.sum(self.embedding.bias**2)
            return squares / 2, ops.ones(()), carry

    network = Bowl()
    table = network.read_weights()["embedding/table"]
    engine = Engine(
        network, msgspec.structs.replace(PLAN, adversary=0.5, clip_norm=99), batch(1, 1), 1, None
    )
    engine.train(batch(1, 1), 0, 0.5)
    # The gradient is the two rows themselves, and the adversary makes them half as long again.
    moment = engine.snapshot()["momentum/embedding/table"]
    np.testing.assert_allclose(moment[:2], 0.1 * 1.5 * table[:2], rtol=1e-4)
