"""Makes the model folder from the generator that does best on validation data."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import torch

from tgls.config import Params
from tgls.corpus.prepared import read_validation
from tgls.corpus.readers import Example
from tgls.evaluation.overlap import overlap_scores
from tgls.model_folder import Manifest, replace_generator, write_model_folder
from tgls.progress import progress
from tgls.rewriter import Rewriter
from tgls.search.assembly import entailment_folder, load_scoring_models
from tgls.search.objective import Objective
from tgls.search.scorers import paraphrase_objective
from tgls.stored import read_synonyms
from tgls.text.limits import fits
from tgls.text.pair import Pair

ALPHA = 0.9  # Fixed, so that evaluation's own settings never decide which model is shipped.


def package(
    *,
    validation: Path,
    lm: Path,
    mined: Path,
    generators: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> dict[str, float]:
    examples = read_validation(validation)
    sources = [example.source for example in examples]
    measure_name, measure = _choose_measure(examples, lm, mined, params, device)
    manifest = Manifest(
        precision=params.precision.inference,
        decoding=params.decoding,
        ranking=params.ranking,
        guards=params.guards,
    )
    shutil.rmtree(out, ignore_errors=True)
    write_model_folder(out, manifest, lm / "causal", entailment_folder(params), mined)

    # Each generator is tried inside the real folder, so what is measured is what users get.
    names, scores = ["ce", *params.rounds], {}
    with progress("package", len(names), "generators") as bar:
        for name in names:
            replace_generator(out, generators / name)
            scores[name] = measure([r.text for r in Rewriter(out, str(device)).rewrite(sources)])
            bar.update()
    best = max(names, key=scores.__getitem__)
    replace_generator(out, generators / best)
    return {"best_round": names.index(best)} | {f"{measure_name}_{n}": scores[n] for n in names}


def _choose_measure(
    examples: Sequence[Example], lm: Path, mined: Path, params: Params, device: torch.device
) -> tuple[str, Callable[[Sequence[str]], float]]:
    """The gain in iBLEU where there are references, and otherwise the search's own objective."""
    if examples[0].references:
        return (
            "gain",
            lambda outputs: (
                overlap_scores(examples, outputs, alpha=ALPHA, resamples=100).gain or 0.0
            ),
        )
    models = load_scoring_models(lm / "causal", lm / "masked", params, device)
    objective = paraphrase_objective(*models, read_synonyms(mined), params.objective)
    return "objective", partial(mean_objective, objective, [e.source for e in examples])


def mean_objective(objective: Objective, sources: Sequence[str], outputs: Sequence[str]) -> float:
    usable = [pair for pair in map(Pair, sources, outputs) if all(map(fits, pair))]
    return fmean(objective.log_scores(usable) or [0.0])
