"""Reviewers' verdicts on rewrites, and what they do to a result."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tgls.results import Result, Rewrite

Bans = Mapping[str, Sequence[str]]  # the hashes of each source's bad rewrites, by its own hash


class Verdict(NamedTuple):
    source: str
    rewrite: str
    is_good: bool
    line: int = 0


@dataclass(frozen=True)
class Feedback:
    """Bad rewrites are known only by their hashes, so that a model folder can carry them."""

    good: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by the source's hash
    bans: Bans = field(default_factory=dict)

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Feedback":
        """Where a good rewrite only mends a bad one's marks, the bad one is banned as it stands."""
        mended = {(source_key(v.source), _loose_key(v.rewrite)) for v in verdicts if v.is_good}
        good: dict[str, list[str]] = {}
        bans: dict[str, list[str]] = {}
        for source, rewrite, is_good, _ in verdicts:
            key, ban = source_key(source), _loose_key(rewrite)
            if is_good:
                good.setdefault(key, []).append(rewrite)
            else:
                ban = _exact_key(rewrite) if (key, ban) in mended else ban
                bans.setdefault(key, []).append(ban)
        return cls(good, bans)

    def with_bans(self, bans: Bans) -> "Feedback":
        joined = {key: sorted({*own, *bans.get(key, ())}) for key, own in self.bans.items()}
        return Feedback(self.good, {**bans, **joined})

    def knows(self, source: str) -> bool:
        return (key := source_key(source)) in self.good or key in self.bans

    def count_bad(self, source: str) -> int:
        return len(self.bans.get(source_key(source), ()))

    def is_bad(self, source: str, rewrite: str) -> bool:
        bans = self.bans.get(source_key(source))
        return bool(bans and {_loose_key(rewrite), _exact_key(rewrite)}.intersection(bans))

    def applied(self, result: Result, n: int, is_allowed: Callable[[str, str], bool]) -> Result:
        """The good rewrites that `is_allowed` passes come first, and the bad ones go."""
        source = result.source
        offered = self.good.get(source_key(source), ())
        good = [text for text in offered if text != source and is_allowed(source, text)]
        own = [r for r in result.rewrites if r.text not in good and not self.is_bad(source, r.text)]
        score = 1 + max((rewrite.score for rewrite in own), default=0.0)
        rewrites = (*(Rewrite(text, score) for text in good), *own)[:n]
        if result.rewrites and not rewrites:
            return Result(source, (), "no_safe_rewrite")
        return Result(source, rewrites, None if good else result.reason)


def source_key(text: str) -> str:
    """Ignores case and spacing. Marks count, since a good rewrite must keep "-5" and "1.5"."""
    return _hashed(" ".join(text.casefold().replace("’", "'").split()))


def _exact_key(text: str) -> str:
    return _hashed(f"={' '.join(text.split())}")


def _loose_key(text: str) -> str:
    """Ignores marks too, or a bad rewrite could come back with one more comma."""
    return _hashed("".join(filter(str.isalnum, text.casefold())))


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
