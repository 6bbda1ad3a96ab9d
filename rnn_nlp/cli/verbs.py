"""The verbs that every task's app has."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import App, Parameter

from rnn_nlp import api
from rnn_nlp.cli.command import Json, show
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.predictor import Predictor

Kind = TypeVar("Kind", bound=Predictor)

Data = Annotated[
    list[str], Parameter(help="Files (.gz too), folders or tfds:NAME[/CONFIG][:SPLIT].")
]
Model = Annotated[str | None, Parameter(help="A model folder, or a ready model's name.")]
Out = Annotated[Path, Parameter(help="A new folder for the model.")]
Valid = Annotated[
    str | None, Parameter(help="Validation data. Without it, some of DATA is held out.")
]
Old = Annotated[
    str | None, Parameter(help="Data that the model learned before, and must not forget.")
]
Config = Annotated[Path | None, Parameter(help="A TOML file of options. Flags win over it.")]
Resume = Annotated[bool, Parameter(help="Go on from the checkpoint in --out.")]
FLAT = Parameter(name="*")


def open_model(kind: type[Kind], model: str | None) -> Kind:
    return kind(ModelFolder.open(model or kind.ready_model, kind.task))


def evaluation(
    predictor: Predictor, data: list[str], reading: Any, **settings: Any
) -> dict[str, Any]:
    """What `evaluate` prints. Each app defines that verb, since its flags differ."""
    corpus = api.recipe_for(predictor.task).read(data, reading)
    scores: Scores = predictor.evaluate(corpus.examples, **settings)
    return {**scores, "examples": len(corpus.examples), "skipped": dict(corpus.skipped)}


def add_shared_verbs(
    app: App, kind: type[Predictor], reading: type, options: type, example: str
) -> None:
    """Add train, finetune, check and info. `example` is the DATA in their help."""
    task = kind.task
    Options = Annotated[options | None, FLAT]  # type: ignore[valid-type]
    Reading = Annotated[reading | None, FLAT]  # type: ignore[valid-type]

    def verb(summary: str, arguments: str) -> Callable[[Callable[..., None]], Any]:
        def register(function: Callable[..., None]) -> Any:
            call = f"python -m apps.{task} {function.__name__} {arguments}"
            return app.command(function, help=f"{summary}\n\nExample: `{call.strip()}`")

        return register

    def given(flags: Any) -> dict[str, Any]:
        return dataclasses.asdict(flags) if flags else {}

    @verb("Train a model from nothing, and export it.", f"{example} --out my_model --minutes 5")
    def train(
        data: Data,
        /,
        *,
        out: Out,
        valid: Valid = None,
        config: Config = None,
        resume: Resume = False,
        flags: Options = None,
        as_json: Json = False,
    ) -> None:
        shared: dict[str, Any] = {
            "out": out,
            "valid": valid or (),
            "config": config,
            "resume": resume,
        }
        result = api.train(task, data, **shared, **given(flags))
        if as_json:
            show(result.info(), as_json)

    @verb("Teach a model new data, and keep what it knew.", f"{example} --out my_model")
    def finetune(
        data: Data,
        /,
        *,
        out: Out,
        model: Model = None,
        valid: Valid = None,
        old: Old = None,
        config: Config = None,
        resume: Resume = False,
        flags: Options = None,
        as_json: Json = False,
    ) -> None:
        shared: dict[str, Any] = {
            "out": out,
            "valid": valid or (),
            "config": config,
            "resume": resume,
        }
        result = api.finetune(task, data, model=model, old=old or (), **shared, **given(flags))
        if as_json:
            show(result.info(), as_json)

    @verb("Show how files are read, and what is skipped.", example)
    def check(data: Data, /, *, flags: Reading = None, as_json: Json = False) -> None:
        recipe = api.recipe_for(task)
        corpus = recipe.read(data, flags or reading())
        first = [[text.strip()[:200] for text in recipe.texts(one)] for one in corpus.examples[:3]]
        counts = {"examples": len(corpus.examples), "skipped": dict(corpus.skipped)}
        show({**counts, "files": corpus.files, "first": first}, as_json)

    @verb("Show a model's size, scores, data and licence.", "--model my_model")
    def info(*, model: Model = None, as_json: Json = False) -> None:
        show(open_model(kind, model).info(), as_json)
