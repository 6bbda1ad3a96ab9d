"""What must hold for all five tasks alike."""

import csv
import gzip
import importlib
import json
import shutil
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import msgspec
import openpyxl
import pytest

import rnn_nlp
from rnn_nlp import InputError, api
from rnn_nlp.cli.command import run
from rnn_nlp.runtime import folder as folders
from rnn_nlp.runtime.folder import ModelFolder
from tests import toy

PREDICT = {
    "translate": lambda model, text: unicodedata.normalize("NFC", model.translate([text])[0]),
    "lm": lambda model, text: model.generate(text, max_tokens=8, temperature=0)[len(text) :],
    # Its network has learned curly quotes as tokens of their own, so the runners-up may differ.
    "keyboard": lambda model, text: model.suggest(text + " ")[0].text,
    "sentiment": lambda model, text: model.classify([text]),
    "tag": lambda model, text: model.tag([text])[0].tags,
}
pytestmark = pytest.mark.parametrize("task", api.TASKS)


@pytest.fixture
def call(task, capsys):
    def call(*arguments):
        status = run(importlib.import_module(f"apps.{task}").app, list(map(str, arguments)))
        return status, *capsys.readouterr()

    return call


def ready(task):
    return rnn_nlp.load(api.recipe_for(task).predictor.ready_model)


def test_typography_does_not_change_a_prediction(task):
    plain = "Zoë said \"I don't like the café in Oslo\" and didn't want to"
    curly = plain.replace("'", "’").replace('"I', "“I").replace('"', "”")
    model, forms = ready(task), (unicodedata.normalize("NFD", plain), plain.replace(" ", "\xa0"))
    expected = PREDICT[task](model, plain)
    assert [PREDICT[task](model, text) for text in (curly, *forms)] == [expected] * 3


def test_threads_share_one_model(task):
    model, texts = ready(task), [source for source, _ in toy.pairs(60, seed=0)]
    with ThreadPoolExecutor(6) as threads:
        found = list(threads.map(lambda text: PREDICT[task](model, text), texts))
    assert found == [PREDICT[task](model, text) for text in texts]


def test_every_way_to_save_a_text_gives_one_result_for_each_line(task, call, tmp_path):
    lines, flags = ["The crème is good", "", "Visit Oslo"], ["--seed", 1] * (task == "lm")
    expected = call("--json", *flags, *lines)[1]
    assert len(list(map(json.loads, expected.splitlines()))) == 3
    for name, content, encoding in [
        ("a.txt", "\r\n".join(lines).encode("utf-8-sig"), []),
        ("a.txt.gz", gzip.compress("\r".join(lines).encode()), []),
        ("b.txt", "\n".join(lines).encode("utf-16"), ["--encoding", "utf-16"]),
        ("c.txt", "\n".join(lines).encode("cp1252"), ["--encoding", "cp1252"]),
    ]:
        (path := tmp_path / name).write_bytes(content)
        assert call("--json", *flags, "--input", path, *encoding)[1] == expected
        if encoding:
            status, out, message = call("--input", path)
            assert (status, out, "--encoding" in message) == (2, "", True)
    workbook = openpyxl.Workbook()
    for line in ["Text", *lines]:
        workbook.active.append([line])
    workbook.save(tmp_path / "a.xlsx")
    call("--json", *flags, "--input", tmp_path / "a.xlsx", "--output", tmp_path / "out.gz")
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == expected


def test_no_text_becomes_a_formula(task, call, tmp_path):
    texts = ["=2+3", "@all", "+1"]
    for name in ("out.csv", "out.xlsx"):
        assert call("--output", tmp_path / name, *texts)[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) >= 3
    assert not [cell for row in rows for cell in row if cell.startswith(("=", "@"))]
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_a_reader_that_leaves_early_causes_no_noise(task, tmp_path):
    (path := tmp_path / "a.txt").write_text("The cat sees the dog.\n" * 30_000)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(toy.command(task, "--input", path), cwd=toy.ROOT, **pipes) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_folder_whose_parts_do_not_belong_together_is_refused(task, tmp_path):
    model = ModelFolder.open(toy.ROOT / f"tests/golden/{task}_v1")
    other = ModelFolder.open(toy.ROOT / f"tests/golden/{'tag' if task == 'lm' else 'lm'}_v1")
    files = model.read_all() | {"model.tflite": other.read("model.tflite")}
    ModelFolder(model.manifest, files).write(tmp_path / "mixed")
    with pytest.raises(InputError, match="does not fit"):
        PREDICT[task](rnn_nlp.load(tmp_path / "mixed"), "The cat sees the dog.")

    settings = model.manifest.settings | {"width": 4096, "layers": 16}
    huge = msgspec.structs.replace(model.manifest, settings=settings)
    ModelFolder(huge, model.read_all()).write(tmp_path / "huge")
    with pytest.raises(InputError, match="does not fit"):
        rnn_nlp.export_model(tmp_path / "huge", tmp_path / "out")


def test_a_full_disk_leaves_an_earlier_model_whole(task, tmp_path, monkeypatch):
    folder = shutil.copytree(toy.ROOT / f"tests/golden/{task}_v1", tmp_path / "model")
    model, room = ModelFolder.open(folder), iter(range(2))
    before = {path.name: path.read_bytes() for path in folder.iterdir()}

    def sync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(folders.os, "fsync", sync)
    with pytest.raises(InputError, match="No space"):
        ModelFolder(model.manifest, dict.fromkeys(model.manifest.files, b"new")).write(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
