"""What a keyboard stores about a person, and what it must not."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

import rnn_nlp
from apps.keyboard import app  # noqa: F401 (for `call`)
from rnn_nlp import InputError
from rnn_nlp.tasks.keyboard.privacy import learnable_runs
from rnn_nlp.tasks.keyboard.profile import PROFILE_VERSION, Profile
from tests import toy


def load(**options):
    return rnn_nlp.load("keyboard_en", **options)


def offered(keyboard, text):
    return [one.text for one in keyboard.suggest(text)]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_word_is_learned_forgotten_and_learned_again(own_home):
    keyboard = load(profile="me")
    for number in range(3):
        filler = " ".join(
            f"w{a}{b}{'xyz'[number]}" for a in "abcdefghijklmnop" for b in "abcdefghij"
        )
        keyboard.learn(f"a glimmet shone {filler} on glimmet's side")
    restarted = load(profile="me")
    assert offered(restarted, "a gli")[0] == "glimmet"
    assert restarted.learned()["glimmet"] == 3
    assert b"glimmet" in on_disk(own_home)

    restarted.forget("Glimmet")
    assert b"glimmet" not in on_disk(own_home)
    for one in (restarted, keyboard):
        assert "glimmet" not in [*one.learned(), *offered(one, "a gli")]
    keyboard.learn("glimmet")
    assert "glimmet" in offered(restarted, "glimm")


def test_a_persons_own_pairs_and_names_come_first():
    keyboard = load()
    for _ in range(4):
        keyboard.learn("Say hi to Zorana Quill")
    assert offered(keyboard, "ask Zorana ")[0] == "Quill"
    assert offered(keyboard, "ask zor")[0] == "Zorana"
    assert offered(keyboard, "ask zoranq")[0] == "Zorana"
    assert keyboard.autocorrect("ask zorana") is None


def test_a_blocked_word_is_never_offered_but_can_be_typed():
    assert "yolk" in offered(load(), "egg yol")
    load(profile="me").block("YOLK")
    keyboard = load(profile="me")
    keyboard.learn("yolk yolk Yolk")
    for text in ("Yo", "egg yol", "egg YOL", "egg yolk", "egg yokl"):
        assert "yolk" not in map(str.lower, offered(keyboard, text))
    assert keyboard.autocorrect("egg yolk") is None
    keyboard.unblock("yolk")
    assert "yolk" in offered(keyboard, "egg yol")


@pytest.mark.parametrize("options", [{}, {"profile": "me", "incognito": True}])
def test_nothing_is_stored_without_a_profile_or_incognito(options, own_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keyboard = load(**options)
    keyboard.learn("quenzy " * 5)
    keyboard.keep("quenzy")
    keyboard.block("yolk")
    assert offered(keyboard, "Thank you very ")[0] == "much"
    assert ("quenzy" in keyboard.learned()) != bool(options)
    assert not [*own_home.iterdir(), *tmp_path.iterdir()]


def test_incognito_reads_a_profile_and_can_only_take_from_it(own_home):
    load(profile="me").learn("glimmet")
    before, keyboard = on_disk(own_home), load(profile="me", incognito=True)
    keyboard.learn("quenzy")
    keyboard.block("yolk")
    assert "glimmet" in offered(keyboard, "glimm")
    assert on_disk(own_home) == before
    keyboard.forget("glimmet")
    assert b"glimmet" not in on_disk(own_home)


@pytest.mark.parametrize(
    "secret",
    [
        *("4111 1111", "ada@example.org", "https://example.org/ada", "example.org", "hunter2"),
        *("Tr0ub4dor&3", "xKqPzRw", "pass!word", "12 Elmwood Close", "@ada_l", "C:\\Users\\ada"),
    ],
)
def test_numbers_addresses_and_passwords_are_not_learned(secret):
    assert "".join(learnable_runs(f"so {secret} there")).split() == ["so", "there"]


def test_what_follows_the_word_password_is_not_learned_and_ordinary_words_are():
    keyboard = load()
    keyboard.learn("my password is swordfish\nMcDonald's pop-up, wait...what? iPhone")
    assert set(keyboard.learned()) == {
        *("my", "password", "McDonald's", "pop", "up", "wait", "what", "iPhone")
    }


def test_an_export_imports_to_the_same_words_counts_and_blocks(call, tmp_path, own_home):
    call("learn", "a glimmet, a Zorana", "--profile", "me")
    call("block", "yolk", "--profile", "me")
    assert call("export", tmp_path / "me.json", "--profile", "me")[0] == 0
    for _ in range(2):
        call("import", tmp_path / "me.json", "--profile", "new")
    expected = {"learned": {"a": 2, "glimmet": 1, "Zorana": 1}, "blocked": ["yolk"]}
    assert json.loads(call("list", "--profile", "new", "--json")[1]) == expected
    if os.name == "posix":
        private = [tmp_path / "me.json", *(own_home / "rnn_nlp" / "profiles").iterdir()]
        assert {path.stat().st_mode & 0o777 for path in private} == {0o600}


def test_other_files_are_refused_and_left_as_they_are(call, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes, which are long enough to hold a header")
    sqlite3.connect(tmp_path / "other.db").executescript("CREATE TABLE t (a)").connection.close()
    call("learn", "word", "--profile", "me")
    before = on_disk(tmp_path)
    for name in ("notes.txt", "other.db"):
        assert call("learn", "word", "--profile", tmp_path / name)[0] == 2
        assert call("export", tmp_path / name, "--profile", "me")[0] == 2
        assert call("import", tmp_path / name, "--profile", "me")[0] == 2
    assert on_disk(tmp_path) == before
    assert "no such profile" in call("forget", "word", "--profile", "mee")[2]


def test_a_stored_profile_opens_and_a_newer_one_is_refused(tmp_path):
    golden = toy.ROOT / "tests" / "golden" / f"profile_v{PROFILE_VERSION}.sqlite"
    path = shutil.copy(golden, tmp_path / "profile.sqlite")
    keyboard = load(profile=path)
    assert (keyboard.learned(), keyboard.blocked()) == ({"a": 2, "glimmet": 2}, ["yolk"])
    assert offered(keyboard, "a ")[0] == "glimmet"
    sqlite3.connect(path).executescript("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match="newer format"):
        load(profile=path)


WRITER = """
import pathlib, sys
from rnn_nlp.tasks.keyboard.profile import Contents, Profile
profile = Profile(pathlib.Path(sys.argv[1]))
for _ in range(int(sys.argv[2])):
    profile.add(Contents(words={f"w{n}": 1 for n in range(500)}))
    print(flush=True)
"""


def writer(path, times):
    command = [sys.executable, "-c", WRITER, path, str(times)]
    return subprocess.Popen(command, cwd=toy.ROOT, stdout=subprocess.PIPE)


def test_two_processes_lose_no_count(tmp_path):
    for process in [writer(tmp_path / "p", 30), writer(tmp_path / "p", 30)]:
        process.communicate()
        assert process.returncode == 0
    assert set(Profile(tmp_path / "p").contents().words.values()) == {60}


def test_a_kill_in_mid_write_leaves_whole_messages_only(tmp_path):
    for done, delay in enumerate((0.001, 0.004, 0.009, 0.02), 1):
        with writer(tmp_path / "p", 10**6) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
        words = Profile(tmp_path / "p").contents().words
        assert (len(words), len(set(words.values()))) == (500, 1)
        assert words["w0"] >= done
