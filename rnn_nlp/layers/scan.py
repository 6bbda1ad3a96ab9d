"""The loops over time: step by step on each backend, in parallel, and as TFLite takes them."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import keras
from keras import ops

_Tensor: TypeAlias = Any
_Tensors: TypeAlias = tuple[_Tensor, ...]
Step = Callable[[_Tensors, _Tensors], tuple[_Tensors, _Tensor]]

_exporting = contextvars.ContextVar("exporting", default=False)
is_exporting = _exporting.get


@contextlib.contextmanager
def exporting() -> Iterator[None]:
    """Loops that are traced in here convert to TFLite's builtin operators."""
    token = _exporting.set(True)
    try:
        yield
    finally:
        _exporting.reset(token)


def scan(
    step: Step, state: _Tensors, sequences: _Tensors, *, reverse: bool
) -> tuple[_Tensors, _Tensor]:
    """Run `step` along the first axis of `sequences`; give the last state and all outputs."""
    if keras.backend.backend() != "tensorflow":
        return ops.scan(step, state, sequences, reverse=reverse)
    if is_exporting():
        return _scan_without_lists(step, state, sequences, reverse)

    # On TensorFlow, ops.scan gives wrong gradients unless outputs are shaped like the state.
    import tensorflow as tf

    length = tf.shape(sequences[0])[0]
    arrays = [
        tf.TensorArray(part.dtype, length, element_shape=part.shape[1:]).unstack(part)
        for part in sequences
    ]

    def advance(done: _Tensor, state: _Tensors, outputs: _Tensor) -> _Tensors:
        time = length - 1 - done if reverse else done
        following, output = step(state, tuple(array.read(time) for array in arrays))
        following = tuple(map(tf.ensure_shape, following, (part.shape for part in state)))
        return done + 1, following, outputs.write(time, output)

    _, state, outputs = tf.while_loop(
        lambda done, *_: done < length,
        advance,
        (0, state, tf.TensorArray(sequences[0].dtype, length)),
        maximum_iterations=length,
        parallel_iterations=1,
    )
    return state, outputs.stack()


def _scan_without_lists(
    step: Step, state: _Tensors, sequences: _Tensors, reverse: bool
) -> tuple[_Tensors, _Tensor]:
    """A TensorArray of free size needs Flex operators, so here the outputs grow as one tensor."""
    import tensorflow as tf

    length = tf.shape(sequences[0])[0]

    def step_at(done: _Tensor, state: _Tensors) -> tuple[_Tensors, _Tensor]:
        time = length - 1 - done if reverse else done
        following, output = step(state, tuple(tf.gather(part, time) for part in sequences))
        return following, output[None]

    def advance(done: _Tensor, state: _Tensors, outputs: _Tensor) -> _Tensors:
        following, output = step_at(done, state)
        return done + 1, following, tf.concat([output, outputs][:: 1 if reverse else -1], 0)

    first = (tf.constant(1), *step_at(0, state))
    free = tf.nest.map_structure(
        lambda part: tf.TensorShape([None] * (len(part.shape) - 1) + list(part.shape[-1:])), first
    )
    _, state, outputs = tf.while_loop(lambda done, *_: done < length, advance, first, free)
    return state, outputs


def linear_scan(factors: _Tensor, terms: _Tensor, first: _Tensor) -> _Tensor:
    """Every h[t] = factors[t] * h[t - 1] + terms[t], in log2(time) rounds. Time comes first."""
    first = ops.expand_dims(first, 0)
    factors = ops.concatenate([ops.zeros_like(first), factors])
    return _linear_scan(factors, ops.concatenate([first, terms]))[1:]


@ops.custom_gradient
def _linear_scan(factors: _Tensor, terms: _Tensor) -> tuple[_Tensor, Callable[..., _Tensors]]:
    """The gradient is the same scan, backwards, so no round has to be kept for it."""
    sums = _doubling(factors, terms)

    def gradient(*args: _Tensor, upstream: _Tensor | None = None) -> _Tensors:
        later = ops.flip(ops.roll(factors, -1, 0), 0)
        given = ops.convert_to_tensor(args[-1] if upstream is None else upstream)
        pulled = ops.flip(_doubling(later, ops.flip(given, 0)), 0)
        return pulled * ops.roll(sums, 1, 0), pulled

    return sums, gradient


def _doubling(factors: _Tensor, terms: _Tensor) -> _Tensor:
    """Hillis and Steele's scan. The first factor is 0, so reaching past the start adds nothing."""
    length = ops.shape(terms)[0]
    times = ops.arange(length)

    def double(reach: _Tensor, factors: _Tensor, terms: _Tensor) -> _Tensors:
        earlier = ops.maximum(times - reach, 0)
        far_factors, far_terms = (ops.take(part, earlier, axis=0) for part in (factors, terms))
        return 2 * reach, factors * far_factors, terms + factors * far_terms

    return ops.while_loop(lambda reach, *_: reach < length, double, (1, factors, terms))[2]
