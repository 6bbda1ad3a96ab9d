"""The one error that users are meant to see."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


class InputError(ValueError):
    """A mistake the user can fix; the command line shows it without a traceback."""

    def __init__(
        self, cause: str, remedy: str, path: Path | str | None = None, line: int | None = None
    ) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(f"{place}{cause}. {remedy}.")
        self._parts = (cause, remedy, path, line)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Lets the error cross from a worker process to its parent.
        return type(self), self._parts


@contextlib.contextmanager
def needing_extra(name: str) -> Iterator[None]:
    """Around the imports of a feature whose libraries are not installed by default."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'In a clone of rnn_nlp, run: pip install ".[{name}]"'
        raise InputError(f"this needs {error.name}, which is not installed", remedy) from None
