"""Whatever a file holds, a reader gives examples or a message, and never a crash."""

import contextlib
import csv
import io
import json
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rnn_nlp import InputError
from rnn_nlp.data.labelled import read_labelled
from rnn_nlp.data.pairs import read_pair_tables
from rnn_nlp.data.table_writing import write_with_columns
from rnn_nlp.data.tables import read_tables
from rnn_nlp.data.tag_schemes import marks_spans, spans_of, tags_of
from rnn_nlp.data.tagged import read_tagged
from rnn_nlp.data.text_columns import find_columns
from rnn_nlp.data.word_lists import read_word_list

CELLS = st.sampled_from(
    [
        *("text", "label", "token", "tag", "sentence", "id", "a b", "東", "1", "2", "1-2", "_", ""),
        *(
            "O",
            "B-X",
            "I-X",
            "#",
            "# a = b",
            '"',
            '"a,b"',
            " ",
            "-DOCSTART-",
            "__label__a",
            "a\r=b",
        ),
    ]
)
TABLES = st.builds(
    lambda separator, rows: "\n".join(map(separator.join, rows)),
    st.sampled_from("\t,; "),
    st.sampled_from([0, 1, 2, 3, 10]).flatmap(
        lambda width: st.lists(
            st.lists(CELLS, min_size=width, max_size=width) | st.lists(CELLS, max_size=3),
            max_size=7,
        )
    ),
)
KEYS = st.sampled_from(
    [
        "text",
        "label",
        "spans",
        "tokens",
        "tags",
        "start",
        "end",
        "data",
        "result",
        "value",
        "answer",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers(-1, 4) | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
RECORDS = st.lists(st.dictionaries(KEYS, VALUES, max_size=3).map(json.dumps), max_size=3).map(
    "\n".join
)
FILES = st.tuples(st.sampled_from(["a.csv", "a.tsv", "a.conll"]), TABLES) | st.tuples(
    st.just("a.jsonl"), RECORDS
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def labelled(path):
    for text, label, _ in read_labelled([str(path)], None, (None, None)).examples:
        assert text.strip() and label.strip()


def tagged(path):
    examples = read_tagged([str(path)], None, None).examples
    has_spans = marks_spans(tag for one in examples for tag in one.tags)
    for sentence in examples:
        assert len(sentence.tokens) == len(sentence.tags) == len(sentence.raw()[1]) > 0
        assert (
            not has_spans or tags_of(spans_of(sentence.tags), len(sentence.tags)) == sentence.tags
        )


def pairs(path):
    corpus = read_pair_tables([str(path)], None)
    assert all(source and target and "\n" not in source for source, target in corpus.examples)
    # Every row is an example, is counted as skipped, or is the header.
    rows = len(next(read_tables([str(path)], None)).every_row)
    assert 0 <= rows - len(corpus.examples) - corpus.skipped.total() <= 1


def written_back(path):
    table = next(read_tables([str(path)], None))
    find_columns(table, None, None, needs_label=False)
    added = [["=1"]] * len(table.body())
    write_with_columns(table, ["new"], added, ".tsv", out := io.BytesIO())
    text = out.getvalue().decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    assert [row[-1:] for row in rows[-len(added) :]] == [["'=1"]] * len(added)


def word_list(path):
    assert all(word.strip() and 0 < n < math.inf for word, n in read_word_list(path, None).items())


CHECKS = [labelled, tagged, pairs, written_back, word_list]


@settings(max_examples=300)
@given(FILES)
@example(("a.tsv", 'text\tlabel\nsay "a\r=b\tpos\n'))
def test_what_is_read_is_well_formed(folder, file):
    path = folder / file[0]
    path.write_text(file[1], encoding="utf-8")
    for check in CHECKS:
        with contextlib.suppress(InputError):
            check(path)
