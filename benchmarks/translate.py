"""Translation beside tuned PyTorch, in about 12 minutes.

python -m benchmarks.translate --data DIR
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import rnn_nlp
from benchmarks.measure import median_seconds, run_json, whole_command
from rnn_nlp.data.pairs import Pair, read_aligned, read_pair_tables


def quality_and_speed(model: Path | str, pairs: list[Pair]) -> dict[str, float]:
    """Speeds are from text to text, through Python."""
    translator, sources = rnn_nlp.load(model), [source for source, _ in pairs]

    def figures(name: str, beam_size: int) -> dict[str, float]:
        scores = translator.evaluate(pairs, beam_size=beam_size)
        seconds = median_seconds(lambda: translator.translate(sources, beam_size=beam_size))
        return {
            **{f"{name}_{key}": value for key, value in scores.items()},
            f"{name}_per_second": round(len(sources) / seconds),
        }

    return figures("greedy", 1) | figures("beam", 4)


def multi30k(data: Path, minutes: float, work: Path) -> dict[str, Any]:
    files = [data / "train.en.gz", "--target", data / "train.de.gz"]
    files += ["--valid", data / "valid.en.gz", "--valid-target", data / "valid.de.gz"]
    start = time.perf_counter()
    info = run_json(
        "apps.translate", "train", *files, "--minutes", minutes, "--out", work / "int8", "--json"
    )
    outside = time.perf_counter() - start - 60 * info["training"]["minutes"]
    run_json(
        "apps.export",
        "--model",
        work / "int8",
        "--out",
        work / "float",
        "--quantize",
        "none",
        "--json",
    )
    pairs = list(
        read_aligned([str(data / "test.en.gz")], [str(data / "test.de.gz")], None).examples
    )
    ours, exact = (quality_and_speed(work / name, pairs) for name in ("int8", "float"))
    peer = run_json("benchmarks.peers.translate_torch", data, 60 * minutes)
    return {
        "ours": {**info["training"], **ours, "seconds_outside_budget": round(outside, 1)},
        "ours_float32": exact,
        "pytorch": peer,
        "greedy_bleu_over_peer": round(ours["greedy_bleu"] - peer["greedy_bleu"], 2),
        "greedy_speed_over_peer": round(ours["greedy_per_second"] / peer["greedy_per_second"], 2),
    }


def ready_model(data: Path) -> dict[str, Any]:
    test = data / "test.tsv.gz"
    return {
        **quality_and_speed("translate_en_de", list(read_pair_tables([str(test)], None).examples)),
        "command": whole_command("apps.translate", "Where is the station?"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--minutes", type=float, default=5, help="each side's training time")
    arguments = parser.parse_args()
    report = {"translate_en_de": ready_model(arguments.data / "tatoeba_en_de")}
    with tempfile.TemporaryDirectory() as work:
        report["multi30k"] = multi30k(arguments.data / "multi30k", arguments.minutes, Path(work))
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
