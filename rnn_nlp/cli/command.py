"""Running a command, so that a user's mistake is a message and not a traceback."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from cyclopts import App, CycloptsError, Parameter

from rnn_nlp.errors import InputError
from rnn_nlp.messages import printable, say

Json = Annotated[bool, Parameter(name="--json", help="Print JSON.")]

_MOST_COLUMNS = 10
_LONGEST_CELL = 300


def new_app(name: str, description: str) -> App:
    return App(
        name=f"python -m apps.{name}",
        help=description,
        help_format="markdown",
        version_flags=(),
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )


def run(app: App, arguments: Sequence[str] | None = None) -> int:
    """Run the app, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        say(f"error: {error}" + (" See --help." if isinstance(error, CycloptsError) else ""))
        return 2
    except BrokenPipeError:
        # The reader has what it wanted. Python's last flush must not fail on the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error}. Check the path, the permissions and the free space.")
        return 2
    except ModuleNotFoundError as error:
        # An install for prediction alone leaves out what the other verbs need.
        say(f"error: this needs {error.name}, which is not installed. In a clone: pip install .")
        return 2
    except MemoryError:
        say("error: there is not enough memory. Give less data at once, or a smaller --width.")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def to_json(value: Any) -> str:
    """One line. Some readers split lines at these three characters, so they are escaped."""
    text = msgspec.json.encode(value).decode()
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def show(report: dict[str, Any], as_json: bool) -> None:
    """Print a verb's result as one JSON object, or as an indented list."""
    print(to_json(report) if as_json else "\n".join(_lines(report, "")))


def _lines(report: dict[str, Any], indent: str) -> list[str]:
    lines = []
    for key, value in report.items():
        if isinstance(value, dict | list) and value:
            lines.append(f"{indent}{_cell(key)}:")
            if isinstance(value, list):
                lines += [f"{indent}  - {_cell(item)}" for item in value]
            else:
                lines += _grid(value, indent + "  ") or _lines(value, indent + "  ")
        elif value not in (None, {}, []):
            lines.append(f"{indent}{_cell(key)}: {_cell(value)}")
    return lines


def _grid(rows: dict[str, Any], indent: str) -> list[str]:
    """Rows of numbers as aligned columns. Nothing for other values, or for too many columns."""
    if not all(isinstance(row, dict) for row in rows.values()):
        return []
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    columns = [name for name in rows if name in columns] + [n for n in columns if n not in rows]
    values = [value for row in rows.values() for value in row.values()]
    if len(columns) > _MOST_COLUMNS or not all(isinstance(v, int | float) for v in values):
        return []
    from rich.cells import cell_len

    table = [["", *columns], *([key, *(r.get(c, "-") for c in columns)] for key, r in rows.items())]
    cells = [list(map(_cell, row)) for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in cells
    )
    return [(indent + "  ".join(row)).rstrip() for row in padded]


def _cell(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return " | ".join(map(_cell, value.values() if isinstance(value, dict) else value))
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    if type(value) is int:
        return f"{value:,}"
    text = str(value)
    return printable(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")
