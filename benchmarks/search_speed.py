"""`tgls search --profile paper` beside the paper's loop written plainly.

    python benchmarks/search_speed.py QUESTIONS [--techniques]

The plain loop needs minutes for a question, so it runs on three of them, at the quartiles of
length. Its own code scores the outputs of both.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from time import process_time

from plain_search import PlainSearch

from tgls.config import Params
from tgls.corpus.readers import read_examples
from tgls.method.anneal import Annealer
from tgls.method.objective import Objective
from tgls.method.scorers import Fluency
from tgls.method.search import ScorerFolders
from tgls.method.searcher import Search, Searcher
from tgls.models.device import fastest_precision, find_device
from tgls.models.pretrained import locate
from tgls.paper.edits import word_edits
from tgls.paper.glance import Glance
from tgls.paper.masked import MaskedModel
from tgls.paper.search import load_objective
from tgls.profiles import load_profile
from tgls.runtime.allocator import keep_freed_memory
from tgls.stages.search import untrained_search
from tgls.tasks.choosing import recipe_of
from tgls.text.pair import Pair

Timing = tuple[dict[str, str], float]  # each source's output, and CPU seconds a sentence


@dataclass(frozen=True)
class Unshared:
    """Fluency with every candidate in a tree of its own."""

    fluency: Fluency

    def log_scores(self, pairs: Sequence[Pair]) -> list[float]:
        means = self.fluency.model.mean_log_probabilities([[pair.candidate] for pair in pairs])
        return self.fluency.weighted(pairs, [mean for (mean,) in means])


def with_precision(params: Params, precision: str) -> Params:
    chosen = params.precision.model_copy(update={"inference": precision})
    return params.model_copy(update={"precision": chosen})


def load(params: Params, precision: str) -> Searcher:
    """Stage 1's search, in parts that can be exchanged."""
    params, device, recipe = (
        with_precision(params, precision),
        find_device("cpu"),
        recipe_of(params),
    )
    folders = ScorerFolders(locate(params.models.causal), locate(params.models.masked), None)
    objective, tokens = load_objective(folders, recipe, params, device), params.paper.glance
    _, fluency = objective.eager
    edits = word_edits(MaskedModel(folders.masked, device, precision), params.paper.edits)
    glance = partial(Glance, objective.eager, fluency, tokens) if tokens else None
    annealer = Annealer(objective, edits, recipe.own_guards(), params.search_sa, glance)
    return Searcher(annealer, [], recipe.is_copy, params.search_sa.keep, f"{params.seed}/sa")


def from_sources(searcher: Searcher) -> Search:
    return lambda sources: searcher.search(sources, [()] * len(sources))


def ladder(params: Params, precision: str) -> Iterator[tuple[str, Searcher]]:
    """The product's search with its techniques switched on one after another."""
    full, top_k = load(params, "fp32"), params.paper.edits.top_k
    objective = full.annealer.objective
    difference, fluency = objective.eager
    edits = [(replace(e, gaps=1) if hasattr(e, "gaps") else e, w) for e, w in full.annealer.edits]

    def rung(objective: Objective, **changes: object) -> Searcher:
        schedule = params.search_sa.model_copy(update=changes)
        return replace(full, annealer=Annealer(objective, edits, full.annealer.guards, schedule))

    every = {"shortlist": top_k, "optimism": None}
    unshared = Objective([difference, Unshared(fluency), *objective.lazy])
    glancing = replace(full, annealer=replace(full.annealer, edits=edits))
    yield "early exit, memory", rung(unshared, **every)
    yield "+ shared prefixes", rung(Objective([*objective.eager, *objective.lazy]), **every)
    yield "+ threshold first, lazy semantics", rung(objective, shortlist=top_k)
    yield "+ shortlist", rung(objective)
    yield "+ kept prefixes, a glance first", glancing
    yield "+ several gaps in a pass", full
    yield f"+ {precision}", load(params, precision)


def timed(search: Callable[[Sequence[str]], list[str]], sources: Sequence[str]) -> Timing:
    start = process_time()
    return dict(zip(sources, search(sources), strict=True)), (process_time() - start) / len(sources)


def timed_tgls(search: Search, sources: Sequence[str]) -> Timing:
    return timed(lambda own: [found.text for found in search(own)], sources)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="plain lines, or a table with `source`")
    parser.add_argument("--count", type=int, default=256, help="(default: one shard)")
    parser.add_argument("--techniques", action="store_true", help="also time each technique")
    args = parser.parse_args()
    keep_freed_memory()
    questions = [example.source for example in read_examples(args.questions)[: args.count]]
    three = [sorted(questions, key=len)[len(questions) * k // 4] for k in (1, 2, 3)]
    params, precision = load_profile("paper"), fastest_precision("cpu")["inference"]
    plain = PlainSearch(params)
    search = untrained_search(with_precision(params, precision), find_device("cpu"))
    runs = [timed(lambda own: list(map(plain.search, own)), [question]) for question in three]
    baseline = fmean(seconds for _, seconds in runs)

    def objective(outputs: dict[str, str]) -> float:
        return fmean(plain.scores(source, [outputs[source]])[0] for source in three)

    def row(name: str, outputs: dict[str, str], seconds: float) -> None:
        print(f"{name:36}{seconds:9.2f}{baseline / seconds:8.1f}x{objective(outputs):11.2f}")

    print(f"{'':36}{'s each':>9}{'ratio':>9}{'objective':>11} (on the three)")
    print(f"{'copy the input':54}{objective({source: source for source in three}):11.2f}")
    row("plain loop, on the three", runs[0][0] | runs[1][0] | runs[2][0], baseline)
    row(f"tgls ({precision}), on the three", *timed_tgls(search, three))
    row(f"tgls ({precision}), on all {len(questions)}", *timed_tgls(search, questions))
    if args.techniques:
        print(f"\nThe median question alone\n{'plain loop':36}{runs[1][1]:9.2f}", flush=True)
        for name, rung in ladder(params, precision):
            _, seconds = timed_tgls(from_sources(rung), three[1:2])
            print(f"{name:36}{seconds:9.2f}{runs[1][1] / seconds:8.1f}x", flush=True)


if __name__ == "__main__":
    main()
