import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import accuracy_score, f1_score

import rnn_nlp
from apps.sentiment import app  # noqa: F401 (for `call`)
from rnn_nlp.runtime.folder import READY_MODELS
from rnn_nlp.tasks.sentiment.reference import Model as Reference
from tests import toy


@pytest.fixture(scope="module")
def ready():
    return rnn_nlp.load("sentiment_en")


def shares(result):
    return list(result.probabilities.values())


def test_the_ready_model_labels_plain_cases_and_negation(ready):
    expected = {
        "The soup was delicious and the waiter was kind.": "positive",
        "This charger is useless, and support was rude.": "negative",
        "The meeting is on Tuesday in room four.": "neutral",
        "The pasta was not good.": "negative",
        "Honestly, not bad at all.": "positive",
    }
    assert [one.label for one in ready.classify(expected)] == list(expected.values())


def test_a_text_scores_the_same_in_any_company_and_spelling(ready):
    [alone] = ready.classify(["nice lamp, isn't it café"])
    others = ["awful " * 300, *(text for text, _ in toy.opinions(200, seed=1))]
    for text in (
        "nice lamp, isn't it café\n",
        "Nice\xa0lamp , is n't it cafe\u0301",
        "nice lamp, isn’t it café",
    ):
        assert_allclose(shares(ready.classify([text, *others])[0]), shares(alone), atol=1e-4)


def test_a_long_text_is_read_to_its_end_as_the_reference_reads_it(ready):
    reference = Reference(READY_MODELS / "sentiment_en")
    filler = "The box has a lid and four sides. " * 300
    texts = [
        filler + end * 3 for end in ("I love it, it is wonderful! ", "I hate it, it is awful! ")
    ]
    good, bad = ready.classify(texts, labels=["negative", "POSITIVE"])
    assert (good.label, bad.label) == ("positive", "negative")
    for text in (texts[0], "Lovely", "不错 not bad"):
        expected = reference.run(text)["probabilities"]
        assert_allclose(shares(ready.classify([text])[0]), expected, atol=0.006)


def test_the_explanation_names_the_word_that_decided(ready, call):
    text = "🎉 " + "The box has a lid. " * 20 + "The zipper is terrible."
    first = ready.classify([text], explain=True, labels=["negative", "positive"])[0].explanation[0]
    assert (first.text, text[first.start : first.end]) == ("terrible", "terrible")
    assert call("What a lovely lamp", "--explain")[1].split("\t")[2].startswith("lovely +")


def test_lines_keep_their_order_and_a_blank_has_no_label():
    result = toy.app("sentiment", "--json", stdin="lovely\n\nawful\n")
    labels = [json.loads(line)["label"] for line in result.stdout.splitlines()]
    assert (labels, result.stderr) == (["positive", None, "negative"], "")


def test_a_table_comes_back_whole_with_no_live_formula(call, tmp_path):
    texts = ["=2+3", "@all", "-ish", "+1", "", "great; truly\ngreat"]
    rows = [
        ("Spring survey",),
        ("id", "Review", "Change"),
        *((n, t, -n) for n, t in enumerate(texts, 1)),
        (),
    ]
    toy.write_csv(tmp_path / "in.csv", rows, header=None, delimiter=";")
    status, out, _ = call("--input", tmp_path / "in.csv")
    title, header, *body = csv.reader(io.StringIO(out), delimiter=";")
    assert (status, title, len(body)) == (0, ["Spring survey"], 7)
    assert header[:5] == ["id", "Review", "Change", "predicted_label", "confidence"]
    assert [row[1] for row in body[:6]] == ["'=2+3", "'@all", "'-ish", "'+1", *texts[4:]]
    assert [row[2] for row in body[:6]] == ["-1", "-2", "-3", "-4", "-5", "-6"]
    assert (body[4][3:], body[5][3]) == ([""] * 5, "positive")
    call("--input", tmp_path / "in.csv", "--output", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text().splitlines()
    assert [json.loads(line).get("Review") for line in lines] == [*texts, None]
    call("=2+3", "--output", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=2+3", "s")


def test_a_workbook_and_json_lines_keep_their_types(call, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("price", "text"), (2.5, "awful"), (), (4, "lovely")]:
        workbook.active.append(row)
    workbook.create_sheet("notes")["A1"] = "kept"
    workbook.save(tmp_path / "in.xlsx")
    call("--input", tmp_path / "in.xlsx", "--output", tmp_path / "out.xlsx")
    written = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [row[:3] for row in written.active.values] == [
        ("price", "text", "predicted_label"),
        (2.5, "awful", "negative"),
        (None, None, None),
        (4, "lovely", "positive"),
    ]
    assert written["notes"]["A1"].value == "kept"
    record = {"Text": "lovely", "meta": {"stars": 5}, "predicted_label": 1}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    found = json.loads(call("--input", tmp_path / "in.jsonl")[1])
    assert found.items() >= (record | {"predicted_label_new": "positive"}).items()


def test_a_formula_without_a_title_or_a_value_is_not_written_over(call, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("text",), ("awful", "=1+1")]:
        workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    call("--input", tmp_path / "in.xlsx", "--output", tmp_path / "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert row[:3] == ("awful", "=1+1", "negative")


def test_evaluate_agrees_with_scikit_learn(ready, call, tmp_path):
    rng, texts = np.random.default_rng(0), [text for text, _ in toy.opinions(80, seed=2)]
    right = rng.choice(["Negative", "positive", "怒り"], len(texts)).tolist()
    toy.write_csv(tmp_path / "test.csv", list(zip(texts, right, strict=True)))
    _, out, err = call("evaluate", tmp_path / "test.csv", "--json", "--plot", tmp_path / "c.png")
    report, results = json.loads(out), ready.classify(texts)
    right, found = [label.lower() for label in right], [one.label for one in results]
    assert report["accuracy"] == pytest.approx(accuracy_score(right, found), abs=1e-4)
    assert report["macro_f1"] == pytest.approx(f1_score(right, found, average="macro"), abs=1e-4)
    assert sum(report["confusion"]["怒り"].values()) == right.count("怒り")
    worst = max(
        one.confidence for one, label in zip(results, right, strict=True) if one.label != label
    )
    assert report["mistakes"][0]["confidence"] == round(worst, 4)
    assert "no label '怒り'" in err
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
