"""`rnn-nlp APP ...`, which is the same as `python -m apps.APP ...`."""

import importlib
import sys

from rnn_nlp.api import TASKS
from rnn_nlp.cli.command import run

APPS = [*TASKS, "export", "diagnose", "demo"]


def main() -> int:
    name, *arguments = sys.argv[1:] or [""]
    if name in APPS:
        return run(importlib.import_module(f"apps.{name}").app, arguments)
    wants_help = name in ("-h", "--help")
    usage = f'Usage: rnn-nlp {"|".join(APPS)} ...\nExample: rnn-nlp translate "Good morning."'
    print(usage, file=sys.stdout if wants_help else sys.stderr)
    return 0 if wants_help else 2
