"""The processes and devices that share a run. Most runs have one of each."""

import contextlib
import functools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from rnn_nlp import machine
from rnn_nlp.errors import InputError
from rnn_nlp.messages import native_logs_hidden


class Cluster:
    """One process on one device. Every worker must make the same calls in the same order."""

    # This worker's number, which is 0 for the chief, and how many there are.
    rank = 0
    size = 1
    is_distributed = False

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    def on_device(self, shard: int) -> contextlib.AbstractContextManager[Any]:
        """Where this worker computes one of its parts of a batch."""
        return contextlib.nullcontext()

    def sum(self, values: Sequence[float]) -> list[float]:
        """Each value, added up over the workers."""
        return list(values)

    def sum_shards(self, shards: Sequence[Sequence[Any]], like: Sequence[np.ndarray]) -> list[Any]:
        """The tensors of every shard of every worker, added up. Only if `is_distributed`."""
        raise NotImplementedError

    def gather(self, content: bytes) -> list[bytes]:
        """Each worker's content, the chief's first."""
        return [content]

    def from_chief(self, content: bytes) -> bytes:
        return self.gather(content if self.is_chief else b"")[0]


def join() -> Cluster:
    """The workers that TF_CONFIG lists. This waits for them, and must precede any use of Keras."""
    config = os.environ.get("TF_CONFIG", "").strip()
    return _workers(config) if config not in ("", "{}") else Cluster()


@functools.cache
def _workers(config: str) -> Cluster:
    if os.environ.get("KERAS_BACKEND", "tensorflow") != "tensorflow":
        raise InputError("TF_CONFIG needs TensorFlow", "Unset it, or set KERAS_BACKEND=tensorflow")
    machine.arrange_threads()
    with native_logs_hidden():
        from rnn_nlp.training import strategies

    return strategies.of_workers(config)


def with_local_gpus(cluster: Cluster) -> Cluster:
    """For a lone process with several GPUs, a cluster of those. Keras must have started."""
    from rnn_nlp.training import backend

    if cluster.is_distributed or not backend.is_tensorflow() or backend.gpu_count() < 2:
        return cluster
    from rnn_nlp.training import strategies

    return strategies.of_devices()
