"""Pictures that show users' text, in whatever script it is."""

import contextlib
import os
import threading
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from rnn_nlp.errors import InputError
from rnn_nlp.messages import say

_USUAL_FONT = "DejaVu Sans"
# Matplotlib's settings are global.
_drawing = threading.Lock()


@contextlib.contextmanager
def figure(
    path: str | os.PathLike[str], size: tuple[float, float], texts: Iterable[str]
) -> Iterator[Figure]:
    """A figure to draw `texts` on, saved to `path` afterwards. A `$` in them is only a `$`."""
    text = "".join(texts)
    settings: Any = {"font.family": fonts_for(text), "text.parse_math": "$" not in text}
    with _drawing, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn = Figure(figsize=size, layout="constrained")
        yield drawn
        try:
            drawn.savefig(path, dpi=100)
        except (ValueError, OSError) as error:
            cause = f"this picture cannot be written ({error})"
            raise InputError(cause, "Name a .png file in a folder that exists", str(path)) from None


def fonts_for(text: str) -> list[str]:
    """The usual font, then installed ones for the characters that it lacks."""
    usual = font_manager.get_font(font_manager.findfont(_USUAL_FONT))
    missing = {ord(character) for character in text if character.isprintable()}
    missing -= usual.get_charmap().keys()
    names = [_USUAL_FONT]
    # Matplotlib's own list is cached, and would miss a font that was installed since.
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda path: ("regular" not in path.lower(), path)):
        with contextlib.suppress(RuntimeError, OSError):
            font = font_manager.get_font(path)
            if font.scalable and (covered := missing & font.get_charmap().keys()):
                font_manager.fontManager.addfont(path)
                names.append(font.family_name)
                missing -= covered
        if not missing:
            break
    if missing:
        shown = "".join(map(chr, sorted(missing)[:10]))
        say(f"No installed font has {shown}, so the picture has boxes. Try Noto Sans.")
    return names
