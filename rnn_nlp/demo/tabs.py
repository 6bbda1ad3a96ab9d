"""What each tab shows. Users' text and labels only go into components that show them as text."""

import contextlib
import html
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from rnn_nlp import api
from rnn_nlp.errors import InputError

Load = Callable[[str], Any]
Marked = list[tuple[str, str | None]]

_LONGEST_TEXT = 20_000
_CELLS = ("elman", "lstm", "gru", "cifg", "mamba", "liquid")
_SUGGESTIONS = 3
_STORY = (
    "The old lighthouse keeper climbed the stairs every evening to light the lamp. He had done so "
    "for forty years, and the ships that passed the rocks at night had never once been lost. When "
    "the town finally sent an engineer to put in an electric light, he packed his few things, "
    "locked the door behind him, and walked down to the"
)


def translation(model: gr.Dropdown, load: Load) -> None:
    def translate(name: str, text: str) -> tuple[str, Image.Image | None]:
        with _explained(text):
            (translated,) = load(name).translate([text])
        # A text without words has no alignment.
        with contextlib.suppress(InputError):
            return translated, _picture(load(name).align(text))
        return translated, None

    with gr.Row():
        text = _text_box("Text to translate", "Where is the nearest train station?")
        result = gr.Textbox(label="Translation", lines=3, interactive=False)
    button = gr.Button("Translate", variant="primary")
    button.click(translate, [model, text], [result, _image("Attention in the first sentence")])


def generation(model: gr.Dropdown, load: Load) -> None:
    def generate(name: str, text: str, count: int, temperature: float) -> Iterator[str]:
        with _explained(text):
            for piece in load(name).stream(text, max_tokens=int(count), temperature=temperature):
                text += piece
                yield text

    prompt = _text_box("Prompt", "Once upon a time")
    with gr.Row():
        count = gr.Slider(10, 500, 100, step=10, label="Tokens")
        temperature = gr.Slider(0, 1.5, 0.8, label="Temperature")
    button = gr.Button("Generate", variant="primary")
    result = gr.Textbox(label="Generated text", lines=8, interactive=False)
    button.click(generate, [model, prompt, count, temperature], result)


def sentiment(model: gr.Dropdown, load: Load) -> None:
    def classify(name: str, text: str) -> tuple[dict[str, float], Marked]:
        with _explained(text):
            (found,) = load(name).classify([text], explain=True)
        weights = ((one.start, one.end, f"{one.weight:+.1f}") for one in found.explanation or ())
        return found.probabilities, _marked(text, weights)

    text = _text_box("Text to label", "The food was wonderful, although the wait was long.")
    button = gr.Button("Classify", variant="primary")
    with gr.Row():
        label = gr.Label(label="Label", num_top_classes=5)
        colours = {
            f"{tenths / 10:+.1f}": "green" if tenths > 0 else "red" for tenths in range(-300, 301)
        }
        words = gr.HighlightedText(label="Words for (+) and against (-) it", color_map=colours)
    button.click(classify, [model, text], [label, words])


def tagging(model: gr.Dropdown, load: Load) -> None:
    def tag(name: str, text: str) -> Marked:
        with _explained(text):
            (found,) = load(name).tag([text])
        return _marked(text, ((one.start, one.end, one.label) for one in found.spans))

    text = _text_box("Text to tag", "Anna Berg flew from Oslo to Lisbon for the United Nations.")
    button = gr.Button("Tag", variant="primary")
    button.click(tag, [model, text], gr.HighlightedText(label="Tags"))


def keyboard(model: gr.Dropdown, load: Load) -> None:
    def suggest(name: str, text: str) -> list[Any]:
        with _explained(text):
            words = [one.text for one in load(name).suggest(text, _SUGGESTIONS)]
        words += [""] * (_SUGGESTIONS - len(words))
        return [gr.update(value=word, interactive=bool(word)) for word in words]

    def take(name: str, text: str, word: str) -> str:
        with _explained(text):
            found = [one for one in load(name).suggest(text, _SUGGESTIONS) if one.text == word]
        return found[0].applied(text) if found else text

    text = _text_box("Type here", "")
    with gr.Row():
        buttons = [gr.Button("", interactive=False) for _ in range(_SUGGESTIONS)]
    live: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
    gr.on([text.change, text.focus, model.change], suggest, [model, text], buttons, **live)
    for button in buttons:
        button.click(take, [model, text, button], text, show_progress="hidden")


def diagnostics(models: Sequence[str]) -> None:
    fresh = {f"a fresh {cell} cell": cell for cell in _CELLS}

    def diagnose(name: str, text: str) -> tuple[str, Image.Image]:
        with _explained(text):
            found = api.diagnose(cell=fresh[name]) if name in fresh else api.diagnose(name, text)
        return "\n".join(found.reading), _picture(found)

    subject = gr.Dropdown([*fresh, *models], value=next(iter(fresh)), label="Network")
    text = _text_box("Text for a trained model", _STORY)
    button = gr.Button("Diagnose", variant="primary")
    reading = gr.Textbox(label="Reading", lines=4, interactive=False)
    button.click(diagnose, [subject, text], [reading, _image("Gradients and memory")])


OF_TASKS = {
    "translate": ("Translation", translation),
    "lm": ("Generation", generation),
    "sentiment": ("Sentiment", sentiment),
    "tag": ("Tagging", tagging),
    "keyboard": ("Keyboard", keyboard),
}


def _text_box(label: str, example: str) -> gr.Textbox:
    return gr.Textbox(example, label=label, lines=3)


def _image(label: str) -> gr.Image:
    return gr.Image(label=label, format="png", interactive=False, buttons=["download"], height=520)


@contextlib.contextmanager
def _explained(text: str) -> Iterator[None]:
    try:
        if len(text) > _LONGEST_TEXT:
            cause = f"this page takes {_LONGEST_TEXT:,} characters at most"
            raise InputError(cause, "Use the commands for longer texts")
        yield
    except InputError as error:
        # Gradio shows an error's message as HTML.
        raise gr.Error(html.escape(str(error)), print_exception=False) from None


def _marked(text: str, spans: Iterable[tuple[int, int, str]]) -> Marked:
    parts: Marked = []
    done = 0
    for start, end, label in sorted(spans):
        parts += [(text[done:start], None), (text[start:end], label)]
        done = end
    return [part for part in [*parts, (text[done:], None)] if part[0]]


def _picture(drawable: Any) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        drawable.plot(path := Path(folder, "picture.png"))
        with Image.open(path) as image:
            return image.copy()
