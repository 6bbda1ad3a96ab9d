"""What this machine has, and how to start Keras so that it uses it well."""

import ctypes
import functools
import os
import platform

from rnn_nlp.messages import native_logs_hidden

MOST_SHARDS = 4


def cores() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 natively. Emulation is slower than float32."""
    from numpy._core._multiarray_umath import __cpu_features__

    return bool(__cpu_features__.get("AVX512BF16"))


@functools.cache
def start_keras() -> None:
    """Import Keras quietly."""
    arrange_threads()
    with native_logs_hidden():
        import keras

        keras.ops.zeros(1)


def arrange_threads() -> None:
    """This only has an effect before TensorFlow first runs."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # A time step is too small to share between cores, so each core takes a part of the batch.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(1 if cores() <= MOST_SHARDS else cores()))
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(cores(), MOST_SHARDS)))
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Stop glibc from handing each step's large tensors back, to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 1 << 30)
        mallopt(mmap_threshold, 1 << 28)
        # This keeps each thread's own heap. With one heap for all, they would queue for it.
        mallopt(top_pad, 1 << 26)
