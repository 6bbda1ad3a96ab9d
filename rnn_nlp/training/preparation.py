"""What a run does before it trains: read and split the data, and settle the model and the plan."""

import dataclasses
import hashlib
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic

import msgspec
import numpy as np

from rnn_nlp import machine
from rnn_nlp.data.batching import Batch
from rnn_nlp.data.corpus import Example, joined, thinned
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Manifest, ModelFolder
from rnn_nlp.training.cluster import Cluster
from rnn_nlp.training.finetuning import FineTuning
from rnn_nlp.training.options import Options
from rnn_nlp.training.plan import fine_tuning_plan, training_plan
from rnn_nlp.training.recipe import Recipe, Role
from rnn_nlp.training.run_folder import Checkpoint, Position, Record, already_finished, finished_run

# Less held-out text than this says nothing about when to stop.
_LEAST_HELD_OUT_BYTES = 100


@dataclasses.dataclass(kw_only=True)
class Job(Generic[Example]):
    """What the user asked for."""

    recipe: Recipe[Example]
    options: Options
    data: Sequence[str]
    valid: Sequence[str]
    old: Sequence[str]
    base: ModelFolder | None
    out: Path
    resume: bool
    cluster: Cluster = dataclasses.field(default_factory=Cluster)


class NothingToDoError(Exception):
    """The run that was to be resumed had come to its end."""


