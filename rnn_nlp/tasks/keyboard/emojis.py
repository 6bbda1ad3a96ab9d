"""Which emoji a word calls for, from the names that CLDR gives them."""

from collections.abc import Collection

import emoji
import regex

from rnn_nlp.tasks.keyboard.words import fold

# Flags, keys and signs with letters on them have names like `new` and `back`.
_LETTERED = regex.compile(r"[\U0001F100-\U0001F2FF\U0001F519-\U0001F524\u20e3©®™ℹⓂ]")


def emoji_for(words: Collection[str]) -> dict[str, str]:
    """The one-word names in whichever language has the most of them among `words`."""
    tables = [_names(language) for language in emoji.LANGUAGES]
    return max(tables, key=lambda table: sum(name in words for name in table))


def _names(language: str) -> dict[str, str]:
    emoji.config.load_language(language)
    names: dict[str, str] = {}
    short_names: dict[str, str] = {}
    for sign, entry in emoji.EMOJI_DATA.items():
        if entry["status"] == emoji.STATUS["fully_qualified"] and not _LETTERED.search(sign):
            names.setdefault(entry.get(language, ""), sign)
            if language == "en":
                short_names |= dict.fromkeys(entry.get("alias", ()), sign)
    table = {fold(name.strip(":")): sign for name, sign in (short_names | names).items()}
    return {name: sign for name, sign in table.items() if name.isalpha()}
