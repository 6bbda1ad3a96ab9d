"""The compiled steps: gradients on several cores, then one update."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
from keras import ops

from rnn_nlp.data.batching import Batch
from rnn_nlp.layers.cell import State, Tensor
from rnn_nlp.runtime.folder import Weights
from rnn_nlp.training import backend
from rnn_nlp.training.network import Network
from rnn_nlp.training.plan import Plan
from rnn_nlp.training.sampled_softmax import SAMPLED_SHARE_OF_RUN, CandidateSampler
from rnn_nlp.training.token_network import predicted_tokens


class _Muon(keras.optimizers.Muon):
    """Muon on the matrices, AdamW on the rest; it orthogonalizes in the network's fast dtype."""

    def __init__(self, fast_dtype: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._fast_dtype = fast_dtype

    def zeropower_via_newtonschulz5(self, x: Tensor, steps: int) -> Tensor:
        tall = x.shape[0] > x.shape[1]
        # The norm is summed in float32: bfloat16 would lose most of the terms.
        x = ops.cast(x * ops.rsqrt(ops.sum(x * x) + 1e-14), self._fast_dtype)
        x = ops.transpose(x) if tall else x
        diagonal = ops.cast(self.muon_a * np.eye(x.shape[0]), x.dtype)
        for _ in range(steps):
            gram = ops.matmul(x, ops.transpose(x))
            x = ops.matmul(diagonal + self.muon_b * gram + self.muon_c * ops.matmul(gram, gram), x)
        return ops.cast(ops.transpose(x) if tall else x, "float32")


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
    """

    def __init__(
        self,
        network: Network,
        plan: Plan,
        example: Batch,
        shards: int,
        sampler: CandidateSampler | None,
    ) -> None:
        self._sampler = sampler
        self._network = network
        self._plan = plan
        self._shards = shards
        self._threads = ThreadPoolExecutor(shards)
        self._seed_count = len(network.seed_states())
        variables = network.trainable_variables
        self._optimizer = _Muon(
            network.compute_dtype,
            learning_rate=plan.learning_rate,
            weight_decay=plan.weight_decay,
            adam_weight_decay=plan.weight_decay,
            epsilon=plan.adam_epsilon,
            adam_beta_2=0.98,
            momentum=0.9,
            global_clipnorm=plan.clip_norm,
            exclude_layers=["table"],
            name="muon",
        )
        self._optimizer.exclude_from_weight_decay([v for v in variables if len(v.shape) < 2])
        self._optimizer.build(variables)
        self._fast = self._cast_weights()
        self._carries: list[State] = []

        carry, seeds = network.initial_carry(1), np.zeros((self._seed_count, 2), np.int32)
        sampled = self._with_sample(example, None)
        self._gradients = backend.compiled(
            self._differentiate, sampled, carry, self._fast, seeds, np.float32(0), free=2
        )
        self._measure = backend.compiled(self._total_loss, example, carry, self._fast, free=2)
        number = np.float32(0)
        self._update = backend.compiled_update(
            self._apply,
            variables + self._optimizer.variables,
            [self._fast] * shards,
            number,
            number,
        )

    def start_epoch(self) -> None:
        self._carries = []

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
        totals, counts, carries, gradients = zip(*results, strict=True)
        count = sum(map(float, counts))
        loss = sum(map(float, totals)) / count
        if np.isfinite(loss):
            self._carries = list(carries)
            # A batch with fewer rows than shards: repeating parts keeps the update's signature.
            repeated = [gradients[shard % len(counts)] for shard in range(self._shards)]
            count = sum(float(counts[shard % len(counts)]) for shard in range(self._shards))
            rate = self._plan.rate_at(progress)
            self._fast = self._update(repeated, np.float32(count), np.float32(rate))
        return loss

    def validate(self, batches: Iterable[Batch]) -> float:
        """The mean loss, without dropout."""
        total = count = 0.0
        carries: list[State] = []
        for batch in batches:
            results = self._on_shards(
                batch, carries, lambda _, *part: self._measure(*part, self._fast)
            )
            total += sum(float(result[0]) for result in results)
            count += sum(float(result[1]) for result in results)
            carries = [result[2] for result in results]
        return total / count

    def weights(self) -> Weights:
        return self._network.read_weights()

    def snapshot(self) -> Weights:
        """All that `restore` needs to go on as if nothing had happened."""
        arrays = {
            name: np.asarray(variable.numpy()) for name, variable in self._variables().items()
        }
        for shard, carry in enumerate(self._carries):
            for at, part in enumerate(carry):
                arrays[f"carry/{shard}/{at}"] = np.asarray(ops.cast(part, "float32"))
        return arrays

    def restore(self, arrays: Weights) -> None:
        for name, variable in self._variables().items():
            variable.assign(arrays[name])
        self._fast = self._cast_weights()
        parts, dtype = range(len(self._network.initial_carry(1))), self._network.compute_dtype
        self._carries = [
            tuple(ops.cast(arrays[f"carry/{shard}/{at}"], dtype) for at in parts)
            for shard in range(self._shards)
            if f"carry/{shard}/0" in arrays
        ]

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

    def _on_shards(self, batch: Batch, carries: list[State], run: Callable[..., Any]) -> list[Any]:
        rows = len(next(iter(batch.values())))
        shards = min(self._shards, rows)

        def run_shard(shard: int) -> Any:
            part = {name: array[shard::shards] for name, array in batch.items()}
            if shard < len(carries):
                return run(shard, part, carries[shard])
            return run(shard, part, self._network.initial_carry(len(range(shard, rows, shards))))

        return list(self._threads.map(run_shard, range(shards)))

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
