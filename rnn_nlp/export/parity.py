"""How closely a TFLite file agrees with the Keras functions that it came from."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from keras import ops

from rnn_nlp.runtime.graph import Arrays, Graph, Session
from rnn_nlp.runtime.predictor import Predictor
from rnn_nlp.training.network import Signature

# Past these errors a conversion has gone wrong; rounding alone stays well below them.
TOLERANCES = {"none": 1e-4, "float16": 0.05, "int8": 0.5}
_CALLS_PER_SIGNATURE = 12


class Agreement(msgspec.Struct):
    """One signature's results on the inputs that it meets in real prediction."""

    # The largest difference from Keras in any output, over that output's largest value (or 1).
    error: float
    # The share of rows whose likeliest class is Keras's, where there are probabilities.
    same_choice: float | None
    # The mean share of probability that lies elsewhere than in Keras.
    probability_moved: float | None
    # The time of a call with one row.
    microseconds: float


def compare(
    predictor: Predictor, signatures: dict[str, Signature], examples: Sequence[Any]
) -> dict[str, Agreement]:
    """Record what the predictor asks of its graph for `examples`, and ask Keras the same."""
    calls: dict[str, list[tuple[Arrays, Arrays]]] = {name: [] for name in signatures}

    class Recorder(Session):
        def __call__(self, signature: str, **inputs: np.ndarray) -> Arrays:
            outputs = super().__call__(signature, **inputs)
            if len(calls[signature]) < _CALLS_PER_SIGNATURE:
                calls[signature].append((inputs, {k: v.copy() for k, v in outputs.items()}))
            return outputs

    recorded = type(predictor)(predictor.folder)
    recorded.graph = Graph(predictor.graph.content, Recorder)
    recorded.exercise(examples)
    with predictor.graph.session() as session:
        return {name: _agreement(session, name, signatures[name], calls[name]) for name in calls}


def relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.abs(found.astype(float) - expected).max() / max(1, np.abs(expected).max()))


def _agreement(
    session: Session, name: str, signature: Signature, calls: list[tuple[Arrays, Arrays]]
) -> Agreement:
    errors, same, moved = [], [], []
    for inputs, outputs in calls:
        tensors = {key: ops.convert_to_tensor(array) for key, array in inputs.items()}
        for key, tensor in signature.function(**tensors).items():
            found, expected = outputs[key], ops.convert_to_numpy(tensor)
            if found.dtype.kind != "f":
                continue  # Rounding may swap the ids of a close ranking; their scores are compared.
            errors.append(relative_error(found, expected))
            if key == "probabilities":
                same += list(found.argmax(axis=-1) == expected.argmax(axis=-1))
                moved += list(np.abs(found - expected).sum(axis=-1) / 2)
    one_row = {key: array[:1] for key, array in calls[0][0].items()}
    seconds = []
    for _ in range(30):
        start = time.perf_counter()
        session(name, **one_row)
        seconds.append(time.perf_counter() - start)
    return Agreement(
        error=float(np.max(errors)),
        same_choice=float(np.mean(same)) if same else None,
        probability_moved=float(np.mean(moved)) if moved else None,
        microseconds=round(float(np.median(seconds)) * 1e6, 1),
    )
