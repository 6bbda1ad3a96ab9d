"""How one run trains, and how that follows from the size of its data and its budget."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import msgspec

from rnn_nlp import machine
from rnn_nlp.training.options import Options, overridden

_MOST_EPOCHS = 60
_LEAST_TOKENS_SEEN = 200_000
# Very little data gets more passes, or there would be too few steps to learn anything.
_MOST_FINE_TUNING_EPOCHS = 30
_FINE_TUNING_TOKENS = 30_000
# For each check, as a share of the tokens of the whole run.
_CHECKED_SHARE, _LEAST_CHECKED_TOKENS = 0.002, 6000
_DEFAULT_EPOCHS = 15
_DEFAULT_SECONDS = (30, 30 * 60)

Settings = TypeVar("Settings", bound=msgspec.Struct)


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
    adam_epsilon: float = 1e-7
    # Each step learns from embeddings that are moved this far, for their size, in the direction
    # that hurts most (Miyato et al., 2017). It doubles a step's cost, and stops rote learning.
    adversary: float = 0.0
    rehearsal: float = 0.0
    # The share of fine-tuning's change to the weights that the result keeps. Forgetting falls
    # faster with it than learning does (Wortsman et al., 2022).
    change_kept: float = 1.0
    # The share of the examples that the run uses, where there are more than it could reach.
    data_share: float = 1.0
    # How many checks in a row may fail to improve before the run stops; None never stops.
    patience: int | None = None
    # Later weights count as better unless their validation loss is above the lowest by this
    # share. A network that labels grows overconfident while its answers still improve.
    leniency: float = 0.0
    # How many batches of validation tokens a check may take out of a time budget.
    checked_batches: int | None = None

    def rate_at(self, progress: float) -> float:
        """A short warm-up, then a straight fall that reaches zero with the budget."""
        return self.learning_rate * max(0.0, min(0.03 + progress * 30, 1, (1 - progress) / 0.8))

    def adversary_at(self, progress: float) -> float:
        """At full strength from the start, it would teach the network to ignore its input."""
        return self.adversary * min(progress * 5, 1)


class FineTuningHabits(msgspec.Struct, frozen=True, kw_only=True):
    learning_rate: float
    dropout: float
    epochs: int
    rehearsal: float
    change_kept: float


class Habits(msgspec.Struct, frozen=True, kw_only=True):
    """What suits one task, as found on validation data."""

    learning_rate: float
    # Dropout for each doubling of the number of epochs.
    dropout: float
    # Tokens in a batch, over the square root of all the tokens seen.
    batch: float
    # What a step costs whatever its batch makes smaller ones than this a waste of a time budget.
    thrifty_batch: int = 0
    # More passes than this only memorize, however much time there is.
    most_epochs: int = _MOST_EPOCHS
    adam_epsilon: float = 1e-7
    adversary: float = 0.0
    leniency: float = 0.0
    fine_tuning: FineTuningHabits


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

    def reachable_share(self, options: Options) -> float:
        """How much of the data is worth preparing, even if this machine is a fast one."""
        return min(3 * self.epochs(options), 1)


class Tier(NamedTuple):
    """A network's size, and the tokens that it needs to pay off."""

    width: int
    layers: int
    vocab: int
    in_data: int = 0
    in_training: int = 0


def largest_that_pays(
    tiers: Iterable[Tier],
    make: Callable[..., Settings],
    cost: Callable[[Settings], Workload],
    options: Options,
) -> Settings:
    """The tiers come smallest first. `make` takes a width, layers and a vocabulary."""
    chosen = []
    for width, layers, vocab, in_data, in_training in tiers:
        settings = overridden(
            make(width=width, layers=options.layers or layers, vocab=vocab), options
        )
        work = cost(settings)
        if work.tokens >= in_data and work.tokens * work.epochs(options) >= in_training:
            chosen.append(settings)
    return chosen[-1]


def training_plan(work: Workload, options: Options, habits: Habits) -> Plan:
    """The more often a model sees its data, the more it is regularized."""
    # Very little data gets more passes, or there would be too few steps to learn anything.
    most = _clamp(_LEAST_TOKENS_SEEN // work.tokens, habits.most_epochs, _MOST_EPOCHS)
    epochs = options.epochs or min(work.epochs(options), most)
    doublings = min(max(math.log2(epochs), 0), 5.5)
    thrifty = habits.thrifty_batch if work.seconds(options) and epochs < most else 0
    ideal = math.hypot(habits.batch * math.sqrt(work.tokens * epochs), thrifty)
    batch = options.batch_tokens or _clamp(round(ideal), 128, 6144)
    rate = options.learning_rate or habits.learning_rate
    # Decay makes the weights forget an update after about one epoch, so they cannot pile up
    # the noise of seeing the same examples again.
    steps_remembered = max(1.3 * work.tokens / batch, 250)
    plan = Plan(
        seconds=work.seconds(options),
        epochs=options.epochs or most,
        batch_tokens=batch,
        learning_rate=rate,
        weight_decay=1 / (rate * steps_remembered),
        dropout=round(habits.dropout * doublings, 2),
        adam_epsilon=habits.adam_epsilon,
        adversary=habits.adversary,
        leniency=habits.leniency,
        data_share=work.reachable_share(options),
    )
    if plan.seconds:
        checked = max(_CHECKED_SHARE * work.tokens * epochs, _LEAST_CHECKED_TOKENS)
        plan.checked_batches = math.ceil(checked / batch)
    return overridden(plan, options)


def fine_tuning_plan(
    work: Workload, options: Options, habits: Habits, *, has_old: bool, novelty: float
) -> Plan:
    """A few gentle passes, which end early once held-out data stops improving."""
    usual = habits.fine_tuning
    epochs = _clamp(_FINE_TUNING_TOKENS // work.tokens, usual.epochs, _MOST_FINE_TUNING_EPOCHS)
    # Examples that all pull towards one new answer need more old ones to pull back.
    rehearsal = (options.rehearsal or usual.rehearsal * (1 + 4 * novelty)) if has_old else 0.0
    with_old = Workload(round(work.tokens * (1 + rehearsal)), work.weights)
    plan = Plan(
        seconds=with_old.seconds(options),
        epochs=options.epochs or epochs,
        batch_tokens=_clamp(work.tokens // 8, 256, 2048),
        learning_rate=usual.learning_rate,
        weight_decay=0.0,
        dropout=usual.dropout,
        # Otherwise Adam would move the tokens that the new data lacks as fast as those it has.
        adam_epsilon=max(1e-4, habits.adam_epsilon),
        adversary=habits.adversary,
        leniency=habits.leniency,
        rehearsal=rehearsal,
        change_kept=usual.change_kept if rehearsal else 1.0,
        data_share=with_old.reachable_share(options),
        patience=None if options.epochs else 4,
    )
    return overridden(plan, options)


def learnable_vocab(most: int, tokens: int) -> int:
    """A vocabulary whose pieces are each met often enough to be learned. 300 ids are fixed."""
    return min(most, 300 + tokens // 60)


def _clamp(value: int, least: int, most: int) -> int:
    return min(max(value, least), most)
