"""Edits to a converted file that TensorFlow's converter does not offer."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_OPERATORS = schema.BuiltinOperator
# The first versions of these operators that take int8 weights with a scale per row.
_INT8_VERSIONS = {_OPERATORS.FULLY_CONNECTED: 12, _OPERATORS.EMBEDDING_LOOKUP: 4}
_FEWEST_TO_QUANTIZE = 1024


def finish(content: bytes, *, int8: bool) -> bytes:
    """Quantize if asked, store equal weights once, and make the file fit for browsers."""
    model = schema.ModelT.InitFromPackedBuf(content)
    if int8:
        _quantize(model)
    _share_buffers(model)
    for subgraph in model.subgraphs:
        for tensor in subgraph.tensors:
            # LiteRT.js refuses a free size. Elsewhere, inputs can be resized all the same.
            tensor.shapeSignature = None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def operators(content: bytes) -> set[str]:
    """The names of the operators in a file. A Flex or other custom operator is `CUSTOM`."""
    names = {code: name for name, code in vars(_OPERATORS).items() if name.isupper()}
    model = schema.ModelT.InitFromPackedBuf(content)
    return {names[_code(model, op)] for subgraph in model.subgraphs for op in subgraph.operators}


def _code(model: Any, operator: Any) -> int:
    code = model.operatorCodes[operator.opcodeIndex]
    return int(max(code.builtinCode, code.deprecatedBuiltinCode))


def _quantize(model: Any) -> None:
    """Int8 weights with a scale per row, for matmuls and embeddings alike.

    The converter would give an embedding one scale, which is coarse, and which makes it differ
    from the output layer that it is tied to, so that the table would be stored twice.
    """
    first_new_code = len(model.operatorCodes)
    for code, version in _INT8_VERSIONS.items():
        entry = schema.OperatorCodeT()
        entry.builtinCode = entry.deprecatedBuiltinCode = code
        entry.version = version
        model.operatorCodes.append(entry)
    for subgraph in model.subgraphs:
        readers: dict[int, list[Any]] = {}
        for operator in subgraph.operators:
            for index in operator.inputs:
                readers.setdefault(int(index), []).append(operator)
        for index, tensor in enumerate(subgraph.tensors):
            data = model.buffers[tensor.buffer].data
            if (
                data is None
                or tensor.type != schema.TensorType.FLOAT32
                or len(data) < 4 * _FEWEST_TO_QUANTIZE
                or not all(_takes_rows(model, subgraph, op, index) for op in readers.get(index, []))
            ):
                continue
            _quantize_rows(model, tensor)
            for operator in readers[index]:
                if _code(model, operator) == _OPERATORS.GATHER:
                    operator.opcodeIndex = first_new_code + 1
                    operator.inputs = operator.inputs[::-1].copy()
                    operator.builtinOptionsType = schema.BuiltinOptions.NONE
                    operator.builtinOptions = None
                else:
                    operator.opcodeIndex = first_new_code
                    operator.builtinOptions.asymmetricQuantizeInputs = True


def _takes_rows(model: Any, subgraph: Any, operator: Any, index: int) -> bool:
    """Whether the operator reads this tensor as a matrix of rows, and so can take it in int8."""
    if len(subgraph.tensors[index].shape) != 2:
        return False
    if _code(model, operator) == _OPERATORS.GATHER:
        ids = subgraph.tensors[operator.inputs[1]]
        return bool(operator.builtinOptions.axis == 0 and len(ids.shape) == 1)
    return bool(
        _code(model, operator) == _OPERATORS.FULLY_CONNECTED and operator.inputs[1] == index
    )


def _quantize_rows(model: Any, tensor: Any) -> None:
    rows = np.frombuffer(model.buffers[tensor.buffer].data, np.float32).reshape(tensor.shape)
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12) / 127
    buffer = schema.BufferT()
    buffer.data = np.round(rows / scales[:, None]).astype(np.int8).ravel().view(np.uint8)
    tensor.buffer = len(model.buffers)
    model.buffers.append(buffer)
    tensor.type = schema.TensorType.INT8
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale = scales.astype(np.float32)
    tensor.quantization.zeroPoint = np.zeros(len(scales), np.int64)


def _share_buffers(model: Any) -> None:
    """Point tensors of equal content at one buffer, and empty the buffers left over."""
    first_with: dict[bytes, int] = {}
    for subgraph in model.subgraphs:
        for tensor in subgraph.tensors:
            if (data := model.buffers[tensor.buffer].data) is not None:
                tensor.buffer = first_with.setdefault(bytes(data), tensor.buffer)
    used = {*first_with.values(), *(entry.buffer for entry in model.metadata or ())}
    for index, buffer in enumerate(model.buffers):
        if index not in used:
            buffer.data = None
