"""Reviewers' verdicts on rewrites, and what they do to a result."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from tgls.results import Result, Rewrite
from tgls.text.ordinary import is_ordinary
from tgls.text.pair import Pair
from tgls.text.plain import plain, plain_pair, without_lead
from tgls.text.words import is_mark, split_words

Bans = Mapping[str, Sequence[str]]  # the hashes of each source's bad rewrites, by its own hash

_CLOSING = ".?!… "


class Verdict(NamedTuple):
    source: str
    rewrite: str
    is_good: bool
    line: int = 0


class _Ban(NamedTuple):
    """Hashes in which a number stands for each rare word, so that none can be guessed from them."""

    source: str
    loose: str  # the rewrite without its case and marks, or it could return with one more comma
    exact: str


@dataclass(frozen=True)
class Feedback:
    """Bad rewrites are known only by their hashes, so that a model folder can carry them.

    It is also the guard that refuses them.
    """

    good: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by `source_key`
    bans: Bans = field(default_factory=dict)
    name: ClassVar[str] = "feedback"

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Feedback":
        """A later verdict overrules an earlier one.

        Where a good rewrite only mends a bad one's marks, the bad one is banned as it stands.
        """
        good: dict[str, dict[str, _Ban]] = {}
        bans: dict[str, dict[_Ban, str]] = {}
        for source, rewrite, is_good, _ in verdicts:
            pair, ban = plain_pair(Pair(source, rewrite)), _ban(source, rewrite)
            key = source_key(pair.source)
            offered, banned = good.setdefault(key, {}), bans.setdefault(key, {})
            if is_good:
                offered[pair.candidate] = ban
                banned.pop(ban, None)
                banned |= {old: old.exact for old in banned if old.loose == ban.loose}
            else:
                banned[ban] = ban.loose
                for text in [text for text, old in offered.items() if old.loose == ban.loose]:
                    del offered[text]
        hashes: dict[str, list[str]] = {}
        for key, one in sorted({(b.source, h) for own in bans.values() for b, h in own.items()}):
            hashes.setdefault(key, []).append(one)
        return cls({key: list(own) for key, own in good.items() if own}, hashes)

    def with_bans(self, bans: Bans) -> "Feedback":
        joined = {key: sorted({*own, *bans.get(key, ())}) for key, own in self.bans.items()}
        return Feedback(self.good, {**bans, **joined})

    def is_bad(self, source: str, rewrite: str) -> bool:
        if not self.bans:
            return False
        ban, bare = _ban(source, rewrite), _bare(source).rstrip(_CLOSING)
        if not {ban.loose, ban.exact}.isdisjoint(self.bans.get(ban.source, ())):
            return True
        sources = [source, bare, *(bare + mark for mark in _CLOSING)]
        return _has_literal_ban(self.bans, sources, [rewrite, _bare(rewrite)])

    def allows(self, pairs: Sequence[Pair]) -> list[bool]:
        return [not self.is_bad(*pair) for pair in pairs]

    def count_bad(self, source: str) -> int:
        return len(self.bans.get(_ban(source, "").source, ())) if self.bans else 0

    def applied(self, result: Result, n: int, is_allowed: Callable[[str, str], bool]) -> Result:
        """The good rewrites that `is_allowed` passes come first, and the bad ones go."""
        source = result.source
        good = [text for text in self._offered(source) if is_allowed(source, text)]
        own = [r for r in result.rewrites if r.text not in good and not self.is_bad(source, r.text)]
        score = 1 + max((rewrite.score for rewrite in own), default=0.0)
        rewrites = (*(Rewrite(text, score) for text in good), *own)[:n]
        if result.rewrites and not rewrites:
            return Result(source, (), "no_safe_rewrite", self.name)
        if good:
            return Result(source, rewrites)
        return Result(source, rewrites, result.reason, result.refused_by)

    def _offered(self, source: str) -> list[str]:
        """A greeting or a handle before the source is put before its good rewrites too."""
        if not self.good:
            return []
        shown = plain(source)
        texts = [*map(shown.restore, self.good.get(source_key(shown.text), ()))]
        if shown.lead:
            texts = [*self.good.get(source_key(source), ()), *texts]
        return [text for text in dict.fromkeys(texts) if text != source]


def source_key(text: str) -> str:
    """Ignores spacing, the closing mark and case, but for a code's. "-5" is not "5"."""
    words = split_words(text.replace("’", "'").rstrip(_CLOSING))
    return " ".join(word.text if word.protected else word.text.casefold() for word in words)


def _has_literal_ban(
    bans: Mapping[str, Sequence[str]], sources: Iterable[str], rewrites: Iterable[str]
) -> bool:
    """Whether some form of the rewrite is banned for some form of its source.

    A model of format 2 holds hashes of the whole texts, which no migration can convert.
    """
    keys = (_hashed(" ".join(text.casefold().replace("’", "'").split())) for text in sources)
    banned = {ban for key in keys for ban in bans.get(key, ())}
    return any(
        _hashed(f"={' '.join(text.split())}") in banned
        or _hashed("".join(filter(str.isalnum, text.casefold()))) in banned
        for text in (rewrites if banned else ())
    )


def _ban(source: str, rewrite: str) -> _Ban:
    rare: dict[str, str] = {}

    def masked(text: str) -> list[str]:
        return [
            word.text
            if is_mark(word) or (not word.protected and is_ordinary(word.text))
            else rare.setdefault(word.text.casefold(), str(len(rare)))
            for word in split_words(_bare(text))
        ]

    def loose(words: Sequence[str]) -> str:
        return _hashed("".join(filter(str.isalnum, "".join(words).casefold())))

    old, new = masked(source), masked(rewrite)
    return _Ban(loose(old), loose(new), _hashed(f"={' '.join(new)}"))


def _bare(text: str) -> str:
    return without_lead(text)[0] or text


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
