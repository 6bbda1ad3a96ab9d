"""A model's weights to its TFLite file, checked against Keras."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from rnn_nlp.export.convert import convert
from rnn_nlp.export.parity import Agreement, compare
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import GRAPH_FILE, ModelFolder, Quantization
from rnn_nlp.training.network import Signature, precision
from rnn_nlp.training.recipe import Recipe

# Past these errors a conversion has gone wrong; rounding alone stays well below them.
_TOLERANCES = {"none": 1e-4, "float16": 0.05, "int8": 0.5}
# If int8 moves more of the probability than this, it costs real quality.
_MOST_PROBABILITY_MOVED = 0.04
_EXAMPLES_TO_COMPARE = 16


class Converted(NamedTuple):
    model: ModelFolder
    agreement: dict[str, Agreement]

    def is_within_tolerance(self) -> bool:
        tolerance = _TOLERANCES[self.model.manifest.quantization or "none"]
        return all(found.error <= tolerance for found in self.agreement.values())

    def checked(self) -> "Converted":
        if not self.is_within_tolerance():
            raise RuntimeError(f"The TFLite file disagrees with Keras: {self.agreement}")
        return self


def load_signatures(recipe: Recipe[Any], model: ModelFolder) -> dict[str, Signature]:
    """The model's step functions in Keras, in float32."""
    with precision("float32"):
        network = recipe.network(model)
    network.assign_weights(model.weights())
    return network.signatures()


def with_graph(
    recipe: Recipe[Any],
    model: ModelFolder,
    signatures: dict[str, Signature],
    quantization: Quantization,
    examples: Sequence[Any],
) -> Converted:
    """The model with a new TFLite file, and how well that agrees with Keras on the examples."""
    manifest = msgspec.structs.replace(model.manifest, quantization=quantization)
    files = {**model.read_all(), GRAPH_FILE: convert(signatures, quantization)}
    converted = ModelFolder(manifest, files)
    sample = examples[:_EXAMPLES_TO_COMPARE]
    return Converted(converted, compare(recipe.predictor(converted), signatures, sample))


def with_best_graph(
    recipe: Recipe[Any], model: ModelFolder, examples: Sequence[Any]
) -> ModelFolder:
    """Int8, unless that would cost real quality."""
    signatures = load_signatures(recipe, model)
    small = with_graph(recipe, model, signatures, "int8", examples)
    moved = max(found.probability_moved or 0 for found in small.agreement.values())
    if small.is_within_tolerance() and moved <= _MOST_PROBABILITY_MOVED:
        return small.model
    say("Int8 would change this model's predictions too much, so its file is float16.")
    return with_graph(recipe, model, signatures, "float16", examples).checked().model
