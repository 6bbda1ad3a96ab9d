"""A sequence that lies in a temporary file, so that a large one takes no memory."""

import array
import itertools
import marshal
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from rnn_nlp.data.corpus import Mapped

Item = TypeVar("Item")

_BYTES_IN_MEMORY = 4_000_000


class Spool(Sequence[Item]):
    """Holds plain Python values. They are read in blocks, so for random access take blocks of 1."""

    def __init__(self, items: Iterable[Item], block: int = 256) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (see next line)
        weakref.finalize(self, self._file.close)
        self._block, self._ends, self._length = block, array.array("q", [0]), 0
        self._lock = threading.Lock()
        self._last: tuple[int, list[Item]] = (-1, [])
        items = iter(items)
        while part := list(itertools.islice(items, block)):
            self._ends.append(self._ends[-1] + self._file.write(marshal.dumps(part)))
            self._length += len(part)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        return itertools.chain.from_iterable(map(self._read, range(len(self._ends) - 1)))

    def __getitem__(self, index: Any) -> Any:
        places = range(self._length)[index]
        if isinstance(places, range):
            return Mapped(self.__getitem__, places)
        number, at = divmod(places, self._block)
        return self._read(number)[at]

    def _read(self, number: int) -> list[Item]:
        with self._lock:
            if self._last[0] != number:
                self._file.seek(self._ends[number])
                content = self._file.read(self._ends[number + 1] - self._ends[number])
                self._last = (number, marshal.loads(content))
            return self._last[1]
