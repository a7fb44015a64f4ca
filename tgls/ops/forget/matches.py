"""Says what each line of a deletion request matches, and which rows are only like it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tgls.config import DataParams
from tgls.corpus.feedback import read_verdicts
from tgls.corpus.folders import same_content
from tgls.corpus.forgetting import keys_in, request_keys
from tgls.corpus.readers import read_examples, read_placed
from tgls.errors import UserError
from tgls.store.forgotten import Forgotten, folded_words, is_name, telling_words

SIMILAR_SHARE = 0.75  # of a line's telling words, which a row must have to be its twin
SIMILAR_NAMED = 20


@dataclass
class Match:
    """What one line of a request matches. Rows are named by their place, never by their text."""

    line: int
    anywhere: bool  # or else, since it has only common words, only as a whole sentence
    rows: dict[str, int] = field(default_factory=dict)  # for each data file
    stored: bool = False  # whether a stored copy or a model version holds it
    similar_rows: int = 0
    similar: list[str] = field(default_factory=list)  # the first few of those


@dataclass(frozen=True)
class Request:
    lines: Mapping[int, str]
    keys_by_line: Mapping[int, Forgotten]
    keys: Forgotten

    @classmethod
    def of(cls, lines: Mapping[int, str]) -> "Request":
        keys = {number: own for number, line in lines.items() if (own := request_keys(line))}
        sentences = {key for own in keys.values() for key in own.sentences}
        phrases = {key: count for own in keys.values() for key, count in own.phrases.items()}
        return cls({number: lines[number] for number in keys}, keys, Forgotten(sentences, phrases))


def match_lines(
    request: Request, forgotten: Forgotten, root: Path, data: DataParams, unread: list[str]
) -> list[Match]:
    """Reads the files that `data` names. Those that it cannot read are added to `unread`."""
    matches = {n: Match(n, bool(own.phrases)) for n, own in request.keys_by_line.items()}
    keys = {
        number: set(map(forgotten.stored_form, own.every_key))
        for number, own in request.keys_by_line.items()
    }
    likeness = {number: _likeness(line) for number, line in request.lines.items()}
    for text, file, place in _rows(root, data, unread):
        found, words = keys_in(text, forgotten), set(folded_words(text))
        for number, match in matches.items():
            wanted, least = likeness[number]
            if not found.isdisjoint(keys[number]):
                match.rows[file] = match.rows.get(file, 0) + 1
            elif not found and len(words & wanted) >= least:
                match.similar_rows += 1
                match.similar += [f"{file}, {place}"] * (len(match.similar) < SIMILAR_NAMED)
    return list(matches.values())


def _likeness(line: str) -> tuple[set[str], float]:
    """The words that make a row similar to the line, and how many of them it takes."""
    words = telling_words(line)
    return words, 1 if is_name(line) else max(2, SIMILAR_SHARE * len(words))


def _rows(root: Path, data: DataParams, unread: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each text of the data, with its file and its place there."""
    is_pinned = data.snapshot and not same_content(root / data.corpus, root / data.snapshot)
    corpora = [data.corpus, data.snapshot if is_pinned else None, data.formal]
    tables = [data.references, data.pairs, data.feedback, data.gate]
    for name in dict.fromkeys(filter(None, [*corpora, *tables])):
        try:
            if name in corpora:
                rows = read_placed(
                    root / name, data.text_column, column_is_optional=name == data.formal
                )
                for text, file, line in rows:
                    inside = file.relative_to(root / name)
                    yield text, Path(name, inside).as_posix(), f"line {line}"
            elif name == data.feedback:
                for verdict in read_verdicts(root / name):
                    yield f"{verdict.source}\n{verdict.rewrite}", name, f"line {verdict.line}"
            else:
                for row, (source, references) in enumerate(read_examples(root / name), 1):
                    yield "\n".join([source, *references]), name, f"row {row}"
        except UserError:  # The message might quote the file.
            unread.append(name)
