"""Algorithm 1 of the paper, top to bottom, as the table of the pipeline's stages.

Each entry names a stage's function and its files. The comments are the algorithm's lines, each
with the function that carries it out. dvc.yaml declares the same graph.
For the `paper` profile, the stages call the functions of the same names in tgls/paper.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tgls.store.layout import (
    CANDIDATES,
    CRITIC,
    FORGOTTEN,
    FORMAL,
    GENERATORS,
    JUDGES,
    LEDGER,
    LM,
    MINED,
    MODEL,
    PAIRS,
    PROPOSALS,
    REFERENCES,
    REWRITES,
    RULES,
    SCRATCH,
    SNAPSHOT,
    TRAIN,
    VALIDATION,
    VERDICTS,
)

_TRAINING = ("task", "seed", "precision.training")
_LANGUAGE_MODELS = ("models.causal", "models.masked", "models.vocabulary")
_GUARDS = ("guards.rules", "guards.protected_terms", "guards.denied_terms", "plugins", "wording")
_OBJECTIVE = ("task", "precision.inference", "models.vocabulary", "objective", "paper.objective")
_SEARCH = (*_OBJECTIVE, *_GUARDS, "seed", "paper.edits", "paper.glance")
_LEARNER = ("is_paper", "models.generator", "student", "models.vocabulary")
_GENERATOR = (*_TRAINING, *_LEARNER, "wording")


class Stage(NamedTuple):
    """In a path, {round} is the round's name and {before} the generator that it starts from."""

    function: str  # module:name. It is imported only to be run, since most bring in torch.
    reads: Mapping[str, Path]  # by the function's arguments
    writes: Mapping[str, Path]
    settings: Sequence[str]  # the keys of params.yaml that can change its result
    is_in_round: bool = False


STAGES = {
    # Input: a corpus X of unlabelled sentences.
    "prepare": Stage(
        "tgls.stages.prepare:prepare",
        reads={},
        writes={
            "train": TRAIN,
            "snapshot": SNAPSHOT,
            "formal": FORMAL,
            "validation": VALIDATION,
            "pairs": PAIRS,
            "rules": RULES,
        },
        settings=("data",),
    ),
    # Fit the scorers of the objective s(y | x) (Eq. 1): fluency to X.        models.adapting.Tuner
    "finetune_lm": Stage(
        "tgls.stages.finetune_lm:finetune_lm",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL},
        writes={"out": LM},
        settings=(*_TRAINING, *_LANGUAGE_MODELS, "is_paper", "finetune_lm"),
    ),
    # Not in the paper: a teacher offers rewrites of some of X,                  stages.teach.teach
    # and verdicts on the starter's. A verdict stays true whatever settings wrote its beam.
    "teach": Stage(
        "tgls.stages.teach:teach",
        reads={"snapshot": SNAPSHOT, "forgotten": FORGOTTEN},
        writes={"out": PROPOSALS, "verdicts": VERDICTS, "scratch": LEDGER},
        settings=("task", "teacher", "guards.protected_terms"),
    ),
    # Fit soundness to the reviewers' and the teacher's verdicts.      method.learning.train_critic
    "train_critic": Stage(
        "tgls.stages.train_critic:train_critic",
        reads={"pairs": PAIRS, "verdicts": VERDICTS},
        writes={"out": CRITIC},
        settings=("task", "seed", "precision.training", "guards.critic", "train_critic"),
    ),
    # Not in the paper: X offers its own near twins.                              method.twins.twins
    "mine": Stage(
        "tgls.stages.mine:mine",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL, "rules": RULES, "proposals": PROPOSALS},
        writes={"out": MINED},
        settings=(
            *("task", "precision.inference", "mine", "models.encoder", "teacher.sentences"),
            *(*_GUARDS, *_LANGUAGE_MODELS, "paper.rule_trials", "paper.entailment"),
        ),
    ),
    # Stage 1. For each x in a sample of X:                              method.search.load_search
    #     the winners are the few best y for s(y | x) that annealing finds,
    #     from the starter's beams and the offers
    "search_sa": Stage(
        "tgls.stages.search:search_sa",
        reads={"train": TRAIN, "lm": LM, "critic": CRITIC, "mined": MINED, "forgotten": FORGOTTEN},
        writes={"out": REFERENCES, "scratch": SCRATCH / "search_sa"},
        settings=(*_SEARCH, "models.generator", "search_sa"),
    ),
    # Teach the generator each winner by cross-entropy (Eq. 4).   method.losses.cross_entropy_loss
    # Not in the paper: a smaller student may take its place from here on.
    "train_ce": Stage(
        "tgls.stages.learn:train_ce",
        reads={"references": REFERENCES, "mined": MINED, "pairs": PAIRS, "causal": LM / "causal"},
        writes={"out": GENERATORS / "ce"},
        settings=(*_GENERATOR, "guards.protected_terms", "train_ce"),
    ),
    # Stage 2. For each round, and each x in another sample of X:        method.search.load_search
    #     Y = the generator's beams for x
    #     the positives are the winners of annealing, from the best of Y and the offers
    #     the negatives are the wrong beams of Y
    "search_beam": Stage(
        "tgls.stages.search:search_beam",
        reads={
            "train": TRAIN,
            "lm": LM,
            "critic": CRITIC,
            "mined": MINED,
            "generator": GENERATORS / "{before}",
            "forgotten": FORGOTTEN,
        },
        writes={"out": CANDIDATES / "{round}.jsonl", "scratch": SCRATCH / "search_beam-{round}"},
        settings=(*_SEARCH, "paper.beams", "search_beam"),
        is_in_round=True,
    ),
    #     Teach it to prefer a positive by a margin (Eq. 5).         method.losses.max_margin_loss
    "train_mm": Stage(
        "tgls.stages.learn:train_mm",
        reads={
            "candidates": CANDIDATES / "{round}.jsonl",
            "mined": MINED,
            "pairs": PAIRS,
            "before": GENERATORS / "{before}",
        },
        writes={"out": GENERATORS / "{round}"},
        settings=(*_GENERATOR, "guards.protected_terms", "paper.energy", "train_mm"),
        is_in_round=True,
    ),
    # Output: the generator that does best on validation data.
    "package": Stage(
        "tgls.stages.package:package",
        reads={
            "validation": VALIDATION,
            "pairs": PAIRS,
            "lm": LM,
            "critic": CRITIC,
            "mined": MINED,
            "generators": GENERATORS,
        },
        writes={"out": MODEL},
        settings=(*_OBJECTIVE, "wording", "guards", "plugins", "rounds", "beams", "paper.beams"),
    ),
    # The algorithm ends here. The last two stages measure its result.
    "train_judges": Stage(
        "tgls.stages.train_judges:train_judges",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL},
        writes={"out": JUDGES},
        settings=(*_TRAINING, *_LANGUAGE_MODELS, "train_judges"),
    ),
    "evaluate": Stage(
        "tgls.stages.evaluate:evaluate",
        reads={
            "model": MODEL,
            "lm": LM,
            "judges": JUDGES,
            "validation": VALIDATION,
            "forgotten": FORGOTTEN,
        },
        writes={"out": REWRITES},
        settings=("task", "plugins", "is_paper", "models.generator", "evaluate"),
    ),
}
ROUND_STAGES = [name for name, stage in STAGES.items() if stage.is_in_round]
