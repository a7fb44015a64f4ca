"""Two models side by side on the gate's set. It decides and records nothing."""

from pathlib import Path
from typing import Any

from tgls.config import Params
from tgls.errors import UserError
from tgls.evaluation import gate
from tgls.ops.registry.scoring import Scorer, gate_examples, score_model
from tgls.store.manifest import model_id, read_manifest


def compare(
    root: Path, params: Params, a: Path, b: Path, score: Scorer = score_model
) -> dict[str, Any]:
    """`a` and `b` are model folders. The difference is a's quality less b's."""
    examples, tasks = gate_examples(root, params), [read_manifest(m).task for m in (a, b)]
    if tasks[0] != tasks[1]:
        raise UserError(
            f"One model's task is {tasks[0]} and the other's is {tasks[1]}, so they cannot be "
            "compared.\nName two models of one task."
        )
    first, second = (score(model, examples, root, params) for model in (a, b))
    gap, others = gate.difference(first, second, params.evaluate.resamples), second.figures()
    return {
        "model_ids": {"a": model_id(a), "b": model_id(b)},
        "sentences": len(examples),
        "figures": {name: {"a": own, "b": others[name]} for name, own in first.figures().items()},
        "difference": {"name": first.quality_name, **gap.to_json()} if gap else None,
    }
