"""Rewrites many texts in a way that can be stopped, and resumed by running it again."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from tgls.results import Result, Rewrite
from tgls.runtime.files import Record, digest
from tgls.runtime.progress import progress
from tgls.settings import Wording
from tgls.text.limits import MAX_TEXT_CHARACTERS
from tgls.text.sentences import sentences_of

if TYPE_CHECKING:
    from tgls.rewriter import Rewriter

FEWEST_AT_ONCE, MOST_AT_ONCE = 16, 256  # texts
SECONDS_A_BATCH = 10  # about the most work that an interruption loses


@dataclass(frozen=True)
class Job:
    """Each finished batch goes into a journal beside `out`, which `finish` deletes."""

    rewriter: "Rewriter"
    out: Path
    protect: Sequence[str] = ()
    wording: Wording | None = None
    settings: str = ""  # a hash of whatever else decides the rewriter's answers

    @property
    def journal(self) -> Path:
        return self.out.with_name(f".{self.out.name}.resume")

    def rewrite(self, texts: Iterable[str], n: int) -> dict[str, Result]:
        """A result for each distinct text."""
        return self.rewrite_keeping(dict.fromkeys(texts, ()), n)

    def rewrite_keeping(self, terms: Mapping[str, Sequence[str]], n: int) -> dict[str, Result]:
        """The same for texts that each come with terms of their own to protect."""
        asked = [self.rewriter.version, self.settings, self.protect, self.wording, n]
        keys = {text: digest([asked, text, own]) for text, own in terms.items()}
        saved = self._read_journal()
        results = {text: _result(text, saved[key]) for text, key in keys.items() if key in saved}
        sizes = {text: _sentence_count(text) for text in terms}
        done = sum(sizes[text] for text in results)
        waiting = [text for text in terms if text not in results]
        batches = chain(
            _batches([text for text in waiting if not terms[text]], MOST_AT_ONCE),
            # A protected term binds every text of its batch, so these batches stay small.
            _batches([text for text in waiting if terms[text]], FEWEST_AT_ONCE),
        )
        with progress("rewrite", sum(sizes.values()), "sentences", done) as bar:
            for batch in batches:
                protect = [*self.protect, *dict.fromkeys(chain(*map(terms.__getitem__, batch)))]
                found = self.rewriter.rewrite(batch, n, protect=protect, wording=self.wording)
                self._save(_record(keys[result.source], result) for result in found)
                results.update(zip(batch, found, strict=True))
                bar.update(sum(sizes[text] for text in batch))
        return {text: results[text] for text in terms}

    def finish(self) -> None:
        """Call it once `out` is written."""
        self.journal.unlink(missing_ok=True)

    def _read_journal(self) -> dict[str, Record]:
        records = []
        for line in self.journal.read_bytes().splitlines() if self.journal.exists() else ():
            with suppress(ValueError):  # A kill may have cut the line short.
                records.append(json.loads(line))
        return {record["key"]: record for record in records}

    def _save(self, records: Iterable[Record]) -> None:
        self.journal.parent.mkdir(parents=True, exist_ok=True)
        with self.journal.open("a", encoding="ascii") as file:
            file.writelines(f"\n{json.dumps(record)}" for record in records)


def _batches(texts: Sequence[str], most: int) -> Iterator[list[str]]:
    """Batches grow while the caller gets through them quickly, as it does on a GPU."""
    first, size = 0, FEWEST_AT_ONCE
    while first < len(texts):
        start = monotonic()
        yield list(texts[first : first + size])
        first += size
        is_quick = 2 * (monotonic() - start) < SECONDS_A_BATCH
        size = min(most, 2 * size) if is_quick else max(FEWEST_AT_ONCE, size // 2)


def _sentence_count(text: str) -> int:
    return max(1, len(sentences_of(text[:MAX_TEXT_CHARACTERS])))


def _record(key: str, result: Result) -> Record:
    return {"key": key} | {
        name: value for name, value in asdict(result).items() if name != "source"
    }


def _result(text: str, record: Record) -> Result:
    rewrites = tuple(Rewrite(**own) for own in record["rewrites"])
    return Result(text, rewrites, record["reason"], record["refused_by"])
