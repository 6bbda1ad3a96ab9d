"""The six cells at equal time and width, on the Penn Treebank and on EWT's parts of speech.

python -m benchmarks.cells --data DIR [CELL...]

Scores are on the validation splits, since they choose the default.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np

import rnn_nlp
from benchmarks.measure import median_seconds, run_json, run_parts

CELLS = ("elman", "lstm", "gru", "cifg", "mamba", "liquid")
MINUTES = 0.5


def compared(cell: str, data: Path, work: Path) -> dict[str, Any]:
    jobs: dict[str, tuple[Any, ...]] = {
        "lm": ("ptb/{}.txt.gz", "--pretokenized", "--width", 192, "--layers", 1),
        "tag": ("ewt_pos/{}.conllu.gz", "--width", 96, "--layers", 1),
    }
    report = {}
    for task, (name, *flags) in jobs.items():
        files = [data / name.format("train"), "--valid", data / name.format("valid")]
        flags += ["--cell", cell, "--minutes", MINUTES, "--out", work / task, "--json"]
        info = run_json(f"apps.{task}", "train", *files, *flags)
        report[task] = {
            **info["scores"]["validation"],
            **info["training"],
            "bytes": info["files"]["model.tflite"],
            "step_microseconds": step_microseconds(work / task),
        }
    return report


def step_microseconds(model: Path) -> float:
    """One row through the exported step: with the softmax, or in both directions."""
    predictor = rnn_nlp.load(model)
    session, name = predictor.graph.own_session(), "step" if predictor.task == "lm" else "encode_0"
    inputs = {"token": np.array([5], np.int32)}
    if name != "step":
        inputs = dict.fromkeys(("forward", "backward"), np.ones((1, predictor.settings.width), "f"))
    call = functools.partial(session, name, state=session.zero_state(name, 1), **inputs)
    return round(1e6 * median_seconds(call, 1001), 1)


if __name__ == "__main__":
    run_parts(__doc__, {cell: functools.partial(compared, cell) for cell in CELLS})
