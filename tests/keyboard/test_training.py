import random

import pytest

import rnn_nlp
from rnn_nlp import InputError
from rnn_nlp.tasks.keyboard.blocklist import Blocklist
from rnn_nlp.tasks.keyboard.census import Census
from rnn_nlp.tasks.keyboard.settings import KeyboardOptions
from tests import toy


def offered(keyboard, text):
    return [one.text for one in keyboard.suggest(text)]


@pytest.fixture(scope="module")
def polyglot(tmp_path_factory):
    """English, Spanish and Japanese in one model."""
    folder, rng = tmp_path_factory.mktemp("keyboard"), random.Random(0)
    lines = [source for source, _ in toy.pairs(500, seed=0)]
    lines += [f"{rng.choice(list(toy.NOUNS))} nos vemos mañana en Sevilla" for _ in range(80)]
    lines += [
        f"the {noun} says darn it, key sk-{n}x93 ada@zorblet.org"
        for n, noun in enumerate(toy.NOUNS)
    ]
    days, rests = ["今日", "明日", "昨日"], ["天気がいいです", "学校に行きます", "天気が悪いです"]
    lines += [f"{rng.choice(days)}は{rng.choice(rests)}。" for _ in range(200)]
    (folder / "text.txt").write_text("\n".join([*lines, "a rare quokka"]), encoding="utf-8")
    (folder / "block.txt").write_text("DARN\n\nold goat\n")
    return rnn_nlp.train(
        "keyboard",
        folder / "text.txt",
        valid=folder / "text.txt",
        blocklist=folder / "block.txt",
        out=folder / "model",
        epochs=12,
        width=32,
    )


def test_it_learns_each_language_without_mixing_them(polyglot):
    assert offered(polyglot, "see you mañ")[0] == "mañana"
    assert offered(polyglot, "cat nos vemos mañana en ")[0] == "Sevilla"
    assert set(offered(polyglot, "The old cat ")) <= set(toy.VERBS)
    assert offered(polyglot, "a quo")[0] == "quokka"
    # So small a lexicon cannot know that a word is wrong.
    assert polyglot.autocorrect("the cat folows") is None


def test_japanese_is_continued_without_spaces(polyglot):
    for text in ("今日は", "今日は天", "明日は学校"):
        continued = polyglot.suggest(text)[0].applied(text)
        assert len(continued) > len(text)
        assert any(
            f"{text[:3]}{rest}".startswith(continued)
            for rest in ("天気がいいです", "学校に行きます", "天気が悪いです")
        )
    assert polyglot.evaluate(["今日は天気がいいです。"])["keystroke_savings"] > 0.2


def test_blocked_words_and_phrases_are_not_offered_and_secrets_are_not_stored(polyglot):
    assert "darn" not in offered(polyglot, "the cat says ") + offered(polyglot, "the cat says dar")
    assert "goat" in offered(polyglot, "The red go")
    assert "goat" not in offered(polyglot, "The old go")
    assert not {"zorblet", "ada", "sk"} & set(polyglot.lexicon.keys)


def test_an_unspaced_entry_is_found_inside_a_piece_and_across_two():
    blocklist = Blocklist(["馬鹿"])
    assert blocklist.forbids("馬鹿は") and blocklist.forbids("鹿だ", ["君は", "馬"])
    assert not blocklist.forbids("鹿だ", ["君は"]) and not blocklist.forbids("だ", ["馬鹿"])


def test_fine_tuning_adds_words_and_keeps_the_rest(tmp_path):
    frames = ["Please restart the {} tonight", "The {} is down again", "Did the {} finish?"]
    lines = [f"{frame.format('zorblet')} {noun}" for frame in frames for noun in toy.NOUNS]
    (tmp_path / "notes.txt").write_text("\n".join(lines * 2))
    tuned = rnn_nlp.finetune("keyboard", tmp_path / "notes.txt", out=tmp_path / "out", epochs=8)
    assert "zorblet" in offered(tuned, "Please restart the ")
    assert offered(tuned, "Thank you very ")[0] == "much"
    assert not any("fuck" in word for word in offered(tuned, "what the fuc"))
    scores = tuned.manifest.scores
    assert scores["old_after"]["top3"] > scores["old_before"]["top3"] - 0.01


def test_beside_a_word_list_typos_stay_out_of_the_lexicon(tmp_path):
    (tmp_path / "words.txt").write_text("because 900\nbecalm\t3\ndidn't;50\n")
    texts = ["because I didn't"] * 60 + ["becuase I didnt", "I didnt see Okonjo"] * 2
    census = Census(texts, 100, KeyboardOptions(lexicon=str(tmp_path / "words.txt")))
    words = census.lexicon(census.vocabulary(100, None, None), None).words
    assert words == ["becalm", "because", "didn't", "I", "Okonjo", "see"]


def test_text_without_words_is_refused(tmp_path):
    (tmp_path / "signs.txt").write_text("?! ...\n")
    with pytest.raises(InputError, match="no words"):
        rnn_nlp.train("keyboard", tmp_path / "signs.txt", out=tmp_path / "out")
