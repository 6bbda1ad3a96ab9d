"""What the user reads on standard error, and what they are spared."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

_redirection = threading.RLock()


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return (
        text if text.isprintable() else "".join(c if _is_shown(c) else ascii(c)[1:-1] for c in text)
    )


def _is_shown(character: str) -> bool:
    # Emoji, Persian and French need their joiners and their no-break spaces.
    return character.isprintable() or character in "\t\u200c\u200d\xa0\u202f\u3000"


@contextlib.contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Drop what TensorFlow and LiteRT write straight to file descriptor 2."""
    with _redirection, Path(os.devnull).open("w") as nowhere:
        sys.stderr.flush()
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original, 2)
            os.close(original)
