"""The loop over time, on each backend."""

from collections.abc import Callable

import keras
from keras import ops

from rnn_nlp.layers.cell import State, Tensor

Step = Callable[[State, tuple[Tensor, ...]], tuple[State, Tensor]]


def scan(
    step: Step, state: State, sequences: tuple[Tensor, ...], *, reverse: bool
) -> tuple[State, Tensor]:
    """Run `step` along the first axis of `sequences`; give the last state and all outputs."""
    if keras.backend.backend() != "tensorflow":
        return ops.scan(step, state, sequences, reverse=reverse)

    # On TensorFlow, ops.scan gives wrong gradients unless outputs are shaped like the state.
    import tensorflow as tf

    length = tf.shape(sequences[0])[0]
    arrays = [
        tf.TensorArray(part.dtype, length, element_shape=part.shape[1:]).unstack(part)
        for part in sequences
    ]

    def advance(done: Tensor, state: State, outputs: Tensor) -> tuple[Tensor, State, Tensor]:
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
