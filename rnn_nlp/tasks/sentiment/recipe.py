"""How a classifier's data is read, and what model suits it."""

import functools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rnn_nlp.data.corpus import Corpus, hold_out_of_each
from rnn_nlp.data.labelled import Labelled, read_labelled
from rnn_nlp.data.labels import unknown_labels
from rnn_nlp.data.tokenizer import TOKENIZER_FILE, Tokenizer
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Files, ModelFolder, Weights
from rnn_nlp.runtime.predictor import read_tokenizer
from rnn_nlp.tasks.sentiment.feed import TextFeed
from rnn_nlp.tasks.sentiment.invention import invent_texts
from rnn_nlp.tasks.sentiment.ngrams import NGRAMS_FILE, Ngrams
from rnn_nlp.tasks.sentiment.predictor import Classifier
from rnn_nlp.tasks.sentiment.settings import LabelReading, SentimentOptions, Settings
from rnn_nlp.tasks.sentiment.text import plain
from rnn_nlp.training.plan import FineTuningHabits, Habits, Plan, Tier, Workload, largest_that_pays
from rnn_nlp.training.recipe import Role
from rnn_nlp.training.subword_recipe import SubwordRecipe

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network
    from rnn_nlp.training.preparation import Preparation

_BYTES_PER_TOKEN = 4.3
_TOKENIZER_CHARACTERS = 5_000_000
_TIERS = [
    Tier(64, 1, 8000),
    Tier(128, 1, 16_000, in_data=200_000, in_training=2_000_000),
    Tier(128, 2, 16_000, in_data=20_000_000, in_training=100_000_000),
]


