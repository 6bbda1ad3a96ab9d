"""Where a prediction verb's lines come from, and where its results go."""

import contextlib
import itertools
import os
import queue
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from cyclopts import Parameter

from rnn_nlp.data.text import read_lines, stream_lines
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
            lines = read_lines(self.input, self.encoding)
            yield from iter(lambda: list(itertools.islice(lines, _LINES_AT_ONCE)), [])
        elif sys.stdin is None:
            raise InputError("there is no text", "Give some, or --input FILE")
        elif sys.stdin.isatty():
            yield from _prompted()
        else:
            yield from _as_they_come(self.encoding)

    @contextlib.contextmanager
    def opened(self, *also_read: Path | None) -> Iterator[TextIO]:
        """The place to print to. An earlier file there is only replaced by a complete one."""
        if self.output is None:
            yield sys.stdout
            return
        require_not_an_input(self.output, self.input, *also_read)
        # A device or a pipe cannot be replaced, and is written as it is.
        is_special = self.output.exists() and not self.output.is_file()
        final = self.output.resolve()
        partial = self.output if is_special else final.with_name(f".{final.name}.partial")
        try:
            file = partial.open("w", encoding="utf-8")
        except OSError as error:
            cause = f"this cannot be written ({error.strerror})"
            raise InputError(cause, "Choose another --output", self.output) from None
        try:
            with file:
                if final.is_file():
                    shutil.copymode(final, partial)
                yield file
            if not is_special:
                partial.replace(final)
        finally:
            if not is_special:
                partial.unlink(missing_ok=True)


def require_not_an_input(output: Path, *inputs: Path | None) -> None:
    """Refuse a file that is one of these, or that standard input comes from."""
    read = [path.stat() for path in inputs if path and path.exists()]
    with contextlib.suppress(OSError):
        read.append(os.fstat(0))
    if output.is_file() and any(os.path.samestat(output.stat(), other) for other in read):
        raise InputError("writing here would destroy an input", "Choose another name", output)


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
        if lines := [item for item in items if isinstance(item, str)]:
            yield lines
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
