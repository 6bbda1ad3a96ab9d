import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn_nlp import InputError
from rnn_nlp.data.pairs import read_aligned, read_pair_tables

PAIRS = [
    ("Cheap, sturdy.", "Billig, stabil."),
    ('He said "no".', "Er sagte Nein; crème."),
    ("Hi", "Hallo"),
]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="pairs.tsv", encoding=None, columns=(None, None)):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pair_tables([str(tmp_path / name)], encoding, columns)

    return read


SAVED = {
    "plain.tsv": TSV,
    "windows.TSV": "\ufeff" + TSV.replace("\n", "\r\n"),
    "old_mac.txt": TSV.replace("\n", "\r"),
    "unended.tsv": TSV.rstrip(),
    "packed.tsv.gz": gzip.compress(TSV.encode()),
    "credits.txt": TSV.replace("\n", "\tCC-BY 2.0 Attribution\n"),
    "ids.tsv": "".join(f"{n}\t{a}\t{n + 7}\t{b}\n" for n, (a, b) in enumerate(PAIRS)),
    "spreadsheet.tsv": as_csv(PAIRS, delimiter="\t"),
    "quoted.tsv": as_csv(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas.csv": as_csv(PAIRS),
    "semicolons.csv": as_csv([("English", "Deutsch"), *PAIRS], delimiter=";"),
    "declared.csv": "sep=;\n" + as_csv(PAIRS, delimiter=";"),
    "titled.csv": as_csv([("Spring phrases", ""), (), (" Source", "TARGET"), *PAIRS, ("", "")]),
    "title_only.tsv": "My phrases\n\n" + TSV,
    "swapped.csv": as_csv([("id", "target_text", "source_text"), *((1, b, a) for a, b in PAIRS)]),
    "locales.csv": as_csv([("key", "en-US", "de_DE", "note"), *(("k", *p, "ok") for p in PAIRS)]),
    "flat.jsonl": "".join(json.dumps({"en": a, "de": b}) + "\n" for a, b in PAIRS),
    "nested.jsonl": "\n".join(
        json.dumps({"id": 1, "translation": {"en": a, "de": b}}) for a, b in PAIRS
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, name):
    assert read(SAVED[name], name).examples == PAIRS


def test_a_workbook_reads_like_a_text_file(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("Phrases",), (), ("en", "de"), *PAIRS, (12, 12)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "pairs.xlsx")
    corpus = read_pair_tables([str(tmp_path)], None)
    assert corpus.examples == [*PAIRS, ("12", "12")]
    assert corpus.skipped == {"title": 1, "blank": 1}


TEXTS = st.text("ab ,;\"'|é", min_size=1).map(lambda text: " ".join(f"x{text}y.".split()))


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(as_csv([("source", "target"), *pairs], delimiter=separator).encode())
    assert read_pair_tables([str(path)], None).examples == pairs


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused_until_it_is_named(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(TSV.encode(encoding))
    assert read(TSV.encode(encoding), encoding=encoding).examples == PAIRS


def test_a_quote_that_never_closes_is_text_in_a_tsv(read):
    corpus = read('"Wait\tWarte\tby A\nGo\tGeh\tby B\nNow"\tJetzt"\tby C\n')
    assert corpus.examples == [('"Wait', "Warte"), ("Go", "Geh"), ('Now"', 'Jetzt"')]


def test_pairs_with_a_blank_side_are_dropped_whole_and_counted(read):
    corpus = read("a\tA\nb\t \n\tC\n\nd\tD\n")
    assert corpus.examples == [("a", "A"), ("d", "D")]
    assert corpus.skipped == {"one side blank": 2, "blank": 1}


def test_a_first_row_with_equal_sides_is_data(read):
    assert read("no,No\nyes,sí\n", "a.csv").examples == [("no", "No"), ("yes", "sí")]


def test_the_direction_holds_across_records_and_files(read, tmp_path):
    assert read('{"de": "ja"}\n{"en": "no", "de": "nein"}', "a.jsonl").examples == [("no", "nein")]
    read("DE,EN\ngut,good\n", "b.csv")
    assert read_pair_tables([str(tmp_path)], None).examples == [("no", "nein"), ("good", "gut")]


def test_columns_can_be_chosen_by_name_or_number(read):
    content = "en,de,fr\nyes,ja,oui\n"
    assert read(content, "a.csv", columns=("FR", "1")).examples == [("oui", "yes")]
    assert read("en,de\nyes,ja\n", "a.csv", columns=("de", None)).examples == [("ja", "yes")]
    assert read("Mine,Yours\nyes,ja\n", "a.csv", columns=("yours", "mine")).examples == [
        ("ja", "yes")
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "no rows"),
        (
            "a.txt",
            "One sentence.\nAnother, too.\nA third.\n",
            r"a.txt:1: expected 2 columns.*--target",
        ),
        ("a.tsv", "a\tA\nb B\nc\tC\n", r"a.tsv:2: expected 2 columns"),
        ("a.csv", 'a,A\n"b,B\nc,C\n', r"a.csv:2: a quote is not closed"),
        ("a.csv", "a,A\nb, then,B\nc,C\n", r"a.csv:2: .* found 3"),
        ("a.csv", "en,de,fr\nyes,ja,oui\n", r"en, de, fr.*--source-column"),
        ("a.jsonl", '{"en": "a", "de": "A"}\n[1]\n', r"a.jsonl:2: .*JSON object"),
        # The bytes are part of the test's name, which must not depend on the clock.
        ("a.tsv.gz", gzip.compress(TSV.encode(), mtime=0)[:-9], "damaged"),
        ("a.xlsx", "text", "not an Excel workbook"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.fixture
def aligned(tmp_path):
    def aligned(source, target):
        (tmp_path / "a.en").write_bytes(source.encode())
        (tmp_path / "a.de").write_bytes(target.encode())
        return read_aligned([str(tmp_path / "a.en")], [str(tmp_path / "a.de")], None)

    return aligned


@pytest.mark.parametrize("inner", ["\r", "\u2028", "\x85", "\f"])
def test_other_breaks_inside_a_line_keep_pairs_aligned(aligned, read, inner):
    expected = [("a b", "A"), ("c", "C")]
    assert aligned(f"a{inner}b\nc\n", "A\nC\n\n").examples == expected
    assert read(f"a{inner}b\tA\nc\tC\n").examples == expected


def test_unequal_line_counts_are_refused_with_both(aligned):
    with pytest.raises(InputError, match=r"has 10 lines but .* has 9"):
        aligned("a\n" * 10, "A\n" * 9)
