"""Quality against training time, beside tuned PyTorch and stock Keras. It takes about an hour.

python -m benchmarks.time_to_quality --data DIR --results FILE.json --plot FILE.png
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.measure import run_json

# Each corpus, precision and contestant, with its budgets in seconds.
RUNS: dict[tuple[str, str], dict[str, tuple[int, ...]]] = {
    ("ptb", "bfloat16"): {"rnn_nlp": (15, 60, 150), "PyTorch": (60, 300), "Keras": (300,)},
    ("multi30k", "bfloat16"): {"rnn_nlp": (60, 150), "PyTorch": (60, 300)},
    ("ptb", "float32"): {"rnn_nlp": (60,), "PyTorch": (60,)},
    ("multi30k", "float32"): {"rnn_nlp": (60,), "PyTorch": (60,)},
    ("wikitext2", "bfloat16"): {"rnn_nlp": (150,), "PyTorch": (300,)},
    ("tatoeba_en_es", "bfloat16"): {"rnn_nlp": (150,), "PyTorch": (300,)},
}
_OF_WORDS = ("ptb", "wikitext2")


def ours(corpus: Path, precision: str, seconds: int) -> dict[str, Any]:
    """With default settings, scored on the exported file."""
    train, valid, test = (min(corpus.glob(f"{name}.[et]*")) for name in ("train", "valid", "test"))
    training: list[Any] = [train, "--valid", valid, "--precision", precision]
    app, testing = "apps.translate", [test, "--beam-size", 1]
    if corpus.name in _OF_WORDS:
        app, training, testing = "apps.lm", [*training, "--pretokenized"], [test]
    elif corpus.name == "multi30k":
        training += ["--target", corpus / "train.de.gz", "--valid-target", corpus / "valid.de.gz"]
        testing += ["--target", corpus / "test.de.gz"]
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        info = run_json(app, "train", *training, "--minutes", seconds / 60, "--out", out, "--json")
        outside = time.perf_counter() - start - 60 * info["training"]["minutes"]
        scores = run_json(app, "evaluate", *testing, "--model", out, "--json")
        found = {"perplexity" if app == "apps.lm" else "greedy_bleu": next(iter(scores.values()))}
        if app == "apps.lm" and seconds == max(RUNS[corpus.name, "bfloat16"]["rnn_nlp"]):
            scores = run_json(app, "evaluate", test, "--model", out, "--json", "--cache")
            found["with_cache"] = scores["perplexity"]
    return {**found, **info["training"], "seconds_outside_budget": round(outside, 1)}


def measured(corpus: Path, precision: str, contestant: str, seconds: int) -> dict[str, Any]:
    if contestant == "rnn_nlp":
        return ours(corpus, precision, seconds)
    if contestant == "Keras":
        return run_json("benchmarks.peers.lm_keras", corpus, seconds)
    peer = "lm_torch" if corpus.name in _OF_WORDS else "translate_torch"
    return run_json(f"benchmarks.peers.{peer}", corpus, seconds, precision)


def plot(results: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    corpora = [corpus for corpus, precision in RUNS if precision == "bfloat16"]
    for axes, corpus in zip(figure.subplots(2, 2).flat, corpora, strict=True):
        score = "perplexity" if corpus in _OF_WORDS else "greedy_bleu"
        for contestant, budgets in RUNS[corpus, "bfloat16"].items():
            scores = [results[f"{corpus} bfloat16 {contestant} {one}"][score] for one in budgets]
            (line,) = axes.plot(budgets, scores, "o-", label=contestant)
            if contestant == "PyTorch":
                axes.axhline(scores[-1], color=line.get_color(), linestyle=":")
        better = "lower" if score == "perplexity" else "higher"
        axes.set(title=corpus, xlabel="seconds of training", xlim=(0, 315))
        axes.set_ylabel(f"test {score.replace('_bleu', ' BLEU')} ({better} is better)")
        axes.margins(y=0.2)
        axes.legend(loc="lower left" if score == "perplexity" else "lower right")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--results", type=Path, required=True, help="a stopped run goes on from it")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text()) if arguments.results.exists() else {}
    for (corpus, precision), contestants in RUNS.items():
        for contestant, budgets in contestants.items():
            for seconds in budgets:
                if (name := f"{corpus} {precision} {contestant} {seconds}") not in results:
                    results[name] = measured(
                        arguments.data / corpus, precision, contestant, seconds
                    )
                    arguments.results.write_text(json.dumps(results, indent=1))
                print(name, json.dumps(results[name]), flush=True)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
