"""Data sets that are built here, with the features of the real ones."""

import json

import pytest
import tensorflow_datasets as tfds

from rnn_nlp import InputError
from rnn_nlp.data.passages import read_passages
from rnn_nlp.data.tfds import read_records
from tests import toy


def build(data_dir, name, features, supervised, splits):
    class Builder(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        VERSION = tfds.core.Version("1.0.0")
        BUILDER_CONFIGS = (tfds.core.BuilderConfig(name="de-en"),)

        def _info(self):
            return tfds.core.DatasetInfo(
                builder=self, features=features, supervised_keys=supervised
            )

        def _split_generators(self, _):
            return {split: self._generate_examples(rows) for split, rows in splits.items()}

        def _generate_examples(self, rows):
            yield from enumerate(rows)

    Builder.name = name
    Builder(data_dir=data_dir).download_and_prepare()


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tfds")
    rows = [{"en": source, "de": target} for source, target in toy.unseen_pairs(30)]
    splits = {"train": rows[:20], "validation": rows[20:]}
    build(folder, "like_wmt", tfds.features.Translation(("de", "en")), ("de", "en"), splits)
    labelled = {
        "text": tfds.features.Text(),
        "label": tfds.features.ClassLabel(names=["neg", "pos"]),
    }
    rows = [{"text": "crème", "label": "pos"}]
    build(
        folder,
        "like_imdb",
        tfds.features.FeaturesDict(labelled),
        ("text", "label"),
        {"train": rows},
    )
    tokens, tags = toy.trips(1, seed=0)[0]
    lists = {
        "tokens": tfds.features.Sequence(tfds.features.Text()),
        "ner": tfds.features.Sequence(tfds.features.ClassLabel(names=sorted(set(tags)))),
    }
    rows = [{"tokens": tokens, "ner": tags}]
    build(folder, "like_conll", tfds.features.FeaturesDict(lists), None, {"train": rows})
    return folder


def test_a_translation_set_is_evaluated_in_the_chosen_direction(data_dir, toy_model):
    arguments = ["tfds:like_wmt/de-en:validation", "--source-column", "en", "--model", toy_model]
    result = toy.app(
        "translate", "evaluate", *arguments, "--json", env={"TFDS_DATA_DIR": str(data_dir)}
    )
    report = json.loads(result.stdout)
    assert (report["examples"], result.stderr) == (10, "")
    assert report["bleu"] > 80


def test_the_default_is_the_train_split_and_labels_keep_their_names(data_dir, monkeypatch):
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(data_dir))
    assert list(read_records("tfds:like_imdb")) == [{"text": "crème", "label": "pos"}]
    assert list(read_passages(["tfds:like_imdb"], None).examples) == ["crème\n"]
    assert [list(record) for record in read_records("tfds:like_wmt")] == [["de", "en"]] * 20


@pytest.mark.parametrize("name", ["tfds:like_nothing", "tfds:like_wmt:nowhere"])
def test_a_wrong_name_or_split_is_refused(data_dir, monkeypatch, name):
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(data_dir))
    with pytest.raises(InputError, match="TFDS cannot load"):
        list(read_records(name))


@pytest.mark.parametrize(
    ("task", "name", "first"),
    [
        ("sentiment", "like_imdb", ["crème", "pos"]),
        ("keyboard", "like_imdb", ["crème"]),
        ("tag", "like_conll", " ".join(map("{}/{}".format, *toy.trips(1, seed=0)[0]))),
    ],
)
def test_the_other_tasks_read_their_sets(data_dir, task, name, first):
    env = {"TFDS_DATA_DIR": str(data_dir)}
    result = toy.app(task, "check", f"tfds:{name}/de-en", "--json", env=env)
    assert (json.loads(result.stdout)["first"], result.stderr) == ([first], "")
