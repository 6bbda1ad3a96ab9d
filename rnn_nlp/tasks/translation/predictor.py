"""Translating with an exported model."""

import functools
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from rnn_nlp import machine
from rnn_nlp.data.batching import pad
from rnn_nlp.data.tokenizer import END, PAD, START
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.encoder import encode
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.graph import Session
from rnn_nlp.runtime.predictor import Predictor, as_texts, read_tokenizer
from rnn_nlp.runtime.search import Hypothesis, State, beam_search
from rnn_nlp.tasks.translation import metrics
from rnn_nlp.tasks.translation.alignment import Alignment
from rnn_nlp.tasks.translation.constraints import constrain
from rnn_nlp.tasks.translation.glossary import Glossary
from rnn_nlp.tasks.translation.names import KNOWN_WORDS_FILE, KnownWords
from rnn_nlp.tasks.translation.settings import Settings
from rnn_nlp.tasks.translation.slots import decode_target
from rnn_nlp.tasks.translation.source import Sentence, SourceReader
from rnn_nlp.tasks.translation.target import Part, Translation, best_texts

BEAM_SIZE = 4
_WIDEST_BEAM = 64
# Where only the best translation is wanted, one that is this many nats behind is not followed.
_MARGIN = 2.0
_ROWS_PER_BATCH = 128
# A sentence's padding depends on it alone, so its sums round the same in any batch.
_LENGTH_STEP = 8

Terms: TypeAlias = Glossary | Mapping[str, str] | str | os.PathLike[str] | None


