"""Labelled texts, in the forms that people save them."""

import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp import InputError
from rnn_nlp.data.corpus import hold_out_of_each
from rnn_nlp.data.labelled import read_labelled
from tests import toy

ROWS = [("cheap, sturdy", "pos"), ("it broke", "neg")]
MORE = [(f"{noun} of mine", "ab"[at % 2]) for at, noun in enumerate(toy.NOUNS)]


def read(tmp_path, name, content, text=None, label=None):
    (tmp_path / name).write_bytes(content.encode())
    return read_labelled([str(tmp_path / name)], None, (text, label))


def pairs(corpus):
    return [example[:2] for example in corpus.examples]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text;label\ncheap, sturdy;pos\nit broke;neg"),
        ("a.csv", '\ufeffSpring survey\r\n Text,LABEL\r\n"cheap, sturdy",pos\r\nit broke,neg\r\n'),
        ("a.csv", 'Review export,,\nid,Sentiment,Review\n1,pos,"cheap, sturdy"\n2,neg,it broke'),
        ("a.csv", ',Review text,Mood\n0,"cheap, sturdy",pos\n1,it broke,neg'),
        ("a.tsv", "pos\tcheap, sturdy\nneg\tit broke\n"),
        ("a.txt", "__label__pos cheap, sturdy\nit broke __label__neg\n"),
        ("a.jsonl", "\n".join(json.dumps({"label": b, "text": a}) for a, b in ROWS)),
        ("a.json", json.dumps([{"text": a, "label": b} for a, b in ROWS], indent=2)),
    ],
)
def test_every_form_gives_the_same_rows(tmp_path, name, content):
    assert pairs(read(tmp_path, name, content)) == ROWS


def test_a_workbook_and_a_folder_for_each_label(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("Spring survey",), (), ("Comment", "Category"), *ROWS]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    for text, label in ROWS:
        (tmp_path / "texts" / label).mkdir(parents=True)
        (tmp_path / "texts" / label / "1.txt").write_text(text)
    for name in ("a.xlsx", "texts"):
        assert sorted(pairs(read_labelled([str(tmp_path / name)], None, (None, None)))) == ROWS


@pytest.mark.parametrize("header", ["Kommentar;Stimmung\n", "Customer reviews\nAvis;Note\n", ""])
def test_a_header_in_any_language_is_told_from_a_row(tmp_path, header):
    assert pairs(read(tmp_path, "a.csv", header + "\n".join(map(";".join, MORE)))) == MORE


def test_a_label_that_sounds_like_a_title_is_not_one(tmp_path):
    corpus = read(tmp_path, "a.tsv", "why is that\tquestion\nit is so\tanswer\nand who\tquestion\n")
    assert len(corpus.examples) == 3


def test_skipped_rows_are_counted(tmp_path):
    corpus = read(tmp_path, "a.csv", 'text,label\n\n,\n"late\nagain",neg\nalone,\n,pos\n')
    assert pairs(corpus) == [("late\nagain", "neg")]
    assert corpus.skipped == {"blank": 2, "no label": 1, "no text": 1}


def test_labels_are_kept_as_written_and_merged_by_case_and_spacing(tmp_path):
    labels = ["NA", "None", "01", "1", "Good", "good ", "GOOD", "Good"]
    corpus = read(tmp_path, "a.csv", "text,label\n" + "".join(f"so,{one}\n" for one in labels))
    assert [example.label for example in corpus.examples] == [*labels[:4], *["Good"] * 4]
    assert "Merged 'good ', 'GOOD' into 'Good'" in corpus.summary("texts")


def test_ambiguous_columns_are_listed_and_flags_choose(tmp_path):
    content = "id,Review,Stars,Mood\n" + "".join(
        f"{n},{t},{n % 2 + 4},{m}\n" for n, (t, m) in enumerate(MORE)
    )
    with pytest.raises(InputError, match=r"id, Review, Stars, Mood.*--label-column"):
        read(tmp_path, "a.csv", content)
    assert pairs(read(tmp_path, "a.csv", content, label="mood")) == MORE


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "id,text,label\n1,,pos\n2,,neg\n", "unclear"),
        ("a.csv", "id,label\na1,pos\na2,neg\n", "unclear"),
        ("a.csv", "text\ngood\nbad\n", "no label column"),
        ("a.csv", 'text,label\n"good,pos\nbad,neg\n', "a.csv:2: a quote"),
        ("a.csv", "text,label\ngood,pos\ncheap, sturdy,pos\nbad,neg\n", "a.csv:3: expected 2"),
        ("a.txt", "__label__a x\n__label__a __label__b y\n", "a.txt:2: .* several labels"),
        ("a.csv", "text,label\n" + "".join(f"a,{n}\n" for n in range(1001)), "1,001 labels"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


@given(st.lists(st.integers(1, 60), min_size=2, max_size=5), st.integers(0, 9))
def test_both_splits_hold_every_label_that_has_two_rows(sizes, seed):
    rows = [(f"{label} {at}", str(label)) for label, size in enumerate(sizes) for at in range(size)]
    kept, held = hold_out_of_each(rows, [r[1] for r in rows], str, share=0.1, most=50, seed=seed)
    assert sorted([*kept, *held]) == sorted(rows)
    assert {label for _, label in kept} == set(map(str, range(len(sizes))))
    assert {label for _, label in held} == {str(at) for at, size in enumerate(sizes) if size > 1}
