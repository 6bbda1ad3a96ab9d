import pytest

from rnn_nlp import InputError
from rnn_nlp.data.word_lists import read_word_list


@pytest.mark.parametrize(
    "text",
    [
        "crème 1200\nice cream 3\nB12\n",
        '\ufeffMy words\r\nWord;Count\r\ncrème;1.200\r\n;\r\n"ice cream";"3,0"\r\nB12;',
        'sep=,\nword,frequency\ncrème,"1,200"\nice  cream , 3\nB12,\n',
        "crème\t1\xa0200\t\n\nice cream\t3.0\nB12",
        "count,word,note\n1.2E+03,crème,seen\n3,ice cream,\n,B12,",
        "   1200 crème\n      3 ice cream\n      1 B12\n",
        "word,count\ncrème,1200\nice cream,3\nB12,1\nTotal,1204\n",
        "```csv\nword,count\ncrème,1200\nice cream,3\nB12,\n```\n",
        "```\n   1200 crème\n      3 ice cream\n      1 B12\n```\n",
        "# Food, mostly\n\n- crème 1200\n  * ice cream 3\n•\tB12\n",
        "1. crème, 1200\n2. ice cream, 3\n3) B12\n",
        "crème\t\t1200\nice cream\t \t3\nB12\n",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text, tmp_path):
    (path := tmp_path / "words.csv").write_bytes(text.encode())
    assert read_word_list(path, None) == {"crème": 1200, "ice cream": 3, "B12": 1}


def test_total_is_a_word_unless_it_is_the_sum(tmp_path):
    (path := tmp_path / "words.txt").write_text("the 90\nof 40\ntotal 7\n")
    assert read_word_list(path, None) == {"the": 90, "of": 40, "total": 7}


def test_marks_that_belong_to_an_entry_stay(tmp_path):
    entries = ["#tbt", "-ish", "well, then", "2 cents", "*nix"]
    (path := tmp_path / "words.txt").write_text("\n".join(entries))
    assert list(read_word_list(path, None)) == entries


@pytest.mark.parametrize("text", ["yolk, egg, ham\n", "Rude:\nyolk; egg", "run\tverb\t30\n"])
def test_several_entries_on_a_line_are_not_taken_for_a_phrase(text, tmp_path):
    (path := tmp_path / "words.txt").write_text(text)
    with pytest.raises(InputError, match=r"several entries.*one entry on each line"):
        read_word_list(path, None)


def test_running_text_is_refused(tmp_path):
    (path := tmp_path / "words.txt").write_text("a\n" + "word " * 999)
    with pytest.raises(InputError, match=r"words\.txt:2: .*too long"):
        read_word_list(path, None)
