"""How a language model's data is read, and what model suits it."""

import functools
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rnn_nlp.data.corpus import Corpus, Mapped
from rnn_nlp.data.passages import as_passages, read_passages
from rnn_nlp.data.tokenizer import TOKENIZER_FILE, Tokenizer, WordTokenizer, load_tokenizer
from rnn_nlp.runtime.folder import Files, ModelFolder
from rnn_nlp.tasks.lm.feed import WindowFeed
from rnn_nlp.tasks.lm.predictor import LanguageModel
from rnn_nlp.tasks.lm.settings import LanguageOptions, Settings
from rnn_nlp.training.options import Reading
from rnn_nlp.training.plan import (
    FineTuningHabits,
    Habits,
    Plan,
    Tier,
    Workload,
    largest_that_pays,
    learnable_vocab,
)
from rnn_nlp.training.recipe import Recipe, Role
from rnn_nlp.training.subword_recipe import SubwordRecipe

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network

_BYTES_PER_TOKEN = {"subword": 3.7, "character": 1.0, "word": 5.4}
_MOST_WORDS = 100_000
_INVENTED_STREAMS = 64
_TIERS = [
    Tier(128, 1, 800),
    Tier(192, 1, 2000, in_data=50_000, in_training=300_000),
    Tier(256, 1, 4000, in_data=250_000, in_training=1_000_000),
    Tier(384, 1, 6000, in_data=500_000, in_training=8_000_000),
    Tier(384, 2, 8000, in_data=700_000, in_training=16_000_000),
    Tier(512, 3, 12_000, in_data=20_000_000, in_training=100_000_000),
]


class LanguageRecipe(SubwordRecipe[str]):
    predictor = LanguageModel
    options = LanguageOptions
    example_type = str
    noun = "passages"
    habits = Habits(
        learning_rate=8e-3,
        dropout=0.08,
        batch=0.8,
        thrifty_batch=2400,
        fine_tuning=FineTuningHabits(
            learning_rate=1.5e-3, dropout=0.1, epochs=10, rehearsal=2, change_kept=0.8
        ),
    )
    held_out = (0.05, 200)
    fixed_by_base = (*Recipe.fixed_by_base, "unit")
    reference = Path(__file__).with_name("reference.py")
    probes = ("", "Once upon a time", "I would like to")

    def _read(self, sources: Sequence[str], reading: Reading, role: Role) -> Corpus[str]:
        return read_passages(sources, reading.encoding)

    def texts(self, example: str) -> Sequence[str]:
        return [unicodedata.normalize("NFC", example)]

    def key(self, example: str) -> str:
        return example

    def design(self, examples: Sequence[str], options: LanguageOptions) -> tuple[Settings, Files]:
        unit = options.unit or "subword"
        tokens = int(self.size(examples) / _BYTES_PER_TOKEN[unit]) + 1
        window = 96 if unit == "character" else 32
        make = functools.partial(Settings, cell="gru", unit=unit, window=window)
        settings = largest_that_pays(_TIERS, make, lambda one: _workload(one, tokens), options)
        if unit == "word":
            texts = (self.texts(example)[0] for example in examples)
            tokenizer: Tokenizer = WordTokenizer.train(texts, options.vocab or _MOST_WORDS)
        else:
            vocab = options.vocab or learnable_vocab(settings.vocab, tokens)
            tokenizer = Tokenizer.train(
                self.sample_texts(examples), 1 if unit == "character" else vocab
            )
        settings.vocab = len(tokenizer)
        return settings, {TOKENIZER_FILE: tokenizer.model}

    def workload(self, model: ModelFolder, size: int) -> Workload:
        settings = model.settings(Settings)
        return _workload(settings, int(size / _BYTES_PER_TOKEN[settings.unit]) + 1)

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        from rnn_nlp.tasks.lm.network import LanguageNetwork

        return LanguageNetwork(model.settings(Settings), dropout)

    def feed(
        self, model: ModelFolder, examples: Sequence[str], plan: Plan, training: bool
    ) -> WindowFeed:
        passages = Mapped(lambda example: self.texts(example)[0], examples)
        tokenizer, window = (
            load_tokenizer(model.read(TOKENIZER_FILE)),
            model.settings(Settings).window,
        )
        return WindowFeed(passages, tokenizer.encode, window, plan.batch_tokens, training=training)

    def invent(self, model: LanguageModel, hints: Sequence[str], size: int, seed: int) -> list[str]:
        """Text drawn from the model as it is. Learning it is learning the model's predictions."""
        tokens = size / _BYTES_PER_TOKEN[model.settings.unit]
        length = math.ceil(tokens / _INVENTED_STREAMS)
        texts = model.samples("", _INVENTED_STREAMS, max_tokens=length, temperature=1, seed=seed)
        return list(as_passages(f"{text}\n" for text in texts))


def _workload(settings: Settings, tokens: int) -> Workload:
    # Most steps sample the softmax, so a large vocabulary costs little more than a small one.
    candidates = min(settings.vocab, 2500 + settings.vocab // 10)
    return Workload(
        tokens, (8 * settings.layers + 5) * settings.width**2 + candidates * settings.width
    )


RECIPE = LanguageRecipe()
