"""Makes the model folder from the generator that does best on validation data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from tgls.config import Params
from tgls.evaluation.outputs import rewrite_all
from tgls.evaluation.overlap import overlap_scores
from tgls.evaluation.report import measuring_of
from tgls.method.objective import Objective
from tgls.rewriter import Rewriter
from tgls.runtime.progress import progress
from tgls.stages.search import load_objective
from tgls.store.generators import chosen_critic
from tgls.store.model_folder import replace_generator, start_model_folder
from tgls.store.prepared import read_bans, read_validation
from tgls.text.limits import fits
from tgls.text.pair import Example, Pair


def package(
    *,
    validation: Path,
    pairs: Path,
    lm: Path,
    critic: Path,
    mined: Path,
    generators: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    start_model_folder(out, mined, pairs, chosen_critic(critic, params), params)
    put_in = partial(replace_generator, out, params=params, bans=read_bans(pairs))
    if not params.rounds:  # There is nothing to choose, and a trial is dear.
        put_in(generators / "ce")
        return {"best_round": 0}

    examples = read_validation(validation)
    sources = [example.source for example in examples]
    measure: Callable[[Sequence[str]], float]
    if examples[0].references and params.paper:
        measure_name, measure = "gain", partial(_gain_in_ibleu, examples, params.task)
    else:
        objective = load_objective(lm, critic, mined, params, device)
        measure_name, measure = "objective", partial(mean_objective, objective, sources)
    # Each generator is tried inside the real folder, so what is measured is what users get.
    names, scores = ["ce", *params.rounds], {}
    for name in names:
        put_in(generators / name)
        results = rewrite_all(Rewriter(out, "cpu"), sources, f"package {name}")
        scores[name] = measure([result.text for result in results])
    best = max(names, key=scores.__getitem__)
    if best != names[-1]:
        put_in(generators / best)
    return {"best_round": names.index(best)} | {f"{measure_name}_{n}": scores[n] for n in names}


def _gain_in_ibleu(examples: Sequence[Example], task: str, outputs: Sequence[str]) -> float:
    alpha = measuring_of(task).ALPHA
    return overlap_scores(examples, outputs, alpha=alpha, resamples=100).gain or 0.0


def mean_objective(objective: Objective, sources: Sequence[str], outputs: Sequence[str]) -> float:
    usable = [pair for pair in map(Pair, sources, outputs) if all(map(fits, pair))]
    with progress("package scores", len(usable), "sentences") as bar:
        scores = objective.log_scores(usable)
        bar.update(len(usable))
    return fmean(scores or [0.0])
