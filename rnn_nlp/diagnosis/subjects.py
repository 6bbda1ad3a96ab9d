"""What can be diagnosed: a fresh cell on noise, and a trained model on a text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.diagnosis import measures
from rnn_nlp.diagnosis.report import Diagnosis, LayerDiagnosis
from rnn_nlp.errors import InputError
from rnn_nlp.layers import Cell, Recurrent
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.training.network import make_cell, precision
from rnn_nlp.training.recipe import Recipe

_INPUT_WIDTH = 8
_WIDTH, _STEPS = 32, 50
_MODEL_STEPS = 100
_MOST_STEPS = 2000
_WIDEST = 1024
_LARGEST_STATE = 8192


def of_fresh_cell(kind: str, width: int | None, steps: int | None, seed: int) -> Diagnosis:
    width, steps = _WIDTH if width is None else width, _checked_steps(steps, _STEPS)
    if not 1 <= width <= _WIDEST or not 0 <= seed < 2**32:
        raise InputError(
            "an option is out of range", f"Give a width up to {_WIDEST}, a seed from 0"
        )
    keras.utils.set_random_seed(seed)
    with precision("float32"):
        layer = Recurrent(make_cell(kind, width))
    inputs = np.random.default_rng(seed).normal(size=(steps, _INPUT_WIDTH)).astype("float32")
    layer.build((None, *inputs.shape))
    return _diagnosis(
        f"a fresh {kind} cell of width {width}", layer, inputs, [(layer.cell, inputs)]
    )


def of_model(recipe: Recipe[Any], model: ModelFolder, text: str, steps: int | None) -> Diagnosis:
    """The stack that reads the text, on its last tokens. Of two directions, the forward one."""
    steps = _checked_steps(steps, _MODEL_STEPS)
    ids = recipe.predictor(model).token_ids(text[-100 * steps :])[-steps:]
    if len(ids) < 2:
        raise InputError("the text is too short", "Give a few sentences, as TEXT or with --input")
    network = recipe.trained_network(model)
    stack, vectors = network.reader(ops.convert_to_tensor(np.asarray(ids, np.int32)))
    inputs, cells = ops.convert_to_numpy(vectors), []
    for block in stack.blocks:
        cells.append((block.cell, ops.convert_to_numpy(block.norm(vectors))))
        vectors = block(vectors[None])[0][0]
    name = f"the {model.manifest.settings['cell']} layers of {Path(model.name).name}"
    return _diagnosis(name, stack, inputs, cells)


def _checked_steps(steps: int | None, usual: int) -> int:
    if steps is not None and not 2 <= steps <= _MOST_STEPS:
        raise InputError(f"steps is {steps}", f"Give a number from 2 to {_MOST_STEPS:,}")
    return steps or usual


def _diagnosis(
    subject: str,
    layer: keras.Layer,
    inputs: np.ndarray,
    cells: Sequence[tuple[Cell, np.ndarray]],
) -> Diagnosis:
    """`cells` are those of `layer`, each with its own inputs."""
    if (size := sum(cells[0][0].state_size)) > _LARGEST_STATE:
        raise InputError(f"the state has {size:,} numbers", f"The limit is {_LARGEST_STATE:,}")
    layers = []
    for cell, read in cells:
        trajectory = measures.Trajectory(cell, read)
        norms = trajectory.jacobian_norms().tolist()
        layers.append(
            LayerDiagnosis(norms, measures.spectral_radius(cell), trajectory.saturation())
        )
    gradients = measures.gradient_norms(layer, inputs)
    return Diagnosis.of(
        subject, gradients, layers, measures.changes_without_the_past(layer, inputs)
    )
