"""The four shapes of recurrent model, trained and exported: python examples/four_shapes.py [DIR]"""

import sys
from pathlib import Path

import keras
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from keras.layers import Dense, Embedding, RepeatVector
from matplotlib.figure import Figure

import rnn_nlp
from rnn_nlp import layers

keras.utils.set_random_seed(0)
digits = np.random.default_rng(0).integers(10, size=(2100, 6), dtype="int32")
ids, feature = keras.Input((None,), dtype="int32"), keras.Input((10,))

# Many to one: the largest digit.
_, (last,) = layers.Recurrent(layers.GRUCell(32))(Embedding(10, 16)(ids))
many_to_one = keras.Model(ids, Dense(10)(last))

# Many to many: the digit to the right of each, which takes both directions.
outputs, _ = layers.Bidirectional(layers.LSTMCell(16))(Embedding(10, 16)(ids))
many_to_many = keras.Model(ids, Dense(10)(outputs))

# One to many: count on from the digit that one vector names.
outputs, _ = layers.Recurrent(layers.GRUCell(32))(RepeatVector(6)(feature))
one_to_many = keras.Model(feature, Dense(10)(outputs))

# Sequence to sequence: the first four digits, backwards.
memory, state = layers.Recurrent(layers.GRUCell(32))(Embedding(10, 16)(ids))
queries, _ = layers.Recurrent(layers.GRUCell(32))(RepeatVector(4)(state[0]))
read, _ = layers.Attention()(queries, memory)
sequence_to_sequence = keras.Model(ids, Dense(10)(queries + read))

JOBS = {
    "many_to_one": (many_to_one, digits, digits.max(axis=1)),
    "many_to_many": (many_to_many, digits, np.pad(digits[:, 1:], [(0, 0), (0, 1)])),
    "one_to_many": (
        one_to_many,
        np.eye(10, dtype="f")[digits[:, 0]],
        (digits[:, :1] + range(6)) % 10,
    ),
    "sequence_to_sequence": (sequence_to_sequence, digits, digits[:, 3::-1]),
}
folder = Path(sys.argv[1] if sys.argv[1:] else ".")
figure = Figure(figsize=(9, 2.8), layout="constrained")
for axes, (name, (model, x, y)) in zip(figure.subplots(1, 4), JOBS.items(), strict=True):
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.02), loss)
    model.fit(x[100:], y[100:], batch_size=50, epochs=12, verbose=0)
    rnn_nlp.export_keras(model, folder / f"{name}.tflite", x[:2])

    predict = Interpreter(str(folder / f"{name}.tflite")).get_signature_runner("predict")
    logits = predict(input=x[:100])["output"]
    print(f"{name}: {np.mean(logits.argmax(axis=-1) == y[:100]):.2f}")
    axes.imshow(np.asarray(keras.ops.softmax(logits[0])).reshape(-1, 10).T, cmap="Blues", vmin=0)
    shown = digits[0, :1] if name == "one_to_many" else digits[0]
    title = f"{name.replace('_', ' ')}\nfrom {' '.join(map(str, shown))}"
    axes.set(title=title, xticks=[], yticks=range(10), xlabel="output step")
figure.savefig(folder / "four_shapes.png")
