"""Running text of any size, as short passages that stay on disk."""

import array
import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rnn_nlp.data import tfds
from rnn_nlp.data.corpus import Corpus, Mapped
from rnn_nlp.data.text import find_files, read_lines
from rnn_nlp.errors import InputError

TEXT_EXTENSIONS = {".txt", ".text", ".md", ".markdown", ".rst"}
PASSAGE_LENGTH = 500
_LONGEST_MESSAGE = 20_000


def read_passages(
    sources: Sequence[str], encoding: str | None, *, as_messages: bool = False
) -> Corpus[str]:
    """Joined, the passages are the files' text, with LF after every line.

    `as_messages` makes each line that is not blank a passage of its own.
    """
    spool = _Spool()
    corpus: Corpus[str] = Corpus([])
    for name, lines in _documents(sources, encoding):
        first, line_count, has_text = len(spool), 0, False
        ended = (f"{line}\n" for line in lines)
        for passage in _messages(ended, corpus.skipped) if as_messages else as_passages(ended):
            spool.append(passage)
            line_count += passage.count("\n")
            has_text = has_text or not passage.isspace()
        if has_text:
            corpus.files[name] = f"{line_count:,} lines"
        else:
            spool.truncate(first)
            corpus.skipped["empty file"] += 1
    corpus.examples = Mapped(spool.read, range(len(spool)))
    return corpus


def as_passages(lines: Iterable[str]) -> Iterator[str]:
    """Whole lines where possible. A very long one is cut before a space."""
    pending = ""
    for line in lines:
        pending, start = pending + line, 0
        while len(pending) - start > 4 * PASSAGE_LENGTH:
            space = pending.find(" ", start + PASSAGE_LENGTH, start + 3 * PASSAGE_LENGTH)
            end = space if space >= 0 else start + PASSAGE_LENGTH
            yield pending[start:end]
            start = end
        pending = pending[start:]
        if len(pending) >= PASSAGE_LENGTH:
            yield pending
            pending = ""
    if pending:
        yield pending


def _messages(texts: Iterable[str], skipped: Counter[str]) -> Iterator[str]:
    for line in (line.strip() for text in texts for line in text[:-1].split("\n")):
        if not line:
            skipped["blank"] += 1
        elif len(line) > _LONGEST_MESSAGE:
            yield from as_passages([f"{line}\n"])
        else:
            yield f"{line}\n"


def _documents(sources: Sequence[str], encoding: str | None) -> Iterator[tuple[str, Iterable[str]]]:
    for source in sources:
        if source.startswith(tfds.PREFIX):
            yield source, (_text_of(record, source) for record in tfds.read_records(source))
        else:
            for path in find_files([source], TEXT_EXTENSIONS):
                yield str(path), read_lines(path, encoding)


def _text_of(record: dict[str, object], source: str) -> str:
    text = record.get("text", next(iter(record.values())))
    if not isinstance(text, str):
        raise InputError(
            f"none of {', '.join(record)} is its text", "Choose a set of texts", source
        )
    return text


class _Spool:
    """Strings in a temporary file, which vanishes with the object."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by the finalizer)
        weakref.finalize(self, self._file.close)
        self._ends = array.array("q", [0])
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._ends) - 1

    def append(self, text: str) -> None:
        self._ends.append(self._ends[-1] + self._file.write(text.encode()))

    def truncate(self, count: int) -> None:
        del self._ends[count + 1 :]
        self._file.seek(self._ends[-1])

    def read(self, index: int) -> str:
        with self._lock:
            self._file.seek(self._ends[index])
            return self._file.read(self._ends[index + 1] - self._ends[index]).decode()
