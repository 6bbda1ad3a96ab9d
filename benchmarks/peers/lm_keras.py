"""Stock Keras on the Penn Treebank: two stateful LSTM layers, Adam and `fit`.

python -m benchmarks.peers.lm_keras PTB_DIR SECONDS
"""

import gzip
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

WIDTH, BATCH, WINDOW = 256, 32, 35


def main(folder: Path, seconds: float) -> None:
    vocab: dict[str, int] = {}

    def windows(split: str) -> list[np.ndarray]:
        """Inputs and targets, ordered so that each batch continues the one before."""
        text = gzip.decompress((folder / f"{split}.txt.gz").read_bytes()).decode()
        words = text.replace("\n", " <eos> ").split()
        ids = np.array([vocab.setdefault(word, len(vocab)) for word in words])
        count = (len(ids) - 1) // (BATCH * WINDOW) * BATCH * WINDOW
        shifted = (ids[shift : count + shift].reshape(BATCH, -1, WINDOW) for shift in (0, 1))
        return [part.swapaxes(0, 1).reshape(-1, WINDOW) for part in shifted]

    training, test = windows("train"), windows("test")
    model = keras.Sequential([keras.Input((WINDOW,), BATCH), layers.Embedding(len(vocab), WIDTH)])
    for _ in range(2):
        model.add(layers.LSTM(WIDTH, return_sequences=True, stateful=True))
        model.add(layers.Dropout(0.2))
    model.add(layers.Dense(len(vocab)))
    model.compile(
        keras.optimizers.Adam(2e-3, global_clipnorm=1.0),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    start = time.time()

    def stop_in_time(*_: Any, **__: Any) -> None:
        model.stop_training = time.time() - start > seconds

    stop = keras.callbacks.LambdaCallback(on_train_batch_end=stop_in_time)
    model.fit(*training, batch_size=BATCH, epochs=99, shuffle=False, verbose=0, callbacks=[stop])
    epochs = int(model.optimizer.iterations) * BATCH / len(training[0])
    perplexity = math.exp(model.evaluate(*test, batch_size=BATCH, verbose=0))
    print(json.dumps({"epochs": round(epochs, 1), "perplexity": round(perplexity, 2)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
