"""How translation data is read, and what model suits it."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from rnn_nlp.data.corpus import Corpus, shuffled
from rnn_nlp.data.pairs import Pair, read_aligned, read_pair_tables
from rnn_nlp.data.tokenizer import TOKENIZER_FILE, Tokenizer
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import Files, ModelFolder
from rnn_nlp.tasks.translation.feed import LONGEST_PAIR, PairFeed
from rnn_nlp.tasks.translation.names import KNOWN_WORDS_FILE, KnownWords
from rnn_nlp.tasks.translation.predictor import Translator
from rnn_nlp.tasks.translation.settings import PairReading, Settings, TranslationOptions
from rnn_nlp.tasks.translation.slots import SYMBOLS, plain
from rnn_nlp.tasks.translation.source import SourceReader
from rnn_nlp.training.plan import (
    FineTuningHabits,
    Habits,
    Plan,
    Tier,
    Workload,
    largest_that_pays,
    learnable_vocab,
)
from rnn_nlp.training.recipe import Role
from rnn_nlp.training.subword_recipe import SubwordRecipe

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network

# Both sides' bytes for each target token, roughly.
_BYTES_PER_TOKEN = 8
_TIERS = [
    Tier(128, 1, 1500),
    Tier(192, 1, 3000, in_data=50_000, in_training=300_000),
    Tier(256, 1, 5000, in_data=200_000, in_training=600_000),
    Tier(256, 2, 6000, in_data=1_000_000, in_training=8_000_000),
    Tier(320, 2, 8000, in_data=3_000_000, in_training=20_000_000),
    Tier(512, 3, 12_000, in_data=10_000_000, in_training=100_000_000),
]


class TranslationRecipe(SubwordRecipe[Pair]):
    predictor = Translator
    options = TranslationOptions
    example_type = Pair
    noun = "pairs"
    habits = Habits(
        learning_rate=1e-2,
        dropout=0.05,
        batch=2.5,
        thrifty_batch=2700,
        fine_tuning=FineTuningHabits(
            learning_rate=1e-3, dropout=0, epochs=4, rehearsal=1, change_kept=1
        ),
    )
    held_out = (0.05, 500)
    reference = Path(__file__).with_name("reference.py")
    probes = (
        ("Yes", ""),
        ("Where is the station?", ""),
        ("The children are playing with a small dog in the garden.", ""),
    )

    def _read(self, sources: Sequence[str], reading: PairReading, role: Role) -> Corpus[Pair]:
        if targets := getattr(reading, "target" if role == "data" else f"{role}_target"):
            return read_aligned(sources, targets, reading.encoding)
        columns = (reading.source_column, reading.target_column)
        return read_pair_tables(sources, reading.encoding, columns)

    def texts(self, example: Pair) -> Sequence[str]:
        return [" " + plain(example[0]), " " + example[1]]

    def key(self, example: Pair) -> str:
        return "".join(filter(str.isalnum, plain(example[0]).casefold()))

    def design(
        self, examples: Sequence[Pair], options: TranslationOptions
    ) -> tuple[Settings, Files]:
        tokens = self.size(examples) // _BYTES_PER_TOKEN + 1
        settings = largest_that_pays(_TIERS, _settings, lambda one: _workload(one, tokens), options)
        vocab = options.vocab or learnable_vocab(settings.vocab, tokens)
        tokenizer = Tokenizer.train(self.sample_texts(examples), vocab, SYMBOLS)
        settings.vocab = len(tokenizer)
        sample = shuffled(examples, seed=0)[:5000]
        lengths = np.array([[len(tokenizer.encode(t)) + 1 for t in self.texts(p)] for p in sample])
        sources = "".join(source for source, _ in sample)
        settings.lowercase = sources.islower()
        settings.longest_source = int(
            np.clip(1.2 * np.percentile(lengths[:, 0], 99.5), 32, LONGEST_PAIR)
        )
        settings.length_ratio = round(
            float(np.clip(lengths[:, 1].sum() / lengths[:, 0].sum(), 0.01, 100)), 2
        )
        known = KnownWords().learn(examples)
        return settings, {TOKENIZER_FILE: tokenizer.model, KNOWN_WORDS_FILE: known.to_bytes()}

    def adapt(
        self, base: Translator, new: Sequence[Pair], old: Sequence[Pair], options: Any
    ) -> tuple[dict[str, Any], Files]:
        known = KnownWords(base.folder.read(KNOWN_WORDS_FILE))
        sources, targets = map(known.share_in, zip(*shuffled(new, seed=0)[:1000], strict=True))
        if targets > sources + 0.4:
            remedy = "Turn them round with --source-column 2, or use train for this direction"
            raise InputError("the translations are in the base model's source language", remedy)
        settings, files = super().adapt(base, new, old, options)
        return settings, {**files, KNOWN_WORDS_FILE: known.learn(new).to_bytes()}

    def workload(self, model: ModelFolder, size: int) -> Workload:
        return _workload(model.settings(Settings), size // _BYTES_PER_TOKEN + 1)

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        from rnn_nlp.tasks.translation.network import TranslationNetwork

        return TranslationNetwork(model.settings(Settings), dropout)

    def feed(
        self, model: ModelFolder, examples: Sequence[Pair], plan: Plan, training: bool
    ) -> PairFeed:
        tokenizer, settings = Tokenizer(model.read(TOKENIZER_FILE)), model.settings(Settings)
        reader = SourceReader(tokenizer, KnownWords(model.read(KNOWN_WORDS_FILE)), settings)
        return PairFeed(examples, reader, tokenizer, settings, plan.batch_tokens, training=training)

    def invent(self, model: Translator, hints: Sequence[Pair], size: int, seed: int) -> list[Pair]:
        """The base model's translations of the new sources, with all but the commonest words
        swapped for others that it knows. Unchanged, they would contradict the new translations.
        """
        rng = random.Random(seed)
        # Pieces come in the order of their frequency.
        pieces = (model.tokenizer.decode([token]) for token in range(len(model.tokenizer)))
        words = [
            piece[1:] for piece in pieces if piece[:1] == " " and piece[1:] in model.known_words
        ]
        frame = {word.casefold() for word in words[: max(1, len(words) // 30)]}

        def swap(match: regex.Match[str]) -> str:
            word = match[0] if match[0].casefold() in frame else rng.choice(words)
            return word if match.start() else word.capitalize()

        sources: list[str] = []
        while words and size > 0:
            sources.append(regex.sub(r"[\p{L}\p{M}]+", swap, rng.choice(hints)[0][:200]))
            size -= 2 * len(sources[-1])
        pairs = zip(sources, model.translate(sources, beam_size=1), strict=True)
        return [(source, target) for source, target in pairs if target]


def _settings(width: int, layers: int, vocab: int) -> Settings:
    return Settings(
        vocab=vocab,
        cell="gru",
        width=width,
        layers=layers,
        encoder_layers=layers,
        heads=4,
        lowercase=False,
        longest_source=LONGEST_PAIR,
        length_ratio=1,
    )


def _workload(settings: Settings, tokens: int) -> Workload:
    encoder = 6 * settings.encoder_layers
    decoder = (7 + 2 * settings.heads) * settings.layers + 5
    return Workload(
        tokens, (encoder + decoder) * settings.width**2 + settings.vocab * settings.width
    )


RECIPE = TranslationRecipe()
