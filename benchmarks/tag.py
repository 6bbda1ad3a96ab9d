"""Tagging beside CRFsuite.

python -m benchmarks.tag --data DIR [PART...]
"""

import functools
import time
from pathlib import Path
from typing import Any

import numpy as np
from seqeval.metrics import f1_score

import rnn_nlp
from benchmarks.measure import median_seconds, run_json, run_parts, whole_command
from benchmarks.peers import classic
from recipes.taggers import read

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
    """CRFsuite's scores, and its speed on given tokens beside that of the ready models."""
    report = {}
    for corpus, model in (("ewt_pos", "pos_en"), ("conll2003", "ner_en"), ("gsd_ja_ner", None)):
        train, _, test = map(read, splits(data, corpus))
        tag = classic.crfsuite(train, many_tags=not model)
        sentences, right = [one.tokens for one in test], [one.tags for one in test]
        words, start = sum(map(len, sentences)), time.perf_counter()
        found = list(map(tag, sentences))
        speed = words / (time.perf_counter() - start)
        is_right = np.concatenate(found) == np.concatenate(right)
        score = is_right.mean() if model == "pos_en" else f1_score(right, found)
        report[corpus] = {
            "crfsuite": round(float(score), 4),
            "crfsuite_words_per_second": round(speed),
        }
        for name, texts in (("given", sentences), ("raw", [one.raw()[0] for one in test])):
            if model:
                # A model that is just loaded remembers no word's features.
                taggers = [rnn_nlp.load(model) for _ in range(5)]
                calls = [functools.partial(one.tag, texts) for one in taggers if one.tag(["a"])]
                seconds = float(np.median([median_seconds(call, 1) for call in calls]))
                report[corpus][f"{name}_words_per_second"] = round(words / seconds)
    return report


def ready(data: Path, work: Path) -> dict[str, Any]:
    return {
        "pos_en": scores(data / "ewt_pos/test.conllu.gz", "pos_en"),
        "ner_en": scores(data / "ewt_ner/test.conll.gz", "ner_en", "--ignore", "MISC"),
        "ner_en_on_conll2003": scores(data / "conll2003/test.conll.gz", "ner_en"),
        "command": whole_command("apps.tag", "Visit Oslo"),
    }


if __name__ == "__main__":
    corpora = ("ewt_pos", "conll2003", "gsd_ja_ner")
    parts = {name: functools.partial(trained, "train", name) for name in corpora}
    tuned = functools.partial(trained, "finetune", "conll2003")
    run_parts(__doc__, {"ready": ready, "peer": peer, "conll2003_finetune": tuned, **parts})
