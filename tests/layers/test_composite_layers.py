import keras
import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

from rnn_nlp import layers
from rnn_nlp.training import backend

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(2, 5, 6)).astype("float32")
MASK = np.arange(5) < np.array([[5], [3]])


def softmax(logits):
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def test_bidirectional_equals_keras_own():
    theirs = keras.layers.Bidirectional(keras.layers.LSTM(4, return_sequences=True))
    expected = theirs(INPUTS, mask=ops.convert_to_tensor(MASK))
    ours = layers.Bidirectional(layers.LSTMCell(4))
    ours.build(INPUTS.shape)
    ours.set_weights(theirs.get_weights())
    assert_allclose(ours(INPUTS, mask=MASK)[0], expected, atol=1e-5)


@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("plain", [False, True])
def test_padding_changes_nothing_in_a_stack(bidirectional, plain):
    cells = [layers.LSTMCell(4), layers.GRUCell(3)]
    stack = layers.Stacked(cells, bidirectional, residual=not plain, normalize=not plain)
    padded, padded_state = stack(INPUTS, mask=MASK)
    alone, state = stack(INPUTS[1:, :3])
    assert_allclose(padded[1, :3], alone[0], atol=1e-5)
    assert [part.shape[1] for part in state] == list(stack.state_size)
    for part, batched in zip(state, padded_state, strict=True):
        assert_allclose(part[0], batched[1], atol=1e-5)


def test_stepping_a_stack_equals_the_sequence():
    stack = layers.Stacked([layers.LSTMCell(4), layers.GRUCell(3)])
    expected, _ = stack(INPUTS)
    state = tuple(ops.zeros((2, size)) for size in stack.state_size)
    for t in range(5):
        output, state = stack.step(INPUTS[:, t], state)
        assert_allclose(output, expected[:, t], atol=1e-5)


def test_a_block_adds_its_result_on_normalized_input_to_the_input():
    block = layers.Block(layers.GRUCell(4))
    found, _ = block(INPUTS)
    normalized = INPUTS / np.sqrt((INPUTS**2).mean(axis=-1, keepdims=True))
    recurred = np.asarray(layers.Recurrent(block.cell)(normalized)[0])
    assert_allclose(found, INPUTS + recurred @ block.mix.numpy(), atol=1e-4)


def test_dropout_is_shared_across_time_and_off_outside_training():
    block = layers.Block(layers.GRUCell(4), dropout=0.5)
    dropped = np.asarray(block.dropout(np.ones((8, 5, 6), "float32"), training=True))
    assert (dropped == dropped[:, :1]).all()
    assert set(dropped.ravel()) == {0, 2}
    assert_allclose(block(INPUTS)[0], block(INPUTS)[0])
    assert not np.allclose(block(INPUTS, training=True)[0], block(INPUTS)[0])


def test_attention_equals_its_equations_and_ignores_padding():
    attention = layers.Attention(heads=2)
    queries = RNG.normal(size=(2, 3, 4)).astype("float32")
    read, weights = attention(queries, INPUTS, memory_mask=MASK)
    for row, memory in enumerate([INPUTS[0], INPUTS[1, :3]]):
        asked = np.split(queries[row] @ attention.query.numpy(), 2, axis=-1)
        heads = [softmax(head @ memory.T / np.sqrt(6)) for head in asked]
        expected = np.hstack([head @ memory for head in heads]) @ attention.mix.numpy()
        assert_allclose(read[row], expected, atol=1e-5)
        assert_allclose(weights[row, :, : len(memory)], np.mean(heads, axis=0), atol=1e-5)
    assert_allclose(attention.step(queries[:, 1], INPUTS, MASK)[0], read[:, 1], atol=1e-5)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_tied_loss_and_its_gradients_equal_keras_cross_entropy(smoothing):
    embedding = layers.TiedEmbedding(7, 6)
    embedding.build()
    targets = RNG.integers(7, size=(2, 5)).astype("int32")
    values = [INPUTS, RNG.normal(size=(7, 6)), RNG.normal(size=7)]
    values = [ops.cast(value, "float32") for value in values]
    scale = RNG.uniform(size=(2, 5)).astype("float32")

    def ours(values):
        with keras.StatelessScope(list(zip(embedding.weights, values[1:], strict=True))):
            return ops.sum(embedding.cross_entropy(values[0], targets, smoothing) * scale), ()

    def theirs(values):
        logits = ops.matmul(values[0], ops.transpose(values[1])) + values[2]
        losses = keras.losses.categorical_crossentropy(
            ops.one_hot(targets, 7), logits, True, smoothing
        )
        return ops.sum(losses * scale), ()

    (found, gradients), (expected, wanted) = (
        backend.with_gradients(f, values) for f in (ours, theirs)
    )
    assert_allclose(found[0], expected[0], rtol=1e-5)
    for gradient, reference in zip(gradients, wanted, strict=True):
        assert_allclose(gradient, reference, atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "mixed_bfloat16"])
def test_the_layers_train_with_fit_in_a_users_model_and_reload(tmp_path, dtype):
    keras.utils.set_random_seed(0)
    ids = keras.Input((None,), dtype="int32")
    embedded = keras.layers.Embedding(6, 16, mask_zero=True)(ids)
    cells = [layers.GRUCell(8, dtype=dtype), layers.LSTMCell(8, dtype=dtype)]
    encoded, _ = layers.Stacked(cells, bidirectional=True, dropout=0.05)(embedded)
    read, _ = layers.Attention(heads=2)(encoded, encoded)
    logits = layers.TiedEmbedding(6, 16)(layers.FeedForward(8)(read) + encoded, reverse=True)
    model = keras.Model(ids, logits)
    model.compile(keras.optimizers.Adam(0.02), keras.losses.SparseCategoricalCrossentropy(True))
    tokens = np.random.default_rng(0).integers(1, 6, size=(128, 4))
    following = np.pad(tokens[:, 1:], [(0, 0), (0, 1)], constant_values=1)
    model.fit(tokens, following, epochs=20, verbose=0)
    found = np.asarray(model(tokens))
    assert (found.argmax(axis=-1) == following).mean() > 0.95

    # The embedding's implicit mask reaches every layer.
    assert_allclose(model(np.pad(tokens, [(0, 0), (0, 3)]))[:, :4], found, atol=0.1, rtol=0.02)
    model.save(tmp_path / "model.keras")
    assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(tokens), found, atol=1e-5)


def test_a_frequent_tokens_gradient_is_right_in_bfloat16():
    layer = layers.TiedEmbedding(2, 2, dtype="mixed_bfloat16")
    layer.build()

    def total(values):
        with keras.StatelessScope(list(zip(layer.weights, values, strict=True))):
            losses = layer.cross_entropy(ops.ones((1000, 2), "bfloat16"), ops.zeros(1000, "int32"))
        return ops.sum(losses), ()

    _, bias = backend.with_gradients(total, [ops.zeros((2, 2)), ops.zeros(2)])[1]
    assert_allclose(ops.cast(bias, "float32"), [-500, 500], rtol=0.02)
