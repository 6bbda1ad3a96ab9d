"""How a keyboard's text is read, and what model suits it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rnn_nlp.data.corpus import Corpus
from rnn_nlp.data.passages import read_passages
from rnn_nlp.messages import say
from rnn_nlp.runtime.folder import Files, ModelFolder, Weights, pack
from rnn_nlp.tasks.keyboard.census import Census
from rnn_nlp.tasks.keyboard.feed import MessageFeed
from rnn_nlp.tasks.keyboard.invention import invent_messages
from rnn_nlp.tasks.keyboard.lexicon import LEXICON_FILE, Stored
from rnn_nlp.tasks.keyboard.predictor import Keyboard
from rnn_nlp.tasks.keyboard.settings import QWERTY, KeyboardOptions, Settings
from rnn_nlp.tasks.keyboard.vocabulary import VOCABULARY_FILE, Vocabulary
from rnn_nlp.tasks.keyboard.words import fold
from rnn_nlp.training.options import Reading
from rnn_nlp.training.plan import FineTuningHabits, Habits, Plan, Tier, Workload, largest_that_pays
from rnn_nlp.training.recipe import Recipe, Role
from rnn_nlp.training.subword_recipe import first_biases

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network

_BYTES_PER_TOKEN = 4.4
_COUNTED_CHARACTERS = 60_000_000
_MOST_NEW_WORDS = 5000
_WINDOW = 24
_TIERS = [
    Tier(96, 1, 10_000),
    Tier(128, 1, 10_000, in_data=100_000, in_training=1_000_000),
    Tier(192, 1, 10_000, in_data=500_000, in_training=5_000_000),
    Tier(192, 2, 10_000, in_data=2_000_000, in_training=25_000_000),
]


class KeyboardRecipe(Recipe[str]):
    predictor = Keyboard
    options = KeyboardOptions
    example_type = str
    noun = "messages"
    habits = Habits(
        learning_rate=8e-3,
        dropout=0.06,
        batch=0.8,
        thrifty_batch=2400,
        fine_tuning=FineTuningHabits(
            learning_rate=1.2e-3, dropout=0.1, epochs=8, rehearsal=2, change_kept=0.8
        ),
    )
    held_out = (0.05, 1000)
    reference = Path(__file__).with_name("reference.py")
    shipped = f"`{VOCABULARY_FILE}`, whose line n is id n"
    probes = ("", "Thank you very ", "see you tom", "Where is the st", "I didn’", "zzz qqq ", "qzx")

    def _read(self, sources: Sequence[str], reading: Reading, role: Role) -> Corpus[str]:
        return read_passages(sources, reading.encoding, as_messages=True)

    def texts(self, example: str) -> Sequence[str]:
        return [example]

    def probe_text(self, probe: str) -> str:
        return probe

    def key(self, example: str) -> str:
        return fold(example)

    def design(self, examples: Sequence[str], options: KeyboardOptions) -> tuple[Settings, Files]:
        size = self.size(examples)
        make = functools.partial(Settings, cell="cifg", first_word=0, layout=QWERTY)
        settings = largest_that_pays(_TIERS, make, lambda one: _workload(one, size), options)
        census = Census(self.sample_texts(examples, _COUNTED_CHARACTERS), settings.vocab, options)
        vocabulary = census.vocabulary(settings.vocab, None, None)
        settings.vocab, settings.first_word = len(vocabulary), vocabulary.first_word
        return settings, _files(vocabulary, census.lexicon(vocabulary, None))

    def workload(self, model: ModelFolder, size: int) -> Workload:
        return _workload(model.settings(Settings), size)

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        from rnn_nlp.tasks.keyboard.network import KeyboardNetwork

        return KeyboardNetwork(model.settings(Settings), dropout)

    def feed(
        self, model: ModelFolder, examples: Sequence[str], plan: Plan, training: bool
    ) -> MessageFeed:
        encode = Vocabulary.read(model).encode
        return MessageFeed(examples, encode, _WINDOW, plan.batch_tokens, training=training)

    def adapt(
        self, base: Keyboard, new: Sequence[str], old: Sequence[str], options: KeyboardOptions
    ) -> tuple[dict[str, Any], Files]:
        census = Census(self.sample_texts(new, _COUNTED_CHARACTERS), _MOST_NEW_WORDS, options)
        vocabulary = census.vocabulary(_MOST_NEW_WORDS, base.vocabulary, base.lexicon.stored)
        lexicon = census.lexicon(vocabulary, base.lexicon.stored)
        say(
            f"Added {len(vocabulary) - len(base.vocabulary):,} words to the vocabulary, and "
            f"{len(lexicon.words) - len(base.lexicon.keys):,} to the lexicon."
        )
        settings = {"vocab": len(vocabulary), "first_word": vocabulary.first_word}
        return settings, _files(vocabulary, lexicon)

    def first_weights(self, base: Keyboard, model: ModelFolder, new: Sequence[str]) -> Weights:
        """Ids move, since they are sorted. A new word starts as its stand-in."""
        weights, vocabulary = base.folder.weights(), Vocabulary.read(model)
        rows = [base.vocabulary.id_of(key) for key in vocabulary.keys]
        is_old = [key in base.vocabulary.ids for key in vocabulary.keys]
        ids = [token for text in self.sample_texts(new) for token in vocabulary.encode(text)]
        bias = weights["embedding/bias"]
        fresh = first_biases(bias, np.bincount(ids, minlength=len(vocabulary)))
        return weights | {
            "embedding/table": weights["embedding/table"][rows],
            "embedding/bias": np.where(is_old, bias[rows], fresh),
        }

    def invent(self, model: Keyboard, hints: Sequence[str], size: int, seed: int) -> list[str]:
        return invent_messages(model, int(size / _BYTES_PER_TOKEN), seed)


def _files(vocabulary: Vocabulary, lexicon: Stored) -> Files:
    return {VOCABULARY_FILE: vocabulary.to_bytes(), LEXICON_FILE: pack(lexicon)}


def _workload(settings: Settings, size: int) -> Workload:
    recurrent = (15 if settings.cell == "cifg" else 8) * settings.layers
    candidates = min(settings.vocab, 2500 + settings.vocab // 10)
    weights = (recurrent + 5) * settings.width**2 + candidates * settings.width
    return Workload(int(size / _BYTES_PER_TOKEN) + 1, weights)


RECIPE = KeyboardRecipe()
