"""The Python calls. Each imports only what it needs, so that prediction starts quickly."""

import os
import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from rnn_nlp.errors import InputError

if TYPE_CHECKING:
    from rnn_nlp.diagnosis.report import Diagnosis
    from rnn_nlp.runtime.folder import ModelFolder, Quantization
    from rnn_nlp.training.recipe import Recipe

PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike]

# Each task's name, which is also its app's, and its folder under `tasks`.
TASKS = {
    "translate": "translation",
    "lm": "lm",
    "keyboard": "keyboard",
    "sentiment": "sentiment",
    "tag": "tagging",
}


def load(model: PathLike, **options: Any) -> Any:
    """The predictor for a ready model's name or a model folder.

    A keyboard takes the options `profile`, `incognito` and `offensive`.
    """
    from rnn_nlp.runtime.folder import ModelFolder

    folder = ModelFolder.open(model)
    return _task_part(folder.manifest.task, "predictor:PREDICTOR")(folder, **options)


def train(
    task: str,
    data: Data,
    *,
    out: PathLike,
    valid: Data = (),
    config: PathLike | None = None,
    resume: bool = False,
    **options: Any,
) -> Any:
    """Train a model on `data`, write it to `out`, and load it.

    The options are those of the command line: `minutes=2`, `cell="gru"` and so on. With
    TF_CONFIG, a worker other than the chief writes nothing, and gives None.
    """
    return _run(recipe_for(task), data, out, valid, (), None, config, resume, options)


def finetune(
    task: str,
    data: Data,
    *,
    out: PathLike,
    model: PathLike | None = None,
    valid: Data = (),
    old: Data = (),
    config: PathLike | None = None,
    resume: bool = False,
    **options: Any,
) -> Any:
    """Like `train`, but starting from `model`, by default the task's ready model.

    `old` is data that the model learned before, and should not forget.
    """
    from rnn_nlp.runtime.folder import ModelFolder

    recipe = recipe_for(task)
    base = ModelFolder.open(model or recipe.predictor.ready_model, recipe.predictor.task)
    return _run(recipe, data, out, valid, old, base, config, resume, options)


def export_model(
    model: PathLike, out: PathLike, *, quantize: "Quantization" = "int8", data: Data = ()
) -> dict[str, Any]:
    """Write a folder for a mobile developer, and report its size, latency and agreement.

    With `data`, the report compares scores on it before and after quantization.
    """
    from rnn_nlp.runtime.folder import ModelFolder
    from rnn_nlp.training.run_folder import claimed

    folder = ModelFolder.open(model)
    recipe = recipe_for(folder.manifest.task)
    examples = recipe.read(_paths(data), recipe.options()).examples if data else []
    with claimed(Path(out)):
        _require_converter(quantize)
        from rnn_nlp.export.bundle import write_bundle

        return write_bundle(recipe, folder, Path(out), quantize, examples)


def export_keras(
    model: Any, path: PathLike, example: Any, *, quantize: "Quantization" = "none"
) -> dict[str, Any]:
    """Write a Keras model of your own as a TFLite file, with the signature `predict`.

    `example` is an input as the model takes it. The file is checked against Keras on it.
    """
    _require_converter(quantize)
    from rnn_nlp.export.keras_model import write_keras_model

    return write_keras_model(model, Path(path), example, quantize)


def diagnose(
    model: PathLike | None = None,
    text: str | None = None,
    *,
    cell: str | None = None,
    width: int | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> "Diagnosis":
    """How gradients and memory travel through a trained `model` on a text, or a fresh `cell`."""
    from rnn_nlp import machine
    from rnn_nlp.runtime.folder import ModelFolder

    if (model is None) == (cell is None) or (model and width) or (cell and text):
        raise InputError("it is unclear what to diagnose", "Give --model with a text, or --cell")
    folder = ModelFolder.open(model) if model is not None else None
    machine.start_keras()
    from rnn_nlp.diagnosis import subjects

    if folder:
        return subjects.of_model(recipe_for(folder.manifest.task), folder, text or "", steps)
    return subjects.of_fresh_cell(cell or "", width, steps, seed)


def _require_converter(quantize: str) -> None:
    from rnn_nlp import machine

    if quantize not in ("int8", "float16", "none"):
        raise InputError(f"there is no quantization {quantize!r}", "Choose int8, float16 or none")
    machine.start_keras()
    from rnn_nlp.training import backend

    if not backend.is_tensorflow():
        raise InputError("only TensorFlow converts to TFLite", "Set KERAS_BACKEND=tensorflow")


def recipe_for(task: str) -> "Recipe[Any]":
    recipe: Recipe[Any] = _task_part(task, "recipe:RECIPE")
    return recipe


def _task_part(task: str, part: str) -> Any:
    if task not in (*TASKS, *TASKS.values()):
        raise InputError(f"there is no task {task!r}", f"Choose from: {', '.join(TASKS)}")
    return pkgutil.resolve_name(f"rnn_nlp.tasks.{TASKS.get(task, task)}.{part}")


def _paths(data: Data) -> list[str]:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    return [os.fspath(path) for path in paths]


def _run(
    recipe: "Recipe[Any]",
    data: Data,
    out: PathLike,
    valid: Data,
    old: Data,
    base: "ModelFolder | None",
    config: PathLike | None,
    resume: bool,
    options: dict[str, Any],
) -> Any:
    from rnn_nlp.training import cluster, workflow
    from rnn_nlp.training.options import parse_options
    from rnn_nlp.training.preparation import Job

    if not data:
        raise InputError("there is no data", "Name a file or a folder")
    # Options such as `target` name files, and may do so in any way that `data` may.
    options = {k: _paths(v) if v and k.endswith("target") else v for k, v in options.items()}
    options = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in options.items()}
    job = Job(
        recipe=recipe,
        options=parse_options(recipe.options, Path(config) if config else None, options),
        data=_paths(data),
        valid=_paths(valid),
        old=_paths(old),
        base=base,
        out=Path(out),
        resume=resume,
        cluster=cluster.join(),
    )
    workflow.run(job)
    return load(out) if job.cluster.is_chief else None
