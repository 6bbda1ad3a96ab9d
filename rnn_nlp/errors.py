"""The one error that users are meant to see."""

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
