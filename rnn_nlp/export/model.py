"""A model's weights to its TFLite file, checked against Keras."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from rnn_nlp.export.convert import convert
from rnn_nlp.export.parity import TOLERANCES, Agreement, compare
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import GRAPH_FILE, ModelFolder, Quantization
from rnn_nlp.training.network import Signature
from rnn_nlp.training.recipe import Recipe

# If int8 moves more of the probability than this, it costs real quality.
_MOST_PROBABILITY_MOVED = 0.04
_EXAMPLES_TO_COMPARE = 16


class Converted(NamedTuple):
    model: ModelFolder
    agreement: dict[str, Agreement]

    def is_within_tolerance(self) -> bool:
        tolerance = TOLERANCES[self.model.manifest.quantization or "none"]
        return all(found.error <= tolerance for found in self.agreement.values())

    def checked(self) -> "Converted":
        if not self.is_within_tolerance():
            raise RuntimeError(f"The TFLite file disagrees with Keras: {self.agreement}")
        return self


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
    signatures = recipe.trained_network(model).signatures()
    small = with_graph(recipe, model, signatures, "int8", examples)
    moved = max(found.probability_moved or 0 for found in small.agreement.values())
    if small.is_within_tolerance() and moved <= _MOST_PROBABILITY_MOVED:
        return small.model
    say("Int8 would change this model's predictions too much, so its file is float16.")
    return with_graph(recipe, model, signatures, "float16", examples).checked().model
