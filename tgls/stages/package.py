"""Makes the model folder from the generator that does best on validation data."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from tgls.config import Params
from tgls.evaluation.overlap import overlap_scores
from tgls.plugins import load_plugins
from tgls.rewriter import Rewriter, rewrite_all
from tgls.runtime.progress import progress
from tgls.method.objective import Objective
from tgls.store.model_folder import replace_generator, start_model_folder
from tgls.store.prepared import read_bans, read_validation
from tgls.tasks.assembly import load_objective
from tgls.tasks.protocol import GUARDING, MEASURING, read_recipe
from tgls.text.limits import fits
from tgls.text.pair import Example, Pair


def package(
    *,
    validation: Path,
    pairs: Path,
    lm: Path,
    mined: Path,
    generators: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    changes_meaning = load_plugins(params.task, params.plugins).changes_meaning
    start_model_folder(out, mined, pairs, None if changes_meaning else params.guards.critic)
    for name in GUARDING.of(params).FILES:
        shutil.copy(mined / name, out)
    put_in = partial(replace_generator, out, params=params, bans=read_bans(pairs))
    if params.freedom and not params.rounds:  # There is nothing to choose, and a trial is dear.
        put_in(generators / "ce")
        return {"best_round": 0}

    examples = read_validation(validation)
    sources = [example.source for example in examples]
    measure_name, measure = _choose_measure(examples, lm, mined, params, device)
    # Each generator is tried inside the real folder, so what is measured is what users get.
    names, scores = ["ce", *params.rounds], {}
    for name in names:
        put_in(generators / name)
        results = rewrite_all(Rewriter(out, str(device)), sources, f"package {name}")
        scores[name] = measure([result.text for result in results])
    best = max(names, key=scores.__getitem__)
    put_in(generators / best)
    return {"best_round": names.index(best)} | {f"{measure_name}_{n}": scores[n] for n in names}


def _choose_measure(
    examples: Sequence[Example], lm: Path, mined: Path, params: Params, device: torch.device
) -> tuple[str, Callable[[Sequence[str]], float]]:
    """The search's own objective, or for close wording the gain in iBLEU, given references."""
    if examples[0].references and not params.freedom:
        alpha = MEASURING.of(params).ALPHA
        return (
            "gain",
            lambda outputs: (
                overlap_scores(examples, outputs, alpha=alpha, resamples=100).gain or 0.0
            ),
        )
    recipe = read_recipe(mined, params)
    objective, _ = load_objective(lm / "causal", lm / "masked", recipe, params, device)
    return "objective", partial(mean_objective, objective, [e.source for e in examples])


def mean_objective(objective: Objective, sources: Sequence[str], outputs: Sequence[str]) -> float:
    usable = [pair for pair in map(Pair, sources, outputs) if all(map(fits, pair))]
    with progress("package scores", len(usable), "sentences") as bar:
        scores = objective.log_scores(usable)
        bar.update(len(usable))
    return fmean(scores or [0.0])
