"""Writing on from a prompt, token by token."""

import bisect
import codecs
from collections.abc import Iterator, Sequence

import numpy as np

from rnn_nlp.data.tokenizer import UNKNOWN, Tokenizer
from rnn_nlp.runtime.graph import Session
from rnn_nlp.runtime.sampling import PENALTY_WINDOW, Sampling

# How many of the prompt's last tokens a longer piece may replace.
_MOST_REOPENED = 6


class Writer:
    """Turns one sample's bytes into text, and ends it before the first stop string."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        self._stops = stops
        self._held = ""
        self.is_done = False

    def add(self, piece: bytes) -> str:
        """The text that is now certain. What could be the start of a stop string is held back."""
        if self.is_done:
            return ""
        text = self._held + self._decoder.decode(piece)
        if not self._stops:
            return text
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self._held, self.is_done = "", True
            return text[: min(found)]
        certain = next(
            at
            for at in range(len(text) + 1)
            if any(stop.startswith(text[at:]) for stop in self._stops)
        )
        self._held = text[certain:]
        return text[:certain]

    def finish(self) -> str:
        return self._held


class Generator:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._pieces = [tokenizer.piece(token) for token in range(len(tokenizer))]
        self._order = np.array(sorted(range(len(tokenizer)), key=self._pieces.__getitem__))
        self._sorted = sorted(self._pieces)
        # Neither special tokens, nor bytes that would steer a terminal.
        self._banned = np.array(
            [
                token
                for token, piece in enumerate(self._pieces)
                if token == UNKNOWN
                or not piece
                or any(b < 32 or b == 127 for b in piece.translate(None, b"\n\t"))
            ]
        )

    def run(
        self,
        session: Session,
        prompt: str,
        count: int,
        max_tokens: int,
        stops: Sequence[str],
        sampling: Sampling,
    ) -> Iterator[list[str]]:
        """At each step, what each of `count` samples adds to the prompt."""
        rng = np.random.default_rng(sampling.seed)
        writers = [Writer(stops) for _ in range(count)]
        ids = self._tokenizer.encode("\n") + self._tokenizer.encode(prompt)
        chances, states, typed = self._read_prompt(session, ids)
        recent = np.tile(np.array(ids[-PENALTY_WINDOW:]), (count, 1))
        tokens = sampling.draw(np.tile(chances, (count, 1)), recent[:, :0], rng)
        state = np.concatenate([states[typed[token]] for token in tokens])
        pieces = [self._pieces[token][typed[token] :] for token in tokens]
        # A first token that only repeats the prompt's end is not counted.
        for step in range(max_tokens + (not any(pieces))):
            if step:
                outputs = session("step", token=tokens.astype(np.int32), state=state)
                state, chances = outputs["state"], outputs["probabilities"]
                chances[:, self._banned] = 0
                if sampling.repetition_penalty > 1:
                    recent = np.column_stack([recent[:, 1 - PENALTY_WINDOW :], tokens])
                tokens = sampling.draw(chances, recent, rng)
                pieces = [self._pieces[token] for token in tokens.tolist()]
            yield [writer.add(piece) for writer, piece in zip(writers, pieces, strict=True)]
            if all(writer.is_done for writer in writers):
                break
        yield [writer.finish() for writer in writers]

    def _read_prompt(
        self, session: Session, ids: list[int]
    ) -> tuple[np.ndarray, dict[int, np.ndarray], np.ndarray]:
        """The chances for the first token, which may reach back into the prompt.

        "tomor" is cut as no text that goes on to "tomorrow" would be. So the first token is any
        that covers the rest of the last word, from any of that word's tokens on. Also gives how
        many bytes of each token are typed already, and the state before it for each such number.
        """
        first = self._start_of_last_word(ids)
        state, states = session.zero_state("step", 1), {}
        chances, typed = np.zeros(len(self._pieces)), np.zeros(len(self._pieces), int)
        reach = 1.0
        for at, token in enumerate(ids[: max(first, len(ids) - 1)], 1):
            outputs = session("step", token=np.array([token], np.int32), state=state)
            state = outputs["state"]
            if at >= first:
                following = outputs["probabilities"][0].astype(float) + 1e-30
                rest = b"".join(self._pieces[later] for later in ids[at:])
                covering = self._starting_with(rest)
                covering = covering[reach * following[covering] > chances[covering]]
                chances[covering], typed[covering] = reach * following[covering], len(rest)
                states[len(rest)] = state
                reach *= following[ids[at]] if at < len(ids) else 1
        chances[self._banned] = 0
        return chances / chances.sum(), states, typed

    def _starting_with(self, start: bytes) -> np.ndarray:
        first = bisect.bisect_left(self._sorted, start)
        end = bisect.bisect_right(self._sorted, start, key=lambda piece: piece[: len(start)])
        return self._order[first:end]

    def _start_of_last_word(self, ids: list[int]) -> int:
        """Where the tokens begin that may be replaced; past the end if none may."""
        first = len(ids)
        while first > max(1, len(ids) - _MOST_REOPENED):
            piece = self._pieces[ids[first - 1]]
            # Part of a character, a line end or an unknown word stays as it is.
            if (
                ids[first - 1] in self._banned
                or piece == b"\n"
                or (len(piece) == 1 and piece[0] > 127)
            ):
                break
            first -= 1
            if piece.startswith(b" "):
                break
        return first
