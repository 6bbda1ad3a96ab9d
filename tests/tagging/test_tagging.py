import json
import random

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report

import rnn_nlp
from apps.tag import app  # noqa: F401 (for `call`)
from rnn_nlp import InputError
from rnn_nlp.data.tag_schemes import spans_of, tags_of
from tests import toy

UNSEEN = toy.trips(150, seed=9)


@pytest.fixture(scope="module")
def ner():
    return rnn_nlp.load("ner_en")


def spans(result):
    return [(span.text, span.label) for span in result.spans]


def test_unseen_words_are_tagged_by_their_neighbours_and_split_as_the_data_was(toy_tagger):
    tagger = rnn_nlp.load(toy_tagger)
    assert tagger.evaluate(UNSEEN)["f1"] > 0.98
    [found] = tagger.tag(["The well-known Zelda Quaid didn't leave Wyvel."])
    assert found.tokens == [
        "The",
        "well-known",
        "Zelda",
        "Quaid",
        "did",
        "n't",
        "leave",
        "Wyvel",
        ".",
    ]
    assert spans(found) == [("Zelda Quaid", "PER"), ("Wyvel", "LOC")]


def test_fine_tuning_adds_a_type_and_keeps_those_that_it_leaves_unmarked(toy_tagger, tmp_path):
    data = toy.write_conll(tmp_path / "new.conll", toy.trips(150, seed=1, dishes=True))
    tuned = rnn_nlp.finetune("tag", data, model=toy_tagger, out=tmp_path / "out")
    [found] = tuned.tag(["Zelda went to Wyvel for plum pie."])
    assert spans(found) == [("Zelda", "PER"), ("Wyvel", "LOC"), ("plum pie", "DISH")]
    assert tuned.evaluate(UNSEEN)["f1"] > rnn_nlp.load(toy_tagger).evaluate(UNSEEN)["f1"] - 0.03


def test_another_kind_of_tags_replaces_the_head(toy_tagger, tmp_path, capsys):
    rows = [
        (t, ["NAME" if tag != "O" else "WORD" for tag in tags]) for t, tags in toy.trips(200, 1)
    ]
    data = toy.write_conll(tmp_path / "new.conll", rows[:150])
    tuned = rnn_nlp.finetune("tag", data, model=toy_tagger, out=tmp_path / "out")
    assert "head replaced" in capsys.readouterr().err
    assert tuned.evaluate(rows[150:])["accuracy"] > 0.98


@pytest.mark.parametrize(
    ("text", "start"), [("🎉🎉 Visit Oslo", 9), ("🎉🎉  Visit\r\nOslo\r\n", 11)]
)
def test_offsets_count_code_points(ner, text, start):
    [span] = ner.tag([text])[0].spans
    assert (span.start, span.end, span.text, span.label) == (start, start + 4, "Oslo", "LOC")
    assert 0.5 < span.confidence <= 1


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["Oslo", "Anna Berg", " ", ". ", "\n\n", "’s"]) | st.text(max_size=4))
)
def test_spans_match_their_text_and_their_tags(ner, parts):
    [found] = ner.tag([text := "".join(parts)])
    assert [text[start:end] for start, end in found.offsets] == found.tokens
    assert all(text[span.start : span.end] == span.text for span in found.spans)
    assert tags_of(spans_of(found.tags), len(found.tokens)) == found.tags
    assert len(found.spans) == len(spans_of(found.tags))


def test_a_text_is_tagged_the_same_in_any_company_and_a_long_one_whole(ner):
    long = ["Anna", "Berg", "lives", "in", "Paris", "with", "a", "cat", "and"] * 556
    alone, beside = ner.tag(["Oslo wins"]), ner.tag([long, "", "Oslo wins", []])
    assert alone == beside[2:3]
    assert (len(beside[0].tags), beside[1].tags, beside[3].tags) == (len(long), [], [])
    assert spans(beside[0]).count(("Anna Berg", "PER")) == 556
    with pytest.raises(InputError, match="list"):
        ner.tag("Oslo wins")


