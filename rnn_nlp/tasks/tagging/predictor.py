"""Tagging raw text or given tokens with an exported tagger."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from rnn_nlp.data.corpus import portions
from rnn_nlp.data.labels import unknown_labels
from rnn_nlp.data.splitting import Offsets, Splitter, joined_tokens
from rnn_nlp.data.tag_schemes import spans_of
from rnn_nlp.data.tagged import Tagged
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.predictor import Predictor, as_texts
from rnn_nlp.tasks.tagging import metrics
from rnn_nlp.tasks.tagging.decoding import Decoder
from rnn_nlp.tasks.tagging.features import Features
from rnn_nlp.tasks.tagging.pieces import pieces, sentence_starts
from rnn_nlp.tasks.tagging.settings import Settings

SPLITTER_FILE = "splitter.json.gz"
_IOB2_PREFIXES = {"S": "B", "E": "I"}


class Span(msgspec.Struct, gc=False):
    """`start` and `end` count the characters of the text."""

    start: int
    end: int
    label: str
    text: str
    # The probability of exactly this span with this label.
    confidence: float


class Tagging(msgspec.Struct):
    """Spans are tagged in IOB2. With plain tags, such as parts of speech, each token is a span."""

    # For given tokens, those with spaces between them.
    text: str
    tokens: list[str]
    tags: list[str]
    offsets: Offsets
    spans: list[Span]


class Tagger(Predictor):
    """Gives each token of a text of any length a tag."""

    task = "tag"
    ready_model = "ner_en"

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.settings = settings = folder.settings(Settings)
        self.labels = settings.labels
        self.features = Features.read(folder)
        self.splitter = Splitter(folder.unpack(SPLITTER_FILE, dict[str, float]))
        self.decoder = Decoder(folder, settings)
        self._names = settings.tags()
        if settings.marks_spans:
            self._names = [_IOB2_PREFIXES.get(tag[0], tag[0]) + tag[1:] for tag in self._names]

    def tag(self, texts: Iterable[str | Sequence[str]]) -> list[Tagging]:
        """One result for each text, or list of tokens."""
        listed = as_texts(texts) if isinstance(texts, str | bytes) else list(texts)
        if odd := [at for at, one in enumerate(listed) if not hasattr(one, "__len__")]:
            raise InputError(f"item {odd[0]} is not text", "Pass strings, or lists of them")
        return list(self.stream(listed))

    def stream(self, texts: Iterable[str | Sequence[str]]) -> Iterator[Tagging]:
        """The same results, made as they are asked for."""
        return itertools.chain.from_iterable(map(self._tag, portions(texts, 200_000)))

    def evaluate(self, examples: Sequence[Tagged], ignore: Collection[str] = ()) -> Scores:
        """Accuracy by token; for spans, also their precision, recall and F1."""
        found = [one.tags for one in self.tag(one[0] for one in examples)]
        return metrics.Scorer(self.settings, ignore).scores([one[1] for one in examples], found)

    def report(self, examples: Sequence[Tagged], **options: Any) -> dict[str, Any]:
        """The same, then the scores from raw text, and those of each label."""
        scorer = metrics.Scorer(self.settings, options.get("ignore") or ())
        right = [example.tags for example in examples]
        given = [one.tags for one in self.tag(example.tokens for example in examples)]
        texts, offsets = zip(*(example.raw() for example in examples), strict=True)
        raw, expected = self.tag(texts), scorer.items(right, offsets)
        if unknown := unknown_labels((label for *_, label in expected), self.labels):
            say(f"The model has no label {', '.join(map(repr, unknown))}: those count as misses.")
        raw_offsets = [one.offsets for one in raw]
        from_raw = scorer.items([one.tags for one in raw], raw_offsets)
        name = "raw_f1" if self.settings.marks_spans else "raw_accuracy"
        return {
            **scorer.scores(right, given),
            name: metrics.overall(expected, from_raw)["f1"],
            "token_f1": metrics.token_f1(offsets, raw_offsets),
            "labels": metrics.per_label(expected, scorer.items(given, offsets)),
        }

    def token_ids(self, text: str) -> list[list[int]]:
        return self.features.of(text[a:b] for a, b in self.splitter.split(text)).tolist()

    def exercise(self, examples: Sequence[Tagged]) -> None:
        self.tag(example[0][:40] for example in examples)

    def _tag(self, items: Sequence[str | Sequence[str]]) -> Iterator[Tagging]:
        results, lengths = [], []
        for item in items:
            if isinstance(item, str):
                text, offsets = item, self.splitter.split(as_texts([item])[0])
                tokens = [text[start:end] for start, end in offsets]
                cuts = sentence_starts(text, tokens, offsets)
            else:
                tokens, cuts = as_texts(item), []
                text, offsets = joined_tokens(tokens, itertools.repeat(True))
            results.append(Tagging(text, tokens, [], offsets, []))
            lengths += [end - start for start, end in pieces(tokens, cuts)]
        ids = self.features.of(itertools.chain.from_iterable(one.tokens for one in results))
        paths, *chances = self.decoder.decode(self.graph, ids, lengths)
        tags = list(map(self._names.__getitem__, paths.astype(int).tolist()))
        alone, given = (row.round(4).tolist() for row in chances)
        first = 0
        for one in results:
            one.tags = tags[first : first + len(one.tokens)]
            if self.settings.marks_spans:
                for a, b, label in spans_of(one.tags):
                    start, end = one.offsets[a][0], one.offsets[b - 1][1]
                    sure = round(alone[first + a] * math.prod(given[first + a + 1 : first + b]), 4)
                    one.spans.append(Span(start, end, label, one.text[start:end], sure))
            elif one.tokens:
                sures = alone[first : first + len(one.tokens)]
                one.spans = list(
                    map(Span, *zip(*one.offsets, strict=True), one.tags, one.tokens, sures)
                )
            first += len(one.tokens)
            yield one


PREDICTOR = Tagger
