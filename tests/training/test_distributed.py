"""Real processes, which meet on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import rnn_nlp
from rnn_nlp import InputError
from rnn_nlp.training.run_folder import Checkpoint
from tests import toy

# Steps of a language model: on a batch with an odd number of rows, and on one with a single row.
STEPS = """
import sys
import numpy as np
from rnn_nlp import machine
from rnn_nlp.training.cluster import join

kind, out = sys.argv[1:]
if kind == "devices":
    import tensorflow as tf
    from rnn_nlp.training import strategies

    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
cluster = strategies.of_devices(["CPU:0", "CPU:1"]) if kind == "devices" else join()
machine.start_keras()
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.lm.recipe import RECIPE
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.plan import Plan

ids = np.random.default_rng(0).integers(4, 200, (3, 5, 9), dtype="int32")
batches = [{"target": one, "remember": np.ones((len(one), 1), "f")} for one in (*ids, ids[0, :1])]
plan = Plan(seconds=None, epochs=1, batch_tokens=1, learning_rate=0.01, weight_decay=0, dropout=0)
network = RECIPE.trained_network(ModelFolder.open("tests/golden/lm_v1"))
engine = Engine(network, plan, batches[0], 1 if kind == "alone" else 2, None, cluster)
losses = [engine.train(batch, step, 0.1) for step, batch in enumerate(batches[:3])]
engine.start_epoch()
losses += [engine.train(batches[3], 3, 0.1), engine.validate(batches[:3])]
np.savez(out, losses=losses, **engine.weights())
"""


def two_configs():
    workers = {"worker": [f"127.0.0.1:{toy.free_port()}" for _ in range(2)]}
    tasks = ({"cluster": workers, "task": {"type": "worker", "index": at}} for at in range(2))
    return [{"TF_CONFIG": json.dumps(task)} for task in tasks]


def test_a_step_of_two_workers_or_devices_equals_one_on_the_joined_batch(tmp_path):
    runs = [("alone", {}), ("devices", {}), *(("workers", env) for env in two_configs())]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", STEPS, kind, tmp_path / str(at)],
            cwd=toy.ROOT,
            env=os.environ | env,
        )
        for at, (kind, env) in enumerate(runs)
    ]
    try:
        assert [process.wait(300) for process in processes] == [0] * 4
    finally:
        for process in processes:
            process.kill()
    expected, *others = (np.load(tmp_path / f"{at}.npz") for at in range(4))
    for found in others:
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], atol=2e-4, err_msg=name)


def test_a_killed_worker_ends_the_job_and_resuming_scores_like_one_worker(start, tmp_path):
    (data := tmp_path / "verse.txt").write_text(toy.verse(1500, seed=0))
    options = {"epochs": 6, "width": 32, "batch_tokens": 256}
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    flags = [str(flag).replace("_", "-") for flag in flags]

    def both():
        return [
            start("lm", "train", data, "--out", tmp_path / f"out{at}", "--resume", *flags, env=env)
            for at, env in enumerate(two_configs())
        ]

    def is_training(process):
        return any(" epochs  loss" in line for line in process.stderr)

    chief, other = both()
    assert is_training(other)
    other.terminate()
    assert (chief.wait(), other.wait()) == (130, 130)
    assert "carry/" in str(Checkpoint.load(tmp_path / "out0").engine.keys())

    chief, other = both()
    assert is_training(other)
    other.kill()
    assert chief.wait(60) == 2
    assert "another worker has stopped" in (messages := chief.stderr.read())
    assert "Traceback" not in messages

    chief, other = both()
    assert "Resuming" in chief.stderr.read()
    assert (chief.wait(), other.wait()) == (0, 0)
    assert not (tmp_path / "out1").exists()
    alone = rnn_nlp.train("lm", data, out=tmp_path / "alone", **options)
    found, expected = (
        model.evaluate([toy.verse(200, seed=1)])["perplexity"]
        for model in (rnn_nlp.load(tmp_path / "out0"), alone)
    )
    assert found == pytest.approx(expected, rel=0.03)


def test_two_workers_fine_tune_on_a_time_budget(start, tmp_path):
    data = toy.write_data("tag", tmp_path)
    flags = ["--model", toy.ROOT / "tests/golden/tag_v1", "--minutes", 0.05]
    workers = [
        start("tag", "finetune", data, "--out", tmp_path / "out", *flags, env=env)
        for env in two_configs()
    ]
    chief, other = ([line for line in one.stderr if "%" in line] for one in workers)
    assert [one.wait() for one in workers] == [0, 0]
    assert chief == other != []
    assert rnn_nlp.load(tmp_path / "out").manifest.scores["new_after"]["f1"] > 0.9


def test_a_chief_that_cannot_start_does_not_leave_the_others_waiting(start, tmp_path):
    data = toy.write_data("lm", tmp_path)
    chief, other = (start("lm", "train", data, "--out", tmp_path, env=e) for e in two_configs())
    assert (chief.wait(120), other.wait(120)) == (2, 2)
    assert "another worker has stopped" in other.stderr.read()


@pytest.mark.skipif(not shutil.which("ss"), reason="needs Linux's ss")
def test_workers_on_loopback_listen_nowhere_else_and_one_that_waits_can_be_stopped(start, tmp_path):
    def listening(process):
        rows = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
        return [row.split()[3].rpartition(":")[0] for row in rows if f"pid={process.pid}," in row]

    arguments = ["lm", "train", toy.write_data("lm", tmp_path), "--out", tmp_path / "out"]
    lone, *pair = (start(*arguments, env=env) for env in (two_configs()[0], *two_configs()))
    assert "waits for the others" in lone.stderr.readline()
    assert listening(lone) == ["127.0.0.1"]
    lone.send_signal(signal.SIGINT)
    assert lone.wait(30) == 130
    for worker in pair:
        assert any(line.startswith("Read") for line in worker.stderr)
        assert [host[-3:] for host in listening(worker)] == ["%lo"]


@pytest.mark.parametrize("config", ["{", '{"cluster": {"ps": ["a:1"]}, "task": {"type": "ps"}}'])
def test_a_wrong_config_is_refused(config, monkeypatch, tmp_path):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(InputError, match="TF_CONFIG is wrong"):
        rnn_nlp.train("lm", toy.write_data("lm", tmp_path), out=tmp_path / "out")
