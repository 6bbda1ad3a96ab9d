"""Labelling texts with an exported classifier."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import numpy as np

from rnn_nlp.data.batching import pad
from rnn_nlp.data.corpus import portions
from rnn_nlp.data.labelled import Labelled
from rnn_nlp.data.labels import label_key, unknown_labels
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.encoder import encode, like_lengths
from rnn_nlp.runtime.folder import ModelFolder, Scores
from rnn_nlp.runtime.graph import Session
from rnn_nlp.runtime.predictor import Predictor, as_texts, read_tokenizer
from rnn_nlp.tasks.sentiment import metrics
from rnn_nlp.tasks.sentiment.explanation import Reason, weighty_words
from rnn_nlp.tasks.sentiment.ngrams import Ngrams
from rnn_nlp.tasks.sentiment.settings import SEGMENT, Settings
from rnn_nlp.tasks.sentiment.text import plain

_MISTAKES_SHOWN = 10


class Classification(msgspec.Struct, omit_defaults=True):
    """A blank text has no label, and no probabilities."""

    label: str | None
    probabilities: dict[str, float]
    explanation: list[Reason] | None = None

    @property
    def confidence(self) -> float:
        return max(self.probabilities.values(), default=0.0)


class Classifier(Predictor):
    """Gives texts of any length one of its `labels`."""

    task = "sentiment"
    ready_model = "sentiment_en"

    def __init__(self, folder: ModelFolder) -> None:
        super().__init__(folder)
        self.settings = folder.settings(Settings)
        self.labels = self.settings.labels
        self.tokenizer = read_tokenizer(folder)
        self.ngrams = Ngrams.read(folder, len(self.labels))

    def classify(
        self, texts: Iterable[str], *, explain: bool = False, labels: Sequence[str] | None = None
    ) -> list[Classification]:
        """One result per text. `labels` narrows the choice to some of the model's."""
        texts, chosen = as_texts(texts), self._places(labels)
        names = [self.labels[at] for at in chosen]

        def logits(texts: Sequence[str]) -> np.ndarray:
            return self._logits(texts)[:, chosen]

        found = logits(texts)
        shares = np.exp(found - found.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        results = []
        for text, best, row in zip(texts, shares.argmax(1).tolist(), shares.tolist(), strict=True):
            if not text or text.isspace():
                results.append(Classification(None, {}))
                continue
            reasons = weighty_words(text, best, logits) if explain else None
            results.append(Classification(names[best], dict(zip(names, row, strict=True)), reasons))
        return results

    def evaluate(self, examples: Sequence[Labelled]) -> Scores:
        """Accuracy, macro-F1 and calibration error on (text, label) pairs."""
        return metrics.score(*self._outcomes(examples, None))

    def report(self, examples: Sequence[Labelled], **options: Any) -> dict[str, Any]:
        """The same, with each label's scores, the confusions and the most confident mistakes."""
        right, found, confidences = self._outcomes(examples, options.get("labels"))
        if unknown := unknown_labels(right, self.labels):
            say(f"The model has no label {', '.join(map(repr, unknown))}: those count as misses.")
        wrong = [at for at in np.argsort(confidences)[::-1] if right[at] != found[at]]
        return {
            **metrics.score(right, found, confidences),
            "labels": metrics.per_label(right, found),
            "confusion": metrics.confusion(right, found),
            "mistakes": [
                {
                    "confidence": round(confidences[at], 4),
                    "predicted": found[at],
                    "label": right[at],
                    "text": examples[at][0],
                }
                for at in wrong[:_MISTAKES_SHOWN]
            ],
        }

    def token_ids(self, text: str) -> list[int]:
        return self.tokenizer.encode(plain(text).rstrip())

    def exercise(self, examples: Sequence[Labelled]) -> None:
        self.classify(example[0][:300] for example in examples)

    def _outcomes(
        self, examples: Sequence[Labelled], labels: Sequence[str] | None
    ) -> tuple[list[str], list[str], list[float]]:
        """The right labels in the model's spelling, the predicted ones, and their confidences."""
        spelling = {label_key(label): label for label in self.labels}
        results = self.classify((example[0] for example in examples), labels=labels)
        right = [spelling.get(label_key(example[1]), example[1]) for example in examples]
        return right, [one.label or "" for one in results], [one.confidence for one in results]

    def _places(self, labels: Sequence[str] | None) -> list[int]:
        keys = set(map(label_key, as_texts(self.labels if labels is None else labels)))
        places = [at for at, label in enumerate(self.labels) if label_key(label) in keys]
        if not 2 <= len(keys) == len(places):
            remedy = f"Choose two or more of: {', '.join(self.labels)}"
            raise InputError(f"the model cannot choose among {', '.join(sorted(keys))}", remedy)
        return places

    def _logits(self, texts: Sequence[str]) -> np.ndarray:
        found = [np.zeros((0, len(self.labels)))]
        for portion in portions(texts):
            portion = list(map(plain, portion))
            network = self._network_logits(self.tokenizer.encode_all(portion))
            found.append(self.settings.scale * network + self.ngrams.evidence(portion))
        return np.concatenate(found)

    def _network_logits(self, texts: Sequence[list[int]]) -> np.ndarray:
        segments = [ids[at : at + SEGMENT] for ids in texts for at in range(0, len(ids), SEGMENT)]
        batches = like_lengths(list(map(len, segments)))
        pooled = self.graph.map(functools.partial(self._pooled, segments), batches)
        highest, sums = np.concatenate(pooled, axis=1)[:, np.concatenate(batches).argsort()]
        lengths = np.array(list(map(len, texts)))
        counts = -(-lengths // SEGMENT)
        if len(segments) > len(texts):
            starts = counts.cumsum() - counts
            highest, sums = np.maximum.reduceat(highest, starts), np.add.reduceat(sums, starts)
        with self.graph.session() as session:
            mean = sums / lengths[:, None].astype(np.float32)
            return session("classify", highest=np.ascontiguousarray(highest), mean=mean)["logits"]

    def _pooled(
        self, segments: Sequence[list[int]], session: Session, rows: np.ndarray
    ) -> np.ndarray:
        """The highest value and the sum of each feature in each segment."""
        tokens = pad([segments[row] for row in rows.tolist()]).T
        vectors = session("embed", tokens=tokens.ravel())["vectors"].reshape(*tokens.shape, -1)
        vectors = encode(session, self.settings.layers, vectors, np.count_nonzero(tokens, axis=0))
        vectors[tokens == 0] = 0
        return np.stack([vectors.max(axis=0), vectors.sum(axis=0)])


PREDICTOR = Classifier
