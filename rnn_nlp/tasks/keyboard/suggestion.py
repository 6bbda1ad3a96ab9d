"""What a keyboard offers."""

from typing import Literal

import msgspec
import regex

from rnn_nlp.tasks.keyboard.words import UNSPACED_RUN

Kind = Literal["next", "completion", "correction", "emoji"]
_NEEDS_SPACE_AFTER = regex.compile(r"[.,;:!?)\]”\p{Extended_Pictographic}\ufe0f]")


class Suggestion(msgspec.Struct, frozen=True):
    """`text` is to replace the characters from `start` to `end` of what was typed."""

    text: str
    kind: Kind
    # The estimated chance that this is the word that is meant; 0 for an emoji.
    score: float
    start: int
    end: int

    def applied(self, typed: str) -> str:
        """The typed text after taking this suggestion, with the spaces that its script has."""
        before = typed[: self.start]
        if UNSPACED_RUN.match(self.text) or UNSPACED_RUN.match(typed[self.start : self.end]):
            return before + self.text + typed[self.end :]
        gap = " " if self.kind == "next" and _NEEDS_SPACE_AFTER.match(before[-1:]) else ""
        return f"{before}{gap}{self.text} {typed[self.end :]}"
