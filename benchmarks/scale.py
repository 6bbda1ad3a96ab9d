"""Federated training beside central fine-tuning, and what a training step costs.

python -m benchmarks.scale --data DIR [PART...]
"""

import functools
import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np

import rnn_nlp
from benchmarks.measure import median_seconds, run_json, run_parts
from recipes.corpora import labelled, lines
from rnn_nlp import api, machine
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.training.plan import Plan

CLIENTS_PER_CORPUS = 25
TRAINING_CHARACTERS, TEST_CHARACTERS = 5000, 800


def federated(data: Path, work: Path) -> dict[str, Any]:
    """100 clients, each with one stretch of a corpus that `keyboard_en` has not seen."""
    reviews = (text.replace("<br />", "") for text, _ in labelled(data / "imdb/train.csv.gz"))
    corpora = [
        (f"{sentence}." for review in reviews for sentence in review.split(". ")),
        lines(data / "multi30k/train.en.gz"),
        (
            " ".join(w for w in line.split() if w not in ("<unk>", "N"))
            for line in lines(data / "ptb/train.txt.gz")
        ),
        (line for line in lines(data / "shakespeare/plays.txt.gz") if not line.endswith(":")),
    ]
    (clients := work / "clients").mkdir()
    test = []
    for number, corpus in enumerate(map(iter, corpora)):
        for client in range(CLIENTS_PER_CORPUS):
            text, later = (_taken(corpus, n) for n in (TRAINING_CHARACTERS, TEST_CHARACTERS))
            (clients / f"{number}-{client}.txt").write_text("\n".join(text), encoding="utf-8")
            test += later
    report: dict[str, Any] = {"before": rnn_nlp.load("keyboard_en").evaluate(test)}
    for name, verb in (("federated", ["federate", "simulate"]), ("central", ["finetune"])):
        start = time.perf_counter()
        info = run_json("apps.keyboard", *verb, clients, "--out", work / name, "--json")
        report[name] = {
            "seconds": round(time.perf_counter() - start),
            **rnn_nlp.load(work / name).evaluate(test),
            "validation": info["scores"]["new_after"],
        }
    gains = [report[name]["top3"] - report["before"]["top3"] for name in ("federated", "central")]
    return {**report, "share_of_gain": round(gains[0] / gains[1], 2)}


def _taken(texts: Any, characters: int) -> list[str]:
    found: list[str] = []
    while sum(map(len, found)) < characters:
        found += filter(str.strip, itertools.islice(texts, 1))
    return found


def step(data: Path, work: Path) -> dict[str, Any]:
    """Two ready models' networks on random ids: a step's time, its share of the machine's best
    matmul speed, and the link on which an exchange takes as long as a second machine saves.
    """
    machine.start_keras()
    from keras import ops

    from rnn_nlp.training import backend
    from rnn_nlp.training.engine import Engine
    from rnn_nlp.training.network import precision

    dtype, cores, rng = backend.fastest_dtype(), backend.shard_count(), np.random.default_rng(0)
    square = ops.ones((1024, 1024), dtype)
    best = cores * 2 * 1024**3 / median_seconds(lambda: ops.matmul(square, square), 51)
    report: dict[str, Any] = {"ceiling_gflops": round(best / 1e9)}
    for name, rows, length in (("lm_en", 64, 32), ("translate_en_de", 256, 16)):
        stored = (model := ModelFolder.open(name)).manifest
        recipe = api.recipe_for(stored.task)
        with precision(dtype):
            network = recipe.network(model, 0.1)
        source, target = (rng.integers(4, 5000, (rows, length + n), np.int32) for n in (0, 1))
        batch = {"source": source, "target": target, "remember": np.ones((rows, 1), np.float32)}
        plan = Plan(
            seconds=None,
            epochs=1,
            batch_tokens=1,
            learning_rate=1e-3,
            weight_decay=0.1,
            dropout=0.1,
        )
        engine = Engine(network, plan, batch, cores, None)
        whole = median_seconds(functools.partial(engine.train, batch, 0, 0.1), 15)
        update = median_seconds(functools.partial(engine.apply, [], 1, 0.1), 15)
        parameters = int(stored.training["parameters"])
        report[name] = {
            "tokens": rows * length,
            "step_ms": round(1000 * whole),
            "update_ms": round(1000 * update),
            # With the exact softmax, each token meets each weight in three passes.
            "share_of_ceiling": round(6 * parameters * rows * length / whole / best, 2),
            "megabytes_each_way": round(4 * parameters / 1e6, 1),
            "break_even_gbit_per_second": round(32 * parameters / ((whole - update) / 2) / 1e9, 1),
        }
    return report


if __name__ == "__main__":
    run_parts(__doc__, {"federated": federated, "step": step})
