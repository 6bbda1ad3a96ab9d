"""Real runs of the trainer, on the toy language."""

import json
import math
import os
import signal
import subprocess
import sys
import time

import filelock
import numpy as np
import pytest
import safetensors.numpy
from matplotlib import image

import rnn_nlp
from rnn_nlp import InputError
from rnn_nlp.training import trainer
from rnn_nlp.training.engine import Engine
from rnn_nlp.training.plan import Plan
from rnn_nlp.training.run_folder import Checkpoint
from tests import toy

TINY = {"width": 16, "layers": 1}


def weights(folder):
    return safetensors.numpy.load_file(folder / "weights.safetensors")


def assert_same_weights(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], err_msg=name)


@pytest.fixture
def few_pairs(tmp_path):
    return toy.write_pairs(tmp_path / "few.tsv", toy.pairs(200, seed=0))


def test_a_model_learns_to_translate_sentences_that_it_has_not_seen(toy_model):
    model = rnn_nlp.load(toy_model)
    assert model.evaluate(toy.unseen_pairs(100))["bleu"] > 95
    assert model.manifest.scores["validation"]["bleu"] > 95
    assert image.imread(toy_model / "learning_curve.png").std() > 0.05
    assert sorted(path.name for path in toy_model.iterdir()) == sorted(
        [*model.manifest.files, "manifest.json"]
    )


def test_it_learns_to_place_numbers_and_forced_terms(toy_model):
    found = rnn_nlp.load(toy_model).translate(
        ["The cat sees 7,654 fish.", "The cat sees the old yak."], glossary={"yak": "jaku"}
    )
    assert found == ["Miru blupo 7,654 okat.", "Miru jaku gamal okat."]


def test_an_unspaced_target_needs_no_flag_and_float32_lstm_learns_too(tmp_path):
    letters = {code: 0x4E00 + code for code in range(97, 123)} | {32: None, 46: "。"}
    rows = [
        (source, target.lower().translate(letters)) for source, target in toy.pairs(1500, seed=0)
    ]
    data = toy.write_pairs(tmp_path / "zh.tsv", rows[50:])
    model = rnn_nlp.train(
        "translate",
        data,
        out=tmp_path / "out",
        epochs=12,
        width=48,
        cell="lstm",
        precision="float32",
    )
    found = model.translate(source for source, _ in rows[:50])
    assert sum(a == b for a, (_, b) in zip(found, rows, strict=False)) >= 40
    assert model.translate([f"{rows[0][0]} {rows[1][0]}"]) == [found[0] + found[1]]
    assert model.evaluate(rows[:50])["character_bleu"] > 80


def test_fewer_rows_than_a_batch_train(tmp_path, capsys):
    data = toy.write_pairs(tmp_path / "two.tsv", [("good day", "guten Tag"), ("thanks", "danke")])
    model = rnn_nlp.train("translate", data, out=tmp_path / "out", vocab=8000)
    assert model.translate(["thanks", "good day"]) == ["danke", "guten Tag"]
    assert f"vocabulary has {len(model.tokenizer)} ids" in capsys.readouterr().err


