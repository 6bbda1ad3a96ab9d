import numpy as np
import pytest
from scipy import special, stats

import rnn_nlp
from rnn_nlp import InputError
from rnn_nlp.tasks.sentiment.fitting import fit_ngrams, fit_trust
from rnn_nlp.tasks.sentiment.new_labels import new_label_offset
from rnn_nlp.tasks.sentiment.ngrams import Ngrams
from tests import toy

OLD = toy.opinions(300, seed=9)


def test_it_learns_what_n_grams_alone_cannot(toy_classifier):
    scores = rnn_nlp.load(toy_classifier).evaluate(OLD)
    assert scores["accuracy"] > 0.98
    assert scores["calibration_error"] < 0.05


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_fine_tuning_adds_a_label_and_keeps_the_old_ones(toy_classifier, tmp_path, share):
    rows = [(text, label.upper()) for text, label in toy.opinions(300, seed=1, mixed=share)]
    data = toy.write_csv(tmp_path / "new.csv", rows)
    tuned = rnn_nlp.finetune("sentiment", data, model=toy_classifier, out=tmp_path / "out")
    assert tuned.labels == ["neg", "pos", "MIXED"]
    assert tuned.evaluate(toy.opinions(100, seed=2, mixed=1))["accuracy"] > 0.95
    before = rnn_nlp.load(toy_classifier).evaluate(OLD)["accuracy"]
    assert tuned.evaluate(OLD)["accuracy"] > before - 0.03


def test_a_new_label_that_fills_the_file_does_not_claim_all_text_like_it(tmp_path, capsys):
    data = toy.write_csv(tmp_path / "new.csv", toy.opinions(200, seed=1, mixed=1))
    tuned = rnn_nlp.finetune("sentiment", data, out=tmp_path / "out", epochs=10)
    results = tuned.classify([text for text, _ in OLD])
    assert np.mean([result.label == "mixed" for result in results]) < 0.03
    assert "held back" in capsys.readouterr().err
    assert tuned.evaluate(toy.opinions(100, seed=2, mixed=1))["accuracy"] > 0.9


def test_new_labels_get_what_room_the_old_rows_leave():
    rehearsed, none = np.random.default_rng(0).normal(-1, 1, 20_000), np.zeros(0)
    offset = new_label_offset(none, rehearsed, most=1)
    assert offset == pytest.approx(1 - stats.norm.isf(0.0075), abs=0.05)
    assert new_label_offset(np.full(3, -9), rehearsed - 9, most=1) == 1
    # The user's rows lie closer to the new label than the rehearsed ones.
    assert new_label_offset(np.zeros(20), rehearsed, most=1) == pytest.approx(
        offset - 0.8, abs=0.02
    )
    # A rise needs enough rows, and some of the user's among them.
    assert new_label_offset(none, rehearsed - 9, most=1) == 0
    assert new_label_offset(np.full(3, -9), none, most=1) == 0


def test_other_labels_replace_the_head_and_a_rare_one_is_learned(tmp_path, capsys):
    rows = [
        (f"my {noun} {verb} the invoice", "billing") for noun in toy.NOUNS for verb in toy.VERBS
    ] * 4
    rows += [(f"{noun} 密码 lost my login", "账户") for noun in list(toy.NOUNS)[:6]]
    valid = [("the goat lost the login 密码", "账户"), (rows[0][0], "billing"), ("bye", "other")]
    files = [toy.write_csv(tmp_path / f"{at}.csv", part) for at, part in enumerate((rows, valid))]
    tuned = rnn_nlp.finetune("sentiment", files[0], valid=files[1], out=tmp_path / "out")
    messages = capsys.readouterr().err
    assert tuned.labels == ["billing", "账户"]
    assert "head replaced" in messages
    assert "only the validation data has 'other'" in messages
    assert tuned.manifest.scores["new_after"]["accuracy"] == pytest.approx(2 / 3, abs=1e-3)


def test_one_label_alone_is_refused(toy_classifier, tmp_path):
    data = toy.write_csv(tmp_path / "one.csv", [("good", "pos"), ("fine", "POS")])
    with pytest.raises(InputError, match="every row has the label 'pos'"):
        rnn_nlp.train("sentiment", data, out=tmp_path / "out")
    data = toy.write_csv(tmp_path / "one.csv", [("so so", "mixed")])
    with pytest.raises(InputError, match="--old"):
        rnn_nlp.finetune("sentiment", data, model=toy_classifier, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_n_grams_tell_word_order_and_add_up():
    texts = ["dog bites man", "man bites dog"] * 20
    targets = np.tile(np.eye(2, dtype="float32"), (20, 1))
    first = fit_ngrams(texts, targets, np.ones(40))
    second = fit_ngrams(["cat naps", "owl hunts"] * 20, targets, np.ones(40))
    found = Ngrams.summed([first, second], [1, 2]).evidence(
        ["a dog bites man", "man bites dog now", "cat naps", "owl", "zebra"]
    )
    assert np.sign(found[:, 0] - found[:, 1]).tolist() == [1, -1, 1, -1, 0]


def test_calibration_finds_the_factors_that_made_the_labels():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (2, 20_000, 3))
    targets = rng.multinomial(1, special.softmax(0.3 * logits[0] + 1.5 * logits[1], axis=1))
    assert fit_trust(logits, targets, np.ones(20_000), [1, 1]) == pytest.approx(
        [0.3, 1.5], abs=0.06
    )
