"""Algorithm 1 of the paper, top to bottom, as the table of the pipeline's stages.

Each entry names a stage's function and its files. The comments are the algorithm's lines, each
with the function that carries it out. dvc.yaml declares the same graph.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tgls.store.layout import (
    CANDIDATES,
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
)


class Stage(NamedTuple):
    """In a path, {round} is the round's name and {before} the generator that it starts from."""

    function: str  # module:name. It is imported only to be run, since most bring in torch.
    reads: Mapping[str, Path]  # by the function's arguments
    writes: Mapping[str, Path]
    is_in_round: bool = False
    uses_plugins: bool = False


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
    ),
    # Fit the scorers of the objective s(y | x) to X (Eq. 1).         tasks.protocol.Learning.adapt
    "finetune_lm": Stage(
        "tgls.stages.finetune_lm:finetune_lm",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL},
        writes={"out": LM},
    ),
    # Not in the paper: a teacher proposes rewrites of some of X.     stages.teach.Teacher.replies
    "teach": Stage(
        "tgls.stages.teach:teach",
        reads={"snapshot": SNAPSHOT, "forgotten": FORGOTTEN},
        writes={"out": PROPOSALS, "scratch": LEDGER},
    ),
    # Not in the paper: X supplies starting points and phrase edits.  tasks.protocol.Mining.mine
    "mine": Stage(
        "tgls.stages.mine:mine",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL, "rules": RULES, "proposals": PROPOSALS},
        writes={"out": MINED},
        uses_plugins=True,
    ),
    # Stage 1. For each x in X:                                       search.searcher.Searcher
    #     y = what annealing finds for s(y | x), starting from x      search.anneal.Annealer.run
    "search_sa": Stage(
        "tgls.stages.search_sa:search_sa",
        reads={"train": TRAIN, "lm": LM, "mined": MINED, "forgotten": FORGOTTEN},
        writes={"out": REFERENCES, "scratch": SCRATCH / "search_sa"},
        uses_plugins=True,
    ),
    # Teach the generator each (x, y) by cross-entropy (Eq. 4).     models.losses.cross_entropy_loss
    "train_ce": Stage(
        "tgls.stages.train_ce:train_ce",
        reads={"references": REFERENCES, "mined": MINED, "pairs": PAIRS, "base": LM / "causal"},
        writes={"out": GENERATORS / "ce"},
    ),
    # Stage 2. For each round, and each x in a slice of X:
    #     Y = the generator's beams for x                             models.beam.BeamSearch
    #     y = what annealing finds, starting from a beam in Y         search.anneal.Annealer.run
    #     the best of Y and y is the positive, the rest negatives     search.searcher.Searcher
    "search_beam": Stage(
        "tgls.stages.search_beam:search_beam",
        reads={
            "train": TRAIN,
            "lm": LM,
            "mined": MINED,
            "generator": GENERATORS / "{before}",
            "forgotten": FORGOTTEN,
        },
        writes={"out": CANDIDATES / "{round}.jsonl", "scratch": SCRATCH / "search_beam-{round}"},
        is_in_round=True,
        uses_plugins=True,
    ),
    #     Teach it to prefer the positive by a margin (Eq. 5).        models.losses.max_margin_loss
    "train_mm": Stage(
        "tgls.stages.train_mm:train_mm",
        reads={
            "candidates": CANDIDATES / "{round}.jsonl",
            "mined": MINED,
            "pairs": PAIRS,
            "base": GENERATORS / "{before}",
        },
        writes={"out": GENERATORS / "{round}"},
        is_in_round=True,
    ),
    # Output: the generator that does best on validation data.
    "package": Stage(
        "tgls.stages.package:package",
        reads={
            "validation": VALIDATION,
            "pairs": PAIRS,
            "lm": LM,
            "mined": MINED,
            "generators": GENERATORS,
        },
        writes={"out": MODEL},
        uses_plugins=True,
    ),
    # The algorithm ends here. The last two stages measure its result.
    "train_judges": Stage(
        "tgls.stages.train_judges:train_judges",
        reads={"snapshot": SNAPSHOT, "formal": FORMAL},
        writes={"out": JUDGES},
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
        uses_plugins=True,
    ),
}
ROUND_STAGES = [name for name, stage in STAGES.items() if stage.is_in_round]
