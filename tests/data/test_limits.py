"""Files that are small on the disk and huge in memory."""

import gzip
import json
import tracemalloc

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp import InputError, api
from rnn_nlp.data import spool, tables, text
from rnn_nlp.data.conll import read_token_file
from rnn_nlp.data.spool import Spool


@pytest.mark.parametrize("task", ["translate", "sentiment", "tag"])
def test_too_many_lines_are_refused_before_any_is_kept(task, tmp_path):
    (path := tmp_path / "a.tsv.gz").write_bytes(gzip.compress(b"a\tb\n" * 10**6) * 21)
    recipe = api.recipe_for(task)
    tracemalloc.start()
    with pytest.raises(InputError, match="20,000,000 lines"):
        recipe.read([str(path)], recipe.options())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_running_text_may_only_unpack_so_far(tmp_path, monkeypatch):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a\n" * 501))
    assert len(list(text.read_lines(path))) == 501
    monkeypatch.setattr(text, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than 1,000"):
        next(text.read_lines(path))


def test_a_sparse_table_is_not_filled_in(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["XFD1"] = workbook.active["A1000000"] = "a"
    workbook.save(tmp_path / "a.xlsx")
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({at: 1}) for at in range(8000)))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="50,000,000 cells"):
            next(tables.read_tables([str(path)], None))


@given(st.lists(st.text(max_size=3), max_size=30), st.integers(1, 7), st.slices(30))
def test_a_spool_is_the_list_that_it_was_given(items, block, part):
    found = Spool(items, block)
    assert list(found) == [found[at] for at in range(-len(found), 0)] == items
    assert list(found[part]) == items[part]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("a.csv", '"a text, with some words in it",pos\n'),
        ("a.jsonl", '{"text": "a text with some words in it"}\n'),
        ("a.conll", "Visit\tO\nOslo\tB-LOC\n\n"),
    ],
)
def test_a_large_file_to_predict_is_not_held_in_memory(name, row, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1000)
    (path := tmp_path / name).write_text(row * 20_000)
    tracemalloc.start()
    if name == "a.conll":
        rows = read_token_file(path, None).sentences
    else:
        rows = next(tables.read_tables([str(path)], None)).body()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(rows) == 20_000
    # As lists, the rows would take over 5 MB.
    assert peak < 2.5e6
