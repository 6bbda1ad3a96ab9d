import json

import numpy as np
import pytest
from matplotlib import image
from numpy.testing import assert_allclose

import rnn_nlp
from apps.diagnose import app  # noqa: F401 (for the fixture `call`)
from rnn_nlp import layers
from rnn_nlp.diagnosis import measures
from rnn_nlp.diagnosis.report import Diagnosis
from tests import toy
from tests.layers.test_cell_contract import EQUATIONS, INPUT, WIDTH, weights_of

INPUTS = np.random.default_rng(0).normal(size=(7, INPUT)).astype("float32")


def by_differences(function, point):
    steps = 1e-6 * np.eye(len(point))
    return np.stack([function(point + step) - function(point - step) for step in steps]) / 2e-6


@pytest.mark.parametrize("kind", EQUATIONS)
def test_jacobians_and_gradients_equal_finite_differences(kind):
    layer = layers.Recurrent(cell := layers.CELLS[kind](WIDTH))
    layer.build((None, None, INPUT))
    weights, zeros = weights_of(cell), np.zeros(sum(cell.state_size))

    def run(state, inputs):
        for row in inputs:
            parts = np.split(state[None], np.cumsum(cell.state_size)[:-1], axis=1)
            output, parts = EQUATIONS[kind](weights, row[None].astype(float), parts)
            state = np.concatenate([part.ravel() for part in parts])
        return state, output

    found = measures.Trajectory(cell, INPUTS).jacobian_norms()
    for back in range(1, len(INPUTS)):
        start, rest = run(zeros, INPUTS[:-back])[0], INPUTS[-back:]
        jacobian = by_differences(lambda state, rest=rest: run(state, rest)[0], start)
        assert found[back] == pytest.approx(np.linalg.norm(jacobian, 2), rel=1e-3)

    flat = INPUTS.astype(float).ravel()
    slopes = by_differences(lambda x: run(zeros, x.reshape(INPUTS.shape))[1].sum(), flat)
    expected = np.linalg.norm(slopes.reshape(INPUTS.shape), axis=1)[::-1]
    assert_allclose(measures.gradient_norms(layer, INPUTS), expected, rtol=2e-3, atol=1e-8)


def elman(width, weights):
    layer = layers.Recurrent(layers.ElmanCell(width))
    layer.build((None, None, 8))
    layer.set_weights([weights(tuple(one.shape)) for one in layer.weights])
    return layer


def diagnosed(layer, inputs):
    changes = measures.changes_without_the_past(layer, inputs)
    return Diagnosis.of("it", measures.gradient_norms(layer, inputs), [], changes)


def test_a_small_uniform_elman_cell_loses_three_orders_in_ten_steps():
    rng = np.random.default_rng(0)
    layer = elman(32, lambda shape: rng.uniform(-1, 1, shape) / 32**0.5)
    found = diagnosed(layer, rng.normal(size=(50, 8)).astype("float32"))
    assert found.verdict == "vanishing"
    assert found.orders_per_ten_steps == pytest.approx(-3, abs=0.6)
    assert 4 <= found.memory_steps <= 10


@pytest.mark.parametrize(
    ("radius", "verdict"), [(0.5, "vanishing"), (1, "healthy"), (1.2, "exploding")]
)
def test_in_its_linear_range_the_radius_is_the_rate(radius, verdict):
    layer = elman(150, lambda shape: radius * np.eye(*shape) if shape[1:] else np.zeros(shape))
    inputs = np.full((20, 8), 1e-6, "float32")
    assert measures.spectral_radius(layer.cell) == pytest.approx(radius)
    norms = measures.Trajectory(layer.cell, inputs).jacobian_norms()
    assert_allclose(norms, radius ** np.arange(20.0), rtol=1e-3)
    assert diagnosed(layer, inputs).verdict == verdict


def test_saturation_counts_the_values_at_a_bound():
    layer = elman(4, lambda shape: np.zeros(shape) if shape[1:] else np.array([9, -9, -9, 1.0]))
    trajectory = measures.Trajectory(layer.cell, np.ones((5, 8), "float32"))
    assert trajectory.saturation() == {"candidate": 0.75}


def test_the_command_reads_and_draws_a_fresh_cell(call, tmp_path):
    found = {}
    for cell in ("elman", "lstm", "gru"):
        status, out, _ = call("--cell", cell, "--steps", 60, "--json", "--plot", tmp_path / "a.png")
        found[cell] = json.loads(out)
        assert (status, len(found[cell]["gradient_norms"])) == (0, 60)
    assert image.imread(tmp_path / "a.png").std() > 0.05
    assert found["elman"]["verdict"] == "vanishing"
    for cell in ("lstm", "gru"):
        assert found[cell]["gradient_norms"][-1] > 100 * found["elman"]["gradient_norms"][-1]
    assert call("--cell", "elman")[1] == call("--cell", "elman")[1] != ""


@pytest.mark.parametrize("task", rnn_nlp.api.TASKS)
def test_a_trained_model_of_each_task_is_diagnosed(task):
    found = rnn_nlp.diagnose(toy.ROOT / f"tests/golden/{task}_v1", toy.verse(3, 0), steps=12)
    assert len(found.gradient_norms) == len(found.layers[0].jacobian_norms) == 12
    assert found.gradient_norms[0] > found.gradient_norms[-1] > 0


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("--cell", "lsmt"),
        ("--cell", "gru", "--steps", 1),
        ("--cell", "gru", "--width", 0),
        ("--cell", "gru", "--model", "lm_en", "Hi"),
        ("--model", "lm_en", "a"),
    ],
)
def test_a_mistake_exits_2(call, arguments):
    status, out, messages = call(*arguments)
    assert (status, out, messages.count("\n")) == (2, "", 1)
