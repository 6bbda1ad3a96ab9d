"""Sentences with a tag for each token, from CoNLL files and from JSON with character spans."""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from rnn_nlp.data import tfds
from rnn_nlp.data.conll import CONLL_EXTENSIONS, ENTITY, MISC, read_token_file
from rnn_nlp.data.corpus import Corpus
from rnn_nlp.data.labels import merged_spellings
from rnn_nlp.data.splitting import Offsets, Splitter, guess_spaces, joined_tokens
from rnn_nlp.data.tables import JSON_LINES, TABLE_EXTENSIONS, json_records
from rnn_nlp.data.tag_schemes import OUTSIDE, TokenSpan, marks_spans, spans_of, tags_of
from rnn_nlp.data.text import all_lines, extension, find_files
from rnn_nlp.errors import InputError

_SPAN_KEYS = ("spans", "entities", "labels", "label", "annotations")
_TAG_KEYS = ("tags", "ner_tags", "ner", "labels", "upos", "pos_tags", "pos")
_RULE = Splitter({})


class Tagged(NamedTuple):
    """Spans are always in IOB2 here."""

    tokens: list[str]
    tags: list[str]
    # Whether a space follows each token, where the file tells.
    spaces: list[bool] | None = None

    def raw(self) -> tuple[str, Offsets]:
        """The sentence as it was written, or probably was, and the tokens' places in it."""
        return joined_tokens(self.tokens, self.spaces or guess_spaces(self.tokens))


def read_tagged(sources: Sequence[str], encoding: str | None, column: str | None) -> Corpus[Tagged]:
    corpus: Corpus[Tagged] = Corpus([])
    found: list[Tagged] = []
    for source in sources:
        if source.startswith(tfds.PREFIX):
            corpus.files[source] = "TFDS"
            found += _from_records(enumerate(tfds.read_records(source), 1), source, column, corpus)
            continue
        for path in find_files([source], CONLL_EXTENSIONS | TABLE_EXTENSIONS):
            if extension(path) in JSON_LINES:
                corpus.files[str(path)] = "JSON Lines"
                records = enumerate(json_records(all_lines(path, encoding), path), 1)
                found += _from_records(records, str(path), column, corpus)
            else:
                found += _from_columns(path, encoding, column, corpus)
    corpus.examples = _in_one_scheme(found, corpus.notes)
    return corpus


def read_untagged(path: Path, encoding: str | None) -> Iterator[str | list[str]]:
    """Each JSON record's text, or else its tokens."""
    for number, record in enumerate(json_records(all_lines(path, encoding), path), 1):
        record = {key.strip().casefold(): value for key, value in record.items()}
        found = _text_of(record) or record.get("tokens") or ""
        if not isinstance(found, str | list):
            raise InputError("this record's text is no string", "Put it in quotes", path, number)
        if record and not found and not {"text", "tokens"} & record.keys():
            raise InputError("this record has no text", 'Put it under "text"', path, number)
        yield found


def _text_of(record: dict[str, Any]) -> Any:
    text = record.get("text", record.get("data"))
    return text.get("text") if isinstance(text, dict) else text


def _in_one_scheme(sentences: list[Tagged], notes: list[str]) -> list[Tagged]:
    tags = set(itertools.chain.from_iterable(sentence.tags for sentence in sentences))
    if not marks_spans(tags):
        odd = sorted(tag for tag in tags if not marks_spans([tag]))
        if OUTSIDE in tags and any(tag.startswith("B-") for tag in tags):
            cause = f"tags such as B-X are mixed with others: {', '.join(odd[:5])}"
            raise InputError(cause, "Give each a prefix, or make it O")
        usual = merged_spellings((tag for sentence in sentences for tag in sentence.tags), notes)
        return [one._replace(tags=[usual[tag] for tag in one.tags]) for one in sentences]
    spans = [spans_of(sentence.tags) for sentence in sentences]
    usual = merged_spellings((kind for row in spans for *_, kind in row), notes)
    return [
        one._replace(tags=tags_of([(a, b, usual[kind]) for a, b, kind in row], len(one.tags)))
        for one, row in zip(sentences, spans, strict=True)
    ]


def _from_columns(
    path: Path, encoding: str | None, name: str | None, corpus: Corpus[Tagged]
) -> Iterator[Tagged]:
    file = read_token_file(path, encoding)
    column = file.tag_column(name)
    if column == file.token_column:
        remedy = "Put each token on a line, with a tab and its tag"
        raise InputError("there is no column of tags", remedy, path, file.sentences[0][0][0])
    corpus.files[str(path)] = f"{file.table.format}; tags in column {file.table.title(column)}"
    del file.table.skipped["blank"]
    corpus.skipped += file.table.skipped
    all_tags, spaces = file.column(column), file.spaces() or itertools.repeat(None)
    parts = zip(file.sentences, file.column(file.token_column), all_tags, spaces, strict=False)
    for rows, tokens, tags, gaps in parts:
        if file.is_conllu and column == MISC:
            tags = [found[1] if (found := ENTITY.search(tag)) else OUTSIDE for tag in tags]
        for (number, _), token, tag in zip(rows, tokens, tags, strict=True):
            if not token or not tag or (tag == "_" and file.is_conllu):
                remedy = "Fill it in, or choose another --tag-column"
                raise InputError("this line lacks its token or its tag", remedy, path, number)
        yield Tagged(tokens, tags, gaps)


