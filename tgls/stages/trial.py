"""Runs every stage on a few sentences, and scales their times up to the whole corpus."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

from tgls.config import Params
from tgls.runtime.progress import timing_bars
from tgls.stages.algorithm import ROUND_STAGES, STAGES
from tgls.stages.run import run_stage
from tgls.stages.teach import Cost, cost
from tgls.store import layout
from tgls.store.forgotten import add_forgotten, read_forgotten
from tgls.store.judges import JUDGES_EVERY
from tgls.store.prepared import read_pairs, read_train, read_validation, write_validation
from tgls.store.proposals import BEAMS_READ

BATCHES = 2  # of each kind of training
MINED, TRIALS, SEARCHED, DECODED, TAUGHT = 2000, 100, 32, 16, 24


@dataclass(frozen=True)
class Trial:
    seconds: dict[str, float]  # projected, under each stage's name in dvc.yaml
    samples: list[tuple[str, str]]  # a source, and the best that search found for it
    teacher: Cost | None = None


def run_trial(params: Params, root: Path, announce: Callable[[str], None]) -> Trial:
    """Reads the data from the working folder, and writes under `root`.

    Only a teacher's replies go to the workspace, where the real run finds them.
    """
    small, first_round = _shrunk(params), next(iter(params.rounds), None)
    start = perf_counter()
    from tgls.models.preflight import check_models
    from tgls.store.outcomes import read_outcomes

    imports = perf_counter() - start  # Each real stage pays this again, in a process of its own.
    check_models(params)  # Downloads are not timed.
    add_forgotten(root / layout.FORGOTTEN, read_forgotten(layout.FORGOTTEN))
    if params.teaching:
        _share_replies(root)
    timings: dict[str, tuple[float, dict[str, float]]] = {}
    for stage in STAGES:
        round_name = first_round if stage in ROUND_STAGES else None
        if round_name or stage not in ROUND_STAGES:
            announce(stage)
            with timing_bars() as bars:
                start = perf_counter()
                run_stage(stage, round_name, small, root)
                timings[stage] = perf_counter() - start, bars
        if stage == "prepare":
            validation = read_validation(root / layout.VALIDATION)
            write_validation(root / layout.VALIDATION, validation[:DECODED])

    whole, tried = (
        _sizes(params, root, len(validation)),
        _sizes(small, root, len(validation[:DECODED])),
    )
    snapshot = read_train(root / layout.SNAPSHOT)
    teacher = cost(snapshot, params) if params.teaching else None
    seconds: dict[str, float] = {}
    for stage, (total, bars) in timings.items():
        if stage == "teach":
            left = teacher and teacher.seconds
            seconds[stage] = total - sum(bars.values()) + (left + imports if left else 0)
            continue
        keys = {label: label if label in whole else stage for label in bars}
        more = sum(bars[label] * (whole[k] / max(1, tried[k]) - 1) for label, k in keys.items())
        names = [f"{stage}@{r}" for r in params.rounds] if stage in ROUND_STAGES else [stage]
        seconds |= dict.fromkeys(names, total + more + imports * (stage != "prepare"))
    outcomes = read_outcomes(root / layout.REFERENCES)
    samples = [(o["source"], [*o["positives"], o["source"]][0]) for o in outcomes]
    return Trial(seconds, samples, teacher)


def _share_replies(root: Path) -> None:
    layout.LEDGER.mkdir(parents=True, exist_ok=True)
    (root / layout.SCRATCH).mkdir(parents=True)
    (root / layout.LEDGER).symlink_to(layout.LEDGER.resolve())
    (root / layout.ARTIFACTS).mkdir()
    for output in filter(Path.exists, (layout.PROPOSALS, layout.VERDICTS)):
        shutil.copyfile(output, root / output)


def _shrunk(params: Params) -> Params:
    values = params.model_dump()

    def cap(section: dict[str, Any], key: str, most: int) -> None:
        section[key] = most if section[key] is None else min(section[key], most)

    tuned = [*values["finetune_lm"].values(), values["train_judges"]]
    for section in tuned:
        cap(section, "sentences", BATCHES * section["batch_size"])
    for section in (*tuned, values["train_critic"], values["train_ce"], values["train_mm"]):
        cap(section, "epochs", 1)
    cap(values["mine"], "sentences", MINED)
    if values["paper"]:
        cap(values["paper"], "rule_trials", TRIALS)
    cap(values["search_sa"], "sentences", SEARCHED)
    cap(values["search_beam"], "sentences", DECODED)
    if values["teacher"]:
        cap(values["teacher"], "sentences", TAUGHT)
        cap(values["teacher"], "verdicts", TAUGHT)
    if values["student"]:
        cap(values["student"], "examples", BATCHES * params.train_ce.batch_size)
    values["rounds"] = dict(list(params.rounds.items())[:1])
    return Params.model_validate(values)


def _sizes(params: Params, root: Path, validation: int) -> dict[str, float]:
    """The amount of work under each progress bar, or else in each stage."""
    from tgls.method.learning import starters_examples  # `run_trial` times such imports.

    train, snapshot, formal = (
        len(read_train(root / path)) for path in (layout.TRAIN, layout.SNAPSHOT, layout.FORMAL)
    )

    def spent(budget: int | None, available: float) -> float:
        return available if budget is None else min(budget, available)

    causal, masked, judges = (
        params.finetune_lm.causal,
        params.finetune_lm.masked,
        params.train_judges,
    )
    mined, searched = (
        spent(params.mine.sentences, snapshot),
        spent(params.search_sa.sentences, train),
    )
    decoded = spent(params.search_beam.sentences, train)
    reviewed = sum(len(read_pairs(root / layout.PAIRS, kind)) for kind in ("targets", "refused"))
    judged = spent(params.teacher.verdicts if params.teacher else 0, snapshot)
    primed = params.student and spent(params.student.examples, len(starters_examples(params.task)))
    return {
        "finetune_lm causal": spent(causal.sentences, formal or snapshot) * causal.epochs,
        "finetune_lm masked": spent(masked.sentences, snapshot) * masked.epochs,
        "mine": mined,
        # A corpus suggests about one pair of words for each thirty sentences.
        "mine trials": spent(params.paper.rule_trials if params.paper else 0, mined / 30),
        "search_sa": searched,
        "train_ce": searched * params.train_ce.epochs,
        "train_ce student": primed or 0,
        "search_beam": decoded,
        "train_mm": decoded * params.train_mm.epochs,
        "package": validation * (1 + len(params.rounds)),
        "train_judges": spent(judges.sentences, formal / JUDGES_EVERY) * judges.epochs,
        "train_critic": (reviewed + BEAMS_READ * judged) * params.train_critic.epochs,
        "evaluate": validation,
    }
