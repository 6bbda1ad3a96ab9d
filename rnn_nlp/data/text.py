"""Files and streams as lines of text."""

import codecs
import contextlib
import gzip
import io
import itertools
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from rnn_nlp.data.spool import Spool
from rnn_nlp.errors import InputError

LONGEST_LINE = 100_000_000
MOST_UNPACKED_BYTES = 4_000_000_000
# Of a table, whose examples training holds in memory.
MOST_BYTES, MOST_LINES = 1_000_000_000, 20_000_000
_BEST_GZIP_RATIO = 1032


def extension(path: Path) -> str:
    """The file's type: `.tsv` for `PAIRS.TSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def find_files(paths: Iterable[str], extensions: Collection[str]) -> list[Path]:
    """The named files, and those with one of `extensions` below each named folder."""
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            found = sorted(
                file
                for file in path.rglob("*")
                if file.is_file()
                and extension(file) in extensions
                and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            )
            if not found:
                kinds = ", ".join(sorted(filter(None, extensions)))
                raise InputError(f"this folder has no {kinds} file", "Name the files", path)
            files += found
        elif path.exists():
            files.append(path)
        else:
            raise InputError("no such file or folder", "Check the path", path)
    return files


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """A file's lines without their endings, streamed. A `.gz` file is unpacked."""
    if _is_packed(path) and _exceeds(path, MOST_UNPACKED_BYTES, MOST_UNPACKED_BYTES):
        cause = f"this unpacks to more than {MOST_UNPACKED_BYTES:,} bytes"
        raise InputError(cause, "Unpack it first, if it is meant to", path)
    with _explained(path), _opened(path) as file:
        yield from stream_lines(file, path, encoding)


def all_lines(path: Path, encoding: str | None) -> Sequence[str]:
    """For a format that is looked at as a whole before any of it is used."""
    if not _exceeds(path, MOST_BYTES, MOST_LINES):
        lines = Spool(itertools.islice(read_lines(path, encoding), MOST_LINES + 1))
        if len(lines) <= MOST_LINES:
            return lines
    cause = f"this holds more than {MOST_BYTES:,} bytes or {MOST_LINES:,} lines"
    raise InputError(cause, "Use a part of it", path)


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _opened(path: Path) -> Any:
    return gzip.open(path) if _is_packed(path) else path.open("rb")


def _exceeds(path: Path, most_bytes: int, most_lines: int) -> bool:
    """Counts without keeping anything, so that a refusal costs little time and no memory."""
    if not path.is_file():
        return False  # A pipe can only be read once.
    if path.stat().st_size * (_BEST_GZIP_RATIO if _is_packed(path) else 1) <= most_lines:
        return False
    size = lines = 0
    with _explained(path), _opened(path) as file:
        while size <= most_bytes and lines <= most_lines and (block := file.read(1 << 20)):
            size, lines = size + len(block), lines + block.count(b"\n")
    return size > most_bytes or lines > most_lines


def stream_lines(stream: IO[bytes], name: Path | str, encoding: str | None) -> Iterator[str]:
    """Lines end at LF or CRLF, and at CR only where there is no LF at all.

    Any other break (a lone CR, U+2028, U+0085) is text, so line-aligned files stay aligned.
    """
    with _explained(name):
        text = io.TextIOWrapper(stream, _codec(encoding), newline="\n")
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                cause = f"this line is longer than {LONGEST_LINE:,} characters"
                raise InputError(cause, "Split it into shorter lines", name, number)
            if "\0" in line:
                raise UnicodeError("it holds NUL characters, as UTF-16 and binary files do")
            if number == 1 and not line.endswith("\n"):
                yield from line.removesuffix("\r").split("\r")
            else:
                yield line.removesuffix("\n").rstrip("\r")


def _codec(encoding: str | None) -> str:
    try:
        name = codecs.lookup(encoding or "utf-8").name
        "".encode(name)
    except LookupError:
        remedy = "Give --encoding a name such as utf-16 or cp1252"
        raise InputError(f"there is no text encoding called {encoding!r}", remedy) from None
    return "utf-8-sig" if name == "utf-8" else name


@contextlib.contextmanager
def _explained(name: Path | str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        remedy = "Save it as UTF-8, or name its encoding: --encoding utf-16, --encoding cp1252"
        raise InputError(f"this cannot be decoded as text ({error})", remedy, name) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"this gzip file is damaged ({error})", "Copy it again", name) from None
    except OSError as error:
        raise InputError(
            f"this cannot be read ({error.strerror})", "Check the path", name
        ) from None
