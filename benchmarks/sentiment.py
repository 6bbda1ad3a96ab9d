"""Classification beside fastText, NBSVM and VADER.

python -m benchmarks.sentiment --data DIR [PART...]
"""

import csv
import functools
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rnn_nlp
from benchmarks.measure import run_json, run_parts
from benchmarks.peers import classic
from recipes.corpora import labelled

POLAR = ["negative", "positive"]


def accuracy(label: classic.Labeller, rows: Sequence[tuple[str, str]]) -> float:
    found = label([text for text, _ in rows])
    return round(float(np.mean(np.array(found) == [right for _, right in rows])), 4)


def ours(model: Path | str, labels: list[str] | None = None) -> classic.Labeller:
    classifier = rnn_nlp.load(model)
    return lambda texts: [one.label for one in classifier.classify(texts, labels=labels)]


def trained(verb: str, corpus: str, minutes: float, data: Path, work: Path) -> dict[str, Any]:
    """With default settings. The peers train beside a model that is trained from nothing."""
    train, valid, test = (data / corpus / f"{name}.csv.gz" for name in ("train", "valid", "test"))
    arguments = [train, "--out", work / "model", "--minutes", minutes, "--json"]
    start = time.perf_counter()
    info = run_json("apps.sentiment", verb, *arguments, *(["--valid", valid] * valid.exists()))
    report = {**info["training"], "command_seconds": round(time.perf_counter() - start)}
    scores = run_json("apps.sentiment", "evaluate", test, "--model", work / "model", "--json")
    report |= {name: scores[name] for name in ("accuracy", "calibration_error")}
    if verb == "train":
        peers = {"fasttext": classic.fast_text, "nbsvm": classic.nbsvm}
        rows, tests = labelled(train), labelled(test)
        report |= {name: accuracy(peer(rows), tests) for name, peer in peers.items()}
    return report


def few_rows(data: Path, work: Path) -> dict[str, Any]:
    """500 IMDB rows."""
    rows = random.Random(0).sample(labelled(data / "imdb/train.csv.gz"), 500)
    with (work / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    for verb in ("train", "finetune"):
        run_json("apps.sentiment", verb, work / "rows.csv", "--out", work / verb, "--json")
    models = {"finetune": ours(work / "finetune"), "train": ours(work / "train")}
    test = labelled(data / "imdb/test.csv.gz")
    return {k: accuracy(v, test) for k, v in (models | {"nbsvm": classic.nbsvm(rows)}).items()}


def ready(data: Path, work: Path) -> dict[str, Any]:
    test, classifier = labelled(data / "sst2/test.csv.gz"), rnn_nlp.load("sentiment_en")
    return {
        "sst2": accuracy(ours("sentiment_en", POLAR), test),
        "sst2_vader": accuracy(classic.vader, test),
        "goemotions": classifier.evaluate(labelled(data / "goemotions/test.csv.gz")),
    }


if __name__ == "__main__":
    budgets = {"sst2": 3, "hotels_zh": 3, "imdb": 10}
    parts = {name: functools.partial(trained, "train", name, m) for name, m in budgets.items()}
    tuned = functools.partial(trained, "finetune", "sst2", 3)
    run_parts(__doc__, {"ready": ready, "few_rows": few_rows, "sst2_finetune": tuned, **parts})
