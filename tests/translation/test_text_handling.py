"""Real text, through the ready model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnn_nlp
from rnn_nlp import InputError


@pytest.fixture(scope="module")
def model():
    return rnn_nlp.load("translate_en_de")


@pytest.fixture(scope="module", params=[1, 4], ids=["greedy", "beam"])
def translate(model, request):
    return lambda text, **options: model.translate([text], beam_size=request.param, **options)[0]


def test_it_speaks_german(translate):
    assert translate("Where is the station?") == "Wo ist der Bahnhof?"


def test_lines_blanks_and_indentation_are_kept(translate):
    first, second = translate("Good morning."), translate("Thank you.")
    assert translate("Good morning.\n\n \n  - Thank you.\r\n") == f"{first}\n\n \n  - {second}\r\n"
    assert translate("") == ""


def test_each_sentence_of_a_paragraph_is_translated(translate):
    expected = translate("The shop is shut!") + " " + translate("Is it late?")
    assert translate("The shop is shut! Is it late?") == expected
    assert "spät" in expected


@pytest.mark.parametrize(("text", "most_words"), [("spoon", 2), ("ha ha ha ha", 6), ("the", 3)])
def test_odd_input_makes_no_loop(translate, text, most_words):
    assert 1 <= len(translate(text).split()) <= most_words


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "{user}, pay 1,204.50 at https://example.org/a?b=1 %s",
            ["{user}", "1,204.50", "https://example.org/a?b=1", "%s"],
        ),
        ("Mirela Okonjo lives in Tartu.", ["Mirela Okonjo", "Tartu"]),
        (
            "Write to ana.k@example.org or see (www.example.org/x_(y)).",
            ["ana.k@example.org", "www.example.org/x_(y)"],
        ),
        (
            "Open <b>notes.txt</b> in {{ editor }}, %(name)s!",
            ["<b>", "notes.txt", "</b>", "{{ editor }}", "%(name)s"],
        ),
        ("I love pizza 🍕 and 👩‍🚀.", ["🍕", "👩‍🚀"]),
        ("He wrote привет to Nguyễn.", ["привет", "Nguyễn"]),
        (
            "I counted " + ", ".join(map(str, range(101, 131))) + " sheep.",
            map(str, range(101, 131)),
        ),
    ],
)
def test_what_must_not_change_comes_through_once(translate, text, kept):
    translation = translate(text)
    assert translation != text
    for part in kept:
        assert translation.count(part) == 1, translation


def test_a_glossary_forces_whole_words_only(translate):
    glossary = {"tray": "Ablage", "paper tray": "Papierfach"}
    assert "Ablage" in translate("a tray", glossary=glossary)
    assert translate("a stray", glossary=glossary) == translate("a stray")
    assert translate("Tray", glossary=glossary) == "Ablage"
    assert "Papierfach" in translate("The paper tray is empty.", glossary=glossary)
    assert "Ablage" not in translate("See https://example.org/tray now.", glossary=glossary)


def test_typography_and_capitals_do_not_change_the_meaning(translate):
    plain = translate("I don't like this café.")
    assert translate("I don’t like\xa0this cafe\u0301.") == plain
    assert translate("WHERE IS THE STATION?") == "WO IST DER BAHNHOF?"


def test_a_text_does_not_depend_on_its_batch_or_its_thread(model):
    texts = [
        f"{who} {does}."
        for who in ("It", "My old friend", "Nobody")
        for does in ("snows", "reads 3 books", "is late again today")
    ]
    alone = [model.n_best([text], 2)[0] for text in texts]
    assert model.n_best(texts, 2) == alone
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda text: model.n_best([text], 2)[0], texts)) == alone


def test_n_best_lists_are_distinct_and_ranked(model):
    text = "Do you like it? I think so."
    [found] = model.n_best([text], 4)
    assert len({one.text for one in found}) == 4
    assert [one.score for one in found] == sorted((one.score for one in found), reverse=True)
    assert found[0].text == model.translate([text])[0]


def test_a_very_long_sentence_is_translated_to_its_end(translate):
    translation = translate("the dog eats and the cat sleeps, " * 60 + "and then it snows")
    assert translation.count("Hund") >= 40
    assert "schnei" in translation.lower() or "Schnee" in translation


@settings(max_examples=60)
@given(
    st.lists(
        st.one_of(st.text(max_size=8), st.sampled_from(["Hi. ", "\n", " 12 ", "{a}", "Oslo "]))
    )
)
def test_any_text_keeps_its_line_count(model, parts):
    text = "".join(parts)
    assert model.translate([text], beam_size=1)[0].count("\n") == text.count("\n")


def test_the_alignment_has_a_weight_for_each_pair_of_labels(model):
    alignment = model.align("Mirela Okonjo has 12 dogs. This is not shown.")
    assert alignment.source[:3] == ["Mirela Okonjo", "has", "12"]
    assert alignment.weights.shape == (len(alignment.target), len(alignment.source))
    np.testing.assert_allclose(alignment.weights.sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize(
    ("texts", "options"),
    [("a bare string", {}), ([None], {}), (["\ud800"], {}), (["a"], {"beam_size": 0})],
)
def test_a_wrong_call_is_refused(model, texts, options):
    with pytest.raises(InputError):
        model.translate(texts, **options)
