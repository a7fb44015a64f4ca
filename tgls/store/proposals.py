"""A teacher's replies. They are paid for, so only a deletion request removes any."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

from tgls.errors import UserError, warn
from tgls.runtime.files import Record, digest, read_header, read_records, write_records
from tgls.text.feedback import Verdict
from tgls.text.prompt import Reply

_FORMAT = "tgls-proposals"
_WHOLE = "whole.jsonl"
MAX_REPLY_CHARACTERS = 2000  # Several times the longest sentence that is asked about.
BEAMS_READ = 3  # of each sentence, for verdicts
_THOUGHTS_START = re.compile(r"<think>|<thought>|\[THINK\]")
_THOUGHTS_END = re.compile(r"</think>|</thought>|\[/THINK\]")
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')
_SURROGATE = re.compile("[\ud800-\udfff]")
_VERDICT = re.compile(  # A reason may follow it.
    r"\W*(?:verdict\W+)?(?:(ok)|sense|form)(?:\W*|\W*(?:[:(—]| [-–] ).*)", re.IGNORECASE
)
_GOOD, _BAD = "+", "-"  # Marks, since a word would keep a deletion request from matching the beam.


def rewrite_in(reply: str) -> str:
    """The one line that a reply proposes, or "" if it has none or several.

    The model's thoughts are left out, as are an introduction ("Here is a rewrite:") on a line of
    its own and quotation marks around the whole.
    """
    answer = _THOUGHTS_END.split(reply)[-1]
    lines = [line.strip() for line in answer.splitlines() if line.strip()]
    if len(lines) == 2 and lines[0].rstrip("*").endswith(":"):
        del lines[0]
    if len(lines) != 1 or len(lines[0]) > MAX_REPLY_CHARACTERS:
        return ""
    if _THOUGHTS_START.search(answer) or _SURROGATE.search(answer):
        return ""
    return quoted[1].strip() if (quoted := _QUOTED.fullmatch(lines[0])) else lines[0]


def with_verdict(beam: str, reply: str) -> str:
    """A beam as it is stored with the verdict that a reply gives, or "" if it gives none."""
    if (verdict := _VERDICT.fullmatch(rewrite_in(reply))) is None:
        return ""
    return f"{_GOOD if verdict[1] else _BAD} {beam}"


def write_proposals(path: Path, key: str, replies: Mapping[str, Sequence[str | None]]) -> None:
    """An empty reply was unusable or is forgotten. Only a null one is asked for again."""
    records = ({"source": source, "replies": own} for source, own in replies.items())
    write_records(path, _FORMAT, records, key=key)


def read_proposals(path: Path) -> dict[str, list[str]]:
    """Each source's distinct rewrites."""
    return {
        record["source"]: list(dict.fromkeys(usable(record["replies"])))
        for record in read_records(path, _FORMAT)
    }


def usable(replies: Iterable[str | None]) -> list[str]:
    return list(filter(None, map(rewrite_in, filter(None, replies))))


def read_teachers_verdicts(path: Path) -> list[Verdict]:
    return [
        Verdict(record["source"], reply.partition(" ")[2], reply.startswith(_GOOD))
        for record in read_records(path, _FORMAT)
        for reply in filter(None, record["replies"])
    ]


class Ledger:
    """The replies of the teacher that `key` stands for, from the last output and from shards.

    Each teacher has its own folder of shards, so going back to an earlier one costs nothing.
    """

    def __init__(self, scratch: Path, key: str, *outputs: Path) -> None:
        self._folder, self._key = scratch / key, key
        self._shards = set(self._folder.glob("*.jsonl"))
        self._replies: dict[str, dict[int, str]] = {}
        self._seconds: dict[str, float] = {}
        for path in (*outputs, *sorted(self._shards)):
            if _key_of(path) == key:
                self._read(path)

    @classmethod
    def every(cls, scratch: Path, *outputs: Path) -> list["Ledger"]:
        keys = {*map(_key_of, outputs), *(folder.name for folder in scratch.glob("*/"))}
        return [cls(scratch, key, *outputs) for key in keys if key]

    def replies(self, source: str) -> list[str | None]:
        """Each in its own place. One that is still to come is None."""
        own = self._replies.get(source, {})
        return [own.get(number) for number in range(max(own, default=-1) + 1)]

    def missing(self, source: str, count: int) -> list[int]:
        return [number for number in range(count) if number not in self._replies.get(source, ())]

    def count_answered(self) -> int:
        """How many sources have a reply that is not empty."""
        return sum(any(own.values()) for own in self._replies.values())

    def seconds_a_reply(self) -> float | None:
        """None until some have been timed in this workspace."""
        return fmean(self._seconds.values()) if self._seconds else None

    def add(self, new: Sequence[Reply], seconds: float) -> None:
        """Saves some replies as a shard. They took `seconds` each."""
        for source, number, text in new:
            self._replies.setdefault(source, {})[number] = text
            self._seconds[source] = seconds
        if new:
            self._write(f"{digest(sorted(new))}.jsonl", dict.fromkeys(r.source for r in new))

    def compact(self, is_kept: Callable[[str], bool], is_forgotten: Callable[[str], bool]) -> None:
        """Joins the shards in one, with only the sources that are kept and no forgotten reply."""
        self._replies = {
            source: {number: "" if is_forgotten(text) else text for number, text in own.items()}
            for source, own in self._replies.items()
            if is_kept(source)
        }
        whole = [self._write(_WHOLE, self._replies)] if self._replies else []
        for path in (*self._shards.difference(whole), *self._folder.glob(".*.partial")):
            path.unlink(missing_ok=True)

    def _read(self, path: Path) -> None:
        try:
            for record in read_records(path, _FORMAT):
                own = self._replies.setdefault(source := record["source"], {})
                own |= {n: text for n, text in enumerate(record["replies"]) if text is not None}
                if record.get("seconds"):
                    self._seconds[source] = record["seconds"]
        except UserError:
            warn(f"{path} is damaged, so some of it is asked again.")

    def _write(self, name: str, sources: Iterable[str]) -> Path:
        records = map(self._record, sources)
        write_records(path := self._folder / name, _FORMAT, records, key=self._key)
        self._shards.add(path)
        return path

    def _record(self, source: str) -> Record:
        seconds = self._seconds.get(source)
        return {"source": source, "replies": self.replies(source), "seconds": seconds}


def _key_of(path: Path) -> str | None:
    """None if the file is missing, or holds no proposals."""
    try:
        return read_header(path, _FORMAT)["key"]
    except UserError:
        return None
