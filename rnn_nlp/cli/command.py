"""Running a command, so that a user's mistake is a message and not a traceback."""

import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from cyclopts import App, CycloptsError, Parameter

from rnn_nlp.errors import InputError
from rnn_nlp.messages import say

Json = Annotated[bool, Parameter(name="--json", help="Print JSON.")]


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
            lines.append(f"{indent}{key}:")
            if isinstance(value, dict):
                lines += _lines(value, indent + "  ")
            else:
                lines += [f"{indent}  - {_cell(item)}" for item in value]
        elif value not in (None, {}, []):
            lines.append(f"{indent}{key}: {_cell(value)}")
    return lines


def _cell(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return " | ".join(map(_cell, value.values() if isinstance(value, dict) else value))
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    if type(value) is int:
        return f"{value:,}"
    # Text from a file must not steer the terminal.
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
