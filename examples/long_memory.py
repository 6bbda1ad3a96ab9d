"""The adding problem, and exploding gradients: python examples/long_memory.py [PICTURE]

Of 100 numbers two are marked, and the answer is their sum. Always answering 1 scores 0.167.
"""

import sys
from collections.abc import Callable

import keras
import numpy as np
from matplotlib.figure import Figure

from rnn_nlp import layers

STEPS, BATCH, WIDTH, ROUNDS = 100, 32, 24, 16
Problems = Callable[[int, int], tuple[np.ndarray, np.ndarray]]


def adding(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng, marks = np.random.default_rng(seed), np.zeros((count, STEPS))
    for half in (0, STEPS // 2):
        marks[np.arange(count), half + rng.integers(STEPS // 2, size=count)] = 1
    values = rng.random((count, STEPS))
    return np.stack([values, marks], axis=-1).astype("float32"), (values * marks).sum(axis=1)


def last_number(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """This needs no memory, but its gradient passes through all the steps too."""
    inputs, _ = adding(count, seed)
    return inputs, inputs[:, -1, 0]


def errors(problems: Problems, cell: layers.Cell, optimizer: keras.Optimizer) -> list[float]:
    """The error on unseen problems, after every 100 batches."""
    inputs = keras.Input((STEPS, 2))
    outputs, _ = layers.Recurrent(cell)(inputs)
    model = keras.Model(inputs, keras.layers.Dense(1)(outputs[:, -1]))
    model.compile(optimizer, "mse", steps_per_execution=100, jit_compile=True)
    unseen = {"validation_data": problems(256, 1), "validation_batch_size": 256}
    history = model.fit(*problems(100 * BATCH, 0), BATCH, ROUNDS, verbose=0, **unseen)
    return list(history.history["val_loss"])


figure = Figure(figsize=(9, 3.6), layout="constrained")
memory, clipping = figure.subplots(1, 2)
keras.utils.set_random_seed(0)
for cell in (layers.ElmanCell(WIDTH), layers.LSTMCell(WIDTH), layers.GRUCell(WIDTH)):
    name = type(cell).__name__.removesuffix("Cell")
    found = errors(adding, cell, keras.optimizers.Adam(0.02, global_clipnorm=1))
    memory.semilogy(100 * np.arange(1, ROUNDS + 1), found, label=name)
    print(f"{name}: {found[-1]:.4f}")
memory.set(title="The adding problem, 100 steps", xlabel="batches", ylabel="test error")

for name, limit in (("without clipping", None), ("with clipping", 1.0)):
    keras.utils.set_random_seed(0)
    cell = layers.ElmanCell(WIDTH)
    cell.build((None, 2))
    # At this radius, a gradient grows with every step back.
    cell.recurrent.assign(2.5 * cell.recurrent)
    found = errors(last_number, cell, keras.optimizers.SGD(0.02, 0.9, global_clipnorm=limit))
    clipping.semilogy(100 * np.arange(1, ROUNDS + 1), found, label=name)
    print(f"{name}: {found[-1]:.4g}")
clipping.set(title="The last number, by an exploding Elman", xlabel="batches")
for axes in (memory, clipping):
    axes.legend()
figure.savefig(sys.argv[1] if sys.argv[1:] else "long_memory.png")
