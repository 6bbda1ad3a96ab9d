"""The ready language model's speed and fine-tuning, and training's memory.

python -m benchmarks.lm --data DIR [PART...]
"""

import gzip
import random
from pathlib import Path
from typing import Any

import rnn_nlp
from benchmarks.measure import median_seconds, one_command, run_json, run_parts


def fine_tuning(data: Path, work: Path) -> dict[str, Any]:
    """One minute on the first 100 kB of Shakespeare, scored on the next 100 kB and on chat."""
    plays = gzip.decompress((data / "shakespeare/plays.txt.gz").read_bytes())
    (work / "train.txt").write_bytes(plays[:100_000])
    (work / "test.txt").write_bytes(plays[100_000:200_000])
    run_json(
        "apps.lm", "finetune", work / "train.txt", "--minutes", 1, "--out", work / "model", "--json"
    )
    report = {}
    for name, test in (("shakespeare", work / "test.txt"), ("chat", data / "chat/test.txt.gz")):
        before, after = (
            run_json("apps.lm", "evaluate", test, "--model", model, "--json")["bits_per_byte"]
            for model in ("lm_en", work / "model")
        )
        report[name] = {"before": before, "after": after, "ratio": round(after / before, 4)}
    return report


def speed(data: Path, work: Path) -> dict[str, Any]:
    """The ready model, through Python."""
    lm = rnn_nlp.load("lm_en")
    lines = gzip.decompress((data / "chat/test.txt.gz").read_bytes()).decode().splitlines()
    tokens = sum(len(lm.tokenizer.encode(line)) + 1 for line in lines)
    generating = median_seconds(lambda: lm.generate("Once", max_tokens=2000, seed=0))
    return {
        "generated_tokens_per_second": round(2000 / generating),
        "scored_tokens_per_second": round(tokens / median_seconds(lambda: lm.score(lines))),
    }


def memory(data: Path, work: Path) -> dict[str, Any]:
    """Peak megabytes of a short run on 50 MB and on 500 MB, made of WikiText's shuffled lines."""
    lines = gzip.decompress((data / "wikitext2/train.txt.gz").read_bytes()).splitlines(True)
    rng, peaks = random.Random(0), {}
    for size in (50, 500):
        with (work / "text.txt").open("ab") as file:
            while file.tell() < size * 1e6:
                file.writelines(rng.sample(lines, 1000))
        arguments = ["train", work / "text.txt", "--minutes", 0.2, "--out", work / str(size)]
        peaks[size] = one_command("apps.lm", *arguments)["megabytes"]
    return {
        **{f"{size} MB": peak for size, peak in peaks.items()},
        "ratio": round(peaks[500] / peaks[50], 2),
    }


if __name__ == "__main__":
    run_parts(__doc__, {"speed": speed, "fine_tuning": fine_tuning, "memory": memory})
