"""An Elman network learns a sine wave: python examples/sine_wave.py [PICTURE]"""

import sys

import keras
import numpy as np
from matplotlib.figure import Figure

from rnn_nlp import layers
from rnn_nlp.diagnosis.measures import gradient_norms, spectral_radius

POINTS, WINDOW, TRAINING = 500, 25, 300

keras.utils.set_random_seed(0)
times = np.linspace(0, 8 * np.pi, POINTS)
wave = np.sin(times).astype("float32")
windows = np.lib.stride_tricks.sliding_window_view(wave[:-1], WINDOW)[..., None]
targets = wave[WINDOW:]

rnn = layers.Recurrent(layers.ElmanCell(16))
inputs = keras.Input((None, 1))
_, (last,) = rnn(inputs)
model = keras.Model(inputs, keras.layers.Dense(1)(last))
model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.02, 400)), "mse")
history = model.fit(windows[:TRAINING], targets[:TRAINING], batch_size=75, epochs=100, verbose=0)

predicted = np.asarray(model(windows))[:, 0]
print(f"test error: {np.mean((predicted - targets)[TRAINING:] ** 2):.6f}")
print(f"spectral radius: {spectral_radius(rnn.cell):.3f}")

figure = Figure(figsize=(9, 6), layout="constrained")
loss, test, whole, flow = figure.subplots(2, 2).flat
loss.semilogy(history.history["loss"])
loss.set(title="Training loss", xlabel="epoch")
for axes, first, title in ((test, TRAINING, "Test prediction"), (whole, 0, "The whole series")):
    axes.plot(times[WINDOW + first :], targets[first:], label="true")
    axes.plot(times[WINDOW + first :], predicted[first:], "--", label="predicted")
    axes.set(title=title, xlabel="t", ylim=(-1.1, 1.5))
whole.axvspan(times[WINDOW + TRAINING], times[-1], color="0.9")
test.legend(ncols=2)
flow.semilogy(gradient_norms(rnn, windows[-1]))
flow.set(title="Gradient flow", xlabel="steps back")
figure.savefig(sys.argv[1] if sys.argv[1:] else "sine_wave.png")
