"""Tagging beside CRFsuite.

python -m benchmarks.tag --data DIR [PART...]
"""

import functools
import time
from pathlib import Path
from typing import Any

import numpy as np
from seqeval.metrics import f1_score

from benchmarks.measure import run_json, run_parts
from benchmarks.peers import classic
from recipes.taggers import read

CORPORA = ("ewt_pos", "conll2003", "gsd_ja_ner")
SHOWN = ("f1", "raw_f1", "accuracy", "raw_accuracy", "token_f1")


def scores(test: Path, model: Path | str, *flags: str) -> dict[str, float]:
    found = run_json("apps.tag", "evaluate", test, "--model", model, "--json", *flags)
    return {name: found[name] for name in SHOWN if name in found}


def splits(data: Path, corpus: str) -> list[Path]:
    return [next((data / corpus).glob(f"{name}.*")) for name in ("train", "valid", "test")]


def trained(verb: str, corpus: str, data: Path, work: Path) -> dict[str, Any]:
    """Five minutes with default settings."""
    train, valid, test = splits(data, corpus)
    arguments = [train, "--valid", valid, "--out", work / "model", "--minutes", 5, "--json"]
    start = time.perf_counter()
    info = run_json("apps.tag", verb, *arguments)
    seconds = round(time.perf_counter() - start)
    return {**info["training"], "command_seconds": seconds, **scores(test, work / "model")}


def peer(data: Path, work: Path) -> dict[str, Any]:
    report = {}
    for corpus in CORPORA:
        train, _, test = map(read, splits(data, corpus))
        tag = classic.crfsuite(train, many_tags=corpus == "gsd_ja_ner")
        found, right = [tag(one.tokens) for one in test], [one.tags for one in test]
        is_right = np.concatenate(found) == np.concatenate(right)
        score = is_right.mean() if corpus == "ewt_pos" else f1_score(right, found)
        report[corpus] = round(float(score), 4)
    return report


def ready(data: Path, work: Path) -> dict[str, Any]:
    return {
        "pos_en": scores(data / "ewt_pos/test.conllu.gz", "pos_en"),
        "ner_en": scores(data / "ewt_ner/test.conll.gz", "ner_en", "--ignore", "MISC"),
        "ner_en_on_conll2003": scores(data / "conll2003/test.conll.gz", "ner_en"),
    }


if __name__ == "__main__":
    parts = {name: functools.partial(trained, "train", name) for name in CORPORA}
    tuned = functools.partial(trained, "finetune", "conll2003")
    run_parts(__doc__, {"ready": ready, "peer": peer, "conll2003_finetune": tuned, **parts})
