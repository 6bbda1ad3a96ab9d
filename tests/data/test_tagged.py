"""Tagged text in the field's formats, and raw text cut into tokens."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from rnn_nlp import InputError
from rnn_nlp.data.splitting import Splitter, guess_spaces, joined_tokens
from rnn_nlp.data.tag_schemes import spans_of, tags_of
from rnn_nlp.data.tagged import read_tagged

TEXT = "See Lake Como"
SPAN = {"start": 4, "end": 13}


def read(tmp_path, name, content, column=None):
    (tmp_path / name).write_bytes(content.encode())
    return read_tagged([str(tmp_path / name)], None, column)


def conllu(*rows):
    return "".join(
        f"{n}\t{form}\t_\t{upos}\t_\t_\t_\t_\t_\t{misc}\n" for n, form, upos, misc in rows
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("iob1.conll", "-DOCSTART- -X- O O\n\nSee V x O\nLake N x I-LOC\nComo N x I-LOC"),
        ("iob2.txt", "\ufeff# id = 1\r\nSee\tO\r\nLake\tB-LOC\r\nComo\tI-LOC\r\n\r\n\r\n"),
        ("bioes.bio", "1\tSee\tO\n2\tLake\tB-LOC\n3\tComo\tE-LOC\n"),
        ("bilou.tsv", "Spring data\nToken\tTag\nSee\tO\nLake\tb-LOC \nComo\tL-LOC\n"),
        ("sheet.csv", "Sentence #;Word;POS;Tag\n1;See;V;O\n;Lake;N;B-LOC\n;Como;N;I-LOC\n"),
        ("prodigy.jsonl", json.dumps({"text": TEXT, "spans": [SPAN | {"label": "LOC"}]})),
        (
            "doccano.jsonl",
            json.dumps({"id": 1, "text": TEXT, "label": [[3.0, "13", "LOC"], [9, 13, "X"]]}),
        ),
        ("lists.jsonl", json.dumps({"tokens": TEXT.split(), "ner_tags": ["O", "B-LOC", "I-LOC"]})),
        (
            "studio.json",
            json.dumps(
                [
                    {
                        "data": {"text": TEXT},
                        "annotations": [{"result": [{"value": SPAN | {"labels": ["LOC"]}}]}],
                    }
                ]
            ),
        ),
    ],
)
def test_every_format_gives_the_same_sentence(tmp_path, name, content):
    [sentence] = read(tmp_path, name, content).examples
    assert sentence[:2] == (TEXT.split(), ["O", "B-LOC", "I-LOC"])


def test_a_hash_may_be_a_token_and_a_token_may_hold_a_space(tmp_path):
    [sentence] = read(tmp_path, "a.conll", "# text = Go\n#\tSYM\n#tbt\tX\nHà Nội\tPROPN\n").examples
    assert sentence[:2] == (["#", "#tbt", "Hà Nội"], ["SYM", "X", "PROPN"])


def test_conllu_gives_its_words_and_its_spacing(tmp_path):
    rows = [
        ("1-2", "don't", "_", "SpaceAfter=No"),
        (1, "do", "AUX", "_"),
        (2, "n't", "PART", "NER=B-X"),
    ]
    content = "# text = don't!\n" + conllu(
        *rows, ("2.1", "go", "VERB", "_"), (3, "!", "PUNCT", "_")
    )
    [sentence] = read(tmp_path, "a.conllu", content).examples
    assert (sentence.tags, sentence.raw()[0]) == (["AUX", "PART", "PUNCT"], "don't!")
    assert read(tmp_path, "a.conllu", content, "ner").examples[0].tags == ["O", "B-X", "O"]


def test_a_span_inside_a_word_or_in_unspaced_text_keeps_its_edges(tmp_path):
    record = {"text": "🎉 proOslo 東京へ", "entities": [[5, 9, "LOC"], [10, 12, "LOC"]]}
    [sentence] = read(tmp_path, "a.jsonl", json.dumps(record)).examples
    assert sentence.tokens == ["🎉", "pro", "Oslo", "東", "京", "へ"]
    assert sentence.tags == ["O", "O", "B-LOC", "B-LOC", "I-LOC", "O"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "", "no tokens"),
        ("a.tsv", "token\ttag\nSee\t\nOslo\t\n", "header has 2 columns"),
        ("a.conll", "See\nOslo\n", "no column of tags"),
        ("a.conll", "See\tO\nOslo\nnow\tO\n", "a.conll:2: expected 2 columns"),
        ("a.conll", "See\tO\nOslo\tB-LOC\nnow\t0\n", "mixed with others: 0"),
        ("a.conllu", conllu((1, "Go", "_", "_")), "a.conllu:1: .* lacks"),
        ("a.jsonl", '{"text": "Go", "spans": [[0, 9, "X"]]}', "a.jsonl:1: .*outside the text"),
        ("a.jsonl", '{"text": "Go", "marks": [[0, 2, "X"]]}', "under none of"),
        ("a.jsonl", '{"tokens": ["Go"], "ner_tags": [3]}', "names, not numbers"),
        (
            "a.jsonl",
            '{"text": "🎉 Go on", "spans": [{"start": 3, "end": 5, "label": "X", "text": "Go"}]}',
            "Unicode",
        ),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


@given(st.lists(st.sampled_from(["O", *(f"{p}-{t}" for p in "BIES" for t in ("X", "Y-Z"))])))
def test_spans_are_read_as_seqeval_reads_them_and_survive_each_scheme(tags):
    spans = spans_of(tags)
    assert spans == [(start, end + 1, kind) for kind, start, end in get_entities(tags)]
    assert all(spans_of(tags_of(spans, len(tags), ends=ends)) == spans for ends in (False, True))


def split(splitter, text):
    return [text[start:end] for start, end in splitter.split(text)]


def taught(*sentences):
    rows = [sentence.split() for sentence in sentences]
    return Splitter({}).trained(joined_tokens(row, guess_spaces(row)) for row in rows)


JAPANESE = taught(
    *(f"{a} は {b} へ 行く 。" for a in ("私", "先生", "学生") for b in ("東京", "学校", "京都"))
)


def test_the_rule_knows_clitics_abbreviations_and_numbers():
    tokens = split(Splitter({}), "Don’t pay the U.S. 3.5% (see www.a.org/b).")
    assert "|".join(tokens) == "Do|n’t|pay|the|U.S.|3.5|%|(|see|www.a.org/b|)|."


def test_the_data_overrules_the_rule():
    splitter = taught("a well-known long-term plan", "we don't re-read it", "they won't, I can't")
    assert split(splitter, "I don't like short-lived plans.") == [
        *["I", "don't", "like", "short-lived", "plans"],
        ".",
    ]
    assert split(JAPANESE, "先生は京都へ行く。") == ["先生", "は", "京都", "へ", "行く", "。"]


@given(st.text() | st.text("a1.'- \n東は👩‍🚀\u0301"))
def test_tokens_cover_all_but_the_spaces_in_order(text):
    for splitter in (Splitter({}), JAPANESE):
        tokens = split(splitter, text)
        assert all(map(str.strip, tokens))
        assert "".join(tokens) == "".join(text.split())
