"""The training loop of every task: budget, validation, best weights and checkpoints."""

import contextlib
import itertools
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from rnn_nlp.data.batching import Batch
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Weights
from rnn_nlp.training import backend
from rnn_nlp.training.cluster import Cluster
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.network import Network
from rnn_nlp.training.progress import ProgressBar
from rnn_nlp.training.run_folder import CHECKPOINT_FILE, Check, Checkpoint
from rnn_nlp.training.sampled_softmax import CandidateSampler
from rnn_nlp.training.token_network import TokenNetwork

CHECKS_PER_RUN = 8
SECONDS_BETWEEN_CHECKPOINTS = 30.0
_BATCHES_TO_COUNT = 300
_LEAST_TO_SAMPLE = 1000

# An epoch's number -> its batches. The same number must give the same batches.
Epochs = Callable[[int], Sequence[Batch]]


class Trainer:
    """Takes a run from its checkpoint to its end."""

    def __init__(
        self,
        network: Network,
        epochs: Epochs,
        validation: Sequence[Batch],
        checkpoint: Checkpoint,
        folder: Path,
        cluster: Cluster,
        *,
        is_fresh: bool,
    ) -> None:
        self._epochs = epochs
        self._validation = validation
        self._checkpoint = checkpoint
        self._folder = folder
        self._cluster = cluster
        self._plan = checkpoint.record.plan
        self._position = checkpoint.record.position
        self._batches = epochs(self._position.epoch)
        first = epochs(0) if self._position.epoch else self._batches
        sampler = None
        # A label is one prediction for many tokens, so those tasks check all that they have.
        if isinstance(network, TokenNetwork):
            self._validation = validation[: self._plan.checked_batches]
        # A little fine-tuning data says too little about the frequencies to sample by.
        if isinstance(network, TokenNetwork) and (is_fresh or len(first) >= _LEAST_TO_SAMPLE):
            counts = network.count_tokens(itertools.islice(first, _BATCHES_TO_COUNT))
            if is_fresh:
                network.embedding.start_from_frequencies(counts)
            # JAX would compile again for each size of sample.
            if backend.is_tensorflow() and CandidateSampler.pays_off(len(counts)):
                sampler = CandidateSampler(counts)
        shards = checkpoint.record.shards
        self._engine = Engine(network, self._plan, first[0], shards, sampler, cluster)
        self._engine.align()
        if checkpoint.engine:
            self._engine.restore(checkpoint.engine)

    def run(self) -> tuple[Weights, bool]:
        """The best weights, and whether the run came to its end and was not told to stop."""
        position = self._position
        with ProgressBar() as bar, _stop_requests() as stop:
            saved, start = position.seconds, time.monotonic() - position.seconds
            while position.progress < 1 and not self._is_overfitting():
                before = position.progress
                loss = self._step()
                if not math.isfinite(loss):
                    self._give_up()
                    break
                is_stopping = self._agree(time.monotonic() - start, stop.is_set())
                bar.show(position, loss)
                if int(position.progress * CHECKS_PER_RUN) > int(before * CHECKS_PER_RUN):
                    self._check()
                    bar.report(position)
                if is_stopping or position.seconds - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    self._save()
                    saved = position.seconds
                if is_stopping:
                    say("Stopping. Press Ctrl-C again to keep the checkpoint alone.")
                    # After the checkpoint, so that a resumed run is the same as an unbroken one.
                    if position.losses_since_check:
                        self._check()
                    return self._checkpoint.best, False
        if self._is_overfitting():
            say("Stopped early: the validation loss no longer improves.")
        self._save()
        return self._checkpoint.best, True

    def _step(self) -> float:
        position, plan = self._position, self._plan
        if position.batch >= len(self._batches):
            position.epoch, position.batch = position.epoch + 1, 0
            self._batches = self._epochs(position.epoch)
            self._engine.start_epoch()
        # The rate of the step's middle, so that a run of very few steps still learns.
        middle = position.progress + 0.5 / (len(self._batches) * plan.epochs)
        loss = self._engine.train(self._batches[position.batch], position.step, middle)
        if math.isfinite(loss):
            position.batch += 1
            position.step += 1
            position.losses_since_check.append(loss)
        return loss

    def _agree(self, seconds: float, wants_to_stop: bool) -> bool:
        """Move on by the chief's clock, and give whether any worker was told to stop."""
        position, plan, cluster = self._position, self._plan, self._cluster
        own = [seconds * cluster.is_chief, wants_to_stop, len(self._batches)]
        position.seconds, stops, batches = cluster.sum(own)
        if batches != cluster.size * len(self._batches):
            raise InputError("the workers made unlike batches", "Give them the same versions")
        by_time = position.seconds / plan.seconds if plan.seconds else 0
        position.progress = min(1, max(by_time, self._epochs_done() / plan.epochs))
        return bool(stops)

    def _epochs_done(self) -> float:
        return self._position.epoch + self._position.batch / len(self._batches)

    def _check(self) -> None:
        """Add a point to the curve, and keep the weights if they are the best so far."""
        position = self._position
        self._engine.align()
        weights = self._engine.weights()
        valid_loss = self._engine.validate(self._validation) if self._validation else None
        train_loss = float(np.mean(position.losses_since_check))
        earlier = [check.valid_loss for check in position.checks if check.valid_loss is not None]
        lowest = min(earlier, default=math.inf)
        if not all(np.isfinite(part).all() for part in (*weights.values(), valid_loss or 0)):
            valid_loss = None
        elif valid_loss is None or valid_loss < lowest * (1 + self._plan.leniency):
            position.best_check = len(position.checks)
            self._checkpoint.best = weights
        position.checks.append(Check(position.seconds, self._epochs_done(), train_loss, valid_loss))
        position.losses_since_check = []

    def _is_overfitting(self) -> bool:
        checks_since_best = len(self._position.checks) - 1 - self._position.best_check
        return self._plan.patience is not None and checks_since_best >= self._plan.patience

    def _give_up(self) -> None:
        if self._checkpoint.best:
            say("Stopped: the loss is no longer finite. The best weights so far are kept.")
        self._position.progress = 1

    def _save(self) -> None:
        if self._position.progress == 1 and not self._checkpoint.best:
            if self._cluster.is_chief:
                (self._folder / CHECKPOINT_FILE).unlink(missing_ok=True)
            raise InputError("training diverged before it learned anything", "Lower learning_rate")
        self._checkpoint.engine = self._engine.snapshot()
        if self._cluster.is_chief:
            self._checkpoint.save(self._folder)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a run stops between two steps."""
    stop = threading.Event()
    # Only the main thread may set handlers.
    is_main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
