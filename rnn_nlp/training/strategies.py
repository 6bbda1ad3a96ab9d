"""A cluster on tf.distribute. Every replica keeps the weights, and only sums cross between them."""

import contextlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import tensorflow as tf

from rnn_nlp import ports
from rnn_nlp.errors import InputError
from rnn_nlp.messages import native_logs_hidden, say
from rnn_nlp.training.cluster import Cluster

# Bytes travel in pieces of one size, since each size is traced anew.
_PIECE = 1 << 20
_SECONDS_BETWEEN_REMINDERS = 60
_Role = Literal["chief", "worker"]


class _Task(msgspec.Struct):
    type: _Role
    index: Annotated[int, msgspec.Meta(ge=0)] = 0


class _Config(msgspec.Struct):
    cluster: dict[_Role, list[Annotated[str, msgspec.Meta(pattern=r".:\d{1,5}$")]]]
    task: _Task


class Replicated(Cluster):
    is_distributed = True

    def __init__(self, strategy: Any, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size
        self._strategy = strategy
        self._devices = strategy.extended.worker_devices
        # A function for each size: one that is traced often would warn of it.
        self._reducers: dict[tuple[int, str], Any] = {}

    def on_device(self, shard: int) -> contextlib.AbstractContextManager[Any]:
        return tf.device(self._devices[shard % len(self._devices)])

    def sum(self, values: Sequence[float]) -> list[float]:
        if self.size == 1:
            return list(values)
        return self._summed([tf.constant(values, tf.float64)]).numpy().tolist()

    def sum_shards(self, shards: Sequence[Sequence[Any]], like: Sequence[np.ndarray]) -> list[Any]:
        sizes, vectors = [part.size for part in like], []
        for at in range(len(self._devices)):
            with self.on_device(at):
                # One vector, since each exchange costs a round trip.
                flat = list(map(_flat, shards[at :: len(self._devices)]))
                vectors.append(tf.add_n(flat) if flat else tf.zeros(sum(sizes)))
        parts = tf.split(self._summed(vectors), sizes)
        return [tf.reshape(part, one.shape) for part, one in zip(parts, like, strict=True)]

    def gather(self, content: bytes) -> list[bytes]:
        if self.size == 1:
            return [content]
        sizes = self.sum([len(content) * (at == self.rank) for at in range(self.size)])
        ends = np.cumsum([0, *sizes]).astype(int)
        # Each worker fills its own stretch, so the sum holds them all.
        own = np.zeros(-(-ends[-1] // _PIECE) * _PIECE, np.uint8)
        own[ends[self.rank] : ends[self.rank + 1]] = np.frombuffer(content, np.uint8)
        pieces = own.view(np.int64).reshape(-1, _PIECE // 8)
        whole = b"".join(self._summed([tf.constant(one)]).numpy().tobytes() for one in pieces)
        return [whole[ends[at] : ends[at + 1]] for at in range(self.size)]

    def _summed(self, vectors: Sequence[Any]) -> Any:
        """Over all replicas. This worker's replicas that have no vector add zeros."""
        filled = iter([*vectors, *[tf.zeros_like(vectors[0])] * len(self._devices)])
        parts = self._strategy.experimental_distribute_values_from_function(lambda _: next(filled))
        if (key := (len(vectors[0]), vectors[0].dtype.name)) not in self._reducers:
            reduce = tf.function(lambda parts: self._strategy.reduce("SUM", parts, axis=None))
            self._reducers[key] = reduce.get_concrete_function(parts)
        try:
            return self._reducers[key](parts)
        except tf.errors.OpError:
            cause = "another worker has stopped, or cannot be reached"
            raise InputError(cause, "See its messages, then start all with --resume") from None


@tf.function
def _flat(tensors: Sequence[Any]) -> Any:
    return tf.concat([tf.reshape(tf.cast(one, tf.float32), [-1]) for one in tensors], 0)


def of_devices(devices: Sequence[str] | None = None) -> Cluster:
    """By default, all of this machine's GPUs."""
    return Replicated(tf.distribute.MirroredStrategy(devices))


def of_workers(text: str) -> Cluster:
    try:
        config = msgspec.json.decode(text, type=_Config)
        address = config.cluster[config.task.type][config.task.index]
    except (msgspec.DecodeError, LookupError) as error:
        example = (
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
        )
        raise InputError(f"TF_CONFIG is wrong ({error!r})", f"Write it as {example}") from None
    addresses = config.cluster.get("chief", []) + config.cluster.get("worker", [])
    if len(addresses) == 1:
        return Cluster()
    rank = addresses.index(address)
    is_local = ports.CAN_CONFINE and all(map(ports.is_loopback, addresses))
    _meet(rank, addresses)
    if not is_local:
        say("TensorFlow opens that port on every interface, with no login. Use a firewall.")
    try:
        with native_logs_hidden():
            strategy = tf.distribute.MultiWorkerMirroredStrategy()
    except (tf.errors.OpError, RuntimeError, ValueError) as error:
        cause = f"the workers cannot connect ({str(error).splitlines()[0]})"
        raise InputError(cause, "Check TF_CONFIG, and start each in a fresh process") from None
    if is_local:
        try:
            ports.confine(address)
        except PermissionError:
            raise InputError(f"{address} is open to others", "Use Linux 5.7 or later") from None
    return Replicated(strategy, rank, len(addresses))


def _meet(rank: int, addresses: Sequence[str]) -> None:
    """Wait for every worker. TensorFlow would do so with its port open, and deaf to Ctrl-C."""
    with ports.held(addresses[rank]):
        say(f"Worker {rank + 1} of {len(addresses)}, at {addresses[rank]}, waits for the others.")
        for other in (*addresses[:rank], *addresses[rank + 1 :]):
            while not ports.answers(other, _SECONDS_BETWEEN_REMINDERS):
                say(f"Still waiting for {other}.")
