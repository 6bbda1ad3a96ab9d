"""Examples with an account of how they were read, and their split into two parts."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

Example = TypeVar("Example")
Text = TypeVar("Text", bound=Sized)

_RUN_LENGTH = 16


@dataclass
class Corpus(Generic[Example]):
    """What a reader made of some files."""

    examples: Sequence[Example]
    # For each file, how it was understood.
    files: dict[str, str] = field(default_factory=dict)
    # For each reason, how many rows were left out.
    skipped: Counter[str] = field(default_factory=Counter)
    # Whole sentences on what was merged or changed.
    notes: list[str] = field(default_factory=list)

    def summary(self, noun: str) -> str:
        files = "1 file" if len(self.files) == 1 else f"{len(self.files):,} files"
        skips = "".join(f"; skipped {count:,} ({why})" for why, count in self.skipped.items())
        return " ".join([f"Read {len(self.examples):,} {noun} from {files}{skips}.", *self.notes])


class Mapped(Sequence[Example]):
    """`function` of each key, computed on demand, so that large data can stay on disk."""

    def __init__(
        self, function: Callable[[Any], Example], keys: Sequence[Any] | np.ndarray
    ) -> None:
        self._function = function
        self._keys = keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Example]:
        return map(self._function, self._keys)

    def __getitem__(self, index: Any) -> Any:
        keys = self._keys[index]
        return Mapped(self._function, keys) if isinstance(index, slice) else self._function(keys)


def joined(first: Sequence[Example], second: Sequence[Example]) -> Sequence[Example]:
    count = len(first)
    return Mapped(
        lambda at: first[at] if at < count else second[at - count], range(count + len(second))
    )


def shuffled(examples: Sequence[Example], seed: int) -> Sequence[Example]:
    return Mapped(examples.__getitem__, np.random.default_rng(seed).permutation(len(examples)))


def thinned(examples: Sequence[Example], share: float) -> Sequence[Example]:
    """About this share of the examples, in runs of neighbours spread evenly over all."""
    runs = np.arange(len(examples)) // _RUN_LENGTH
    return Mapped(examples.__getitem__, np.flatnonzero(runs * min(share, 1) % 1 < share))


def portions(texts: Iterable[Text], most: int = 400_000) -> Iterator[list[Text]]:
    """Runs of neighbours whose lengths add up to about `most`, so that memory stays flat."""
    portion, size = [], 0
    for text in texts:
        portion.append(text)
        size += len(text) + 16
        if size >= most:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def first_characters(texts: Iterable[str], count: int) -> Iterator[str]:
    """Texts from the start, until they hold `count` characters."""
    for text in texts:
        if count <= 0:
            return
        count -= len(text)
        yield text


def hold_out(
    examples: Sequence[Example],
    key: Callable[[Example], str],
    *,
    share: float,
    most: int,
    seed: int,
) -> tuple[Sequence[Example], Sequence[Example]]:
    """Split into kept and held-out examples. Those with an equal key stay together.

    Too few examples to spare any give an empty second part.
    """
    draws = _draws(examples, key, seed)
    groups = np.unique(draws)
    return _parted(examples, np.isin(draws, groups[: min(round(len(groups) * share), most)]))


def hold_out_of_each(
    examples: Sequence[Example],
    labels: Sequence[str],
    key: Callable[[Example], str],
    *,
    share: float,
    most: int,
    seed: int,
) -> tuple[Sequence[Example], Sequence[Example]]:
    """Like `hold_out`, but both parts get every label that has two different examples."""
    draws, share = _draws(examples, key, seed), min(share, most / max(len(examples), 1))
    numbers = np.unique(np.array(labels, object), return_inverse=True)[1]
    held = np.zeros(len(examples), bool)
    for number in np.unique(numbers):
        groups = np.unique(draws[numbers == number])
        held |= np.isin(draws, groups[: max(round(len(groups) * share), len(groups) > 1)])
    # A text that has two labels may have taken all of a rare label's examples with it.
    return _parted(examples, held & np.isin(numbers, numbers[~held]))


def _draws(examples: Sequence[Example], key: Callable[[Example], str], seed: int) -> np.ndarray:
    """A random number for each example, the same for equal keys."""

    def draw(example: Example) -> int:
        digest = hashlib.blake2b(f"{seed} {key(example)}".encode(), digest_size=7).digest()
        return int.from_bytes(digest)

    return np.fromiter(map(draw, examples), np.int64, len(examples))


def _parted(
    examples: Sequence[Example], held: np.ndarray
) -> tuple[Sequence[Example], Sequence[Example]]:
    kept, held_out = (Mapped(examples.__getitem__, np.flatnonzero(part)) for part in (~held, held))
    return kept, held_out
