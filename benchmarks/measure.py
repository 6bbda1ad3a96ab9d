"""Timing, and running other processes. Use an otherwise idle machine."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# Without these, page faults slow PyTorch unfairly.
_PEER_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}


def run_parts(description: str | None, parts: Mapping[str, Callable[[Path, Path], Any]]) -> None:
    """A benchmark's command line. Each part gets the folder of corpora, and one to work in."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    for name, part in [(name, parts[name]) for name in arguments.parts or parts]:
        with tempfile.TemporaryDirectory() as work:
            print(json.dumps({name: part(arguments.data, Path(work))}), flush=True)


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def run_json(module: str, *arguments: object) -> Any:
    """Run a module in a process of its own, and read the JSON that it prints."""
    env = os.environ | (_PEER_ALLOCATOR if module.startswith("benchmarks.peers") else {})
    command = _command(module, arguments)
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def one_command(module: str, *arguments: object) -> dict[str, float]:
    """A command's time from start to exit, and its peak memory on Linux."""
    # A child's peak starts from its parent's size, so a small process stands in between.
    probe = (
        "import resource, subprocess, sys, time;"
        "start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", probe, *_command(module, arguments)]
    seconds, kilobytes = map(float, subprocess.check_output(command).split())
    return {"seconds": round(seconds, 2), "megabytes": round(kilobytes / 1024)}


def whole_command(module: str, *arguments: object) -> dict[str, float]:
    """The middle one of five runs."""
    return sorted((one_command(module, *arguments) for _ in range(5)), key=lambda r: r["seconds"])[
        2
    ]


def _command(module: str, arguments: tuple[object, ...]) -> list[str]:
    python = os.environ.get("PEER_PYTHON") if module == "benchmarks.peers.pretrained" else None
    return [python or sys.executable, "-m", module, *map(str, arguments)]
