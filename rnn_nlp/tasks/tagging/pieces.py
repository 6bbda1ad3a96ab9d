"""Long runs of tokens in pieces that are tagged one by one, so that memory stays bounded."""

import itertools
from collections.abc import Iterator, Sequence

from rnn_nlp.data.splitting import Offsets

LONGEST_PIECE = 160
_SENTENCE_ENDS = frozenset((".", "!", "?", "。", "！", "？", "।", "؟"))


def pieces(tokens: Sequence[str], cuts: Sequence[int] = ()) -> Iterator[tuple[int, int]]:
    """Each piece's start and end. Beside `cuts`, a long one is cut, if possible at a full stop."""
    for start, end in itertools.pairwise([0, *cuts, len(tokens)]):
        while end - start > LONGEST_PIECE:
            places = range(start + LONGEST_PIECE, start + LONGEST_PIECE // 4, -1)
            # Failing that, after a word in lower case, which is seldom inside a name.
            cut = next(
                itertools.chain(
                    (at for at in places if tokens[at - 1] in _SENTENCE_ENDS),
                    (at for at in places if tokens[at - 1].islower()),
                    places,
                )
            )
            yield start, cut
            start = cut
        if start < end:
            yield start, end


def sentence_starts(text: str, tokens: Sequence[str], offsets: Offsets) -> list[int]:
    """Where raw text starts a new sentence or paragraph."""

    def is_start(at: int) -> bool:
        gap = text[offsets[at - 1][1] : offsets[at][0]]
        if tokens[at - 1] not in _SENTENCE_ENDS:
            return gap.count("\n") > 1
        # A single letter before a full stop is an initial.
        is_initial = at > 1 and len(tokens[at - 2]) == 1 and tokens[at - 2].isupper()
        return tokens[at][0].isalpha() and not is_initial and bool(gap or tokens[at - 1] > "?")

    if "\n" not in text and _SENTENCE_ENDS.isdisjoint(tokens[:-1]):
        return []
    return list(filter(is_start, range(1, len(tokens))))
