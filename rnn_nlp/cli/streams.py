"""Where a prediction verb's lines come from, and where its results go."""

import contextlib
import queue
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from cyclopts import Parameter

from rnn_nlp.cli.output import require_not_an_input, written
from rnn_nlp.data.corpus import portions
from rnn_nlp.data.text import extension, read_lines, stream_lines
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say

_LINES_AT_ONCE = 4096


@Parameter(name="*")
@dataclass(kw_only=True)
class Streams:
    """Input and output.

    Attributes:
        input: A file to read, one text on each line, in place of TEXT.
        output: A file to write, in place of standard output.
        encoding: The input's encoding, if it is not UTF-8.
    """

    input: Path | None = None
    output: Path | None = None
    encoding: str | None = None

    def is_interactive(self) -> bool:
        return not self.input and bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()

    def chunks(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """The texts, the file, standard input or a prompt's answers, in lists to work on."""
        if texts and self.input:
            raise InputError("there is both text and --input", "Give one of them")
        if texts:
            yield list(texts)
        elif self.input:
            yield from portions(_lines_of(self.input, self.encoding))
        elif sys.stdin is None:
            raise InputError("there is no text", "Give some, or --input FILE")
        elif sys.stdin.isatty():
            yield from _prompted()
        else:
            yield from _as_they_come(self.encoding)

    def opened(
        self, *also_read: Path | None, as_cells: bool = False
    ) -> contextlib.AbstractContextManager[TextIO]:
        """The place to print to. `as_cells` is for lines, whose fields have tabs between them."""
        if self.output is None:
            return contextlib.nullcontext(sys.stdout)
        require_not_an_input(self.output, self.input, *also_read)
        return written(self.output, as_cells=as_cells)


def _lines_of(path: Path, encoding: str | None) -> Iterator[str]:
    """A workbook has no lines, so its column of text stands for them."""
    if extension(path) != ".xlsx":
        return read_lines(path, encoding)
    from rnn_nlp.data.tables import read_tables
    from rnn_nlp.data.text_columns import find_columns

    table = next(read_tables([str(path)], encoding))
    try:
        column, _ = find_columns(table, None, None, needs_label=False)
    except InputError:
        raise InputError("no column is clearly the text", "Title one `text`", path) from None
    say(f"Reading column {table.title(column)}.")
    return (" ".join(cells[column].splitlines()) for _, cells in table.body())


def _prompted() -> Iterator[list[str]]:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (gives input() line editing where the platform has it)
    say("Type a line and press Enter. Ctrl-C ends.")
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while True:
            yield [input("> " if sys.stdout.isatty() else "")]
    say("")


def _as_they_come(encoding: str | None) -> Iterator[list[str]]:
    """All the lines that are waiting: large batches from a file, prompt answers to a program."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(_LINES_AT_ONCE)

    def read() -> None:
        try:
            # Not sys.stdin: Python aborts at exit if another thread is blocked reading that.
            with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
                for line in stream_lines(stream, "standard input", encoding):
                    waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        items = [waiting.get()]
        items += [waiting.get() for _ in range(waiting.qsize())]
        yield from portions(item for item in items if isinstance(item, str))
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
