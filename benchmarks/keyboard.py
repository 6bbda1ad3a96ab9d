"""The keyboard beside a 5-gram and SymSpell.

python -m benchmarks.keyboard --data DIR [PART...]
"""

import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rnn_nlp
from benchmarks.measure import run_parts, whole_command
from benchmarks.peers import classic
from benchmarks.peers.ngram import KneserNey
from recipes.corpora import lines
from rnn_nlp.runtime.folder import READY_MODELS
from rnn_nlp.tasks.keyboard import metrics, reference
from rnn_nlp.tasks.keyboard.settings import QWERTY
from rnn_nlp.tasks.keyboard.suggestion import Suggestion
from rnn_nlp.tasks.keyboard.typos import Typos
from rnn_nlp.tasks.keyboard.words import WORD, fold, partial_word

MESSAGES = 500
# What stands before a word, the word as it was typed, and as it was meant.
Typo = tuple[str, str, str]


def hits(data: Path, work: Path) -> dict[str, Any]:
    keyboard = rnn_nlp.load("keyboard_en")
    messages = list(lines(data / "chat/test.txt.gz"))[:MESSAGES]

    def scores(suggest: Callable[[str], list[str]]) -> dict[str, float]:
        def as_suggestions(text: str) -> list[Suggestion]:
            start = len(text) - len(partial_word(text))
            return [Suggestion(word, "next", 0, start, len(text)) for word in suggest(text)]

        return metrics.score(as_suggestions, messages, keyboard.vocabulary)

    graph = reference.Model(READY_MODELS / "keyboard_en")
    ngram = KneserNey([line for path in data.glob("chat/train-*") for line in lines(path)])
    found = {
        "engine": keyboard.evaluate(messages),
        "graph_alone": scores(lambda text: graph.run(text)["output"].split()),
        "5-gram": scores(ngram.suggest),
    }
    ratios = {name: round(one["top3"] / found["5-gram"]["top3"], 3) for name, one in found.items()}
    return {**found, "top3_ratio": ratios}


def speed(data: Path, work: Path) -> dict[str, Any]:
    """Milliseconds for a keystroke, typing every letter of the messages."""
    keyboard = rnn_nlp.load("keyboard_en")
    messages = list(lines(data / "chat/test.txt.gz"))[:MESSAGES]
    long_text = " ".join(" ".join(messages).split()[:10_000]) + " "

    def percentiles(texts: Iterator[str]) -> dict[str, float]:
        times = []
        for text in texts:
            start = time.perf_counter()
            keyboard.suggest(text)
            times.append(1000 * (time.perf_counter() - start))
        return {f"p{share}": round(float(np.percentile(times, share)), 3) for share in (50, 95, 99)}

    def typed(before: str, texts: Sequence[str]) -> Iterator[str]:
        return (before + text[:end] for text in texts for end in range(len(text)))

    paragraph = " ".join(messages[-30:])
    sizes = keyboard.info()["files"]
    return {
        "messages": percentiles(typed("", messages)),
        "after_10_words": percentiles(typed(" ".join(long_text.split()[:10]) + " ", [paragraph])),
        "after_10000_words": percentiles(typed(long_text, [paragraph])),
        "in_capitals": percentiles(typed(long_text.upper(), [paragraph.upper()])),
        "tflite_bytes": sizes["model.tflite"],
        "loaded_bytes": sum(
            sizes[n] for n in ("model.tflite", "vocabulary.txt", "lexicon.json.gz")
        ),
        "command": whole_command("apps.keyboard", "see you tom"),
    }


def typos(messages: Sequence[str], misspellings: Sequence[str]) -> dict[str, list[Typo]]:
    """Each misspelling whose word the messages have, and 2,000 slips onto a neighbouring key."""
    rng, keyboard = random.Random(0), rnn_nlp.load("keyboard_en")
    places: dict[str, list[str]] = {}
    for message in messages:
        for word in re.finditer(r"(?<![\w'’])[a-z]{3,}(?![\w'’])", message):
            places.setdefault(word[0], []).append(message[: word.start()])
    pairs = (line.split("->") for line in misspellings)
    listed = [(rng.choice(places[b]), a, b) for a, b in pairs if b in places and a.isalpha()]
    neighbours, slips = Typos(keyboard.lexicon, QWERTY).neighbours, []
    for before, meant in rng.sample([(b, key) for key in places for b in places[key]], 2000):
        at = rng.randrange(len(meant))
        slips.append(
            (before, meant[:at] + rng.choice(neighbours[meant[at]]) + meant[at + 1 :], meant)
        )
    return {"misspellings": listed, "slips": slips}


def corrections(data: Path, work: Path) -> dict[str, Any]:
    keyboard, symspell = rnn_nlp.load("keyboard_en"), classic.symspell()
    messages = list(lines(data / "chat/test.txt.gz"))
    held_out = list(lines(data / "words/misspellings.txt.gz"))[9::10]
    report: dict[str, Any] = {}
    for name, cases in typos(messages, held_out).items():
        fixed = {
            "ours": [
                [fold(s.text) for s in keyboard.suggest(b + typed, 1)] == [meant]
                for b, typed, meant in cases
            ],
            "symspell": [symspell(typed) == meant for _, typed, meant in cases],
            "ours_unasked": [
                (found := keyboard.autocorrect(b + typed)) is not None and fold(found.text) == meant
                for b, typed, meant in cases
            ],
        }
        report[name] = {"cases": len(cases)} | {k: round(np.mean(v), 4) for k, v in fixed.items()}
    texts = [message[: word.end()] for message in messages for word in WORD.finditer(message)]
    changed = [
        (text[one.start :], one.text) for text in texts if (one := keyboard.autocorrect(text))
    ]
    # The messages have typos of their own, so this is an upper bound.
    return report | {"words_changed": round(len(changed) / len(texts), 5), "changes": changed}


if __name__ == "__main__":
    run_parts(__doc__, {"hits": hits, "speed": speed, "corrections": corrections})
