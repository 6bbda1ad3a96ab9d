"""What a task must say for the shared verbs to work on it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol

import numpy as np

from rnn_nlp.data.batching import Batch
from rnn_nlp.data.corpus import Corpus, Example, first_characters, hold_out, shuffled
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import Files, ModelFolder, Scores, Weights
from rnn_nlp.runtime.predictor import Predictor
from rnn_nlp.training.options import Options
from rnn_nlp.training.plan import Habits, Plan, Workload

if TYPE_CHECKING:
    from rnn_nlp.training.network import Network
    from rnn_nlp.training.preparation import Preparation

# Which flag named the files: DATA, --valid or --old.
Role = Literal["data", "valid", "old"]

_TOKENIZER_CHARACTERS = 10_000_000


class Feed(Protocol):
    """Examples that are ready to be batched."""

    def batches(
        self, chosen: np.ndarray, rng: np.random.Generator, rehearsed: int = 0
    ) -> Sequence[Batch]:
        """One pass over the examples with these numbers, of which the last `rehearsed` are old."""


class Recipe(Generic[Example]):
    """One task's data, sizes and network. Only `network` may import Keras."""

    predictor: ClassVar[type[Predictor]]
    options: ClassVar[type[Options]]
    example_type: ClassVar[Any]
    noun: ClassVar[str]
    habits: ClassVar[Habits]
    # Without --valid: the share of the examples to hold out, and the most.
    held_out: ClassVar[tuple[float, int]]
    # The options that fine-tuning cannot change.
    fixed_by_base: ClassVar[tuple[str, ...]] = ("cell", "layers", "width", "vocab")
    # A script that runs an export without this package.
    reference: ClassVar[Path]
    # The files that an app needs beside model.tflite, in words.
    shipped: ClassVar[str] = "`tokenizer.model`, a SentencePiece model"
    # Examples for test vectors. They are fixed, so that no user's text gets into an export.
    probes: ClassVar[Sequence[Any]]

    def read(self, sources: Sequence[str], reading: Any, role: Role = "data") -> Corpus[Example]:
        """The examples in the sources; at least one."""
        corpus = self._read(sources, reading, role)
        if not corpus.examples:
            cause = corpus.summary(self.noun).rstrip(".")
            raise InputError(cause, "Give files that are not empty", ", ".join(sources))
        return corpus

    def _read(self, sources: Sequence[str], reading: Any, role: Role) -> Corpus[Example]:
        raise NotImplementedError

    def texts(self, example: Example) -> Sequence[str]:
        """An example's texts, as the tokenizer meets them."""
        raise NotImplementedError

    def key(self, example: Example) -> str:
        """Examples with equal keys never part in a split."""
        raise NotImplementedError

    def split(
        self, examples: Sequence[Example], share: float, seed: int
    ) -> tuple[Sequence[Example], Sequence[Example]]:
        """The examples to learn from, and those to hold out."""
        return hold_out(examples, self.key, share=share, most=self.held_out[1], seed=seed)

    def require_learnable(
        self, examples: Sequence[Example], held_out: Sequence[Example], base: ModelFolder | None
    ) -> None:
        """Refuse or warn of data that can be read, but not learned."""

    def overview(self, examples: Sequence[Example]) -> dict[str, Any]:
        """What `check` shows of the examples."""
        return {"first": [[t.strip()[:200] for t in self.texts(one)] for one in examples[:3]]}

    def design(self, examples: Sequence[Example], options: Any) -> tuple[Any, Files]:
        """A fresh model's settings, and its tokenizer and other files."""
        raise NotImplementedError

    def workload(self, model: ModelFolder, size: int) -> Workload:
        """What an epoch over this many bytes of text costs."""
        raise NotImplementedError

    def network(self, model: ModelFolder, dropout: float = 0.0) -> "Network":
        raise NotImplementedError

    def trained_network(self, model: ModelFolder) -> "Network":
        """With the model's weights, in float32."""
        from rnn_nlp.training.network import precision

        weights = model.weights()
        with precision("float32"):
            network = self.network(model)
        network.assign_weights(weights)
        return network

    def feed(
        self, model: ModelFolder, examples: Sequence[Example], plan: Plan, training: bool
    ) -> Feed:
        raise NotImplementedError

    def polished(self, model: ModelFolder, prepared: "Preparation[Example]") -> ModelFolder:
        """The trained model, with whatever is fitted after its network."""
        return model

    def novelty(self, base: Any, new: Sequence[Example]) -> float:
        """The share of the new examples whose answer competes with all that the base can give."""
        return 0.0

    def is_same_job(self, base: Any, new: Sequence[Example]) -> bool:
        """Whether fine-tuning should keep the base predictor's answers, or only its insight."""
        return True

    def adapt(
        self, base: Any, new: Sequence[Example], old: Sequence[Example], options: Any
    ) -> tuple[dict[str, Any], Files]:
        """The settings that new examples change in the base predictor, and all its files."""
        raise NotImplementedError

    def first_weights(self, base: Any, model: ModelFolder, new: Sequence[Example]) -> Weights:
        """The base predictor's weights, grown to fit the adapted `model`."""
        raise NotImplementedError

    def completed(
        self, base: Any, examples: Sequence[Example], new: Sequence[Example]
    ) -> Sequence[Example]:
        """The examples, with the base predictor's answers to what the `new` data never marks."""
        return examples

    def assess(self, predictor: Any, examples: Sequence[Example]) -> Scores:
        """The scores by which fine-tuning compares before and after."""
        return predictor.evaluate(examples)

    def invent(self, model: Any, hints: Sequence[Example], size: int, seed: int) -> list[Example]:
        """Examples that the model itself makes up, to keep a fine-tuned model close to it."""
        raise NotImplementedError

    def probe_text(self, probe: Example) -> str:
        """What the reference script is given for one of `probes`."""
        return self.texts(probe)[0].strip()

    def size(self, examples: Sequence[Example]) -> int:
        """The examples' text in UTF-8 bytes, estimated from at most 5,000 of them."""
        sample = shuffled(examples, seed=0)[:5000]
        counted = sum(len(text.encode()) for example in sample for text in self.texts(example))
        return counted * len(examples) // max(len(sample), 1)

    def sample_texts(
        self, examples: Sequence[Example], characters: int = _TOKENIZER_CHARACTERS
    ) -> Iterator[str]:
        """Enough text to learn a vocabulary from."""
        texts = (text for example in shuffled(examples, seed=0) for text in self.texts(example))
        return first_characters(texts, characters)
