"""Labels as people type them: the same one in several spellings."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from rnn_nlp.errors import InputError

MOST_LABELS = 1000
_LONGEST_LABEL = 200


def label_key(label: str) -> str:
    """Labels that differ only in case, spacing or the encoding of letters are one."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def merged_spellings(labels: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each spelling's commonest fellow. Every merge is added to `notes`."""
    groups: dict[str, list[str]] = {}
    for label, _ in Counter(labels).most_common():
        groups.setdefault(label_key(label), []).append(label)
    if len(groups) > MOST_LABELS or max(map(len, groups), default=0) > _LONGEST_LABEL:
        cause = (
            f"there are {len(groups):,} labels, of up to {max(map(len, groups)):,} characters; "
            f"the limits are {MOST_LABELS:,} and {_LONGEST_LABEL}"
        )
        raise InputError(cause, "Check that the labels are read from the right column")
    usual: dict[str, str] = {}
    for spellings in groups.values():
        chosen = " ".join(spellings[0].split())
        usual |= dict.fromkeys(spellings, chosen)
        if len(spellings) > 1:
            others = ", ".join(repr(label) for label in spellings if label != chosen)
            notes.append(f"Merged {others} into {chosen!r}.")
    return usual


def unknown_labels(labels: Iterable[str], known: Iterable[str]) -> list[str]:
    """The labels that are not among the known ones in any spelling, sorted."""
    keys = set(map(label_key, known))
    return sorted({label for label in set(labels) if label_key(label) not in keys})
