"""Search in shards, whose outcomes outlive a kill and are reused only for the very same inputs."""

import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

import torch

from tgls.errors import UserError
from tgls.runtime.files import Record, digest, read_header, replacing
from tgls.runtime.progress import progress
from tgls.stages.workers import Job, search_shards
from tgls.store.forgotten import Forgotten
from tgls.store.outcomes import OUTCOMES, PREVIOUS, read_outcomes, write_outcomes

Places = dict[str, tuple[Path, int]]  # for each source, the file and the offset of its outcome


def search_in_shards(
    sources: Sequence[str],
    job: Job,
    forgotten: Forgotten,
    scratch: Path,
    out: Path,
    device: torch.device,
) -> dict[str, float]:
    """Writes each source's outcome to `out`, and returns the search's metrics.

    DVC deletes a stage's outputs before it runs, so finished shards and the last whole result
    wait under `scratch`. Only the sources that neither has are searched.
    """
    key, size = job.key(), getattr(job.params, job.stage).shard_size
    places: Places = {}
    for path in sorted(scratch.glob("*.jsonl")):
        places |= _index(path, key)
    missing = [source for source in sources if source not in places]
    shards = [missing[first : first + size] for first in range(0, len(missing), size)]
    with progress(scratch.name, len(sources), "sentences", len(sources) - len(missing)) as bar:
        for outcomes in search_shards(job, key, shards, device):
            path = scratch / f"{digest([key, outcomes[0].source])}.jsonl"
            write_outcomes(path, (outcome._asdict() for outcome in outcomes), key=key)
            places |= _index(path, key)
            bar.update(len(outcomes))
    write_outcomes(out, (_without(forgotten, found) for found in _fetch(sources, places)), key=key)
    with replacing(scratch / PREVIOUS) as partial:
        shutil.copyfile(out, partial)
    for path in set(scratch.iterdir()) - {scratch / PREVIOUS}:
        path.unlink()
    return _summarise(read_outcomes(out))


def _index(path: Path, key: str) -> Places:
    """Nothing, if the file is damaged or from other inputs: its sources are searched again."""
    try:
        if read_header(path, OUTCOMES).get("key") != key:
            return {}
        with path.open("rb") as file:
            places, offset = {}, len(file.readline())
            for line in file:
                places[json.loads(line)["source"]] = path, offset
                offset += len(line)
        return places
    except (UserError, ValueError, KeyError, TypeError):
        print(f"warning: {path} is damaged, so its sources are searched again.", file=sys.stderr)
        return {}


def _fetch(sources: Sequence[str], places: Mapping[str, tuple[Path, int]]) -> Iterator[Record]:
    for path, run in groupby(map(places.__getitem__, sources), lambda place: place[0]):
        with path.open("rb") as file:
            for _, offset in run:
                file.seek(offset)
                yield json.loads(file.readline())


def _without(forgotten: Forgotten, outcome: Record) -> Record:
    """Removes forgotten texts from an outcome. Search can make one again from a similar source."""
    if not forgotten:
        return outcome
    scored = zip(outcome["positives"], outcome["scores"], strict=True)
    kept = [(text, score) for text, score in scored if not forgotten.holds(text)]
    is_path_clean = not any(forgotten.holds(text) for _, text, _ in outcome["path"])
    return outcome | {
        "positives": [text for text, _ in kept],
        "scores": [score for _, score in kept],
        "negatives": [text for text in outcome["negatives"] if not forgotten.holds(text)],
        "path": outcome["path"] if is_path_clean else [],
    }


def _summarise(outcomes: Iterable[Record]) -> dict[str, float]:
    sums: Counter[str] = Counter()
    for outcome in outcomes:
        best = outcome["scores"][0] if outcome["scores"] else outcome["source_score"]
        sums.update(
            sources=1,
            improved=bool(outcome["positives"]),
            annealed=any(edit != "start" for edit, _, _ in outcome["path"]),
            positives=len(outcome["positives"]),
            source_score=outcome["source_score"],
            best=best,
            proposed=outcome["proposed"],
            accepted=outcome["accepted"],
        )
    count = max(1, sums["sources"])
    return {
        "sources": sums["sources"],
        "pseudo_references": sums["positives"],
        "improved_share": sums["improved"] / count,
        "annealed_share": sums["annealed"] / count,  # whose best is none of its starting points
        "source_objective": sums["source_score"] / count,
        "objective": sums["best"] / count,
        "acceptance_rate": sums["accepted"] / max(1, sums["proposed"]),
    }
