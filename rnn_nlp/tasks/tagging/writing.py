"""Tags as text for a terminal, as CoNLL columns and as CoNLL-U."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence

from rnn_nlp.data.conll import ENTITY, MISC, UPOS, XPOS, TokenFile
from rnn_nlp.data.labels import unknown_labels
from rnn_nlp.data.tag_schemes import marks_spans
from rnn_nlp.errors import InputError
from rnn_nlp.messages import printable
from rnn_nlp.tasks.tagging.predictor import Tagger, Tagging

_UNIVERSAL_TAGS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON"),
    *("PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}
_USUAL_COLOURS = {"PER": 35, "ORG": 36, "LOC": 32, "MISC": 33}


def as_text(result: Tagging, has_spans: bool, *, coloured: bool) -> str:
    """`Visit [Oslo LOC]`, or with plain tags `Visit/VERB Oslo/PROPN`."""

    def label(name: str, text: str) -> str:
        colour = _USUAL_COLOURS.get(name, 31 + zlib.crc32(name.encode()) % 6)
        return f"\x1b[{colour}m{printable(text)}\x1b[0m" if coloured else printable(text)

    if not has_spans:
        parts = (printable(one.text) + label(one.label, f"/{one.label}") for one in result.spans)
        return " ".join(parts) + "\n"
    line, start = "", 0
    for span in result.spans:
        line += printable(result.text[start : span.start])
        line += label(span.label, f"[{span.text} {span.label}]")
        start = span.end
    return line + printable(result.text[start:]) + "\n"


def as_conll(result: Tagging) -> str:
    pairs = zip(result.tokens, result.tags, strict=True)
    return "".join(f"{token}\t{tag}\n" for token, tag in pairs) + "\n"


def as_conllu(result: Tagging, tagger: Tagger) -> str:
    """A sentence without tokens is no CoNLL-U, and gives nothing."""
    lines, column = [f"# text = {' '.join(result.text.split())}"], _conllu_column(tagger)
    for at, (token, tag, (_, end)) in enumerate(
        zip(result.tokens, result.tags, result.offsets, strict=True), 1
    ):
        is_attached = at < len(result.tokens) and not result.text[end].isspace()
        cells = [str(at), token, *"_" * 7, "SpaceAfter=No" if is_attached else "_"]
        lines.append("\t".join(_with_tag(cells, column, tag, is_conllu=True)))
    return "\n".join(lines) + "\n\n" if result.tokens else ""


def rewritten(
    file: TokenFile, results: Iterable[Tagging], tagger: Tagger, name: str | None
) -> Iterator[str]:
    """The file's lines. Only the column that the model predicts changes, or is added."""
    column = file.tag_column(name) if name else _predicted_column(file, tagger)
    if column == file.token_column:
        raise InputError("that column holds the tokens", "Choose another --tag-column")
    rows = itertools.chain.from_iterable(file.sentences)
    tags = itertools.chain.from_iterable(result.tags for result in results)
    tagged = zip((number for number, _ in rows), tags, strict=True)
    due, tag = next(tagged)
    for number, cells in file.table.every_row:
        if number == due:
            cells = _with_tag(cells, column, tag, file.is_conllu)
            due, tag = next(tagged, (0, ""))
        elif number == file.table.header_number and column == file.width():
            cells = [*(file.table.header or ()), "predicted"]
        yield file.separator.join(cells).rstrip("\t") + "\n"


def _conllu_column(tagger: Tagger) -> int:
    if tagger.settings.marks_spans:
        return MISC
    return XPOS if unknown_labels(tagger.labels, _UNIVERSAL_TAGS) else UPOS


def _predicted_column(file: TokenFile, tagger: Tagger) -> int:
    """The last one that holds the model's kind of tags, or else a new one."""
    if file.is_conllu:
        return _conllu_column(tagger)
    for column in range(file.width() - 1, file.token_column, -1):
        values = set(itertools.chain.from_iterable(file.column(column)))
        if tagger.settings.marks_spans != marks_spans(values):
            continue
        labels = {value[2:] for value in values} - {""} if tagger.settings.marks_spans else values
        if 2 * len(unknown_labels(labels, tagger.labels)) < max(len(labels), 1):
            return column
    return file.width()


def _with_tag(cells: Sequence[str], column: int, tag: str, is_conllu: bool) -> list[str]:
    if is_conllu and column == MISC:
        others = ENTITY.sub("", cells[MISC]).strip("|")
        tag = f"NER={tag}" + ("" if others in ("", "_") else f"|{others}")
    return [*cells[:column], tag, *cells[column + 1 :]]
