"""From files to a finished model folder. Training and fine-tuning both go this way."""

import contextlib
import math
from typing import Any

import safetensors.numpy

from rnn_nlp import machine
from rnn_nlp.messages import native_logs_hidden, say
from rnn_nlp.runtime.folder import WEIGHTS_FILE, ModelFolder, Weights
from rnn_nlp.training.cluster import with_local_gpus
from rnn_nlp.training.preparation import Job, NothingToDoError, Preparation
from rnn_nlp.training.progress import CURVE_FILE, learning_curve
from rnn_nlp.training.run_folder import CHECKPOINT_FILE, claimed


def run(job: Job[Any]) -> None:
    """A run that is told to stop writes its best model so far, and keeps its checkpoint.

    Of several workers, the chief alone touches the output folder.
    """
    is_chief = job.cluster.is_chief
    with claimed(job.out, resume=job.resume) if is_chief else contextlib.nullcontext():
        try:
            prepared = Preparation(job)
        except NothingToDoError:
            say(f"The run in {job.out} had finished already.")
            return
        weights, is_finished = _train(prepared)
        if weights and is_chief:
            _exported(prepared, _described(prepared, weights)).write(job.out)
            say(f"Wrote {job.out}.")
        if not is_finished:
            say(f"Stopped and saved in {job.out}. Add --resume to go on.")
            raise KeyboardInterrupt
        if is_chief:
            (job.out / CHECKPOINT_FILE).unlink()


def _train(prepared: Preparation[Any]) -> tuple[Weights, bool]:
    """The weights to keep, and whether the run came to its end."""
    machine.start_keras()
    import keras

    from rnn_nlp.training import backend
    from rnn_nlp.training.network import precision
    from rnn_nlp.training.trainer import Trainer

    job, checkpoint, tuning = prepared.job, prepared.checkpoint, prepared.tuning
    plan = checkpoint.record.plan
    # On JAX too, this imports TensorFlow where that is installed.
    with native_logs_hidden():
        keras.utils.set_random_seed(plan.seed)
    with precision(job.options.precision or backend.fastest_dtype()):
        network = job.recipe.network(prepared.model, plan.dropout)
    if tuning:
        network.assign_weights(
            job.recipe.first_weights(tuning.before, prepared.model, prepared.examples)
        )
    first = network.read_weights()
    batches = prepared.epochs(), prepared.validation()
    minutes = f"up to {(plan.seconds or 0) / 60:.3g} minutes"
    budget = minutes if plan.seconds else f"{plan.epochs} epochs"
    parameters = sum(math.prod(variable.shape) for variable in network.trainable_variables)
    say(f"Training {parameters:,} parameters in {network.compute_dtype} for {budget}.")
    cluster = with_local_gpus(job.cluster)
    trainer = Trainer(network, *batches, checkpoint, job.out, cluster, is_fresh=not tuning)
    best, is_finished = trainer.run()
    undone = 1 - plan.change_kept
    return {name: w + undone * (first[name] - w) for name, w in best.items()}, is_finished


def _described(prepared: Preparation[Any], weights: Weights) -> ModelFolder:
    """The model with its weights, and an account of its training."""
    position, manifest = prepared.checkpoint.record.position, prepared.model.manifest
    manifest.fingerprint = prepared.checkpoint.record.fingerprint
    manifest.training = {
        "examples": len(prepared.examples),
        "epochs": round(position.checks[-1].epochs, 2),
        "minutes": round(position.seconds / 60, 2),
        "parameters": sum(array.size for array in weights.values()),
    }
    if base := prepared.job.base:
        manifest.training["fine_tunings"] = base.manifest.training.get("fine_tunings", 0) + 1
        manifest.credits, manifest.licence = base.manifest.credits, base.manifest.licence
    files = {
        **prepared.checkpoint.assets,
        WEIGHTS_FILE: safetensors.numpy.save(weights),
        CURVE_FILE: learning_curve(position.checks, position.best_check),
    }
    return prepared.job.recipe.polished(ModelFolder(manifest, files), prepared)


def _exported(prepared: Preparation[Any], model: ModelFolder) -> ModelFolder:
    from rnn_nlp.training import backend

    if not backend.is_tensorflow():
        say(f"To convert it with TensorFlow: apps.export --model {prepared.job.out} --out DIR")
        return model
    from rnn_nlp.export.model import with_best_graph

    recipe, scored = prepared.job.recipe, prepared.held_out or prepared.examples[:100]
    model = with_best_graph(recipe, model, scored)
    predictor = recipe.predictor(model)
    if prepared.tuning:
        model.manifest.scores = prepared.tuning.compare(predictor, scored)
    else:
        name = "validation" if prepared.held_out else "training"
        scores = predictor.evaluate(scored)
        model.manifest.scores = {name: scores}
        say(f"On {name} data: " + ", ".join(f"{key} {value:g}" for key, value in scores.items()))
    return model
