"""Timing, and running other processes. Use an otherwise idle machine."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

# Without these, page faults slow PyTorch unfairly.
_PEER_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": "4000000000", "MALLOC_TRIM_THRESHOLD_": "8000000000"}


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
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def whole_command(module: str, *arguments: object) -> dict[str, float]:
    """A command's median time from start to exit, and its peak memory (on Linux)."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    seconds = median_seconds(lambda: subprocess.run(command, capture_output=True, check=True), 9)
    # A child's peak starts from its parent's size, so a small process stands in between.
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], capture_output=True, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", probe, *command]))
    return {"seconds": round(seconds, 3), "megabytes": round(kilobytes / 1024)}
