"""Generating and scoring text with an exported language model."""

import functools
import itertools
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from rnn_nlp import machine
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.graph import Session
from rnn_nlp.runtime.predictor import Predictor, as_texts, read_tokenizer
from rnn_nlp.runtime.sampling import Sampling
from rnn_nlp.tasks.lm import metrics
from rnn_nlp.tasks.lm.cache import with_cache
from rnn_nlp.tasks.lm.generation import Generator
from rnn_nlp.tasks.lm.settings import Settings

MAX_TOKENS = 100
_MOST_SAMPLES = 1024
_ROWS_PER_BATCH = 64
# Evaluation cuts a text into streams of about this many tokens, to run them side by side.
_STREAM_TOKENS = 8000
_PASSAGES_AT_ONCE = 4000
_PLAIN_FORMS = dict(zip("‘’“”\xa0\u202f", "''\"\"  ", strict=True))


class TokenScore(msgspec.Struct):
    text: str
    log_probability: float


class LanguageModel(Predictor):
    """Continues and scores text."""

    task = "lm"
    ready_model = "lm_en"

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.settings = folder.settings(Settings)
        self.tokenizer = read_tokenizer(folder)
        self._line_end = self.tokenizer.encode("\n")

    def generate(self, prompt: str = "", **options: Any) -> str:
        """The prompt and its continuation. The options are those of `samples`."""
        return self.samples(prompt, 1, **options)[0]

    def stream(self, prompt: str = "", **options: Any) -> Iterator[str]:
        """The continuation alone, piece by piece as it is made."""
        return (text for (text,) in self._steps(prompt, 1, **options) if text)

    def samples(self, prompt: str, count: int, **options: Any) -> list[str]:
        """`count` texts that start with the prompt, made in one batch.

        Options: `max_tokens`, `stop` (a string or several), and the fields of `Sampling`.
        """
        steps = self._steps(prompt, count, **options)
        return [prompt + "".join(pieces) for pieces in zip(*steps, strict=True)]

    def score(self, texts: Iterable[str], *, cache: bool = False) -> list[float]:
        """The natural log of each text's probability, as a whole line: its end is counted."""
        sequences = self._as_lines(texts)
        return [float(found.sum()) for found in self._log_probabilities(sequences, cache)]

    def score_tokens(self, texts: Iterable[str], *, cache: bool = False) -> list[list[TokenScore]]:
        """The same for each token. The bytes of a character count as one token."""
        sequences = self._as_lines(texts)
        found = self._log_probabilities(sequences, cache)
        return [
            list(self._labelled(ids[1:], logs)) for ids, logs in zip(sequences, found, strict=True)
        ]

    def evaluate(self, examples: Sequence[str], cache: bool = False) -> Scores:
        """Perplexity per word and bits per byte, on the text that the passages make up."""
        total, words, size, context, was_in_word = 0.0, 0, 0, self._line_end, False
        for start in range(0, len(examples), _PASSAGES_AT_ONCE):
            passages = list(examples[start : start + _PASSAGES_AT_ONCE])
            ids = context + [token for passage in passages for token in self._encode(passage)]
            length = math.ceil(len(ids) / math.ceil(len(ids) / _STREAM_TOKENS))
            streams = [ids[at : at + length + 1] for at in range(0, len(ids) - 1, length)]
            total += sum(found.sum() for found in self._log_probabilities(streams, cache))
            text = "".join(passages)
            words += len(text.split()) + text.count("\n") - (was_in_word and not text[0].isspace())
            size += len(text.encode())
            context, was_in_word = ids[-1:], not text[-1].isspace()
        return metrics.score(float(total), words, size)

    def token_ids(self, text: str) -> list[int]:
        return self._encode(text)

    def exercise(self, examples: Sequence[str]) -> None:
        self.score(example[:100] for example in examples)

    @functools.cached_property
    def _generator(self) -> Generator:
        return Generator(self.tokenizer)

    def _steps(
        self,
        prompt: str,
        count: int,
        *,
        max_tokens: int = MAX_TOKENS,
        stop: str | Sequence[str] = (),
        **sampling: Any,
    ) -> Iterator[list[str]]:
        """Checks the options at once; the steps only run as they are asked for."""
        prompt, *stops = as_texts([prompt, *([stop] if isinstance(stop, str) else stop)])
        if max_tokens < 0 or not 1 <= count <= _MOST_SAMPLES or "" in stops:
            remedy = (
                f"Give max_tokens from 0, 1 to {_MOST_SAMPLES} samples, and no empty stop string"
            )
            raise InputError("an option is out of range", remedy)
        arguments = (self._familiar(prompt), count, max_tokens, stops, Sampling(**sampling))

        def steps() -> Iterator[list[str]]:
            with self.graph.session() as session:
                yield from self._generator.run(session, *arguments)

        return steps()

    @functools.cached_property
    def _plain_forms(self) -> dict[int, str]:
        """Typography becomes its plain form, where the model's pieces show that to be commoner."""
        pieces = b"".join(map(self.tokenizer.piece, range(len(self.tokenizer))))
        return {
            ord(sign): plain
            for sign, plain in _PLAIN_FORMS.items()
            if pieces.count(sign.encode()) < pieces.count(plain.encode())
        }

    def _familiar(self, text: str) -> str:
        text = _normalized(text)
        return text if text.isascii() else text.translate(self._plain_forms)

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(_normalized(text))

    def _as_lines(self, texts: Iterable[str]) -> list[list[int]]:
        lines = (text if text.endswith("\n") else text + "\n" for text in as_texts(texts))
        return [self._line_end + self.tokenizer.encode(self._familiar(line)) for line in lines]

    def _labelled(self, ids: Sequence[int], logs: np.ndarray) -> Iterator[TokenScore]:
        pending, total = b"", 0.0
        for token, log in zip(ids, logs.tolist(), strict=True):
            pending, total = pending + self.tokenizer.piece(token), total + log
            if text := pending.decode(errors="ignore"):
                yield TokenScore(text, total)
                pending, total = b"", 0.0

    def _log_probabilities(self, sequences: Sequence[list[int]], cache: bool) -> list[np.ndarray]:
        """For each sequence, those of all its tokens but the first."""
        order = sorted(range(len(sequences)), key=lambda at: -len(sequences[at]))
        size = max(1, min(_ROWS_PER_BATCH, math.ceil(len(order) / machine.cores())))
        batches = [
            [sequences[at] for at in order[start : start + size]]
            for start in range(0, len(order), size)
        ]
        results = self.graph.map(functools.partial(_score_batch, cache=cache), batches)
        found = dict(zip(order, itertools.chain.from_iterable(results), strict=True))
        return [found[at] for at in range(len(sequences))]


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")


def _score_batch(session: Session, sequences: Sequence[list[int]], cache: bool) -> list[np.ndarray]:
    """The sequences come longest first, so the rows that have ended are always the last."""
    lengths = np.array([len(ids) for ids in sequences])
    tokens = np.concatenate(sequences, dtype=np.int32)
    starts = lengths.cumsum() - lengths
    chances = np.zeros(len(tokens))
    vectors = None
    state = session.zero_state("step", len(sequences))
    for time in range(lengths[0] - 1):
        places = starts[: np.count_nonzero(lengths > time + 1)] + time
        outputs = session("step", token=tokens[places], state=state[: len(places)])
        state = outputs["state"]
        chances[places] = outputs["probabilities"][np.arange(len(places)), tokens[places + 1]]
        if cache:
            if vectors is None:
                vectors = np.zeros((len(tokens), outputs["vector"].shape[1]), np.float32)
            vectors[places] = outputs["vector"]
    found = []
    for start, end in zip(starts, starts + lengths - 1, strict=True):
        row = chances[start:end]
        if vectors is not None:
            row = with_cache(row, vectors[start:end], tokens[start + 1 : end + 1])
        found.append(np.log(np.maximum(row, 1e-38)))
    return found


PREDICTOR = LanguageModel
