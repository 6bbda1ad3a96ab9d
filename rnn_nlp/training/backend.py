"""The few things that TensorFlow and JAX do differently."""

from collections.abc import Callable, Sequence
from typing import Any

import keras

from rnn_nlp import machine
from rnn_nlp.layers.cell import Tensor


def is_tensorflow() -> bool:
    return bool(keras.backend.backend() == "tensorflow")


def gpu_count() -> int:
    if is_tensorflow():
        import tensorflow as tf

        return len(tf.config.get_visible_devices("GPU"))
    import jax

    return 0 if jax.default_backend() == "cpu" else jax.local_device_count()


def fastest_dtype() -> str:
    return "bfloat16" if gpu_count() or machine.has_bfloat16() else "float32"


def shard_count() -> int:
    """Into how many parts to cut a batch, each computed by a thread or a GPU of its own."""
    return (gpu_count() or min(machine.cores(), machine.MOST_SHARDS)) if is_tensorflow() else 1


def compiled(function: Callable[..., Any], *example: Any, free: int = 0) -> Callable[..., Any]:
    """Compile for arguments like `example`. In the first `free` of them, any size may vary.

    TensorFlow traces once; JAX compiles again for each new shape.
    """
    if not is_tensorflow():
        import jax

        return jax.jit(function)
    import tensorflow as tf

    def spec(tensor: Tensor, is_free: bool) -> tf.TensorSpec:
        return tf.TensorSpec([None] * len(tensor.shape) if is_free else tensor.shape, tensor.dtype)

    signature = [
        tf.nest.map_structure(lambda tensor, at=at: spec(tensor, at < free), argument)
        for at, argument in enumerate(example)
    ]
    return tf.function(function, autograph=False).get_concrete_function(*signature)


def compiled_update(
    function: Callable[..., Any], variables: Sequence[keras.Variable], *example: Any
) -> Callable[..., Any]:
    """Like `compiled`, for a function that assigns to `variables`."""
    if is_tensorflow():
        return compiled(function, *example)

    @compiled
    def pure(values: list[Tensor], *arguments: Any) -> tuple[Any, list[Tensor]]:
        with keras.StatelessScope(list(zip(variables, values, strict=True))):
            return function(*arguments), [variable.value for variable in variables]

    def update(*arguments: Any) -> Any:
        result, values = pure([variable.value for variable in variables], *arguments)
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        return result

    return update


def with_gradients(
    function: Callable[[list[Tensor]], tuple[Tensor, Any]], values: Sequence[Tensor]
) -> tuple[tuple[Tensor, Any], list[Tensor]]:
    """`function`'s results, and the gradient of the first by each of `values`."""
    values = list(values)
    if not is_tensorflow():
        import jax

        return jax.value_and_grad(function, has_aux=True)(values)
    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(values)
        results = function(values)
    return results, [tf.convert_to_tensor(part) for part in tape.gradient(results[0], values)]
