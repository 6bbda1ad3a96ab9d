"""From files to a finished model folder. Training and fine-tuning both go this way."""

import dataclasses
import hashlib
import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic

import msgspec
import numpy as np
import safetensors.numpy

from rnn_nlp import machine
from rnn_nlp.data.batching import Batch
from rnn_nlp.data.corpus import Example, hold_out, joined, thinned
from rnn_nlp.data.tokenizer import TOKENIZER_FILE, load_tokenizer
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import WEIGHTS_FILE, Manifest, ModelFolder
from rnn_nlp.training.finetuning import FineTuning
from rnn_nlp.training.options import Options
from rnn_nlp.training.plan import Plan, fine_tuning_plan, training_plan
from rnn_nlp.training.progress import CURVE_FILE, learning_curve
from rnn_nlp.training.recipe import Recipe, Role
from rnn_nlp.training.run_folder import CHECKPOINT_FILE, Checkpoint, Position, Record, claimed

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

    def run(self) -> None:
        with claimed(self.out, resume=self.resume):
            _Run(self).finish()
            (self.out / CHECKPOINT_FILE).unlink()


class _Run(Generic[Example]):
    def __init__(self, job: Job[Example]) -> None:
        self._job = job
        self._recipe, self._options = recipe, options = job.recipe, job.options
        self._examples, held_out = self._split()
        # Checks come out of the budget, so a large validation set is sampled.
        self._held_out = thinned(held_out, 3 * recipe.held_out[1] / max(len(held_out), 1))
        old = self._read(job.old, "old")
        self._tuning = FineTuning(recipe, job.base, old, options) if job.base else None
        fingerprint = self._fingerprint(old)
        found = Checkpoint.load(job.out)
        if found and found.record.fingerprint != fingerprint:
            remedy = "Resume with the same data and options, or train afresh with another --out"
            raise InputError("this run was started with other data or options", remedy, job.out)
        if found:
            say(f"Resuming at {found.record.position.progress:.0%}.")
        self._rehearsal: Sequence[Example] = []
        if self._tuning and options.rehearsal != 0:
            self._rehearsal = self._tuning.rehearsal(self._examples)
        self._checkpoint = found or self._start(fingerprint)

    def _read(self, sources: Sequence[str], role: Role) -> Sequence[Example]:
        if not sources:
            return []
        corpus = self._recipe.read(sources, self._options, role)
        say(("" if role == "data" else f"--{role}: ") + corpus.summary(self._recipe.noun))
        return corpus.examples

    def _split(self) -> tuple[Sequence[Example], Sequence[Example]]:
        recipe, seed = self._recipe, self._options.seed or 0
        examples = self._read(self._job.data, "data")
        if self._job.valid:
            return examples, self._read(self._job.valid, "valid")
        share, most = recipe.held_out
        share *= 2 if self._job.base else 1
        kept, held_out = hold_out(examples, recipe.key, share=share, most=most, seed=seed)
        if recipe.size(held_out) < _LEAST_HELD_OUT_BYTES:
            say("Too little data to hold any out: scores will be on the training data itself.")
            return examples, []
        say(f"Holding out {len(held_out):,} of them for validation.")
        return kept, held_out

    def _fingerprint(self, old: Sequence[Example]) -> str:
        # What says where the data lies is left out: the data itself is hashed.
        options = dataclasses.asdict(self._options).items()
        chosen = {k: v for k, v in options if v is not None and not k.endswith("target")}
        base = self._job.base.manifest.files if self._job.base else None
        digest = hashlib.sha256(msgspec.json.encode([chosen, base], order="sorted"))
        for examples in (self._examples, self._held_out, old):
            for item in itertools.chain([len(examples)], examples):
                digest.update(msgspec.json.encode(item))
        return digest.hexdigest()

    def _start(self, fingerprint: str) -> Checkpoint:
        recipe, options = self._recipe, self._options
        if self._tuning:
            # The options that shape the weights are the base's; others, like a window, may differ.
            given = dataclasses.asdict(options)
            base = self._tuning.base.manifest.settings
            settings = {name: given.get(name) or value for name, value in base.items()}
            assets = self._tuning.assets(self._examples, self._rehearsal)
        else:
            designed, assets = recipe.design(self._examples, options)
            settings = msgspec.to_builtins(designed)
        vocab = len(load_tokenizer(assets[TOKENIZER_FILE]))
        if options.vocab and options.vocab != vocab:
            say(f"The vocabulary has {vocab:,} ids, which is what this text allows.")
        settings = {**settings, "vocab": vocab}
        model = ModelFolder(Manifest(task=recipe.predictor.task, settings=settings), assets)
        work = recipe.workload(model, recipe.size(self._examples))
        plan = (fine_tuning_plan if self._tuning else training_plan)(work, options, recipe.habits)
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

    def finish(self) -> None:
        record, recipe = self._checkpoint.record, self._recipe
        manifest = Manifest(task=recipe.predictor.task, settings=record.settings)
        position, weights = (
            record.position,
            self._train(ModelFolder(manifest, self._checkpoint.assets)),
        )
        manifest.training = {
            "examples": len(self._examples),
            "epochs": round(position.checks[-1].epochs, 2),
            "minutes": round(position.seconds / 60, 2),
            "parameters": sum(array.size for array in weights.values()),
        }
        if base := self._job.base:
            manifest.training["fine_tunings"] = base.manifest.training.get("fine_tunings", 0) + 1
            manifest.credits, manifest.licence = base.manifest.credits, base.manifest.licence
        files = {
            **self._checkpoint.assets,
            WEIGHTS_FILE: safetensors.numpy.save(weights),
            CURVE_FILE: learning_curve(position.checks, position.best_check),
        }
        self._exported(ModelFolder(manifest, files)).write(self._job.out)
        say(f"Wrote {self._job.out}.")

    def _train(self, model: ModelFolder) -> dict[str, np.ndarray]:
        """The finished weights."""
        machine.start_keras()
        import keras

        from rnn_nlp.training import backend
        from rnn_nlp.training.network import precision
        from rnn_nlp.training.trainer import Trainer

        checkpoint, plan = self._checkpoint, self._checkpoint.record.plan
        keras.utils.set_random_seed(plan.seed)
        with precision(self._options.precision or backend.fastest_dtype()):
            network = self._recipe.network(model, plan.dropout)
        if self._tuning:
            tokenizer = load_tokenizer(model.read(TOKENIZER_FILE))
            network.assign_weights(self._tuning.first_weights(tokenizer, self._examples))
        first = network.read_weights()
        batches = self._epochs(model, plan), self._validation(model, plan)
        minutes = f"up to {(plan.seconds or 0) / 60:.3g} minutes"
        budget = minutes if plan.seconds else f"{plan.epochs} epochs"
        parameters = sum(math.prod(variable.shape) for variable in network.trainable_variables)
        say(f"Training {parameters:,} parameters in {network.compute_dtype} for {budget}.")
        Trainer(network, *batches, checkpoint, self._job.out, is_fresh=not self._tuning).run()
        undone = 1 - plan.change_kept
        return {
            name: best + undone * (first[name] - best) for name, best in checkpoint.best.items()
        }

    def _epochs(self, model: ModelFolder, plan: Plan) -> Callable[[int], Sequence[Batch]]:
        """Each epoch has all the examples, and a fresh draw of those to rehearse."""
        recipe, examples = self._recipe, thinned(self._examples, plan.data_share)
        if len(examples) < len(self._examples):
            say(f"The budget is short for this data, so {plan.data_share:.1%} of it is used.")
        # The share of the old examples that one epoch mixes in, which may be more than all.
        mixed = plan.rehearsal * recipe.size(examples) / max(recipe.size(self._rehearsal), 1)
        rehearsal = thinned(self._rehearsal, mixed * plan.epochs)
        new, old, rehearsed = len(examples), len(rehearsal), math.ceil(mixed * len(self._rehearsal))
        feed = recipe.feed(model, joined(examples, rehearsal), plan, training=True)

        def epoch(number: int) -> Sequence[Batch]:
            rng = np.random.default_rng([plan.seed, number])
            mixed_in = np.resize(rng.permutation(old), rehearsed) + new
            return feed.batches(np.concatenate([np.arange(new), mixed_in]), rng, rehearsed)

        return epoch

    def _validation(self, model: ModelFolder, plan: Plan) -> Sequence[Batch]:
        if not self._held_out:
            return []
        feed = self._recipe.feed(model, self._held_out, plan, training=False)
        return feed.batches(np.arange(len(self._held_out)), np.random.default_rng(0))

    def _exported(self, model: ModelFolder) -> ModelFolder:
        from rnn_nlp.training import backend

        if not backend.is_tensorflow():
            say(f"To convert it with TensorFlow: apps.export --model {self._job.out} --out DIR")
            return model
        from rnn_nlp.export.model import with_best_graph

        scored: Sequence[Any] = self._held_out or self._examples[:100]
        model = with_best_graph(self._recipe, model, scored)
        predictor = self._recipe.predictor(model)
        if self._tuning:
            model.manifest.scores = self._tuning.compare(predictor, scored)
        else:
            name = "validation" if self._held_out else "training"
            scores = predictor.evaluate(scored)
            model.manifest.scores = {name: scores}
            say(
                f"On {name} data: " + ", ".join(f"{key} {value:g}" for key, value in scores.items())
            )
        return model