def test_a_time_budget_ends_the_run_with_the_rate_at_zero(toy_data, tmp_path, monkeypatch):
    rates, rate_at = [], Plan.rate_at
    # Each reading of the clock is a second later.
    clock = iter(range(10**6))
    monkeypatch.setattr(trainer, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    monkeypatch.setattr(Plan, "rate_at", lambda *a: rates.append(rate_at(*a)) or rates[-1])
    model = rnn_nlp.train("translate", toy_data, out=tmp_path / "out", minutes=2, **TINY)
    assert model.manifest.training["minutes"] == pytest.approx(2, abs=0.05)
    assert max(rates[0], rates[-1]) < 0.1 * max(rates)


def test_the_best_weights_are_kept_when_the_loss_turns_nan(
    few_pairs, tmp_path, monkeypatch, capsys
):
    losses, seen = iter([3.0, 1.0, 2.0]), []
    monkeypatch.setattr(
        Engine, "validate", lambda self, _: seen.append(self.weights()) or next(losses)
    )
    rate_at = Plan.rate_at
    monkeypatch.setattr(Plan, "rate_at", lambda *a: math.nan if len(seen) == 3 else rate_at(*a))
    rnn_nlp.train("translate", few_pairs, out=tmp_path / "out", epochs=8, **TINY)
    assert "no longer finite" in capsys.readouterr().err
    assert_same_weights(weights(tmp_path / "out"), seen[1])


def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(toy_data, tmp_path):
    flags = ["--epochs", 3, "--seed", 5, "--width", 16, "--batch-tokens", 128]
    options = {"epochs": 3, "seed": 5, "width": 16, "batch_tokens": 128}
    broken = tmp_path / "broken"
    with subprocess.Popen(
        toy.command("translate", "train", toy_data, "--out", broken, *flags),
        cwd=toy.ROOT,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if "validation " in line and "%" in line)
        time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert "--resume" in process.stderr.read()
    assert 0 < Checkpoint.load(broken).record.position.progress < 1
    assert rnn_nlp.load(broken).translate(["The cat sees the dog."])[0]

    with pytest.raises(InputError, match=r"unfinished run.*--resume"):
        rnn_nlp.train("translate", toy_data, out=broken, **options)
    other = toy.write_pairs(tmp_path / "other.tsv", toy.pairs(2500, seed=1))
    with pytest.raises(InputError, match="other data"):
        rnn_nlp.train("translate", other, out=broken, resume=True, **options)

    rnn_nlp.train("translate", toy_data, out=broken, resume=True, **options)
    # With no checkpoint there, resuming starts afresh.
    rnn_nlp.train("translate", toy_data, out=tmp_path / "whole", resume=True, **options)
    assert_same_weights(weights(broken), weights(tmp_path / "whole"))


def test_jax_trains_without_tensorflow_and_export_converts_the_result(toy_data, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ImportError('not installed')")
    env = {"KERAS_BACKEND": "jax", "PYTHONPATH": f"{tmp_path}"}
    flags = ["--out", tmp_path / "trained", "--epochs", 5, "--width", 48, "--precision", "float32"]
    result = toy.app("translate", "train", toy_data, *flags, "--json", env=env)
    assert result.returncode == 0, result.stderr
    assert "model.tflite" not in json.loads(result.stdout)["files"]
    with pytest.raises(InputError, match=r"apps\.export"):
        rnn_nlp.load(tmp_path / "trained").translate(["The cat sees the dog."])
    rnn_nlp.export_model(tmp_path / "trained", tmp_path / "exported")
    assert rnn_nlp.load(tmp_path / "exported").evaluate(toy.unseen_pairs(50))["bleu"] > 80


def test_the_layers_pass_their_tests_on_jax():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-n0",
        "tests/layers",
    ]
    env = {**os.environ, "KERAS_BACKEND": "jax"}
    result = subprocess.run(
        command, cwd=toy.ROOT, env=env, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout


def test_an_output_folder_in_use_is_never_written_over(few_pairs, toy_model, tmp_path):
    for out, message in [
        (toy_model, "finished model"),
        (tmp_path, "other files"),
        (few_pairs, "cannot be"),
    ]:
        with pytest.raises(InputError, match=message):
            rnn_nlp.train("translate", few_pairs, out=out, resume=True)
    with (
        filelock.FileLock(tmp_path / "busy" / ".lock"),
        pytest.raises(InputError, match="another run"),
    ):
        rnn_nlp.train("translate", few_pairs, out=tmp_path / "busy")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"widht": 8}, "no option 'widht'"),
        ({"width": "wide"}, "width has a wrong value"),
        ({"minutes": -1}, "minutes has a wrong value"),
        ({"minutes": 1, "epochs": 1}, "two budgets"),
        ({"cell": "lsmt"}, "lstm"),
        ({"valid": "nowhere.tsv"}, "no such file"),
    ],
)
def test_wrong_options_are_refused_and_leave_no_folder(few_pairs, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        rnn_nlp.train("translate", few_pairs, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_flags_win_over_the_config_file(few_pairs, tmp_path):
    (tmp_path / "run.toml").write_text('cell = "lstm"\nwidth = 32\nminutes = 60\n')
    model = rnn_nlp.train(
        "translate",
        few_pairs,
        out=tmp_path / "out",
        config=tmp_path / "run.toml",
        width=8,
        epochs=1,
    )
    settings = model.manifest.settings
    assert (settings["cell"], settings["width"], model.manifest.training["epochs"]) == (
        "lstm",
        8,
        1,
    )
