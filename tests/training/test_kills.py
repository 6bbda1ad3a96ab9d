"""SIGKILL leaves no chance to tidy up."""

import os
import signal
import subprocess
import sys

import pytest

import rnn_nlp
from tests import toy
from tests.training.test_training import assert_same_weights, weights

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")

# Dies just before it would move the n-th file of this name into place.
DOOMED = """
import itertools, os, pathlib, signal, sys
import rnn_nlp
from rnn_nlp.training import trainer

task, data, out, cell, name, nth = sys.argv[1:]
replace, count = pathlib.Path.replace, itertools.count(1)

def fatal(partial, path):
    if path.name.startswith(name) and next(count) == int(nth):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(partial, path)

pathlib.Path.replace, trainer.SECONDS_BETWEEN_CHECKPOINTS = fatal, 0
rnn_nlp.train(task, data, out=out, epochs=2, width=16, cell=cell)
"""


@pytest.mark.parametrize(
    ("task", "cell", "name", "nth"),
    [
        ("translate", "liquid", "checkpoint", 1),
        ("lm", "elman", "manifest", 1),
        ("keyboard", "mamba", "checkpoint", 7),
        ("sentiment", "gru", "checkpoint", 7),
        ("tag", "mamba", "checkpoint", 7),
    ],
)
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(task, cell, name, nth, tmp_path):
    data, out = toy.write_data(task, tmp_path), tmp_path / "broken"
    command = [sys.executable, "-c", DOOMED, *map(str, (task, data, out, cell, name, nth))]
    env = os.environ | {"PYTHONHASHSEED": "1"}
    assert subprocess.run(command, cwd=toy.ROOT, env=env, check=False).returncode == -signal.SIGKILL
    options = {"epochs": 2, "width": 16, "cell": cell}
    rnn_nlp.train(task, data, out=out, resume=True, **options)
    rnn_nlp.train(task, data, out=tmp_path / "whole", **options)
    assert_same_weights(weights(out), weights(tmp_path / "whole"))
    assert not list(out.glob(".*"))
    # As after a kill between the last write and the exit.
    written = (out / "manifest.json").stat().st_mtime_ns
    rnn_nlp.train(task, data, out=out, resume=True, **options)
    assert (out / "manifest.json").stat().st_mtime_ns == written