@pytest.mark.parametrize("style", [str, str.lower, str.upper])
def test_the_ready_models_work_in_any_letter_case(ner, style):
    [found] = ner.tag([style("Yesterday Barack Obama flew to New York.")])
    assert spans(found) == [(style("Barack Obama"), "PER"), (style("New York"), "LOC")]
    [found] = rnn_nlp.load("pos_en").tag([style("The dogs don't bark.")])
    assert found.tags == ["DET", "NOUN", "AUX", "PART", "VERB", "PUNCT"]


def test_evaluate_agrees_with_seqeval_in_every_scheme(ner, call, tmp_path):
    rng = random.Random(0)
    rows = [(t, [tag if rng.random() < 0.9 else "I-ORG" for tag in tags]) for t, tags in UNSEEN]
    found = [one.tags for one in ner.tag(tokens for tokens, _ in rows)]
    expected = classification_report([r[1] for r in rows], found, output_dict=True, zero_division=0)
    for written in (rows, [(t, tags_of(spans_of(tags), len(t), ends=True)) for t, tags in rows]):
        report = json.loads(
            call("evaluate", toy.write_conll(tmp_path / "t.conll", written), "--json")[1]
        )
        assert 0 < report["f1"] == round(expected["micro avg"]["f1-score"], 4)
        for label, scores in report["labels"].items():
            assert list(scores.values()) == pytest.approx(list(expected[label].values()), abs=1e-4)
        assert 0 < report["raw_f1"] < 1


def test_plain_tags_are_scored_by_token(call, tmp_path):
    data = toy.write_conll(
        tmp_path / "t.conll", [(["the", "dog", "food", "!"], ["DET", "NOUN", "NOUN", "X"])]
    )
    report = json.loads(call("evaluate", data, "--model", "pos_en", "--json")[1])
    assert (report["accuracy"], report["raw_accuracy"], "f1" in report) == (0.75, 0.75, False)
    assert report["labels"]["NOUN"] == {"precision": 1, "recall": 1, "f1": 1, "support": 2}


def test_text_conll_and_conllu_are_written(call):
    assert call("Visit Oslo\x1b", "")[1] == "Visit [Oslo LOC]\\x1b\n\n"
    assert call("Visit Oslo", "--format", "conll")[1] == "Visit\tO\nOslo\tB-LOC\n\n"
    [sentence] = conllu.parse(call("I don't.", "--format", "conllu", "--model", "pos_en")[1])
    assert sentence.metadata["text"] == "I don't."
    assert [(t["form"], t["upos"], t["misc"]) for t in sentence][1] == (
        "do",
        "AUX",
        {"SpaceAfter": "No"},
    )


def test_json_lines_are_read_as_records(call, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Visit Oslo"}\n\n{"tokens": ["Visit", "Oslo"]}\n')
    assert call("--input", tmp_path / "a.jsonl")[1] == "Visit [Oslo LOC]\n\nVisit [Oslo LOC]\n"
    (tmp_path / "a.jsonl").write_text('{"body": "Visit Oslo"}')
    assert "a.jsonl:1: this record has no text" in call("--input", tmp_path / "a.jsonl")[2]


def test_a_file_keeps_all_that_is_not_predicted(call, tmp_path):
    def row(number, form, upos):
        return f"{number}\t{form}\tlemma\t{upos}\tXP\t_\t0\troot\t_\tNote=1\n"

    def text(first, second):
        lines = [
            row("1-2", "don't", "_"),
            row(1, "do", first),
            row(2, "n't", second),
            row("2.1", "go", "_"),
        ]
        return "# text = don't\n" + "".join(lines) + "\n"

    (tmp_path / "a.conllu").write_text(text("_", "X"))
    assert call("--input", tmp_path / "a.conllu", "--model", "pos_en")[1] == text("AUX", "PART")
    assert "\tNER=O|Note=1\n" in call("--input", tmp_path / "a.conllu")[1]
    (tmp_path / "a.conll").write_text("-DOCSTART- -X- O\n\nVisit VB O\nOslo NNP I-ORG\n")
    assert (
        call("--input", tmp_path / "a.conll")[1]
        == "-DOCSTART- -X- O\n\nVisit VB O\nOslo NNP B-LOC\n"
    )
    assert call("--input", tmp_path / "a.conll", "--model", "pos_en")[1].endswith(
        "NNP I-ORG PROPN\n"
    )
