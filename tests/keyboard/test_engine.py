"""The ready keyboard, as someone who types meets it."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import rnn_nlp
from apps.keyboard import app  # noqa: F401 (for `call`)
from rnn_nlp.runtime.graph import Session
from rnn_nlp.tasks.keyboard.field import TextField
from rnn_nlp.tasks.keyboard.live import LiveLine


@pytest.fixture(scope="module")
def keyboard():
    return rnn_nlp.load("keyboard_en")


@pytest.fixture(scope="module")
def other():
    return rnn_nlp.load("keyboard_en")


def offered(keyboard, text, count=3):
    return [one.text for one in keyboard.suggest(text, count)]


def typed(keyboard, keys):
    field = TextField(keyboard)
    field.type(keys)
    return field


@pytest.mark.parametrize(
    ("text", "word", "kind", "start"),
    [
        ("Thank you very ", "much", "next", 15),
        ("see you tom", "tomorrow", "completion", 8),
        ("🎉🎉 I left becuase", "because", "correction", 10),
        ("I didnt", "didn't", "correction", 2),
        ("I didn’", "didn’t", "completion", 2),
        ("It’s odd that I didnt", "didn’t", "correction", 16),
        ("I live in lond", "London", "completion", 10),
        ("yes and i", "I", "completion", 8),
        ("the photosynthes", "photosynthesis", "completion", 4),
        ("That is very intrre", "interesting", "correction", 13),
    ],
)
def test_the_first_suggestion(keyboard, text, word, kind, start):
    first, *rest = keyboard.suggest(text)
    assert (first.text, first.kind, first.start, first.end) == (word, kind, start, len(text))
    assert 1 >= first.score >= max((one.score for one in rest), default=0)


def test_the_context_decides_between_corrections(keyboard):
    assert offered(keyboard, "I need to wash my hsnds")[0] == "hands"
    assert offered(keyboard, "I would like a cup of tes")[0] == "tea"
    assert offered(keyboard, "I failed the driving tes")[0] == "test"


def test_the_case_follows_the_typing(keyboard):
    assert "garden" in offered(keyboard, "in the gar")
    assert all(word.istitle() for word in offered(keyboard, "in the Gar"))
    assert "GARDEN" in offered(keyboard, "in the GAR")
    assert all(word[0].isupper() for word in offered(keyboard, "It rained. "))
    assert typed(keyboard, "come with us ").text == "come with us "
    assert "US" not in offered(keyboard, "come with us")


@pytest.mark.parametrize(
    "text",
    ["well", "a wren", "a pop-up", "vitamin B12", "ask Okonjo", "at teh.example.org", "@becuase"],
)
def test_what_is_real_or_meant_stays(keyboard, text):
    assert typed(keyboard, f"{text} ").text == f"{text} "


def test_a_sure_correction_is_applied_and_its_undoing_sticks():
    keyboard = rnn_nlp.load("keyboard_en")
    assert typed(keyboard, "I didnt. ").text == "I didn't. "
    field = typed(keyboard, "late becuase ")
    assert field.text == "late because "
    field.backspace()
    assert field.text == "late becuase"
    assert typed(keyboard, "sad becuase ").text == "sad becuase "


def test_offensive_words_are_not_offered_and_never_rewritten(keyboard):
    assert not any("fuck" in word.lower() for word in offered(keyboard, "what the fuc", 20))
    assert typed(keyboard, "what the fuck ").text == "what the fuck "
    assert "cocktail" in offered(keyboard, "a cockt")
    assert "fuck" in offered(rnn_nlp.load("keyboard_en", offensive=True), "what the fuc")


def test_emoji_are_offered_never_imposed_and_deleted_whole(keyboard):
    last = keyboard.suggest("I want pizza")[-1]
    assert (last.text, last.kind, last.start) == ("🍕", "emoji", 7)
    field = typed(keyboard, "pizza 👩‍🚀")
    field.backspace()
    assert field.text == "pizza "


EDITS = st.lists(
    st.tuples(
        st.integers(0, 12), st.sampled_from([*"ae’ .\nG今", "the ", "I saw it. " * 30, "👩‍🚀"])
    ),
    max_size=12,
)


@settings(max_examples=40)
@given(EDITS)
def test_after_any_edits_it_answers_as_if_it_saw_the_text_first(keyboard, other, edits):
    text = ""
    for deleted, inserted in edits:
        text = text[: max(len(text) - deleted, 0)] + inserted
        keyboard.suggest(text)
    for reset in "123456789":
        other.suggest(f"{reset} ")
    assert keyboard.suggest(text) == other.suggest(text)


@settings(max_examples=150)
@given(st.text(max_size=30), st.integers(1, 12))
def test_any_text_gives_different_suggestions_inside_it(keyboard, text, count):
    found = keyboard.suggest(text, count)
    assert len({(one.text, one.start) for one in found}) == len(found) <= count
    assert all(0 <= one.start <= one.end == len(text) and 0 <= one.score <= 1.001 for one in found)


@pytest.mark.parametrize("words", [10, 10_000])
def test_a_keystroke_runs_the_network_about_as_often_however_long_the_text(words, monkeypatch):
    keyboard, calls, run = rnn_nlp.load("keyboard_en"), [], Session.__call__
    monkeypatch.setattr(Session, "__call__", lambda *a, **k: calls.append(1) or run(*a, **k))
    before, message = "so it goes on and " * (words // 5), "we will all see what comes next " * 40
    for end in range(len(message)):
        keyboard.suggest(before + message[:end])
    assert len(calls) < 3.2 * len(message.split())


def test_threads_may_share_it(keyboard):
    texts = [f"I think {word} sho" for word in ("we", "he", "they", "the dog")] * 20
    assert list(ThreadPoolExecutor(4).map(keyboard.suggest, texts)) == list(
        map(keyboard.suggest, texts)
    )


def test_evaluate_counts_keys_as_documented(keyboard, call, tmp_path):
    lines = ["Thank you very much, Zyxq!", "I don’t know what 42 means", "see you tomorrow"]
    ranks, saved = [], 0
    for line in lines:
        for word in re.finditer(r"\w+(?:['’]\w+)*", line):
            key = word[0].lower().replace("’", "'")
            strips = [
                [text.lower().replace("’", "'") for text in offered(keyboard, line[:cursor])]
                for cursor in range(*word.span())
            ]
            ranks.append([*strips[0], key, key, key].index(key) if key in strips[0] else 9)
            if needed := [at for at, strip in enumerate(strips) if key in strip]:
                saved += len(key) + line.startswith(" ", word.end()) - needed[0] - 1
    (tmp_path / "test.txt").write_text("\n\n".join(lines), encoding="utf-8")
    scores = json.loads(call("evaluate", tmp_path / "test.txt", "--json")[1])
    assert scores["top1"] == round(ranks.count(0) / len(ranks), 4)
    assert scores["top3"] == round(sum(rank < 3 for rank in ranks) / len(ranks), 4)
    assert scores["keystroke_savings"] == round(saved / len("".join(lines)), 4)


def test_the_command_prints_a_line_for_each_text(call):
    status, out, _ = call("see you tom", "becuase", "--json")
    first, second = map(json.loads, out.splitlines())
    assert (status, first["suggestions"][0]["text"], first["autocorrect"]) == (0, "tomorrow", None)
    assert second["autocorrect"]["text"] == "because"
    assert call("Thank you very ", "--count", 1)[1] == "much\n"
    assert call("a", "--count", 0)[0] == 2


def test_the_live_line_accepts_corrects_undoes_and_learns():
    keyboard = rnn_nlp.load("keyboard_en")
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("see you tom\t!\rlate becuase rain\rso teh \x7f glimmet\r\x04")
        sent = list(LiveLine(keyboard, 3).messages())
    assert sent == ["see you tomorrow!", "late because rain", "so teh glimmet"]
    assert "glimmet" in keyboard.learned()
