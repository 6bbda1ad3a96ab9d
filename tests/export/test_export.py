import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from keras import ops
from numpy.testing import assert_allclose, assert_array_equal

import rnn_nlp
from rnn_nlp import api
from rnn_nlp.data.tokenizer import END, START
from rnn_nlp.export import flatbuffer
from rnn_nlp.export import model as exporting
from rnn_nlp.export.convert import convert
from rnn_nlp.runtime.encoder import encode
from rnn_nlp.runtime.folder import ModelFolder
from rnn_nlp.runtime.graph import Session
from rnn_nlp.tasks.translation.recipe import RECIPE
from rnn_nlp.tasks.translation.reference import Model as Reference
from tests import toy


@pytest.fixture(scope="module")
def exports(toy_model, tmp_path_factory):
    """Each quantization's folder and report. The model that they came from is gone."""
    root = tmp_path_factory.mktemp("exports")
    run = shutil.copytree(toy_model, root / "run")
    data = toy.write_pairs(root / "test.tsv", toy.unseen_pairs(40))
    reports = {
        q: rnn_nlp.export_model(run, root / q, quantize=q, data=data) for q in ("none", "float16")
    }
    result = toy.app("export", "--model", run, "--out", root / "int8", "--data", data, "--json")
    assert result.stderr == ""
    reports["int8"] = json.loads(result.stdout)
    shutil.rmtree(run)
    return {q: ((root / q).rename(root / f"moved_{q}"), report) for q, report in reports.items()}


@pytest.fixture(params=["none", "float16", "int8"])
def folder(exports, request):
    return exports[request.param][0]


