"""Users' own models."""

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from numpy.testing import assert_allclose

import rnn_nlp
from rnn_nlp import InputError, layers


def runner(path):
    return Interpreter(str(path)).get_signature_runner("predict")


@pytest.mark.parametrize("kind", ["lstm", "mamba"])
def test_a_masked_stack_runs_on_any_batch_and_length(kind, tmp_path):
    ids = keras.Input((None,), dtype="int32")
    stack = layers.Stacked([layers.CELLS[kind](8)], bidirectional=True, dropout=0.5)
    model = keras.Model(ids, stack(keras.layers.Embedding(20, 8, mask_zero=True)(ids))[0])
    report = rnn_nlp.export_keras(model, tmp_path / "m.tflite", np.array([[3, 4, 0]]))
    assert "CUSTOM" not in report["operators"]
    predict = runner(tmp_path / "m.tflite")
    for shape in [(1, 1), (16, 7), (2, 300), (1, 2)]:
        tokens = np.random.default_rng(0).integers(20, size=shape, dtype="int32")
        assert_allclose(predict(input=tokens)["output"], model(tokens), atol=1e-4)


def test_named_inputs_carry_a_state_and_int8_is_smaller(tmp_path):
    inputs = {"values": keras.Input((None, 64)), "state": keras.Input((64,))}
    layer = layers.Recurrent(layers.GRUCell(64))
    outputs, (state,) = layer(inputs["values"], initial_state=(inputs["state"],))
    model = keras.Model(inputs, {"outputs": outputs, "state": state})
    values = np.random.default_rng(0).normal(size=(1, 6, 64)).astype("float32")
    example = {"values": values, "state": np.zeros((1, 64), "float32")}
    small = rnn_nlp.export_keras(model, tmp_path / "8.tflite", example, quantize="int8")
    whole = rnn_nlp.export_keras(model, tmp_path / "m.tflite", example)
    assert small["bytes"] < 0.5 * whole["bytes"]
    predict = runner(tmp_path / "m.tflite")
    state = predict(values=values[:, :4], state=example["state"])["state"]
    found = predict(values=values[:, 4:], state=state)["outputs"]
    assert_allclose(found, model(example)["outputs"][:, 4:], atol=1e-5)


def test_a_model_that_needs_flex_is_refused(tmp_path):
    model = keras.Sequential([keras.Input((None, 3)), keras.layers.LSTM(4)])
    with pytest.raises(InputError, match="from_keras"):
        rnn_nlp.export_keras(model, tmp_path / "m.tflite", np.ones((1, 5, 3)))
    assert not list(tmp_path.iterdir())
