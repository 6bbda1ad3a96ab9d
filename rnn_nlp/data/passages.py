"""Running text of any size, as short passages that stay on disk."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rnn_nlp.data import tfds
from rnn_nlp.data.corpus import Corpus
from rnn_nlp.data.spool import Spool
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
    corpus: Corpus[str] = Corpus([])

    def passages() -> Iterator[str]:
        for name, lines in _documents(sources, encoding):
            ended = (f"{line}\n" for line in lines)
            # Blank passages wait until the file is known to hold more than those.
            line_count, held = 0, list[str]()
            for passage in _messages(ended, corpus.skipped) if as_messages else as_passages(ended):
                line_count += passage.count("\n")
                held.append(passage)
                if not passage.isspace() or name in corpus.files:
                    corpus.files[name] = ""
                    yield from held
                    held = []
            if name in corpus.files:
                corpus.files[name] = f"{line_count:,} lines"
            else:
                corpus.skipped["empty file"] += 1

    corpus.examples = Spool(passages(), block=1)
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
