"""Long work in shards, which outlive a kill and are reused only for the very same inputs."""

import hashlib
import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from tgls.config import Params
from tgls.errors import UserError
from tgls.files import Record
from tgls.fingerprint import code_fingerprint
from tgls.progress import progress
from tgls.search.searcher import Outcome
from tgls.stored import read_outcomes, write_outcomes


def digest(settings: object, inputs: Iterable[Path]) -> str:
    """A hash of JSON-like settings and of the contents of files and folders."""
    whole = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for root in inputs:
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if path.is_file():
                with path.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


def search_key(module: str, params: Params, sections: Sequence[str], inputs: Sequence[Path]) -> str:
    """Covers a search stage's code, its files, and its own `sections` with the shared ones."""
    shared = ["seed", "precision", "models", "objective", "edits", "guards"]
    settings = params.model_dump(mode="json", include={*shared, *sections})
    return digest([code_fingerprint(module), settings], inputs)


def search_in_shards(
    sources: Sequence[str],
    search: Callable[[Sequence[str]], Iterable[Outcome]],
    *,
    size: int,
    scratch: Path,
    key: str,
    out: Path,
) -> dict[str, float]:
    """Writes each source's outcome to `out`, and returns the search's metrics.

    DVC deletes a stage's outputs before it runs, so finished shards wait under `scratch`.
    `key` must cover everything but the sources that an outcome depends on.
    """
    shards = [sources[first : first + size] for first in range(0, len(sources), size)]
    paths = [scratch / f"{digest([key, shard], [])}.jsonl" for shard in shards]
    missing = [(s, path) for s, path in zip(shards, paths, strict=True) if not _is_whole(path, s)]
    done = len(sources) - sum(len(shard) for shard, _ in missing)
    with progress(scratch.name, len(sources), "sentences", done) as bar:
        for shard, path in missing:
            write_outcomes(path, (outcome._asdict() for outcome in search(shard)))
            bar.update(len(shard))

    def outcomes() -> Iterator[Record]:
        return (outcome for path in paths for outcome in read_outcomes(path))

    write_outcomes(out, outcomes())
    metrics = _summarise(outcomes())
    shutil.rmtree(scratch, ignore_errors=True)
    return metrics


def _is_whole(path: Path, shard: Sequence[str]) -> bool:
    try:
        return [outcome["source"] for outcome in read_outcomes(path)] == list(shard)
    except UserError:  # missing or damaged: it is searched again
        return False


def _summarise(outcomes: Iterable[Record]) -> dict[str, float]:
    sums: Counter[str] = Counter()
    for outcome in outcomes:
        best = outcome["scores"][0] if outcome["scores"] else outcome["source_score"]
        sums.update(
            sources=1,
            improved=bool(outcome["positives"]),
            positives=len(outcome["positives"]),
            source_score=outcome["source_score"],
            best=best,
            proposed=outcome["proposed"],
            accepted=outcome["accepted"],
        )
    return {
        "sources": sums["sources"],
        "pseudo_references": sums["positives"],
        "improved_share": sums["improved"] / sums["sources"],
        "source_objective": sums["source_score"] / sums["sources"],
        "objective": sums["best"] / sums["sources"],
        "acceptance_rate": sums["accepted"] / max(1, sums["proposed"]),
    }