def _from_records(
    records: Any, name: str, column: str | None, corpus: Corpus[Tagged]
) -> Iterator[Tagged]:
    for number, record in records:
        record = {key.strip().casefold(): value for key, value in record.items()}
        if not record or record.get("answer") in ("reject", "ignore"):
            corpus.skipped["rejected" if record else "blank"] += 1
            continue
        try:
            sentence = _from_record(record, column and column.casefold(), corpus)
        except (
            ValueError,
            msgspec.ValidationError,
            TypeError,
            LookupError,
            AttributeError,
        ) as error:
            remedy = (
                'Write {"text": "Visit Oslo", "spans": [{"start": 6, "end": 10, "label": "LOC"}]}'
            )
            raise InputError(
                f"this record cannot be read ({error})", remedy, name, number
            ) from None
        if sentence.tokens:
            yield sentence
        else:
            corpus.skipped["no text"] += 1


def _from_record(record: dict[str, Any], column: str | None, corpus: Corpus[Tagged]) -> Tagged:
    """Tokens and tags, or text and spans as Prodigy, Doccano, spaCy and Label Studio write them."""
    tokens = record.get("tokens", record.get("words"))
    key = column or next((key for key in _TAG_KEYS if key in record), None)
    if isinstance(tokens, list) and key and all(isinstance(token, str) for token in tokens):
        if len(tokens) != len(record[key]) or not all(map(str.strip, tokens)):
            raise ValueError(f"{len(tokens)} tokens have {len(record[key])} tags, or one is blank")
        if not all(isinstance(tag, str) and tag.strip() for tag in record[key]):
            raise ValueError("tags must be names, not numbers")
        return Tagged(tokens, record[key])
    text = _text_of(record)
    if not isinstance(text, str):
        raise ValueError("it has no text")
    key = column or next((key for key in _SPAN_KEYS if isinstance(record.get(key), list)), None)
    # Prodigy leaves the key out of a text without spans. Any other list would be spans unread.
    if not key and any(isinstance(v, list) and v for k, v in record.items() if k != "tokens"):
        raise ValueError(f"its spans are under none of {', '.join(_SPAN_KEYS)}")
    marked = record[key] if key else []
    if marked and isinstance(marked[0], dict) and "result" in marked[0]:
        marked = [part["value"] for part in marked[0]["result"] if "start" in part.get("value", ())]
    return _from_spans(text, [_character_span(text, span) for span in marked], corpus)


def _character_span(text: str, span: Any) -> tuple[int, int, str]:
    quoted = None
    if isinstance(span, dict):
        start, end = (span[k] if k in span else span[f"{k}_offset"] for k in ("start", "end"))
        label = span.get("label") or span.get("type") or span["labels"][0]
        quoted = span.get("text")
    else:
        start, end, label = span
    start, end = (msgspec.convert(place, int, strict=False) for place in (start, end))
    if not 0 <= start < end <= len(text) or not text[start:end].strip() or not label.strip():
        raise ValueError(f"the span {start}-{end} is empty or outside the text")
    if quoted is not None and quoted.strip() != text[start:end].strip():
        raise ValueError(f"{quoted!r} is not at {start}-{end}, counted in Unicode characters")
    inside = text[start:end]
    return end - len(inside.lstrip()), start + len(inside.rstrip()), label


def _from_spans(text: str, marked: list[tuple[int, int, str]], corpus: Corpus[Tagged]) -> Tagged:
    """The rule's tokens, cut again wherever a span starts or ends inside one."""
    edges = sorted({at for start, end, _ in marked for at in (start, end)})
    offsets: Offsets = []
    for start, end in _RULE.split(text):
        inside = edges[bisect.bisect_right(edges, start) : bisect.bisect_left(edges, end)]
        offsets += itertools.pairwise([start, *inside, end])
    starts, taken = [start for start, _ in offsets], bytearray(len(text))
    spans: list[TokenSpan] = []
    for start, end, label in sorted(set(marked), key=lambda span: (span[0] - span[1], span)):
        if any(taken[start:end]):
            corpus.skipped["span that overlaps a longer one"] += 1
            continue
        taken[start:end] = b"\1" * (end - start)
        spans.append((bisect.bisect_left(starts, start), bisect.bisect_left(starts, end), label))
    spaces = [text[end : end + 1].isspace() for _, end in offsets]
    return Tagged([text[a:b] for a, b in offsets], tags_of(spans, len(offsets)), spaces)
