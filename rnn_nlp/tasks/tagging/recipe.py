"""How a tagger's data is read, and what model suits it."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rnn_nlp.data.corpus import Corpus, shuffled
from rnn_nlp.data.labels import unknown_labels
from rnn_nlp.data.splitting import Splitter
from rnn_nlp.data.tag_schemes import bioes_tags, marks_spans
from rnn_nlp.data.tagged import Tagged, read_tagged
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Files, ModelFolder, Scores, Weights, pack
from rnn_nlp.tasks.tagging import rehearsal
from rnn_nlp.tasks.tagging.decoding import TRANSITIONS_FILE, transitions_file
from rnn_nlp.tasks.tagging.features import FEATURES_FILE, SLOTS, Features
from rnn_nlp.tasks.tagging.feed import SentenceFeed
from rnn_nlp.tasks.tagging.predictor import SPLITTER_FILE, Tagger
from rnn_nlp.tasks.tagging.settings import MOST_TAGS, Settings, TaggingOptions, TagReading
from rnn_nlp.training.plan import FineTuningHabits, Habits, Plan, Tier, Workload, largest_that_pays
from rnn_nlp.training.recipe import Recipe, Role

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network
    from rnn_nlp.training.preparation import Preparation

_BYTES_PER_TOKEN = 5.2
_MOST_NEW_FEATURES = 15_000
_TIERS = [
    Tier(96, 1, 30_000),
    Tier(128, 2, 30_000, in_data=30_000, in_training=1_000_000),
    Tier(192, 2, 60_000, in_data=3_000_000, in_training=50_000_000),
]


class TaggingRecipe(Recipe[Tagged]):
    predictor = Tagger
    options = TaggingOptions
    example_type = Tagged
    noun = "sentences"
    habits = Habits(
        learning_rate=6e-3,
        dropout=0.065,
        batch=0.8,
        most_epochs=30,
        adam_epsilon=1e-5,
        adversary=0.05,
        leniency=0.25,
        fine_tuning=FineTuningHabits(
            learning_rate=2e-3, dropout=0.2, epochs=12, rehearsal=1, change_kept=1
        ),
    )
    held_out = (0.07, 1200)
    reference = Path(__file__).with_name("reference.py")
    shipped = f"`{FEATURES_FILE}`, `{TRANSITIONS_FILE}` and the manifest's `labels`"
    probes = tuple(
        Tagged(text.split(), [])
        for text in ("Go", "Visit Oslo", "Anna Berg did n't join the U.N. in 1999 , but Zyx did .")
    )

    def _read(self, sources: Sequence[str], reading: TagReading, role: Role) -> Corpus[Tagged]:
        return read_tagged(sources, reading.encoding, reading.tag_column)

    def texts(self, example: Tagged) -> Sequence[str]:
        return [" ".join(example.tokens)]

    def key(self, example: Tagged) -> str:
        return " ".join(example.tokens).casefold()

    def require_learnable(
        self, examples: Sequence[Tagged], held_out: Sequence[Tagged], base: ModelFolder | None
    ) -> None:
        labels, has_spans = _labels(examples)
        if (
            len(labels) < 2 - has_spans
            or len(bioes_tags(labels) if has_spans else labels) > MOST_TAGS
        ):
            cause = (
                f"there are {len(labels):,} {'types of span' if has_spans else 'different tags'}"
            )
            remedy = f"Check --tag-column; the limit is {MOST_TAGS:,} tags, of which a type has 4"
            raise InputError(cause, remedy)
        known = [*labels, *(base.settings(Settings).labels if base else ())]
        if unseen := unknown_labels(_labels(held_out)[0], known):
            names = ", ".join(map(repr, unseen))
            say(f"Warning: only the validation data has {names}. Those count as misses.")

    def overview(self, examples: Sequence[Tagged]) -> dict[str, Any]:
        tags = Counter(tag for example in examples for tag in example.tags)
        spans = {tag[2:]: count for tag, count in tags.most_common() if tag.startswith("B-")}
        pairs = (zip(example.tokens[:40], example.tags, strict=False) for example in examples[:3])
        return {
            "tokens": tags.total(),
            "labels": spans if marks_spans(tags) else dict(tags.most_common()),
            "first": [" ".join(map("/".join, sentence)) for sentence in pairs],
        }

    def design(self, examples: Sequence[Tagged], options: TaggingOptions) -> tuple[Settings, Files]:
        size, (labels, has_spans) = self.size(examples), _labels(examples)
        make = functools.partial(Settings, cell="gru", labels=labels, marks_spans=has_spans)
        settings = largest_that_pays(_TIERS, make, lambda one: _workload(one, size), options)
        features = Features.counted(_tokens(examples), max(settings.vocab - len(SLOTS) - 1, 1))
        settings.vocab = len(features.names)
        return settings, _files(features, Splitter({}), examples)

    def workload(self, model: ModelFolder, size: int) -> Workload:
        return _workload(model.settings(Settings), size)

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        from rnn_nlp.tasks.tagging.network import TaggingNetwork

        return TaggingNetwork(model.settings(Settings), dropout)

    def feed(
        self, model: ModelFolder, examples: Sequence[Tagged], plan: Plan, training: bool
    ) -> SentenceFeed:
        return SentenceFeed(
            examples,
            Features.read(model),
            model.settings(Settings),
            plan.batch_tokens,
            dropout=training * max(plan.dropout, 0.01),
        )

    def polished(self, model: ModelFolder, prepared: "Preparation[Tagged]") -> ModelFolder:
        content = transitions_file(model.weights()["crf/table"], model.settings(Settings))
        return ModelFolder(model.manifest, {**model.read_all(), TRANSITIONS_FILE: content})

    def is_same_job(self, base: Tagger, new: Sequence[Tagged]) -> bool:
        """Types of span can stand side by side. Two sets of plain tags cannot."""
        labels, has_spans = _labels(new)
        is_alike = has_spans or 2 * len(unknown_labels(labels, base.labels)) <= len(labels)
        return has_spans == base.settings.marks_spans and is_alike

    def adapt(
        self, base: Tagger, new: Sequence[Tagged], old: Sequence[Tagged], options: Any
    ) -> tuple[dict[str, Any], Files]:
        labels, has_spans = _labels(new)
        if not self.is_same_job(base, new):
            say("The tags are not the base model's: its encoder is kept, and its head replaced.")
        else:
            if added := unknown_labels(labels, base.labels):
                say(f"Added to the labels: {', '.join(map(repr, added))}.")
            labels = base.labels + added
        features = Features.counted(_tokens(new), _MOST_NEW_FEATURES, base.features)
        settings = {"vocab": len(features.names), "labels": labels, "marks_spans": has_spans}
        return settings, _files(features, base.splitter, new)

    def first_weights(self, base: Tagger, model: ModelFolder, new: Sequence[Tagged]) -> Weights:
        """A new feature starts as its slot's unknown one, and a new tag as no opinion."""
        weights, names = base.folder.weights(), Features.read(model).names
        known = len(base.features.names)
        rows = [*range(known), *(1 + SLOTS.index(name[0]) for name in names[known:])]
        weights["embedding/table"] = weights["embedding/table"][rows]
        kept = len(base.settings.tags()) if self.is_same_job(base, new) else 0
        added = len(model.settings(Settings).tags()) - kept
        weights["label_table"] = np.pad(weights["label_table"][:kept], [(0, added), (0, 0)])
        weights["label_bias"] = np.pad(weights["label_bias"][:kept], (0, added))
        old, places = weights["crf/table"], [*range(kept), -1]
        weights["crf/table"] = np.zeros((kept + added + 1,) * 2)
        weights["crf/table"][np.ix_(places, places)] = old[np.ix_(places, places)]
        return weights

    def completed(
        self, base: Tagger, examples: Sequence[Tagged], new: Sequence[Tagged]
    ) -> Sequence[Tagged]:
        unmarked = unknown_labels(base.labels, _labels(new)[0])
        return rehearsal.with_spans_of(base, examples, unmarked)

    def assess(self, predictor: Tagger, examples: Sequence[Tagged]) -> Scores:
        """Types that the examples never mark may be there all the same, so they are not judged."""
        return predictor.evaluate(examples, unknown_labels(predictor.labels, _labels(examples)[0]))

    def invent(self, model: Tagger, hints: Sequence[Tagged], size: int, seed: int) -> list[Tagged]:
        return rehearsal.invent_sentences(model, hints, int(size / _BYTES_PER_TOKEN), seed)


def _labels(examples: Sequence[Tagged]) -> tuple[list[str], bool]:
    """The types of span or the plain tags, and which of the two they are."""
    tags = {tag for example in examples for tag in example.tags}
    if marks_spans(tags):
        return sorted({tag[2:] for tag in tags} - {""}), True
    return sorted(tags), False


def _tokens(examples: Sequence[Tagged]) -> "itertools.chain[str]":
    return itertools.chain.from_iterable(example.tokens for example in examples)


def _files(features: Features, splitter: Splitter, examples: Sequence[Tagged]) -> Files:
    trained = splitter.trained(example.raw() for example in shuffled(examples, seed=0))
    return {FEATURES_FILE: features.to_bytes(), SPLITTER_FILE: pack(trained.weights)}


def _workload(settings: Settings, size: int) -> Workload:
    # The small steps of the time loops cost about as much again as their matmuls, and the
    # adversary most of that again.
    weights = (32 * settings.layers + 10) * settings.width**2
    return Workload(int(size / _BYTES_PER_TOKEN) + 1, weights)


RECIPE = TaggingRecipe()
