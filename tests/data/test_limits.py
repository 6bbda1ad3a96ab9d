"""Files that are small on the disk and huge in memory."""

import gzip
import json
import tracemalloc

import openpyxl
import pytest

from rnn_nlp import InputError, api
from rnn_nlp.data import tables, text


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