class Preparation(Generic[Example]):
    """A job's examples, and the checkpoint that it starts or goes on from."""

    def __init__(self, job: Job[Example]) -> None:
        self.job = job
        recipe, options = job.recipe, job.options
        self.examples, held_out = self._split()
        # Checks come out of the budget, so a large validation set is sampled.
        self.held_out = thinned(held_out, 3 * recipe.held_out[1] / max(len(held_out), 1))
        recipe.require_learnable(self.examples, self.held_out, job.base)
        old = self._read(job.old, "old")
        fingerprint = self._fingerprint(old)
        found = self._resumed(fingerprint)
        self.tuning: FineTuning[Example] | None = None
        self.rehearsal: Sequence[Example] = []
        if job.base:
            self.tuning = FineTuning(recipe, job.base, self.examples, old, options)
            self.rehearsal = self.tuning.rehearsal(job.cluster) if options.rehearsal != 0 else []
        self.checkpoint = self._from_chief(found, fingerprint)
        manifest = Manifest(task=recipe.predictor.task, settings=self.checkpoint.record.settings)
        # All of the model but its weights.
        self.model = ModelFolder(manifest, self.checkpoint.assets)

    def epochs(self) -> Callable[[int], Sequence[Batch]]:
        """Each epoch has all the examples, and a fresh draw of those to rehearse."""
        recipe, plan = self.job.recipe, self.checkpoint.record.plan
        examples = thinned(self.examples, plan.data_share)
        if len(examples) < len(self.examples):
            say(f"The budget is short for this data, so {plan.data_share:.1%} of it is used.")
        # The share of the old examples that one epoch mixes in, which may be more than all.
        mixed = plan.rehearsal * recipe.size(examples) / max(recipe.size(self.rehearsal), 1)
        rehearsal = thinned(self.rehearsal, mixed * plan.epochs)
        new, old, rehearsed = len(examples), len(rehearsal), math.ceil(mixed * len(self.rehearsal))
        feed = recipe.feed(self.model, joined(self._completed(examples), rehearsal), plan, True)

        def epoch(number: int) -> Sequence[Batch]:
            rng = np.random.default_rng([plan.seed, number])
            mixed_in = np.resize(rng.permutation(old), rehearsed) + new
            return feed.batches(np.concatenate([np.arange(new), mixed_in]), rng, rehearsed)

        return epoch

    def validation(self) -> Sequence[Batch]:
        if not self.held_out:
            return []
        plan = self.checkpoint.record.plan
        feed = self.job.recipe.feed(self.model, self._completed(self.held_out), plan, False)
        return feed.batches(np.arange(len(self.held_out)), np.random.default_rng(0))

    def _resumed(self, fingerprint: str) -> Checkpoint | None:
        out, cluster = self.job.out, self.job.cluster
        finished = finished_run(out) if cluster.is_chief else None
        if finished not in (None, fingerprint):
            raise already_finished(out)
        if cluster.sum([finished is not None])[0]:
            raise NothingToDoError
        found = Checkpoint.load(out) if cluster.is_chief else None
        if found and found.record.fingerprint != fingerprint:
            remedy = "Resume with the same data and options, or train afresh with another --out"
            raise InputError("this run was started with other data or options", remedy, out)
        if found:
            say(f"Resuming at {found.record.position.progress:.0%}.")
        return found

    def _from_chief(self, found: Checkpoint | None, fingerprint: str) -> Checkpoint:
        """The chief alone makes the tokenizer and the plan, and has the checkpoint."""
        cluster = self.job.cluster
        if cluster.is_chief:
            checkpoint = found or self._start(fingerprint)
            checkpoint.use_workers(cluster.size)
            if cluster.size > 1:
                cluster.from_chief(checkpoint.to_bytes())
            return checkpoint
        checkpoint = Checkpoint.from_bytes(cluster.from_chief(b""))
        if checkpoint.record.fingerprint != fingerprint:
            raise InputError("the chief has other data or options", "Give every worker the same")
        return checkpoint

    def _completed(self, examples: Sequence[Example]) -> Sequence[Example]:
        if not self.tuning or not self.rehearsal:
            return examples
        return self.job.recipe.completed(self.tuning.before, examples, self.examples)

    def _read(self, sources: Sequence[str], role: Role) -> Sequence[Example]:
        if not sources:
            return []
        corpus = self.job.recipe.read(sources, self.job.options, role)
        say(("" if role == "data" else f"--{role}: ") + corpus.summary(self.job.recipe.noun))
        return corpus.examples

    def _split(self) -> tuple[Sequence[Example], Sequence[Example]]:
        job, recipe = self.job, self.job.recipe
        examples = self._read(job.data, "data")
        if job.valid:
            return examples, self._read(job.valid, "valid")
        share = recipe.held_out[0] * (2 if job.base else 1)
        kept, held_out = recipe.split(examples, share, job.options.seed or 0)
        if recipe.size(held_out) < _LEAST_HELD_OUT_BYTES:
            say("Too little data to hold any out: scores will be on the training data itself.")
            return examples, []
        say(f"Holding out {len(held_out):,} of them for validation.")
        return kept, held_out

    def _fingerprint(self, old: Sequence[Example]) -> str:
        # What says where the data lies is left out: the data itself is hashed.
        options = dataclasses.asdict(self.job.options).items()
        chosen = {k: v for k, v in options if v is not None and not k.endswith("target")}
        base = self.job.base.manifest.files if self.job.base else None
        digest = hashlib.sha256(msgspec.json.encode([chosen, base], order="sorted"))
        for examples in (self.examples, self.held_out, old):
            for item in itertools.chain([len(examples)], examples):
                digest.update(msgspec.json.encode(item))
        return digest.hexdigest()

    def _start(self, fingerprint: str) -> Checkpoint:
        recipe, options = self.job.recipe, self.job.options
        if self.tuning:
            settings, assets = self.tuning.design(self.rehearsal)
        else:
            designed, assets = recipe.design(self.examples, options)
            settings = msgspec.to_builtins(designed)
        if options.vocab and options.vocab != settings["vocab"]:
            say(f"The vocabulary has {settings['vocab']:,} ids, which is what this text allows.")
        model = ModelFolder(Manifest(task=recipe.predictor.task, settings=settings), assets)
        work = recipe.workload(model, recipe.size(self.examples))
        if self.tuning:
            has_old, novelty = bool(self.rehearsal), self.tuning.novelty
            plan = fine_tuning_plan(work, options, recipe.habits, has_old=has_old, novelty=novelty)
        else:
            plan = training_plan(work, options, recipe.habits)
        machine.start_keras()
        from rnn_nlp.training import backend

        record = Record(
            fingerprint=fingerprint,
            settings=settings,
            plan=plan,
            shards=backend.shard_count(),
            position=Position(),
        )
        return Checkpoint(record, assets, engine={}, best={})
