import json
import shutil

import pytest

import rnn_nlp
from rnn_nlp import InputError, api
from rnn_nlp.runtime.folder import FORMAT_VERSION, READY_MODELS, ModelFolder
from tests import toy

GOLDEN = toy.ROOT / "tests" / "golden"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(GOLDEN / "translate_v1", tmp_path / "model")


def test_every_task_has_a_golden_folder_in_the_current_format():
    assert all((GOLDEN / f"{task}_v{FORMAT_VERSION}").is_dir() for task in api.TASKS)


def test_a_stored_model_predicts_exports_and_is_fine_tuned(folder, tmp_path):
    expected = ["Miru gamal vofa okat."]
    assert rnn_nlp.load(folder).translate(["The old cat sees the dog."]) == expected
    data = toy.write_pairs(tmp_path / "new.tsv", toy.pairs(60, seed=4))
    tuned = rnn_nlp.finetune(
        "translate", data, model=folder, out=tmp_path / "out", epochs=1, rehearsal=0
    )
    assert tuned.translate(["The old cat sees the dog."]) == expected


def test_a_stored_language_model_predicts_and_is_fine_tuned(tmp_path):
    (tmp_path / "new.txt").write_text(toy.verse(60, seed=4))
    options = {"model": GOLDEN / "lm_v1", "out": tmp_path / "out", "epochs": 1}
    for model in (
        rnn_nlp.load(GOLDEN / "lm_v1"),
        rnn_nlp.finetune("lm", tmp_path / "new.txt", **options),
    ):
        assert (
            model.generate("The cat sees a red", temperature=0, stop="\n")
            == "The cat sees a red star,"
        )


def test_the_stored_models_of_the_other_tasks_predict():
    keyboard, classifier, tagger = (
        rnn_nlp.load(GOLDEN / f"{task}_v1") for task in ("keyboard", "sentiment", "tag")
    )
    assert keyboard.suggest("The old cat fo")[0].text == "follows"
    assert [
        one.label for one in classifier.classify(["the cat is lovely", "the cat is awful"])
    ] == ["pos", "neg"]
    assert tagger.tag(["Zelda went to Wyvel."])[0].tags == ["B-PER", "O", "O", "B-LOC", "O"]


@pytest.mark.parametrize(
    ("task", "name"),
    [
        *(("keyboard", name) for name in ("vocabulary.txt", "lexicon.json.gz")),
        *(("sentiment", name) for name in ("tokenizer.model", "ngrams.bin")),
        *(("tag", name) for name in ("features.txt", "transitions.json", "splitter.json.gz")),
    ],
)
def test_a_damaged_file_with_a_matching_hash_is_refused(task, name, tmp_path):
    model = ModelFolder.open(GOLDEN / f"{task}_v1")
    ModelFolder(model.manifest, model.read_all() | {name: b"[[1, 2]]\xff"}).write(tmp_path)
    with pytest.raises(InputError, match=f"{name} is damaged"):
        rnn_nlp.load(tmp_path)


def test_a_stored_checkpoint_resumes(tmp_path, capsys):
    run = shutil.copytree(GOLDEN / "translate_checkpoint_v1", tmp_path / "run")
    data = toy.write_pairs(tmp_path / "pairs.tsv", toy.pairs(200, seed=0))
    model = rnn_nlp.train("translate", data, out=run, epochs=2, width=8, resume=True)
    assert "Resuming at 5" in capsys.readouterr().err
    assert model.manifest.training["epochs"] == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": FORMAT_VERSION + 1, "files": 3}, "newer format"),
        ({"task": "dance"}, "no task"),
        ({"files": {"../secret": "00"}}, "manifest is damaged"),
        ({"files": {}}, "missing"),
        ({"settings": {"width": -1}}, "settings are damaged"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, change, message):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        rnn_nlp.load(folder)


@pytest.mark.parametrize("name", ["manifest.json", "model.tflite", "tokenizer.model"])
def test_a_truncated_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match="Copy"):
        rnn_nlp.load(folder).translate(["The cat."])


def test_a_model_of_another_task_is_refused(folder):
    with pytest.raises(InputError, match="for translate, not lm"):
        ModelFolder.open(folder, "lm")


def test_the_ready_models_are_whole_credited_and_small():
    models = [ModelFolder.open(path.name) for path in READY_MODELS.iterdir() if path.is_dir()]
    assert models
    assert all(model.manifest.credits and "README.md" in model for model in models)
    assert sum(len(content) for model in models for content in model.read_all().values()) < 60e6
