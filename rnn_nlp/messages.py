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
