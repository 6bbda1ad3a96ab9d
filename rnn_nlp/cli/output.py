"""An output file, in the form that its name promises."""

import contextlib
import gzip
import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from rnn_nlp.data.spool import Spool
from rnn_nlp.data.text import extension
from rnn_nlp.errors import InputError


@contextlib.contextmanager
def written(path: Path, *, as_cells: bool) -> Iterator[TextIO]:
    """With `as_cells`, the tabs and lines that go to a spreadsheet become its cells and rows."""
    with _replaced(path) as file:
        if not as_cells or extension(path) not in (".csv", ".xlsx"):
            yield file
            return
        from rnn_nlp.data.table_writing import write_with_columns
        from rnn_nlp.data.tables import Table

        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as text:
            yield text
            text.seek(0)
            rows = Spool((at, line[:-1].split("\t")) for at, line in enumerate(text, 1))
        table = Table("", "lines", rows)
        write_with_columns(table, [], (() for _ in table.body()), extension(path), file.buffer)


@contextlib.contextmanager
def _replaced(path: Path) -> Iterator[TextIO]:
    """An earlier file is only replaced by a complete one."""
    # A device or a pipe cannot be replaced, and is written as it is.
    is_special = path.exists() and not path.is_file()
    final = path.resolve()
    partial = path if is_special else final.with_name(f".{final.name}.partial")
    try:
        stream = partial.open("wb")
    except OSError as error:
        cause = f"this cannot be written ({error.strerror})"
        raise InputError(cause, "Choose another --output", path) from None
    try:
        is_packed = path.suffix.lower() == ".gz"
        target = gzip.GzipFile(path.name, "wb", 6, stream) if is_packed else stream
        with stream, io.TextIOWrapper(target, encoding="utf-8") as file:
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
