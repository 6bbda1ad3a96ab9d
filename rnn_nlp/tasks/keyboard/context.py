"""What the network expects after a text, kept from one keystroke to the next."""

import functools
from typing import NamedTuple

import numpy as np
import regex

from rnn_nlp.data.tokenizer import END
from rnn_nlp.runtime.graph import Arrays, Graph
from rnn_nlp.tasks.keyboard.vocabulary import Vocabulary

# The network reads at least this many characters of a long line. Its start moves in strides,
# so that most keystrokes only add to what was read, and the result depends on the text alone.
_LEAST_READ = 200
_STRIDE = 600
_BREAK = regex.compile(r"[\s。、]")


class Context(NamedTuple):
    """The folded tokens that were read, and each id's probability of coming next."""

    tokens: list[str]
    probabilities: np.ndarray
    # The likeliest ids among the words to offer.
    best: list[int]


def window(text: str, end: int) -> str:
    """The part of `text[:end]` that the network reads. Each line is a message of its own."""
    start = max(0, (end - _LEAST_READ) // _STRIDE * _STRIDE)
    if (line_start := text.rfind("\n", start, end)) >= 0:
        start = line_start + 1
    elif start and (found := _BREAK.search(text, start, start + 50)):
        start = found.end()
    return text[start:end]


class ContextReader:
    """Steps the network over just the tokens that differ from those it read last."""

    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._session = graph.own_session()
        self._range = {
            "first": np.array([vocabulary.first_word], np.int32),
            "end": np.array([len(vocabulary)], np.int32),
        }
        self._tokens: list[str] = []
        self._steps = [self._step(END, self._session.zero_state("step", 1))]
        self.read = functools.lru_cache(8)(self._read)

    def _read(self, text: str) -> Context:
        tokens, kept = self._vocabulary.tokens(text), len(self._tokens)
        if tokens[:kept] != self._tokens:
            pairs = enumerate(zip(tokens, self._tokens, strict=False))
            kept = next((at for at, (new, old) in pairs if new != old), len(tokens))
        del self._steps[kept + 1 :], self._tokens[kept:]
        for token in tokens[kept:]:
            self._steps.append(self._step(self._vocabulary.id_of(token), self._steps[-1]["state"]))
            self._tokens.append(token)
        ranked = self._session("rank", vector=self._steps[-1]["vector"], **self._range)
        best = ranked["ids"][0][ranked["scores"][0] >= 0].tolist()
        return Context(tokens, ranked["probabilities"][0], best)

    def _step(self, token: int, state: np.ndarray) -> Arrays:
        return self._session("step", token=np.array([token], np.int32), state=state)
