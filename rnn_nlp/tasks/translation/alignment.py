"""Which source tokens each target token attended to."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rnn_nlp.data.tokenizer import END, Tokenizer
from rnn_nlp.tasks.translation.slots import FIRST_SLOT, NAME, NUMBER, TERM
from rnn_nlp.tasks.translation.source import Sentence


@dataclass
class Alignment:
    source: list[str]
    target: list[str]
    # (target, source); each row sums to 1.
    weights: np.ndarray

    @classmethod
    def of_tokens(
        cls, tokenizer: Tokenizer, sentence: Sentence, ids: Sequence[int], weights: np.ndarray
    ) -> Self:
        """Label the tokens. A slot and its marker become one, as do the bytes of a character."""

        def groups(tokens: Sequence[int]) -> tuple[list[int], list[str]]:
            starts, labels, in_slot, pending = [], [], False, b""
            for at, token in enumerate(tokens):
                if not in_slot and not pending:
                    starts.append(at)
                in_slot |= token in (NUMBER, NAME, TERM)
                pending += tokenizer.piece(token)
                text = pending.decode(errors="ignore").strip()
                if 0 <= token - FIRST_SLOT < len(sentence.spans):
                    text, in_slot = sentence.spans[token - FIRST_SLOT].text, False
                if token == END or (text and not in_slot):
                    labels.append("<end>" if token == END else text)
                    pending = b""
            return starts, labels

        (columns, source), (rows, target) = groups(sentence.ids), groups(ids)
        merged = np.add.reduceat(np.add.reduceat(weights, columns, axis=1), rows, axis=0)
        return cls(source, target, merged / merged.sum(axis=1, keepdims=True))

    def plot(self, path: str | os.PathLike[str]) -> None:
        from rnn_nlp import plots

        size = (2.2 + 0.33 * len(self.source), 1.6 + 0.33 * len(self.target))
        with plots.figure(path, size, [*self.source, *self.target]) as figure:
            axes = figure.subplots()
            image = axes.imshow(self.weights, cmap="Blues", vmin=0)
            axes.set_xticks(range(len(self.source)), [t[:24] for t in self.source], rotation=90)
            axes.set_yticks(range(len(self.target)), [t[:24] for t in self.target])
            axes.xaxis.tick_top()
            figure.colorbar(image, label="attention", shrink=0.7)
