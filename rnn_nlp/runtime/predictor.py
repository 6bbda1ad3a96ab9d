"""What every loaded model can do."""

import contextlib
import functools
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import msgspec

from rnn_nlp.data.tokenizer import TOKENIZER_FILE, Tokenizer, load_tokenizer
from rnn_nlp.errors import InputError
from rnn_nlp.runtime.folder import GRAPH_FILE, ModelFolder, Scores
from rnn_nlp.runtime.graph import Graph


class Predictor:
    """A model that runs on LiteRT. Several threads may call it at once."""

    task: ClassVar[str]
    ready_model: ClassVar[str]

    def __init__(self, folder: ModelFolder) -> None:
        self.folder = folder
        self.manifest = folder.manifest

    @functools.cached_property
    def graph(self) -> Graph:
        return Graph(self.folder.read(GRAPH_FILE))

    def evaluate(self, examples: Sequence[Any]) -> Scores:
        """The task's scores on examples with known answers."""
        raise NotImplementedError

    def report(self, examples: Sequence[Any], **options: Any) -> dict[str, Any]:
        """What the verb `evaluate` shows: the scores, and any details."""
        return self.evaluate(examples, **options)

    def token_ids(self, text: str) -> Sequence[Any]:
        """What the network reads of a text, with an entry for each token."""
        raise NotImplementedError

    def exercise(self, examples: Sequence[Any]) -> None:
        """Run every signature on the examples, as prediction does."""
        raise NotImplementedError

    def info(self) -> dict[str, Any]:
        """The manifest, with each file's size in bytes in place of its hash."""
        sizes = {name: len(content) for name, content in self.folder.read_all().items()}
        return {"model": self.folder.name, **msgspec.to_builtins(self.manifest), "files": sizes}


def read_tokenizer(folder: ModelFolder) -> Tokenizer:
    try:
        tokenizer = load_tokenizer(folder.read(TOKENIZER_FILE))
    except RuntimeError:
        raise folder.damaged(TOKENIZER_FILE, "SentencePiece refuses it") from None
    if len(tokenizer) != folder.manifest.settings.get("vocab"):
        raise folder.damaged(TOKENIZER_FILE, "it does not fit the settings")
    return tokenizer


def as_texts(texts: Iterable[str]) -> list[str]:
    """A list of the texts. One bare string is refused: it would be read letter by letter."""
    if isinstance(texts, str | bytes):
        raise InputError("this call takes a list of texts", "Write [text] for a single one")
    listed = list(texts)
    # All at once is quick; one by one finds the item to blame.
    with contextlib.suppress(TypeError, UnicodeError):
        "".join(listed).encode()
        return listed
    for at, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"item {at} is {type(text).__name__}, not text", "Pass strings")
        try:
            text.encode()
        except UnicodeError:
            raise InputError(f"item {at} is not valid Unicode", "Pass it as UTF-8") from None
    return listed