class SentimentRecipe(SubwordRecipe[Labelled]):
    predictor = Classifier
    options = SentimentOptions
    example_type = Labelled
    noun = "texts"
    habits = Habits(
        learning_rate=4e-3,
        dropout=0.1,
        batch=1.3,
        most_epochs=7,
        adam_epsilon=1e-3,
        adversary=0.035,
        leniency=0.08,
        fine_tuning=FineTuningHabits(
            learning_rate=1.3e-3, dropout=0.15, epochs=5, rehearsal=1, change_kept=1
        ),
    )
    held_out = (0.1, 1500)
    reference = Path(__file__).with_name("reference.py")
    shipped = f"`{TOKENIZER_FILE}`, `{NGRAMS_FILE}`, and the manifest's `labels` and `scale`"
    probes = tuple(
        Labelled(text, "")
        for text in ("Lovely", "It broke after a day, and I don't want another.", "So what? " * 40)
    )

    def _read(self, sources: Sequence[str], reading: LabelReading, role: Role) -> Corpus[Labelled]:
        return read_labelled(sources, reading.encoding, (reading.text_column, reading.label_column))

    def texts(self, example: Labelled) -> Sequence[str]:
        return [plain(example.text)]

    def key(self, example: Labelled) -> str:
        return plain(example.text)

    def split(
        self, examples: Sequence[Labelled], share: float, seed: int
    ) -> tuple[Sequence[Labelled], Sequence[Labelled]]:
        labels = [example.label for example in examples]
        return hold_out_of_each(
            examples, labels, self.key, share=share, most=self.held_out[1], seed=seed
        )

    def require_learnable(
        self, examples: Sequence[Labelled], held_out: Sequence[Labelled], base: ModelFolder | None
    ) -> None:
        labels, known = _labels(examples), base.settings(Settings).labels if base else []
        if len(labels) == 1 and not base:
            remedy = "Add rows with another label, and check that the right column is read"
            raise InputError(f"every row has the label {labels[0]!r}", remedy)
        if unseen := unknown_labels(_labels(held_out), labels + known):
            names = ", ".join(map(repr, unseen))
            say(f"Warning: only the validation data has {names}. Those rows count as misses.")

    def overview(self, examples: Sequence[Labelled]) -> dict[str, Any]:
        return {
            "labels": dict(Counter(example.label for example in examples).most_common()),
            "first": [[example.text[:200], example.label] for example in examples[:3]],
        }

    def design(
        self, examples: Sequence[Labelled], options: SentimentOptions
    ) -> tuple[Settings, Files]:
        size, labels = self.size(examples), _labels(examples)
        make = functools.partial(Settings, cell="gru", labels=labels)
        settings = largest_that_pays(_TIERS, make, lambda one: _workload(one, size), options)
        # Whole words carry the meaning, so the vocabulary is larger than a language model's.
        texts = list(self.sample_texts(examples, _TOKENIZER_CHARACTERS))
        vocab = options.vocab or min(settings.vocab, 500 + sum(map(len, texts)) // 150)
        tokenizer = Tokenizer.train(texts, vocab)
        settings.vocab = len(tokenizer)
        return settings, {TOKENIZER_FILE: tokenizer.model, NGRAMS_FILE: b""}

    def workload(self, model: ModelFolder, size: int) -> Workload:
        return _workload(model.settings(Settings), size)

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        from rnn_nlp.tasks.sentiment.network import SentimentNetwork

        return SentimentNetwork(model.settings(Settings), dropout)

    def feed(
        self, model: ModelFolder, examples: Sequence[Labelled], plan: Plan, training: bool
    ) -> TextFeed:
        return TextFeed(
            examples,
            read_tokenizer(model),
            model.settings(Settings).labels,
            plan.batch_tokens,
            token_dropout=training * plan.dropout / 2,
        )

    def polished(self, model: ModelFolder, prepared: "Preparation[Labelled]") -> ModelFolder:
        from rnn_nlp.tasks.sentiment.polishing import polished

        return polished(model, prepared)

    def novelty(self, base: Classifier, new: Sequence[Labelled]) -> float:
        added = set(unknown_labels(_labels(new), base.labels))
        return sum(example.label in added for example in new) / len(new)

    def is_same_job(self, base: Classifier, new: Sequence[Labelled]) -> bool:
        """One label alone could be no model of its own, so it must be meant as an addition."""
        labels = _labels(new)
        return len(labels) == 1 or unknown_labels(labels, base.labels) != labels

    def adapt(
        self, base: Classifier, new: Sequence[Labelled], old: Sequence[Labelled], options: Any
    ) -> tuple[dict[str, Any], Files]:
        settings, files = super().adapt(base, new, old, options)
        labels = _labels(new)
        ngrams = Ngrams.empty(len(labels))
        if self.is_same_job(base, new):
            added = unknown_labels(labels, base.labels)
            labels = base.labels + added
            ngrams = Ngrams(
                base.ngrams.hashes, np.pad(base.ngrams.weights, [(0, 0), (0, len(added))])
            )
            if added:
                say(f"Added to the labels: {', '.join(map(repr, added))}.")
        else:
            say("No label is shared with the base model: its encoder is kept, its head replaced.")
        return settings | {"labels": labels}, files | {NGRAMS_FILE: ngrams.to_bytes()}

    def first_weights(
        self, base: Classifier, model: ModelFolder, new: Sequence[Labelled]
    ) -> Weights:
        weights = super().first_weights(base, model, new)
        kept = len(base.labels) if self.is_same_job(base, new) else 0
        for name in ("label_table", "label_bias"):
            old = weights[name][:kept]
            added = np.zeros((len(model.settings(Settings).labels) - kept, *old.shape[1:]))
            weights[name] = np.concatenate([old, added])
        return weights

    def invent(
        self, model: Classifier, hints: Sequence[Labelled], size: int, seed: int
    ) -> list[Labelled]:
        return invent_texts(model, hints, size, seed)


def _labels(examples: Sequence[Labelled]) -> list[str]:
    return sorted({example.label for example in examples})


def _workload(settings: Settings, size: int) -> Workload:
    # The small steps of the time loop cost about as much again as their matmuls, and the
    # adversary doubles it all.
    return Workload(int(size / _BYTES_PER_TOKEN) + 1, 36 * settings.layers * settings.width**2)


RECIPE = SentimentRecipe()
