"""From each sentence's translations back to whole texts."""

import heapq
from collections.abc import Sequence

import msgspec
import regex

from rnn_nlp.data.scripts import UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}。、！？，；：「」『』]")


class Translation(msgspec.Struct):
    text: str
    # The mean log probability of a token, averaged over the sentences.
    score: float


# A sentence's translations, best first, or text that is kept as it is.
Part = list[Translation] | str


def best_texts(parts: Sequence[Part], count: int) -> list[Translation]:
    """The best whole texts that can be made from each sentence's choices."""
    sentences = {at: part for at, part in enumerate(parts) if not isinstance(part, str)}
    # A candidate is what it loses against the best, and where it departs from it.
    candidates: list[tuple[float, dict[int, int]]] = [(0.0, {})]
    for at, choices in sentences.items():
        candidates += [
            (loss + choices[0].score - choices[rank].score, {**departures, at: rank})
            for loss, departures in candidates
            for rank in range(1, len(choices))
        ]
        candidates = heapq.nsmallest(count, candidates, key=lambda candidate: candidate[0])
    best = sum(choices[0].score for choices in sentences.values())
    return [
        Translation(_joined(parts, departures), (best - loss) / max(len(sentences), 1))
        for loss, departures in candidates
    ]


def _joined(parts: Sequence[Part], ranks: dict[int, int]) -> str:
    """Whether a space parts two sentences depends on the translation's script, not the source's."""
    texts: list[str] = []
    last_sentence, gap = "", ""
    for at, part in enumerate(parts):
        if isinstance(part, str):
            gap += part
            continue
        sentence = part[ranks.get(at, 0)].text
        if last_sentence and gap in ("", " "):
            gap = "" if _UNSPACED.match(last_sentence[-1]) else " "
        texts += [gap, sentence]
        last_sentence, gap = sentence, ""
    return "".join(texts) + gap
