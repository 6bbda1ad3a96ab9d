"""Finding a table's header, and its columns of text and labels."""

import re
import statistics
from collections.abc import Sequence

from rnn_nlp.data.labels import label_key
from rnn_nlp.data.tables import HEADER_REACH, Table
from rnn_nlp.errors import InputError

_TEXT_NAMES = {
    *("text", "review", "sentence", "comment", "message", "body", "content", "tweet", "phrase"),
    *("description", "feedback", "utterance", "document", "ticket", "question", "texto", "texte"),
}
_LABEL_NAMES = {
    *("label", "class", "category", "sentiment", "target", "polarity", "intent", "emotion"),
}
_OTHER_NAMES = {"id", "title", "rating", "star", "score", "mood", "topic", "date", "customer"}
_ID = re.compile(r"(.*[\W_])?(id|idx|index|no|nr|#)|unnamed: \d+|")
_SAMPLE = 2000


def find_columns(
    table: Table, text: str | None, label: str | None, *, needs_label: bool
) -> tuple[int, int | None]:
    """Take the header off the rows, and give the named columns, or else the evident ones."""
    if table.header is None:
        _find_header(table, {name for name in (text, label) if name and not name.isdecimal()})
    if not table.rows:
        raise InputError("there are no rows here", "Give a table with a column of text", table.name)
    table.require_whole_cells()
    columns = _columns(table)
    titles = [label_key(title) for title in table.header or [""] * len(columns)]
    titles += [""] * (len(columns) - len(titles))
    label_at = table.column(label) if label else None
    free = [at for at, cells in enumerate(columns) if at != label_at and any(cells)]
    text_at = table.column(text) if text else _text_column(free, titles, columns)
    if needs_label and label_at is None and text_at is not None:
        free = [
            at for at in free if at != text_at and not (table.header and _ID.fullmatch(titles[at]))
        ]
        if not free:
            remedy = "Add a column of labels, or check the separator"
            raise InputError(f"there is no label column ({table.format})", remedy, table.name)
        label_at = _label_column(free, titles, columns)
    if text_at is None or text_at == label_at or (needs_label and label_at is None):
        listed = ", ".join(table.header or map(str, range(1, len(columns) + 1)))
        flags = "--text-column and --label-column" if needs_label else "--text-column"
        raise InputError(
            f"it is unclear which columns to use ({listed})", f"Choose with {flags}", table.name
        )
    return text_at, label_at


def _find_header(table: Table, named: set[str]) -> None:
    """A header has a known title, or a cell that is unlike the values that repeat below it."""
    names = _TEXT_NAMES | _LABEL_NAMES | _OTHER_NAMES | set(map(label_key, named))
    rows = [[label_key(c) for c in cells if c.strip()] for _, cells in table.rows[:_SAMPLE]]
    top = rows[:HEADER_REACH]
    usual = statistics.median_high(map(len, rows[1:] or rows or [[]]))
    first_full = next((at for at, cells in enumerate(top) if len(cells) >= usual), 0)
    # With one column, a title cannot be told from the rows by its width.
    candidates = range(min(3, len(top))) if usual == 1 else reversed(range(first_full + 1))
    for at in candidates if top else ():
        titles = {cell for cell in top[at] if cell in names or _is_made_of(cell, names)}
        # A label may be called `question`, but then it comes again.
        # Alone above wider rows, `Customer reviews` is a title, and `text` a header.
        is_title = len(top[at]) == 1 < usual and top[at][0] not in _TEXT_NAMES
        if titles.difference(*rows[at + 1 :]) and not is_title:
            table.take_header(at)
            return
    table.drop_titles(
        next((at for at, cells in enumerate(top[:first_full]) if len(cells) > 1), first_full)
    )
    is_terse = len(table.rows) > 4 and all(len(c.split()) <= 12 for c in table.rows[0][1])
    if is_terse and any(map(_is_headed, _columns(table))):
        table.take_header(0)


def _is_made_of(cell: str, names: set[str]) -> bool:
    return all({word, word.removesuffix("s")} & names for word in re.split(r"[ _-]", cell))


def _is_headed(cells: Sequence[str]) -> bool:
    title, values = cells[0], [label_key(cell) for cell in cells[1:] if cell]
    if not any(map(str.isalpha, title)) or not values or label_key(title) in values:
        return False
    singles = sum(values.count(value) == 1 for value in set(values[:200]))
    return singles == 0 or not any(map(str.isalpha, "".join(values)))


def _columns(table: Table) -> list[list[str]]:
    # An even sample, since the rows may be sorted by label.
    step = len(table.rows) // _SAMPLE + 1
    sample = [cells for _, cells in (*table.rows[:10], *table.rows[10::step])]
    width = max(len(table.header or ()), *map(len, sample))
    return [[row[at].strip() if at < len(row) else "" for row in sample] for at in range(width)]


def _named(free: Sequence[int], titles: Sequence[str], first: str, names: set[str]) -> list[int]:
    """The columns with the plainest title, or else those with any of the names in theirs."""
    words = {
        at: {w.removesuffix("s") for w in re.split(r"[\W_]+", titles[at])} | {titles[at]}
        for at in free
    }
    return [at for at in free if titles[at] == first] or [
        at for at in free if words[at] & names and not _ID.fullmatch(titles[at])
    ]


def _text_column(
    free: Sequence[int], titles: Sequence[str], columns: list[list[str]]
) -> int | None:
    def letters(at: int) -> float:
        # What repeats is a label, however long it is.
        distinct = len(set(columns[at])) / len(columns[at])
        return distinct * statistics.mean(sum(map(str.isalpha, c[:500])) for c in columns[at])

    free = [at for at in free if len(free) == 1 or titles[at] not in _LABEL_NAMES]
    free = [at for at in free if letters(at) and not (titles[at] and _ID.fullmatch(titles[at]))]
    named = _named(free, titles, "text", _TEXT_NAMES)
    if not named and "text" in titles:
        return None
    ranked = sorted(named or free, key=letters, reverse=True)
    if len(ranked) == 1 or (ranked and letters(ranked[0]) > 2 * letters(ranked[1])):
        return ranked[0]
    spaced = [at for at in ranked if any(" " in cell for cell in columns[at])]
    return ranked[0] if spaced and spaced == ranked[:1] else None


def _label_column(
    free: Sequence[int], titles: Sequence[str], columns: list[list[str]]
) -> int | None:
    named = [
        at for at in _named(free, titles, "label", _LABEL_NAMES) if "predicted" not in titles[at]
    ]
    repeating = [at for at in free if 1 < len(set(columns[at])) <= len(columns[at]) / 2]
    found = named or repeating or free
    return found[0] if len(found) == 1 else None
