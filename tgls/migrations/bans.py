"""Bans as format 2 stored them: hashes of the whole source and of the whole rewrite."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence


def has_literal_ban(
    bans: Mapping[str, Sequence[str]], sources: Iterable[str], rewrites: Iterable[str]
) -> bool:
    """Whether some form of the rewrite is banned for some form of its source."""
    keys = (_hashed(" ".join(text.casefold().replace("’", "'").split())) for text in sources)
    banned = {ban for key in keys for ban in bans.get(key, ())}
    return any(
        _hashed(f"={' '.join(text.split())}") in banned
        or _hashed("".join(filter(str.isalnum, text.casefold()))) in banned
        for text in (rewrites if banned else ())
    )


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
