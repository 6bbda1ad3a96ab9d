"""The compiled steps: gradients on several cores, then one update."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import safetensors.numpy
from keras import ops

from rnn_nlp.data.batching import Batch
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.runtime.folder import Weights
from rnn_nlp.training import backend
from rnn_nlp.training.cluster import Cluster
from rnn_nlp.training.network import Network
from rnn_nlp.training.optimizer import Muon
from rnn_nlp.training.plan import Plan
from rnn_nlp.training.sampled_softmax import SAMPLED_SHARE_OF_RUN, CandidateSampler
from rnn_nlp.training.token_network import predicted_tokens


def _worsened(table: Tensor, gradient: Tensor, share: Tensor) -> Tensor:
    """The table, moved uphill by this share of the norm of the rows that the batch uses."""
    lengths, slopes = (ops.cast(ops.sum(x * x, axis=1), "float32") for x in (table, gradient))
    used = ops.sum(ops.where(slopes > 0, lengths, 0.0))
    return table + gradient * ops.cast(
        share * ops.sqrt(used / (ops.sum(slopes) + 1e-30)), table.dtype
    )


class Engine:
    """Trains a network, one batch at a time.

    The weights are float32. The network computes with a copy in its own dtype, made once a step.
    Every worker of a cluster is given the whole batch, and computes its own rows of it.
    """

    def __init__(
        self,
        network: Network,
        plan: Plan,
        example: Batch,
        shards: int,
        sampler: CandidateSampler | None,
        cluster: Cluster | None = None,
        optimizer: keras.Optimizer | None = None,
    ) -> None:
        self._cluster = cluster or Cluster()
        self._sampler = sampler
        self._network = network
        self._plan = plan
        # The numbers of this worker's shards, among those of all workers.
        self._shards = range(self._cluster.rank * shards, (self._cluster.rank + 1) * shards)
        self._threads = ThreadPoolExecutor(shards)
        self._seed_count = len(network.seed_states())
        variables = network.trainable_variables
        self._optimizer = optimizer or Muon(plan, variables, network.compute_dtype)
        self._optimizer.build(variables)
        self._fast = self._cast_weights()
        self._carries: dict[int, State] = {}

        carry, seeds = network.initial_carry(1), np.zeros((self._seed_count, 2), np.int32)
        sampled = self._with_sample(example, None)
        self._gradients = backend.compiled(
            self._differentiate, sampled, carry, self._fast, seeds, np.float32(0), free=2
        )
        self._measure = backend.compiled(self._total_loss, example, carry, self._fast, free=2)
        number = np.float32(0)
        self._zeros = [np.zeros(variable.shape, np.float32) for variable in variables]
        parts = [self._zeros] if self._cluster.is_distributed else [self._fast] * shards
        state = variables + self._optimizer.variables
        self._update = backend.compiled_update(self._apply, state, parts, number, number)

    def start_epoch(self) -> None:
        self._carries = {}

    def train(self, batch: Batch, step: int, progress: float) -> float:
        """One update. Gives the mean loss before it; if that is not finite, nothing changes."""

        def differentiate(shard: int, part: Batch, carry: State) -> Any:
            # Chance depends on the step alone, so threads and resuming cannot change it.
            rng = np.random.default_rng([self._plan.seed, step, shard])
            seeds = rng.integers(2**30, size=(self._seed_count, 2), dtype=np.int32)
            sampled = self._with_sample(part, None if progress > SAMPLED_SHARE_OF_RUN else rng)
            adversary = np.float32(self._plan.adversary_at(progress))
            return self._gradients(sampled, carry, self._fast, seeds, adversary)

        results = self._on_shards(batch, self._carries, differentiate)
        parts = [[total, count, *gradients] for total, count, _, gradients in results.values()]
        if self._cluster.is_distributed:
            parts = [self._cluster.sum_shards(parts, [np.zeros(()), np.zeros(()), *self._zeros])]
        total, count = (sum(float(part[at]) for part in parts) for at in (0, 1))
        if np.isfinite(total / count):
            self._carries = {shard: result[2] for shard, result in results.items()}
            self.apply([part[2:] for part in parts], count, progress)
        return total / count

    def apply(self, gradients: list[list[Tensor]], count: float, progress: float) -> None:
        """Update by the sum of the shards' gradients over `count`. A shard may be missing."""
        dtype = self._network.compute_dtype
        missing = 0 if self._cluster.is_distributed else len(self._shards) - len(gradients)
        zeros = [[ops.zeros(part.shape, dtype) for part in self._zeros] for _ in range(missing)]
        rate = np.float32(self._plan.rate_at(progress))
        self._fast = self._update(gradients + zeros, np.float32(count), rate)

    def validate(self, batches: Iterable[Batch]) -> float:
        """The mean loss, without dropout."""
        total = count = 0.0
        carries: dict[int, State] = {}
        for batch in batches:
            results = self._on_shards(
                batch, carries, lambda _, *part: self._measure(*part, self._fast)
            )
            total += sum(float(result[0]) for result in results.values())
            count += sum(float(result[1]) for result in results.values())
            carries = {shard: result[2] for shard, result in results.items()}
        total, count = self._cluster.sum([total, count])
        return total / count

    def weights(self) -> Weights:
        return self._network.read_weights()

    def assign(self, weights: Weights) -> None:
        self._network.assign_weights(weights)
        self._fast = self._cast_weights()

    def align(self) -> None:
        """Take the chief's weights. Unlike processors round differently, and would drift apart."""
        if self._cluster.size > 1:
            content = self._cluster.from_chief(safetensors.numpy.save(self.weights()))
            self.assign(safetensors.numpy.load(content))

    def snapshot(self) -> Weights:
        """All that `restore` needs to go on as if nothing had happened."""
        arrays = {
            name: np.asarray(variable.numpy()) for name, variable in self._variables().items()
        }
        carries = {
            f"carry/{shard}/{at}": np.asarray(ops.cast(part, "float32"))
            for shard, carry in self._carries.items()
            for at, part in enumerate(carry)
        }
        for content in self._cluster.gather(safetensors.numpy.save(carries)):
            arrays |= safetensors.numpy.load(content)
        return arrays

    def restore(self, arrays: Weights) -> None:
        for name, variable in self._variables().items():
            variable.assign(arrays[name])
        self._fast = self._cast_weights()
        parts, dtype = range(len(self._network.initial_carry(1))), self._network.compute_dtype
        self._carries = {
            shard: tuple(ops.cast(arrays[f"carry/{shard}/{at}"], dtype) for at in parts)
            for shard in self._shards
            if f"carry/{shard}/0" in arrays
        }

    def _variables(self) -> dict[str, keras.Variable]:
        """By name and not by order, so that a checkpoint outlives a change to the code."""
        named, optimizer = self._network.named_variables(), self._optimizer
        groups = {
            "weights": named.values(),
            "momentum": optimizer.momentums,
            "velocity": optimizer.adam_velocities,
        }
        return {"steps": optimizer.iterations} | {
            f"{group}/{name}": variable
            for group, variables in groups.items()
            for name, variable in zip(named, variables, strict=True)
            if variable is not None
        }

    def _cast_weights(self) -> list[Tensor]:
        dtype = self._network.compute_dtype
        return [
            ops.cast(ops.convert_to_tensor(v), dtype) for v in self._network.trainable_variables
        ]

    def _with_sample(self, batch: Batch, rng: np.random.Generator | None) -> dict[str, Any]:
        """One traced function serves the sampled softmax and, without `rng`, the exact one."""
        if self._sampler is None:
            return batch
        sample = self._sampler.sample(predicted_tokens(batch), rng) if rng else self._sampler.exact
        return {**batch, "sample": sample}

    def _on_shards(
        self, batch: Batch, carries: dict[int, State], run: Callable[..., Any]
    ) -> dict[int, Any]:
        """The results of this worker's shards. With few rows, some have none."""
        rows, stride = len(next(iter(batch.values()))), len(self._shards) * self._cluster.size

        def run_shard(shard: int) -> Any:
            part = {name: array[shard::stride] for name, array in batch.items()}
            size = len(range(shard, rows, stride))
            with self._cluster.on_device(shard):
                return run(shard, part, carries.get(shard) or self._network.initial_carry(size))

        filled = [shard for shard in self._shards if shard < rows]
        return dict(zip(filled, self._threads.map(run_shard, filled), strict=True))

    def _sized(self, carry: State) -> State:
        """Give back the widths that were traced as free."""
        like = self._network.initial_carry(1)
        return tuple(ops.reshape(a, (-1, b.shape[1])) for a, b in zip(carry, like, strict=True))

    def _total_loss(self, batch: Batch, carry: State, values: list[Tensor]) -> Any:
        with self._network.using(values):
            return self._network(batch, self._sized(carry), training=False)

    def _differentiate(
        self, batch: Batch, carry: State, values: list[Tensor], seeds: Tensor, adversary: Tensor
    ) -> Any:
        def loss(values: list[Tensor]) -> tuple[Tensor, Any]:
            with self._network.using(values, seeds):
                total, count, following = self._network(batch, self._sized(carry), training=True)
            return total, (count, following)

        (total, (count, following)), gradients = backend.with_gradients(loss, values)
        if self._plan.adversary:
            at = list(self._network.named_variables()).index("embedding/table")
            worse = _worsened(values[at], gradients[at], adversary)
            _, gradients = backend.with_gradients(loss, [*values[:at], worse, *values[at + 1 :]])
        return total, count, following, gradients

    def _apply(self, gradients: list[list[Tensor]], count: Tensor, rate: Tensor) -> list[Tensor]:
        means = [
            ops.cast(sum(parts[1:], parts[0]), "float32") * (1 / count)
            for parts in zip(*gradients, strict=True)
        ]
        self._optimizer.learning_rate = rate
        self._optimizer.apply(means, self._network.trainable_variables)
        return self._cast_weights()
