"""A client's share of a round: a few steps on its own text, from the server's weights."""

import hashlib
import itertools
import threading
from collections.abc import Sequence

import keras
import msgspec
import numpy as np

from rnn_nlp.data.tokenizer import PAD
from rnn_nlp.runtime.folder import ModelFolder, Weights
from rnn_nlp.tasks.keyboard.recipe import RECIPE
from rnn_nlp.tasks.keyboard.vocabulary import VOCABULARY_FILE
from rnn_nlp.training import backend
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.network import precision
from rnn_nlp.training.plan import Plan
from rnn_nlp.training.token_network import predicted_tokens

STEPS = 3
PLAN = Plan(
    seconds=None, epochs=1, batch_tokens=480, learning_rate=0.05, weight_decay=0, dropout=0.1
)
MOST_TOKENS = STEPS * PLAN.batch_tokens
# Each step's gradient is clipped, so no honest change is longer. The rest is room for rounding.
LONGEST_CHANGE = 1.05 * STEPS * PLAN.learning_rate * PLAN.clip_norm
# Where the schedule is at its full rate.
_PROGRESS = 0.1


def identity(model: ModelFolder) -> str:
    """Equal for models whose weights mean the same."""
    settings = msgspec.json.encode(model.manifest.settings, order="sorted")
    return hashlib.sha256(settings + model.read(VOCABULARY_FILE)).hexdigest()


def as_vector(weights: Weights) -> np.ndarray:
    return np.concatenate([weights[name].ravel() for name in sorted(weights)], dtype="<f4")


def as_weights(vector: np.ndarray, like: Weights) -> Weights:
    names = sorted(like)
    parts = np.split(vector, np.cumsum([like[name].size for name in names]))
    return {name: part.reshape(like[name].shape) for name, part in zip(names, parts, strict=False)}


def example_batch() -> dict[str, np.ndarray]:
    return {"target": np.ones((1, 2), np.int32), "remember": np.ones((1, 1), np.float32)}


class Learner:
    """One network, which any number of texts may take turns on."""

    def __init__(self, model: ModelFolder) -> None:
        self.model, self._like = model, model.weights()
        with precision(backend.fastest_dtype()):
            network = RECIPE.network(model, PLAN.dropout)
        plain = keras.optimizers.SGD(global_clipnorm=PLAN.clip_norm)
        shards = backend.shard_count()
        self._engine = Engine(network, PLAN, example_batch(), shards, None, optimizer=plain)
        self._turn = threading.Lock()

    def change(
        self, start: np.ndarray, messages: Sequence[str], seed: int
    ) -> tuple[np.ndarray, int]:
        """How a random few of the messages move the weights, and how many tokens they hold."""
        rng = np.random.default_rng(seed)
        chosen, size = [], 0
        for at in rng.permutation(len(messages)).tolist():
            chosen.append(messages[at])
            if (size := size + len(chosen[-1])) > 6 * MOST_TOKENS:
                break
        feed = RECIPE.feed(self.model, chosen, PLAN, True)
        batches = list(itertools.islice(feed.batches(np.arange(len(chosen)), rng), STEPS))
        with self._turn:
            self._engine.assign(as_weights(start, self._like))
            self._engine.start_epoch()
            for step, batch in enumerate(batches, seed):
                self._engine.train(batch, step, _PROGRESS)
            change = as_vector(self._engine.weights()) - start
        return change, sum(int(np.sum(predicted_tokens(batch) != PAD)) for batch in batches)
