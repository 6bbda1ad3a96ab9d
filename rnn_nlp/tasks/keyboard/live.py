"""A line to type on in a terminal, with suggestions below it."""

import contextlib
import functools
from collections.abc import Callable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from rnn_nlp.tasks.keyboard.field import TextField
from rnn_nlp.tasks.keyboard.predictor import Keyboard

HELP = (
    "Tab takes the marked suggestion, and Up and Down move the mark. Backspace undoes a "
    "correction. Enter sends, and Ctrl-D ends."
)
_STYLE = Style.from_dict({"bottom-toolbar": "noreverse", "marked": "reverse bold"})


class LiveLine:
    def __init__(self, keyboard: Keyboard, count: int) -> None:
        self._keyboard, self._count = keyboard, count
        self._field = TextField(keyboard)
        self._marked = 0
        keys = KeyBindings()
        keys.add("<any>")(self._editing(self._type))
        keys.add("backspace")(self._editing(lambda _: self._field.backspace()))
        keys.add("tab")(self._editing(self._accept))
        keys.add("enter")(self._send)
        keys.add("down")(functools.partial(self._move_mark, 1))
        keys.add("up")(functools.partial(self._move_mark, -1))
        self._session: PromptSession[str] = PromptSession(
            "> ", key_bindings=keys, bottom_toolbar=self._strip, style=_STYLE
        )

    def messages(self) -> Iterator[str]:
        """Each message as it is sent, and learned."""
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            while True:
                yield self._session.prompt()

    def _strip(self) -> StyleAndTextTuples:
        text = self._session.default_buffer.document.text_before_cursor
        return [
            ("class:marked" if at == self._marked else "", f"  {one.text}  ")
            for at, one in enumerate(self._keyboard.suggest(text, self._count))
        ]

    def _editing(self, edit: Callable[[str], None]) -> Callable[[KeyPressEvent], None]:
        def handle(event: KeyPressEvent) -> None:
            document = event.current_buffer.document
            self._field.text = document.text_before_cursor
            edit(event.data)
            self._marked, before = 0, self._field.text
            event.current_buffer.document = Document(
                before + document.text_after_cursor, len(before)
            )

        return handle

    def _type(self, key: str) -> None:
        if key.isprintable() or key == "\u200d":
            self._field.type(key)

    def _accept(self, _: str) -> None:
        if offered := self._field.suggestions(self._count):
            self._field.accept(offered[min(self._marked, len(offered) - 1)])

    def _move_mark(self, step: int, event: KeyPressEvent) -> None:
        self._marked = (self._marked + step) % max(len(self._strip()), 1)

    def _send(self, event: KeyPressEvent) -> None:
        self._field.text = event.current_buffer.text
        event.current_buffer.text = self._field.send()
        event.current_buffer.validate_and_handle()
