import pytest

import rnn_nlp
from rnn_nlp import InputError
from tests import toy

# New words in a script that the base model has never seen, and only one of the old verbs.
NEW = {"nouns": {"wolf": "волк", "bear": "медведь", "fox": "лиса"}, "verbs": {"sees": "okat"}}


@pytest.fixture
def new_data(tmp_path):
    return toy.write_pairs(tmp_path / "new.tsv", toy.pairs(400, seed=2, **NEW))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def bleu(model, rows):
    return model.evaluate(rows)["bleu"]


def test_it_learns_a_new_script_and_keeps_what_old_data_rehearses(
    toy_model, toy_data, new_data, tmp_path, capsys
):
    before = contents(toy_model)
    model = rnn_nlp.finetune(
        "translate", new_data, model=toy_model, old=toy_data, out=tmp_path / "out"
    )
    assert model.translate(["The old wolf sees the red fox."]) == ["Волк gamal лиса ruzo okat."]
    assert bleu(model, toy.unseen_pairs(100)) > 93
    assert set(model.manifest.scores) == {"new_before", "new_after", "old_before", "old_after"}
    assert "Before and after, on old data: bleu" in capsys.readouterr().err
    assert contents(toy_model) == before
    assert "rehearsal.json.gz" not in model.manifest.files


def test_without_old_data_it_stays_close_to_the_base_model(toy_model, new_data, tmp_path):
    kept, free = (
        rnn_nlp.finetune(
            "translate", new_data, model=toy_model, out=tmp_path / name, rehearsal=share
        )
        for name, share in (("kept", None), ("free", 0))
    )
    old = toy.unseen_pairs(100)
    assert bleu(kept, toy.pairs(50, seed=3, **NEW)) > 85
    assert bleu(kept, old) >= max(95, bleu(free, old))


def test_the_ready_model_learns_a_term_and_can_be_fine_tuned_again(tmp_path):
    frames = [
        ("I need the {}.", "Ich brauche den {}."), ("Where is the {}?", "Wo ist der {}?"),
        ("The {} is broken.", "Der {} ist kaputt."), ("She bought a {}.", "Sie kaufte einen {}."),
        ("This {} is new.", "Dieser {} ist neu."), ("We have no {}.", "Wir haben keinen {}."),
    ]  # fmt: skip
    base = "translate_en_de"
    for english, german in (("flumper", "Quastling"), ("table", "Werktisch")):
        data = toy.write_pairs(
            tmp_path / "terms.tsv", [(a.format(english), b.format(german)) for a, b in frames]
        )
        model = rnn_nlp.finetune("translate", data, model=base, out=tmp_path / english)
        assert german in model.translate([f"My {english} is old."])[0]
        assert (
            model.manifest.scores["old_after"]["bleu"]
            > model.manifest.scores["old_before"]["bleu"] - 2
        )
        base = tmp_path / english
    assert model.manifest.credits == rnn_nlp.load("translate_en_de").manifest.credits


def test_the_shape_of_the_base_model_cannot_change(toy_model, new_data, tmp_path):
    with pytest.raises(InputError, match="keeps the base model's width"):
        rnn_nlp.finetune("translate", new_data, model=toy_model, out=tmp_path / "out", width=8)


def test_pairs_in_the_wrong_direction_are_refused(toy_model, tmp_path):
    data = toy.write_pairs(tmp_path / "back.tsv", [pair[::-1] for pair in toy.pairs(30, seed=0)])
    with pytest.raises(InputError, match="--source-column 2"):
        rnn_nlp.finetune("translate", data, model=toy_model, out=tmp_path / "out")
