"""Signatures to a TFLite file. This needs TensorFlow."""

import tempfile
from typing import Any

import tensorflow as tf
from tensorflow.lite.python.convert_phase import ConverterError

from rnn_nlp.export import flatbuffer
from rnn_nlp.layers.cell import Shape
from rnn_nlp.messages import native_logs_hidden
from rnn_nlp.runtime.folder import Quantization
from rnn_nlp.training.network import Signature

__all__ = ["ConverterError", "convert", "output_specs"]


def convert(signatures: dict[str, Signature], quantization: Quantization) -> bytes:
    """One file with an entry for each signature. Weights that they share are stored once."""
    functions = {name: _trace(signature) for name, signature in signatures.items()}
    with native_logs_hidden(), tempfile.TemporaryDirectory() as folder:
        module = tf.Module()
        module.weights = list(
            {v.ref(): v for f in functions.values() for v in f.variables}.values()
        )
        tf.saved_model.save(module, folder, functions)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder, signature_keys=list(functions))
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        if quantization == "float16":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.target_spec.supported_types = [tf.float16]
        content = converter.convert()
    return flatbuffer.finish(content, int8=quantization == "int8")


def output_specs(signature: Signature) -> dict[str, tuple[Shape, str]]:
    """Each output's shape and dtype."""
    outputs = _trace(signature).structured_outputs
    return {name: (tuple(output.shape), output.dtype.name) for name, output in outputs.items()}


def _trace(signature: Signature) -> Any:
    specs = {name: tf.TensorSpec(*spec, name) for name, spec in signature.inputs.items()}
    return tf.function(signature.function, autograph=False).get_concrete_function(**specs)
