"""A rough dictionary, from which words occur together in translated pairs."""

import itertools
from collections import Counter
from collections.abc import Sequence

import regex

from rnn_nlp.data.pairs import Pair
from rnn_nlp.data.scripts import UNSPACED

# In Japanese, a run of kanji or of katakana is near enough to a word.
WORDS = regex.compile(rf"[^\W\d_{UNSPACED}]{{3,}}|\p{{Han}}+|[\p{{Katakana}}ー]{{2,}}")


def likely_translations(pairs: Sequence[Pair]) -> dict[str, str]:
    """For each source word, the target word that it mostly occurs with (by Dice's coefficient)."""
    sources: Counter[str] = Counter()
    targets: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for source, target in pairs:
        left = dict.fromkeys(WORDS.findall(source.lower())[:30]).keys()
        right = dict.fromkeys(WORDS.findall(target)[:30]).keys()
        sources.update(left)
        targets.update(right)
        together.update(itertools.product(left, right))
    # The commonest words are grammar, which no name or term stands in for.
    common = {word for word, _ in sources.most_common(min(60, len(sources) // 20))}
    best: dict[str, tuple[float, str]] = {}
    for (word, other), count in together.items():
        if count > 1 and word not in common:
            dice = 2 * count / (sources[word] + targets[other])
            best[word] = max(best.get(word, (0.0, "")), (dice, other))
    return {word: other for word, (dice, other) in best.items() if dice > 0.5}