class Translator(Predictor):
    """Translates texts of any length. Their lines, blanks and indentation are kept."""

    task = "translate"
    ready_model = "translate_en_de"

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self._settings = folder.settings(Settings)
        self.tokenizer = read_tokenizer(folder)
        self.known_words = KnownWords(folder.read(KNOWN_WORDS_FILE))
        self._reader = SourceReader(self.tokenizer, self.known_words, self._settings)

    def translate(
        self, texts: Iterable[str], *, beam_size: int = BEAM_SIZE, glossary: Terms = None
    ) -> list[str]:
        """One translation per text. `glossary` maps terms to translations, or names a table."""
        return [
            best.text for (best,) in self.n_best(texts, 1, beam_size=beam_size, glossary=glossary)
        ]

    def n_best(
        self,
        texts: Iterable[str],
        count: int,
        *,
        beam_size: int = BEAM_SIZE,
        glossary: Terms = None,
    ) -> list[list[Translation]]:
        """Up to `count` different translations per text, best first."""
        _require_in_range(n_best=count, beam_size=beam_size)
        terms = _as_glossary(glossary)
        documents = [list(self._reader.read(text, terms)) for text in as_texts(texts)]
        sentences = [part for parts in documents for part in parts if isinstance(part, Sentence)]
        found = iter(
            self._search(sentences, max(count, beam_size), _MARGIN if count == 1 else math.inf)
        )

        def choices(part: Sentence | str) -> Part:
            if isinstance(part, str):
                return part
            scores: dict[str, float] = {}
            for ids, score in next(found):
                if len(scores) < count:
                    text = decode_target(self.tokenizer, ids, part.spans, upper=part.upper)
                    scores.setdefault(text, score)
            return [Translation(text, score) for text, score in scores.items()]

        return [best_texts(list(map(choices, parts)), count) for parts in documents]

    def align(self, text: str, *, beam_size: int = BEAM_SIZE, glossary: Terms = None) -> Alignment:
        """Where the decoder looked while it wrote the first sentence of the text."""
        _require_in_range(beam_size=beam_size)
        parts = self._reader.read(as_texts([text])[0], _as_glossary(glossary))
        sentence = next((part for part in parts if isinstance(part, Sentence)), None)
        if sentence is None:
            raise InputError("there are no words to align", "Give a sentence")
        ids = self._search([sentence], beam_size, _MARGIN)[0][0].ids
        with self.graph.session() as session:
            inputs = {**self._encode(session, [sentence]), "state": session.zero_state("decode", 1)}
            rows = []
            for token in [START, *ids]:
                outputs = session("decode", token=np.array([token], np.int32), **inputs)
                inputs["state"] = outputs["state"]
                rows.append(outputs["attention"][0, : len(sentence.ids)])
        return Alignment.of_tokens(self.tokenizer, sentence, [*ids, END], np.array(rows))

    def evaluate(self, examples: Sequence[tuple[str, str]], beam_size: int = BEAM_SIZE) -> Scores:
        """BLEU and chrF on (source, reference) pairs."""
        sources, references = zip(*examples, strict=True)
        return metrics.score(self.translate(sources, beam_size=beam_size), references)

    def token_ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(" " + (text.lower() if self._settings.lowercase else text))

    def exercise(self, examples: Sequence[tuple[str, str]]) -> None:
        # Sources of nothing but numbers never reach the graph; the added word does.
        self.translate([*(source for source, _ in examples), "a"], beam_size=1)

    def _search(
        self, sentences: Sequence[Sentence], beam_size: int, margin: float
    ) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses. Sentences that differ only in their slots' text run once."""
        by_length = defaultdict(list)
        for sentence in {tuple(sentence.ids): sentence for sentence in sentences}.values():
            by_length[_padded_length(sentence)].append(sentence)
        batches = []
        for _, group in sorted(by_length.items(), reverse=True):
            share = math.ceil(len(sentences) / machine.cores())
            count = math.ceil(len(group) / max(1, min(_ROWS_PER_BATCH // beam_size, share)))
            batches += [group[start::count] for start in range(count)]
        results = self.graph.map(
            functools.partial(self._search_batch, beam_size=beam_size, margin=margin), batches
        )
        found = {
            tuple(sentence.ids): hypotheses
            for batch, result in zip(batches, results, strict=True)
            for sentence, hypotheses in zip(batch, result, strict=True)
        }
        return [found[tuple(sentence.ids)] for sentence in sentences]

    def _search_batch(
        self, session: Session, sentences: Sequence[Sentence], beam_size: int, margin: float
    ) -> list[list[Hypothesis]]:
        encoded = self._encode(session, sentences)
        rows, context = np.arange(len(sentences)), encoded

        def step(tokens: np.ndarray, owners: np.ndarray, state: State) -> tuple[np.ndarray, State]:
            nonlocal rows, context
            if not np.array_equal(owners, rows):
                rows, context = owners, {name: array[owners] for name, array in encoded.items()}
            outputs = session("decode", token=tokens, state=state[0], **context)
            return outputs["probabilities"], (outputs["state"],)

        state = (session.zero_state("decode", len(sentences)),)
        lengths = np.array([len(sentence.ids) for sentence in sentences])
        limits = (2 * max(1, self._settings.length_ratio) * lengths).astype(int) + 5
        constrained, start = constrain(step, state, sentences, self.tokenizer)
        return beam_search(
            constrained,
            start,
            limits,
            start_id=START,
            end_id=END,
            beam_size=beam_size,
            margin=margin,
        )

    def _encode(self, session: Session, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        """The `memory` and `mask` that the decoder reads."""
        tokens = pad([sentence.ids for sentence in sentences], _padded_length(sentences[0]))
        vectors = session("embed", tokens=tokens.T.ravel())["vectors"].reshape(*tokens.T.shape, -1)
        layers, lengths = self._settings.encoder_layers, np.count_nonzero(tokens, axis=1)
        memory = np.ascontiguousarray(encode(session, layers, vectors, lengths).swapaxes(0, 1))
        return {"memory": memory, "mask": (tokens != PAD).astype(np.float32)}


def _padded_length(sentence: Sentence) -> int:
    return math.ceil(len(sentence.ids) / _LENGTH_STEP) * _LENGTH_STEP


def _require_in_range(**values: int) -> None:
    for name, value in values.items():
        if not 1 <= value <= _WIDEST_BEAM:
            raise InputError(f"{name} is {value}", f"Give a number from 1 to {_WIDEST_BEAM}")


def _as_glossary(terms: Terms) -> Glossary | None:
    if terms is None or isinstance(terms, Glossary):
        return terms
    return Glossary(terms) if isinstance(terms, Mapping) else Glossary.read(terms)


PREDICTOR = Translator
