"""Every way to predict with the ready models, and the peers that a user might pick instead.

python -m benchmarks.prediction --data DIR [PART...]
"""

import functools
import json
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import sacrebleu
from seqeval.metrics import f1_score

import rnn_nlp
from benchmarks.measure import median_seconds, one_command, run_json, run_parts, whole_command
from benchmarks.peers import classic
from recipes.corpora import labelled, lines
from recipes.taggers import read
from rnn_nlp.runtime.graph import Arrays, Graph, Session

Call = Callable[[Any, Sequence[str]], object]
# Each verb's ready model, command and Python call, and the lines in its usual file.
VERBS: dict[str, tuple[str, list[str], Call, int]] = {
    "translate": ("translate_en_de", ["translate"], lambda m, t: m.translate(t), 1000),
    "translate greedy": (
        "translate_en_de",
        ["translate", "--beam-size", "1"],
        lambda m, t: m.translate(t, beam_size=1),
        1000,
    ),
    "generate": (
        "lm_en",
        ["lm", "--max-tokens", "20"],
        lambda m, t: [m.generate(one, max_tokens=20) for one in t],
        100,
    ),
    "score": ("lm_en", ["lm", "score"], lambda m, t: m.score(t), 1000),
    "suggest": ("keyboard_en", ["keyboard"], lambda m, t: list(map(m.suggest, t)), 1000),
    "classify": ("sentiment_en", ["sentiment"], lambda m, t: m.classify(t), 5000),
    "explain": (
        "sentiment_en",
        ["sentiment", "--explain"],
        lambda m, t: m.classify(t, explain=True),
        100,
    ),
    "tag": ("ner_en", ["tag"], lambda m, t: m.tag(t), 3000),
}
SHORT = "Where is the nearest station?"


class Timed(Session):
    """Notes how long each call spends inside LiteRT's Python runner."""

    seconds: list[float] = []  # noqa: RUF012 (shared by all sessions on purpose)

    def __call__(self, signature: str, **inputs: np.ndarray) -> Arrays:
        start = time.thread_time()
        outputs = super().__call__(signature, **inputs)
        self.seconds.append(time.thread_time() - start)
        return outputs


def verb(name: str, data: Path, work: Path) -> dict[str, Any]:
    """Milliseconds for one sentence; seconds for a file, ten times that, and it as one line."""
    ready, (app, *flags), call, count = VERBS[name]
    texts = list(dict.fromkeys(lines(data / "chat/train-selfdialogue.txt.gz")))[: 10 * count]
    inputs = {"file": texts[::10], "tenfold": texts, "document": [" ".join(texts[::10])]}
    model = rnn_nlp.load(ready)
    report: dict[str, Any] = {
        "lines": count,
        "short": {
            "python_ms": round(1000 * median_seconds(lambda: call(model, [SHORT]), 21), 2),
            **whole_command(f"apps.{app}", *flags, SHORT),
        },
    }
    for size, part in inputs.items():
        (work / "input.txt").write_text("\n".join(part), encoding="utf-8")
        report[size] = one_command(f"apps.{app}", *flags, "--input", work / "input.txt")
        if size != "tenfold":
            call(model := rnn_nlp.load(ready), [SHORT])
            report[size]["python"] = round(
                median_seconds(functools.partial(call, model, part), 1), 2
            )
    model = rnn_nlp.load(ready)
    model.graph = Graph(model.graph.content, Timed)
    call(model, [SHORT])
    Timed.seconds.clear()
    start = time.process_time()
    call(model, inputs["file"])
    report["share_in_litert"] = round(sum(Timed.seconds) / (time.process_time() - start), 2)
    return report


def beside(
    items: Sequence[Any],
    quality: Callable[[Sequence[Any]], float],
    contestants: Mapping[str, Callable[[Any], Sequence[Any]] | None],
    work: Path,
) -> dict[str, Any]:
    """Each one's quality and items a second. None stands for a peer in a process of its own."""
    (work / "items.json").write_text(json.dumps(items))
    report = {}
    for name, call in contestants.items():
        found: dict[str, Any]
        if call:
            found = {
                "answers": call(items),
                "seconds": median_seconds(functools.partial(call, items), 3),
            }
        else:
            found = run_json("benchmarks.peers.pretrained", name, work / "items.json")
        speed = round(len(items) / found["seconds"])
        report[name] = {"quality": round(float(quality(found["answers"])), 4), "per_second": speed}
    return report


def translation_peers(data: Path, work: Path) -> dict[str, Any]:
    """On Tatoeba, which is like our training data, and on Multi30k, which neither has seen."""
    translator, report = rnn_nlp.load("translate_en_de"), {}
    ours = {f"beam {n}": functools.partial(translator.translate, beam_size=n) for n in (1, 4)}
    rows = [line.split("\t") for line in lines(data / "tatoeba_en_de/test.tsv.gz")]
    corpora = {
        "tatoeba": [[row[side] for row in rows] for side in (0, 1)],
        "multi30k": [list(lines(data / f"multi30k/test.{side}.gz")) for side in ("en", "de")],
    }
    for name, (sources, targets) in corpora.items():

        def bleu(found: Sequence[str], targets: Sequence[str] = targets) -> float:
            return sacrebleu.corpus_bleu(found, [targets]).score

        report[name] = beside(sources, bleu, {**ours, "t5": None}, work)
    return report


def sentiment_peers(data: Path, work: Path) -> dict[str, Any]:
    """SST-2, on which both peers were trained, and the ready model was not."""
    texts, right = zip(*labelled(data / "sst2/test.csv.gz"), strict=True)
    classify = functools.partial(rnn_nlp.load("sentiment_en").classify, labels=sorted(set(right)))
    contestants = {
        "sentiment_en": lambda texts: [one.label for one in classify(texts)],
        "fasttext": classic.fast_text(labelled(data / "sst2/train.csv.gz")),
        "distilbert": None,
    }
    return beside(texts, lambda found: float(np.mean(np.equal(found, right))), contestants, work)


def tagging_peers(corpus: str, data: Path, work: Path) -> dict[str, Any]:
    """Sentences of EWT, as given tokens. Its entities have no MISC, and no training split."""
    test = read(next(data.glob(f"ewt_{corpus}/test.*")))
    train = read(next(data.glob("ewt_pos/train.*" if corpus == "pos" else "conll2003/train.*")))
    tagger, crf = rnn_nlp.load(f"{corpus}_en"), classic.crfsuite(train, many_tags=False)
    right = [one.tags for one in test]

    def ours(sentences: Sequence[list[str]]) -> list[list[str]]:
        tagger.features.clear()  # It would remember every word from the run before.
        return [one.tags for one in tagger.tag(sentences)]

    def quality(found: Sequence[list[str]]) -> float:
        if corpus == "pos":
            return float(np.mean(np.concatenate(found) == np.concatenate(right)))
        return f1_score(right, [["O" if "MISC" in tag else tag for tag in row] for row in found])

    contestants = {
        f"{corpus}_en": ours,
        "crfsuite": lambda sentences: list(map(crf, sentences)),
        f"spacy_{corpus}": None,
    }
    return beside([one.tokens for one in test], quality, contestants, work)


if __name__ == "__main__":
    parts: dict[str, Any] = {name: functools.partial(verb, name) for name in VERBS}
    parts |= {"translation_peers": translation_peers, "sentiment_peers": sentiment_peers}
    parts |= {f"{name}_peers": functools.partial(tagging_peers, name) for name in ("pos", "ner")}
    run_parts(__doc__, parts)