def test_the_reference_loop_runs_on_litert_and_sentencepiece_alone(folder, tmp_path):
    for module in ("tensorflow", "keras", "rnn_nlp"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('not installed')")

    def reference(*arguments):
        command = [sys.executable, folder / "reference.py", *arguments]
        return subprocess.run(
            command, env={"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True, check=True
        ).stdout

    assert reference("The old cat sees the dog.") == "Miru gamal vofa okat.\n"
    assert reference() == "The test vectors match.\n"


def test_the_folder_has_builtin_operators_a_guide_and_no_absolute_path(folder):
    assert not {"CUSTOM", "WHILE"} & flatbuffer.operators((folder / "model.tflite").read_bytes())
    assert not any(
        str(folder.parents[1]).encode() in path.read_bytes() for path in folder.iterdir()
    )
    guide = (folder / "README.md").read_text()
    for name, runner in Reference(folder).call.items():
        section = guide.split(f"### `{name}`")[1].split("###")[0]
        assert all(f"| in | `{key}` |" in section for key in runner.get_input_details())
        assert all(f"| out | `{key}` |" in section for key in runner.get_output_details())


def test_the_predictor_agrees_with_the_reference_loop_on_many_rows_at_once(folder):
    sources = [source for source, _ in toy.unseen_pairs(80) if not any(map(str.isdigit, source))]
    reference = Reference(folder)
    assert len(sources) > 32
    assert rnn_nlp.load(folder).translate(sources, beam_size=1) == [
        reference.run(s)["output"] for s in sources
    ]


def test_the_graph_keeps_no_state_of_its_own(folder):
    reference = Reference(folder)
    first, _, again = (
        reference.encode(ids)[None] for ids in ([300, 301, END], [290] * 9, [300, 301, END])
    )
    assert_array_equal(first, again)


@pytest.mark.parametrize("length", [1, 7, 300])
def test_float_steps_equal_the_keras_network_on_whole_sequences(exports, length):
    folder, _ = exports["none"]
    reference, network = Reference(folder), RECIPE.network(ModelFolder.open(folder))
    network.assign_weights(safetensors.numpy.load_file(folder / "weights.safetensors"))
    source, target = np.random.default_rng(0).integers(
        START, network.embedding.vocab, (2, 1, length), "int32"
    )
    expected = ops.softmax(network.embedding(network.outputs(source, target), reverse=True))[0]
    context = {"memory": reference.encode(source[0])[None], "mask": np.ones((1, length), "float32")}
    result = {"state": reference.zero_state("decode")}
    for token, probabilities in zip(target.T, expected, strict=True):
        result = reference.call["decode"](token=token, state=result["state"], **context)
        assert_allclose(result["probabilities"][0], probabilities, atol=1e-4)


def test_quantizing_shrinks_the_file_and_the_report_says_what_it_costs(exports):
    sizes = [(exports[q][0] / "model.tflite").stat().st_size for q in ("int8", "float16", "none")]
    report = exports["int8"][1]
    assert sizes[0] < sizes[1] < 0.65 * sizes[2]
    assert (report["bytes"], report["float32_bytes"]) == (sizes[0], sizes[2])
    assert report["scores"]["bleu"] == pytest.approx(report["float32_scores"]["bleu"], abs=1)
    assert report["signatures"]["decode"]["same_choice"] > 0.98
    assert 1e-4 < report["signatures"]["decode"]["error"] < 0.1


def test_the_tied_table_is_stored_once(exports):
    folder, _ = exports["none"]
    table = safetensors.numpy.load_file(folder / "weights.safetensors")["embedding/table"]
    assert (folder / "model.tflite").read_bytes().count(table[-1].tobytes()) == 1


def test_a_file_that_disagrees_with_keras_is_not_written(toy_model, tmp_path, monkeypatch):
    convert = exporting.convert
    bias = safetensors.numpy.load_file(toy_model / "weights.safetensors")["embedding/bias"]
    monkeypatch.setattr(
        exporting, "convert", lambda *a: convert(*a).replace(bias.tobytes(), bias[::-1].tobytes())
    )
    with pytest.raises(RuntimeError, match="disagrees with Keras"):
        rnn_nlp.export_model(toy_model, tmp_path / "out", quantize="none")
    assert not (tmp_path / "out").exists()


def test_float16_is_chosen_where_int8_would_cost_quality(toy_model, monkeypatch):
    monkeypatch.setattr(exporting, "_MOST_PROBABILITY_MOVED", 1e-9)
    model = exporting.with_best_graph(RECIPE, ModelFolder.open(toy_model), toy.unseen_pairs(5))
    assert model.manifest.quantization == "float16"


@pytest.mark.parametrize(
    ("task", "text", "output"),
    [
        ("sentiment", "the cat is lovely", "pos"),
        ("tag", "Zelda went to Wyvel .", "B-PER O O B-LOC O"),
        ("keyboard", "The old cat fo", "follows"),
    ],
)
def test_the_other_tasks_export_to_a_folder_that_stands_alone(task, text, output, tmp_path):
    golden = toy.ROOT / "tests" / "golden" / f"{task}_v1"
    report = rnn_nlp.export_model(golden, tmp_path / "out", quantize="none")
    assert all(found["error"] < 1e-4 for found in report["signatures"].values())
    operators = flatbuffer.operators((tmp_path / "out" / "model.tflite").read_bytes())
    assert not {"CUSTOM", "WHILE"} & operators
    for module in ("tensorflow", "keras", "rnn_nlp"):
        (tmp_path / f"{module}.py").write_text("raise ImportError('not installed')")
    for arguments, expected in (([text], output), ([], "The test vectors match.")):
        command = [sys.executable, tmp_path / "out" / "reference.py", *arguments]
        found = subprocess.check_output(command, env={"PYTHONPATH": str(tmp_path)}, text=True)
        assert found.strip() == expected


@pytest.mark.parametrize(("task", "slots"), [("sentiment", ()), ("tag", (9,))])
def test_the_encoders_steps_equal_keras_on_whole_sequences(task, slots):
    model = ModelFolder.open(toy.ROOT / "tests" / "golden" / f"{task}_v1")
    network = api.recipe_for(task).network(model)
    network.assign_weights(model.weights())
    session, rng = Session(convert(network.signatures(), "none")), np.random.default_rng(0)
    for length in (1, 7, 300):
        tokens = rng.integers(1, model.manifest.settings["vocab"], (length, 16, *slots), np.int32)
        vectors = session("embed", tokens=tokens.reshape(-1, *slots))["vectors"]
        found = encode(session, 1, vectors.reshape(length, 16, -1), np.full(16, length))
        if task == "tag":
            expected = ops.swapaxes(network.scores(ops.array(tokens.swapaxes(0, 1))), 0, 1)
        else:
            found = session("classify", highest=found.max(0), mean=found.mean(0))["logits"]
            expected = network.logits(ops.array(tokens.T[:, None]))
        assert_allclose(found, expected, atol=1e-4)
