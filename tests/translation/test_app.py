"""`python -m apps.translate`, as users call it."""

import json
import subprocess
import sys

import pytest
import sacrebleu
from matplotlib import image

from apps.translate import app  # noqa: F401 (for the `call` fixture)
from tests import toy


def test_one_sentence_prints_german_and_nothing_else():
    result = toy.app("translate", "Where is the station?")
    assert (result.returncode, result.stdout, result.stderr) == (0, "Wo ist der Bahnhof?\n", "")


def test_prediction_imports_neither_keras_nor_tensorflow():
    script = (
        "import sys; from apps.translate import app; app(['Hi.']);"
        "sys.exit(sorted({'keras', 'tensorflow', 'matplotlib'} & set(sys.modules)) or None)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=toy.ROOT, check=False).returncode == 0


def test_standard_input_gives_a_line_for_each_line_in_any_locale():
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = toy.app("translate", stdin="\ufeffThe door.\r\n\n \nBye.", env=env)
    first, *blanks, last = result.stdout.splitlines()
    assert (first, blanks, bool(last)) == ("Die Tür.", ["", " "], True)


def test_a_program_gets_each_answer_before_it_sends_the_next_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        toy.command("translate"), cwd=toy.ROOT, encoding="utf-8", **pipes
    ) as process:
        print("Good morning.", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("Guten Morgen")
        # Closing the other pipe, as `head` does, ends it quietly.
        process.stdout.close()
        print("Good night.", file=process.stdin, flush=True)
        assert (process.wait(60), process.stderr.read()) == (0, "")


def test_files_glossary_and_json(call, tmp_path):
    (tmp_path / "in.txt").write_text("The tray is empty.\n\n", encoding="utf-16")
    (tmp_path / "terms.csv").write_text("English;German\ntray;Ablage\n", encoding="utf-16")
    files = ["--input", tmp_path / "in.txt", "--output", tmp_path / "out", "--encoding", "utf-16"]
    assert call(*files, "--glossary", tmp_path / "terms.csv", "--json", "--n-best", 2) == (
        0,
        "",
        "",
    )
    first, blank = map(json.loads, (tmp_path / "out").read_text(encoding="utf-8").splitlines())
    assert first["source"] == "The tray is empty."
    assert first["n_best"][0] == {"text": first["text"], "score": first["score"]}
    assert ["Ablage" in one["text"] for one in first["n_best"]] == [True, True]
    assert blank["text"] == ""


def test_text_after_two_dashes_is_never_a_verb(call):
    status, out, _ = call("--json", "--", "train", "--help")
    assert (status, [json.loads(line)["source"] for line in out.splitlines()]) == (
        0,
        ["train", "--help"],
    )


def test_a_failed_run_leaves_input_and_earlier_output_alone(call, tmp_path):
    text, out = tmp_path / "text.txt", tmp_path / "out.txt"
    text.write_bytes("crème\n".encode("cp1252"))
    out.write_text("earlier")
    assert "destroy" in call("--input", text, "--output", text)[2]
    assert "--encoding" in call("--input", text, "--output", out)[2]
    assert (text.read_text("cp1252"), out.read_text(), len(list(tmp_path.iterdir()))) == (
        "crème\n",
        "earlier",
        2,
    )


def test_attention_is_drawn(call, tmp_path):
    status, out, _ = call("It costs $5 or $6.", "--attention", tmp_path / "a.png")
    assert (status, "5" in out) == (0, True)
    assert image.imread(tmp_path / "a.png").std() > 0.05


def test_evaluate_agrees_with_sacrebleu(call, tmp_path):
    sources = ["The old man is reading a book in the garden.", "We will leave early tomorrow."]
    references = ["Der alte Mann liest im Garten ein Buch.", "Wir brechen morgen früh auf."]
    (tmp_path / "a.en").write_text("\n".join(sources))
    (tmp_path / "a.de").write_text("\n".join(references), encoding="utf-8")
    report = json.loads(
        call("evaluate", tmp_path / "a.en", "--target", tmp_path / "a.de", "--json")[1]
    )
    outputs = call(*sources)[1].splitlines()
    assert report["bleu"] == pytest.approx(
        sacrebleu.corpus_bleu(outputs, [references]).score, abs=0.01
    )
    assert report["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(outputs, [references]).score, abs=0.01
    )


def test_check_counts_what_was_skipped(call, tmp_path):
    (tmp_path / "a.csv").write_text("en,de\nyes,ja\nno,\n\n")
    report = json.loads(call("check", tmp_path / "a.csv", "--json")[1])
    assert (report["examples"], report["skipped"]) == (1, {"blank": 1, "one side blank": 1})
    assert "from column 'en' to column 'de'" in call("check", tmp_path)[1]


def test_info_shows_scores_data_and_licence(call):
    info = json.loads(call("info", "--json")[1])
    assert info["licence"] in call("info")[1]
    assert "Tatoeba" in info["credits"][0]["name"]
    assert info["files"]["model.tflite"] < 1.3 * info["training"]["parameters"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Hi", "--model", "nowhere"], "translate_en_de"),
        (["Hi", "--beam-size", "many"], "--beam-size"),
        (["Hi", "--n-best", "0"], "from 1 to"),
        (["--input", "nowhere.txt"], "nowhere.txt"),
        (["train", "nowhere.tsv"], "--out"),
        (["evaluate", "nowhere.tsv"], "no such file"),
    ],
)
def test_a_mistake_exits_2_with_one_line(call, arguments, message):
    status, out, error = call(*arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize("verb", ["predict", "train", "finetune", "evaluate", "check", "info"])
def test_help_shows_an_example(call, verb):
    assert "Example: python -m apps.translate" in call(verb, "--help")[1]
