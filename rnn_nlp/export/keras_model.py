"""Anyone's Keras model on these layers, as one TFLite signature."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.errors import InputError
from rnn_nlp.export import flatbuffer
from rnn_nlp.export.convert import ConverterError, convert
from rnn_nlp.export.parity import TOLERANCES, relative_error
from rnn_nlp.layers.cell import Shape, Tensor
from rnn_nlp.layers.scan import exporting
from rnn_nlp.runtime.folder import Quantization, write_atomically
from rnn_nlp.runtime.graph import Graph
from rnn_nlp.training.network import Signature

_REMEDY = "Use the recurrent layers of rnn_nlp.layers, in float32; from_keras takes Keras's weights"


def write_keras_model(
    model: keras.Layer, path: Path, example: Any, quantization: Quantization
) -> dict[str, Any]:
    """Gives the file's size and operators, its inputs' and outputs' names, and its error."""
    arrays = _named(keras.tree.map_structure(_as_array, example), "input")

    def predict(**inputs: Tensor) -> dict[str, Tensor]:
        ordered = inputs if isinstance(example, Mapping) else [inputs[name] for name in arrays]
        packed = keras.tree.pack_sequence_as(example, keras.tree.flatten(ordered))
        return _named(model(packed, training=False), "output")

    expected = predict(**keras.tree.map_structure(ops.convert_to_tensor, arrays))
    try:
        with exporting():
            signature = Signature(predict, _specs(model, arrays), "")
            content = convert({"predict": signature}, quantization)
    except ConverterError as error:
        raise InputError("this model needs more than builtin operators", _REMEDY) from error
    with Graph(content).session() as session:
        found = session("predict", **arrays)
    worst = max(relative_error(found[name], ops.convert_to_numpy(expected[name])) for name in found)
    if not worst <= TOLERANCES[quantization]:
        cause = f"the converted model is off by {worst:.2g} on the example"
        raise InputError(cause, 'Use quantize="none", and a model that draws no random numbers')
    write_atomically(path, content)
    return {
        "bytes": len(content),
        "inputs": list(arrays),
        "outputs": list(expected),
        "operators": sorted(flatbuffer.operators(content)),
        "error": worst,
    }


def _as_array(value: Any) -> np.ndarray:
    array = np.asarray(value)
    if not array.ndim:
        raise InputError("the example holds a bare number", "Give NumPy arrays, with a batch axis")
    return array.astype({"f": np.float32, "i": np.int32}.get(array.dtype.kind, array.dtype))


def _named(tensors: Any, stem: str) -> dict[str, Any]:
    """A dict's own names; or else `stem` for one tensor, and `stem_0` and so on for several."""
    flat = keras.tree.flatten(tensors)
    if isinstance(tensors, Mapping) and not any(map(keras.tree.is_nested, tensors.values())):
        return dict(tensors)
    return {f"{stem}_{at}" if len(flat) > 1 else stem: one for at, one in enumerate(flat)}


def _specs(model: keras.Layer, arrays: dict[str, np.ndarray]) -> dict[str, tuple[Shape, str]]:
    """Sizes are free where a `keras.Input` leaves them so. Without one, only the batch is."""
    declared = _named(getattr(model, "input", None), "input")
    if declared.keys() != arrays.keys() or any(one is None for one in declared.values()):
        return {name: ((None, *one.shape[1:]), one.dtype.name) for name, one in arrays.items()}
    return {name: (declared[name].shape, one.dtype.name) for name, one in arrays.items()}
