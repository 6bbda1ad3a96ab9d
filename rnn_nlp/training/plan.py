"""How one run trains, and how that follows from the size of its data and its budget."""

import math

import msgspec

from rnn_nlp import machine
from rnn_nlp.training.options import Options, overridden

# More passes than this only memorize, however much time there is.
_MOST_EPOCHS = 60
_FINE_TUNING_EPOCHS = 10
_DEFAULT_EPOCHS = 15
_DEFAULT_SECONDS = (30, 30 * 60)


class Plan(msgspec.Struct, kw_only=True):
    """A run ends at the first of `seconds` and `epochs`."""

    seconds: float | None
    epochs: int
    seed: int = 0
    batch_tokens: int
    learning_rate: float
    weight_decay: float
    dropout: float
    clip_norm: float = 1.0
    rehearsal: float = 0.0
    sampled_softmax: bool = True
    # How many checks in a row may fail to improve before the run stops; None never stops.
    patience: int | None = None

    def rate_at(self, progress: float) -> float:
        """A short warm-up, then a straight fall that reaches zero with the budget."""
        return self.learning_rate * max(0.0, min(0.03 + progress * 30, 1, (1 - progress) / 0.8))


class Workload(msgspec.Struct, frozen=True):
    """What one epoch costs."""

    tokens: int
    # The weights that each token is multiplied by.
    weights: int

    def epoch_seconds(self) -> float:
        """A rough figure for this machine: three passes, of two operations per weight."""
        per_core = 150e9 if machine.has_bfloat16() else 90e9
        return (
            6 * self.tokens * self.weights / (per_core * min(machine.cores(), machine.MOST_SHARDS))
        )

    def seconds(self, options: Options) -> float | None:
        """The time budget; None where the user counts epochs."""
        if options.epochs:
            return None
        if options.minutes:
            return 60 * options.minutes
        least, most = _DEFAULT_SECONDS
        return min(max(_DEFAULT_EPOCHS * self.epoch_seconds(), least), most)

    def epochs(self, options: Options) -> float:
        """How many passes the budget is likely to pay for."""
        seconds = self.seconds(options)
        return min(seconds / self.epoch_seconds(), _MOST_EPOCHS) if seconds else options.epochs or 1


def training_plan(work: Workload, options: Options) -> Plan:
    """The more often a model sees its data, the more it is regularized."""
    epochs = work.epochs(options)
    plan = Plan(
        seconds=work.seconds(options),
        epochs=options.epochs or _MOST_EPOCHS,
        batch_tokens=_clamp(round(2.5 * math.sqrt(work.tokens * epochs)), 128, 6144),
        learning_rate=1e-2,
        weight_decay=0.05,
        dropout=round(min(max(0.05 * math.log2(epochs), 0), 0.3), 2),
    )
    return overridden(plan, options)


def fine_tuning_plan(work: Workload, options: Options) -> Plan:
    """A few gentle passes, which end early once held-out data stops improving."""
    plan = Plan(
        seconds=work.seconds(options),
        epochs=options.epochs or _FINE_TUNING_EPOCHS,
        batch_tokens=_clamp(work.tokens // 8, 256, 2048),
        learning_rate=1.5e-3,
        weight_decay=0.0,
        dropout=0.1,
        rehearsal=1.0,
        sampled_softmax=False,
        patience=None if options.epochs else 4,
    )
    return overridden(plan, options)


def learnable_vocab(most: int, tokens: int) -> int:
    """A vocabulary whose pieces are each met often enough to be learned. 300 ids are fixed."""
    return min(most, 300 + tokens // 60)


def _clamp(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)
