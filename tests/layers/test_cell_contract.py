"""What every cell must do. A new cell joins by adding its equations to `EQUATIONS`."""

import keras
import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose

from rnn_nlp import layers
from rnn_nlp.layers.scan import linear_scan
from rnn_nlp.training import backend

WIDTH, INPUT = 4, 3


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(w, x, state):
    h, c = state
    i, f, g, o = np.split(x @ w["kernel"] + h @ w["recurrent"] + w["bias"], 4, axis=-1)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    h = sigmoid(o) * np.tanh(c)
    return h, (h, c)


def gru(w, x, state):
    (h,) = state
    xz, xr, xn = np.split(x @ w["kernel"] + w["bias"], 3, axis=-1)
    u = np.split(w["recurrent"], w["recurrent"].shape[1] // len(h[0]), axis=1)
    z, r = sigmoid(xz + h @ u[0]), sigmoid(xr + h @ u[1])
    carried = (r * h) @ w["candidate"] if "candidate" in w else r * (h @ u[2] + w["candidate_bias"])
    h = z * h + (1 - z) * np.tanh(xn + carried)
    return h, (h,)


def cifg(w, x, state):
    h, c = state
    f, g, o = np.split(x @ w["kernel"] + h @ w["recurrent"] + w["bias"], 3, axis=-1)
    c = sigmoid(f) * c + (1 - sigmoid(f)) * np.tanh(g)
    h = (sigmoid(o) * np.tanh(c)) @ w["projection"]
    return h, (h, c)


def elman(w, x, state):
    h = np.tanh(x @ w["kernel"] + state[0] @ w["recurrent"] + w["bias"])
    return h, (h,)


def liquid(w, x, state):
    size = len(w["kernel"])
    t = x[:, size:] if x.shape[1] > size else 1
    g, k, f, b = np.split(x[:, :size] @ w["kernel"] + state[0] @ w["recurrent"] + w["bias"], 4, -1)
    h = sigmoid(b - f * t) * np.tanh(g) + (1 - sigmoid(b - f * t)) * np.tanh(k)
    return h, (h,)


def mamba(w, x, state):
    u, z = np.split(x[0] @ w["kernel"], 2)
    window, h = np.append(state[0], u).reshape(4, WIDTH), state[1].reshape(-1, WIDTH)
    u = (window * w["taps"].reshape(4, WIDTH)).sum(axis=0) + w["bias"]
    u = u * sigmoid(u)
    b, c, low = np.split(u @ w["selection"], [len(h), 2 * len(h)])
    delta = np.log1p(np.exp(low @ w["pace"] + w["pace_bias"]))
    h = np.exp(-delta * np.exp(w["log_decay"].reshape(h.shape))) * h + np.outer(b, delta * u)
    y = (c @ h + w["skip"] * u) * z * sigmoid(z)
    return y[None] @ w["projection"], (window[1:], h)


EQUATIONS = {cell.__name__: cell for cell in (lstm, gru, cifg, elman, liquid, mamba)}
VARIANTS = [
    *((kind, {}) for kind in EQUATIONS),
    ("gru", {"reset_after": False}),
    ("liquid", {"timed": True}),
]


@pytest.fixture(params=VARIANTS, ids=str)
def kind_and_cell(request):
    kind, settings = request.param
    cell = layers.CELLS[kind](WIDTH, **settings)
    cell.build((None, INPUT))
    rng = np.random.default_rng(0)
    cell.set_weights([rng.normal(0, 0.5, w.shape).astype("float32") for w in cell.get_weights()])
    return kind, cell


@pytest.fixture
def cell(kind_and_cell):
    return kind_and_cell[1]


@pytest.fixture
def inputs():
    # The padding is noise: zeros could hide a leak.
    return np.random.default_rng(1).normal(size=(3, 6, INPUT)).astype("float32")


LENGTHS = np.array([6, 4, 1])
MASK = np.arange(6) < LENGTHS[:, None]


def by_equations(kind, weights, cell, inputs, mask):
    """Outputs in float64, with zeros where the mask is false."""
    outputs = np.zeros((*inputs.shape[:2], WIDTH))
    for row in range(len(inputs)):
        state = tuple(np.zeros((1, size)) for size in cell.state_size)
        for t in np.flatnonzero(mask[row]):
            output, state = EQUATIONS[kind](weights, inputs[row, t][None].astype(float), state)
            outputs[row, t] = output[0]
    return outputs


def weights_of(cell):
    return {variable.name: variable.numpy().astype(float) for variable in cell.weights}


def test_every_cell_of_the_library_has_equations_here():
    ours = {kind for kind, cell in layers.CELLS.items() if cell.__module__.startswith("rnn_nlp")}
    assert ours == set(EQUATIONS)


@pytest.mark.parametrize("mask", [MASK, MASK[:, ::-1], np.array([[1, 0, 1, 1, 0, 1]] * 3, bool)])
def test_it_equals_its_equations(kind_and_cell, inputs, mask):
    kind, cell = kind_and_cell
    outputs, _ = layers.Recurrent(cell)(inputs, mask=mask.copy())
    assert_allclose(outputs, by_equations(kind, weights_of(cell), cell, inputs, mask), atol=1e-5)


def test_stepping_each_row_alone_equals_the_padded_batch(cell, inputs):
    layer = layers.Recurrent(cell)
    outputs, final_state = layer(inputs, mask=MASK)
    for row, length in enumerate(LENGTHS):
        state = cell.initial_state(batch=1)
        for t in range(length):
            output, state = layer.step(inputs[row : row + 1, t], state)
            assert_allclose(output[0], outputs[row, t], atol=1e-5)
        for alone, batched in zip(state, final_state, strict=True):
            assert_allclose(alone[0], batched[row], atol=1e-5)


def test_a_sequence_can_be_continued_from_its_state(cell, inputs):
    layer = layers.Recurrent(cell)
    _, state = layer(inputs[:, :2])
    assert_allclose(
        layer(inputs[:, 2:], initial_state=state)[0], layer(inputs)[0][:, 2:], atol=1e-5
    )


def test_compiled_gradients_equal_finite_differences(kind_and_cell, inputs):
    kind, cell = kind_and_cell
    layer = layers.Recurrent(cell)
    layer.build(inputs.shape)
    probe = np.random.default_rng(2).normal(size=(3, 6, WIDTH)).astype("float32")

    def gradients(mask, inputs, weights):
        def total(values):
            outputs, _ = layer.stateless_call(values[1:], [], values[0], mask=mask)[0]
            return ops.sum(outputs * probe), ()

        return backend.with_gradients(total, [inputs, *weights])[1]

    arguments = (MASK, inputs, cell.get_weights())
    found = backend.compiled(gradients, *arguments, free=1)(*arguments)

    values = {"inputs": inputs.astype(float), **weights_of(cell)}
    for name, gradient in zip(values, found, strict=True):
        expected = np.zeros(values[name].shape)
        for index in np.ndindex(expected.shape):
            for sign in (1, -1):
                moved = {**values, name: values[name].copy()}
                moved[name][index] += sign * 1e-5
                outputs = by_equations(kind, moved, cell, moved["inputs"], MASK)
                expected[index] += sign * (outputs * probe).sum() / 2e-5
        assert_allclose(gradient, expected, atol=2e-4, err_msg=name)


def test_it_saves_and_loads_inside_a_model(cell, inputs, tmp_path):
    symbolic = keras.Input((None, INPUT))
    model = keras.Model(symbolic, layers.Recurrent(cell, reverse=True)(symbolic)[0])
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert_allclose(loaded(inputs), model(inputs), atol=1e-6)


def test_it_runs_inside_keras_own_rnn_layer(cell, inputs):
    expected, _ = layers.Recurrent(cell)(inputs)
    assert_allclose(keras.layers.RNN(cell, return_sequences=True)(inputs), expected, atol=1e-5)


def test_recurrent_weights_start_orthogonal(cell):
    if isinstance(cell, layers.MambaCell):
        pytest.skip("its recurrence is a decay, with no matrix")
    fresh = type(cell).from_config(cell.get_config())
    fresh.build((None, INPUT))
    recurrent = fresh.recurrent.numpy()
    assert_allclose(recurrent @ recurrent.T, np.eye(WIDTH), atol=1e-5)


@pytest.mark.skipif(not backend.is_tensorflow(), reason="only TensorFlow converts")
def test_its_step_exports_to_builtin_operators(cell, inputs):
    from rnn_nlp.export import convert, flatbuffer
    from rnn_nlp.runtime.graph import Session
    from rnn_nlp.training.network import Signature, join_state, split_state

    def step(inputs, state):
        output, parts = cell(inputs, split_state(state, cell.state_size))
        return {"output": output, "state": join_state(parts)}

    shapes = {"inputs": (None, INPUT), "state": (None, sum(cell.state_size))}
    signature = Signature(step, {name: (shape, "float32") for name, shape in shapes.items()}, "")
    content = convert.convert({"step": signature}, "none")
    assert "CUSTOM" not in flatbuffer.operators(content)
    session, (expected, _) = Session(content), layers.Recurrent(cell)(inputs)
    result = {"state": session.zero_state("step", 3)}
    for t in range(6):
        result = session("step", inputs=inputs[:, t], state=result["state"])
        assert_allclose(result["output"], expected[:, t], atol=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs", "settings"),
    [
        (layers.LSTMCell, keras.layers.LSTM, {}),
        (layers.GRUCell, keras.layers.GRU, {"reset_after": True}),
        (layers.GRUCell, keras.layers.GRU, {"reset_after": False}),
    ],
)
def test_with_the_weights_of_a_keras_layer_it_equals_that_layer(ours, theirs, settings, inputs):
    layer = theirs(WIDTH, return_state=True, bias_initializer="random_normal", **settings)
    _, *expected = layer(inputs, mask=ops.convert_to_tensor(MASK))
    _, state = layers.Recurrent(ours.from_keras(layer))(inputs, mask=MASK)
    assert_allclose(state, expected, atol=1e-5)


def test_a_keras_layer_with_other_activations_is_refused(inputs):
    layer = keras.layers.LSTM(WIDTH, activation="relu")
    layer(inputs)
    with pytest.raises(ValueError, match="tanh"):
        layers.LSTMCell.from_keras(layer)


@pytest.mark.parametrize("time", [1, 2, 7, 8, 9, 300])
def test_the_parallel_scan_equals_the_loop_at_any_length(time):
    rng = np.random.default_rng(time)
    factors, terms = rng.uniform(0.9, 1, (2, time, 2, 3)).astype("float32")
    first = rng.normal(size=(2, 3)).astype("float32")
    expected = [first]
    for factor, term in zip(factors, terms, strict=True):
        expected.append(factor * expected[-1] + term)
    assert_allclose(linear_scan(factors, terms, first), expected[1:], rtol=1e-4, atol=1e-5)


def test_the_forget_gate_starts_open():
    cell = layers.LSTMCell(2, forget_bias=1.5)
    cell.build((None, INPUT))
    assert cell.bias.numpy().tolist() == [0, 0, 1.5, 1.5, 0, 0, 0, 0]
