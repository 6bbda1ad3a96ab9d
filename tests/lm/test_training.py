"""Real runs on a small grammar, whose best possible score is known."""

import itertools
import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from keras import ops

import rnn_nlp
from apps.lm import app  # noqa: F401 (for the `call` fixture)
from rnn_nlp.data.passages import PASSAGE_LENGTH, as_passages, read_passages
from rnn_nlp.data.tokenizer import PAD, Tokenizer
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.tasks.lm.feed import WindowFeed
from rnn_nlp.tasks.lm.recipe import RECIPE
from rnn_nlp.training import trainer
from tests import toy


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def verse_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verse")
    data = write(folder / "verse.txt", toy.verse(1500, seed=0))
    # The noun comes back further away than the window reaches from most places.
    rnn_nlp.train(
        "lm",
        data,
        out=folder / "model",
        epochs=16,
        width=48,
        layers=2,
        window=12,
        dropout=0,
        weight_decay=0,
    )
    return folder / "model"


def test_it_comes_near_the_entropy_of_the_grammar(verse_model):
    text = toy.verse(200, seed=1)
    best = 200 * toy.VERSE_BITS / len(text)
    assert best < rnn_nlp.load(verse_model).evaluate([text])["bits_per_byte"] < 1.15 * best


def test_line_breaks_and_indentation_are_reproduced(verse_model):
    text = rnn_nlp.load(verse_model).generate("The goat", temperature=0, stop="\nThe")
    assert text.split("\n")[1] == "    and the goat sleeps."


def test_exported_steps_equal_the_keras_network_on_a_whole_text(verse_model, tmp_path):
    rnn_nlp.export_model(verse_model, tmp_path / "out", quantize="none")
    model, text = rnn_nlp.load(tmp_path / "out"), toy.verse(30, seed=2)
    network = RECIPE.network(ModelFolder.open(verse_model))
    network.assign_weights(safetensors.numpy.load_file(verse_model / "weights.safetensors"))
    ids = np.array([model.tokenizer.encode("\n" + text)], "int32")
    total, _, _ = network({"target": ids, "remember": ops.ones((1, 1))}, network.initial_carry(1))
    assert model.score([text])[0] == pytest.approx(-float(total), rel=1e-4)
    total, words = float(total), len(text.split()) + text.count("\n")
    expected = {
        "perplexity": math.exp(total / words),
        "bits_per_byte": total / math.log(2) / len(text),
    }
    assert model.evaluate(list(as_passages([text]))) == pytest.approx(expected, rel=0.005)
    reference = subprocess.run(
        [sys.executable, tmp_path / "out/reference.py", "The cat"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert reference.stdout.startswith(model.generate("The cat ", temperature=0, max_tokens=8))


@pytest.mark.parametrize("unit", ["characters", "pretokenized"])
def test_other_units_train_and_learn_new_words(unit, tmp_path):
    data = write(tmp_path / "a.txt", toy.verse(600, seed=0))
    base = rnn_nlp.train("lm", data, out=tmp_path / "base", epochs=8, width=32, **{unit: True})
    tokens = [token.text for token in base.score_tokens(["The cat"])[0]]
    assert tokens == (list("The cat\n") if unit == "characters" else [" The", " cat", "\n"])
    new = write(tmp_path / "b.txt", toy.verse(300, seed=1, nouns=["ёж"]))
    tuned = rnn_nlp.finetune("lm", new, model=tmp_path / "base", out=tmp_path / "tuned")
    assert "ёж" in "".join(tuned.samples("The", 40, max_tokens=30, seed=0))
    assert len(tuned.tokenizer) - len(base.tokenizer) == (2 if unit == "characters" else 1)


def test_without_old_data_the_models_own_text_keeps_it_from_forgetting(verse_model, tmp_path):
    new = write(
        tmp_path / "new.txt", "".join(f"The zorblet sees {n % 7} hums.\n" for n in range(600))
    )
    old = [toy.verse(100, seed=3)]
    kept, free = (
        rnn_nlp.finetune("lm", new, model=verse_model, out=tmp_path / name, rehearsal=share)
        for name, share in (("kept", None), ("free", 0))
    )
    assert "zorblet" in "".join(kept.samples("The", 200, max_tokens=20, seed=0))
    before, after, unguarded = (
        m.evaluate(old)["bits_per_byte"] for m in (rnn_nlp.load(verse_model), kept, free)
    )
    assert after < 1.1 * before < unguarded
    assert not any(b"3 hums" in path.read_bytes() for path in (tmp_path / "kept").iterdir())


def test_resuming_restores_the_state_between_windows(tmp_path, monkeypatch):
    data = write(tmp_path / "a.txt", toy.verse(300, seed=0))
    options = {"epochs": 2, "width": 16, "window": 8, "resume": True}
    whole = rnn_nlp.train("lm", data, out=tmp_path / "whole", **options)
    with monkeypatch.context() as patch:
        # As after a kill: the last checkpoint stays, and later steps are lost.
        patch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(
            trainer.ProgressBar,
            "report",
            lambda _, position: position.progress > 0.6 and sys.exit(),
        )
        with pytest.raises(SystemExit):
            rnn_nlp.train("lm", data, out=tmp_path / "broken", **options)
    resumed = rnn_nlp.train("lm", data, out=tmp_path / "broken", **options)
    assert (
        resumed.manifest.files["weights.safetensors"] == whole.manifest.files["weights.safetensors"]
    )


def test_a_folder_is_read_whole_and_counted(call, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfone\r\n\r\n  two")
    for name, text in [
        ("deep/B.TXT", "three\n"),
        ("c.md", " \n"),
        (".hidden.txt", "no"),
        ("d.png", "no"),
    ]:
        write(tmp_path / name, text)
    assert "".join(read_passages([str(tmp_path)], None).examples) == "one\n\n  two\nthree\n"
    report = json.loads(call("check", tmp_path, "--json")[1])
    assert (len(report["files"]), report["skipped"]) == (2, {"empty file": 1})


@given(st.lists(st.tuples(st.sampled_from(["a", "word ", "語"]), st.integers(0, 3000)), max_size=5))
def test_passages_are_short_and_join_up_to_the_text(shapes):
    lines = [unit * count + "\n" for unit, count in shapes]
    passages = list(as_passages(lines))
    assert "".join(passages) == "".join(lines)
    assert all(0 < len(passage) <= 4 * PASSAGE_LENGTH for passage in passages)


TOKENIZER = Tokenizer.train(["abcdefghij"], 1)


@given(st.integers(0, 99), st.integers(1, 9), st.integers(1, 60))
def test_an_epoch_predicts_each_token_once_and_rows_continue(seed, window, batch_tokens):
    rng = random.Random(seed)
    passages = ["".join(rng.choices("abcdefghij", k=rng.randint(1, 30))) for _ in range(6)]
    chosen = np.array([4, 1, 2, 1])
    feed = WindowFeed(passages, TOKENIZER.encode, window, batch_tokens, training=True)
    batches = [batch["target"] for batch in feed.batches(chosen, np.random.default_rng(seed))]
    for first, second in itertools.pairwise(batches):
        assert (first[:, -1] == second[:, 0]).all()
    predicted = np.hstack([batch[:, 1:] for batch in batches]).ravel()
    text, found = (
        "".join(passages[at] for at in chosen),
        TOKENIZER.decode(predicted[predicted != PAD]),
    )
    assert len(found) == len(text)
    assert found in text + text
