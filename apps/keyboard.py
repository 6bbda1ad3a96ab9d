"""Suggest words as someone types, or train a keyboard model.

Example: `python -m apps.keyboard "see you tom"`
"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rnn_nlp.cli import federate, verbs
from rnn_nlp.cli.command import Json, new_app, run, show, to_json
from rnn_nlp.cli.streams import Streams
from rnn_nlp.errors import InputError
from rnn_nlp.messages import say
from rnn_nlp.tasks.keyboard.predictor import Keyboard
from rnn_nlp.tasks.keyboard.profile import profile_path
from rnn_nlp.tasks.keyboard.settings import KeyboardOptions
from rnn_nlp.training.options import Reading

app = new_app("keyboard", __doc__)

Profile = Annotated[str, Parameter(help="A profile's name, or the path of its file.")]


@app.default
@app.command(alias="suggest")
def predict(
    *text: str,
    model: verbs.Model = None,
    streams: Streams | None = None,
    count: int = 3,
    profile: Profile | None = None,
    incognito: bool = False,
    offensive: bool = False,
    as_json: Json = False,
) -> None:
    """Suggest words for each TEXT or line. With none, type live. This is the default verb.

    Example: `python -m apps.keyboard "see you tom" "Thank you very "`

    Args:
        text: What stands before the cursor. After `--`, nothing is taken for a verb or a flag.
        count: How many suggestions to give (default 3).
        incognito: Use the profile, but learn and store nothing.
        offensive: Offer the words of the model's blocklist too.
    """
    streams = streams or Streams()
    keyboard = verbs.open_model(
        Keyboard, model, profile=profile, incognito=incognito, offensive=offensive
    )
    with streams.opened(as_cells=not as_json) as out:
        if not (text or as_json) and streams.is_interactive():
            from rnn_nlp.tasks.keyboard.live import HELP, LiveLine

            keyboard.suggest("", count)
            say(HELP)
            for message in LiveLine(keyboard, count).messages():
                if streams.output:
                    print(message, file=out)
            return
        for lines in streams.chunks(text):
            for line in lines:
                found = keyboard.suggest(line, count)
                if as_json:
                    record = {"text": line, "suggestions": found}
                    print(to_json(record | {"autocorrect": keyboard.autocorrect(line)}), file=out)
                else:
                    print(*(one.text for one in found), sep="\t", file=out)
            out.flush()


@app.command
def evaluate(
    data: verbs.Data,
    /,
    *,
    model: verbs.Model = None,
    reading: Annotated[Reading | None, verbs.FLAT] = None,
    as_json: Json = False,
) -> None:
    """Type each line as a message, and give top-1 and top-3 hits and keystroke savings.

    Example: `python -m apps.keyboard evaluate messages.txt --model my_model`
    """
    show(verbs.evaluation(verbs.open_model(Keyboard, model), data, reading or Reading()), as_json)


@app.command
def learn(
    *text: str,
    profile: Profile,
    model: verbs.Model = None,
    input: Path | None = None,
    encoding: str | None = None,
) -> None:
    """Learn the words of each TEXT, a file or standard input.

    Example: `python -m apps.keyboard learn --input sent.txt --profile me`

    Args:
        text: A message that was sent.
        input: A file of messages.
        encoding: The file's encoding, if it is not UTF-8.
    """
    keyboard = verbs.open_model(Keyboard, model, profile=profile)
    for lines in Streams(input=input, encoding=encoding).chunks(text):
        keyboard.learn("\n".join(lines))


@app.command
def forget(words: list[str], /, *, profile: Profile) -> None:
    """Remove words from a profile, and from the disk.

    Example: `python -m apps.keyboard forget glimmet --profile me`
    """
    keyboard = _existing(profile)
    for word in words:
        keyboard.forget(word)


@app.command
def block(words: list[str], /, *, profile: Profile, undo: bool = False) -> None:
    """Never offer these words or emoji.

    Example: `python -m apps.keyboard block yolk --profile me`

    Args:
        undo: Offer them again.
    """
    keyboard = verbs.open_model(Keyboard, None, profile=profile)
    for word in words:
        (keyboard.unblock if undo else keyboard.block)(word)


@app.command(name="list")
def list_words(*, profile: Profile, as_json: Json = False) -> None:
    """Show a profile's learned words with their counts, and its blocked words.

    Example: `python -m apps.keyboard list --profile me`
    """
    keyboard = _existing(profile)
    show({"learned": keyboard.learned(), "blocked": keyboard.blocked()}, as_json)


@app.command
def export(file: Path, /, *, profile: Profile) -> None:
    """Write a profile as JSON. For a model, use apps.export.

    Example: `python -m apps.keyboard export my_words.json --profile me`
    """
    _existing(profile).export_profile(file)


@app.command(name="import")
def import_words(file: Path, /, *, profile: Profile) -> None:
    """Merge an exported profile into this one.

    Example: `python -m apps.keyboard import my_words.json --profile laptop`
    """
    verbs.open_model(Keyboard, None, profile=profile).import_profile(file)


def _existing(profile: str) -> Keyboard:
    """A mistyped name must not look like an empty profile, or like a word forgotten."""
    if not (path := profile_path(profile)).exists():
        raise InputError("there is no such profile", "Check its name", path)
    return verbs.open_model(Keyboard, None, profile=profile)


verbs.add_shared_verbs(app, Keyboard, Reading, KeyboardOptions, "messages.txt")
app.command(federate.app)

if __name__ == "__main__":
    sys.exit(run(app))
