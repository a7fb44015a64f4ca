"""Scores and compares model folders on the gate's sentences, all with the workspace's judge."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tgls.config import Params
from tgls.corpus.feedback import remembered_verdicts
from tgls.corpus.forgetting import is_forgotten
from tgls.corpus.readers import read_examples
from tgls.errors import UserError
from tgls.evaluation.gate import Scores, difference
from tgls.runtime.files import digest
from tgls.store.forgotten import read_forgotten
from tgls.store.layout import FORGOTTEN, JUDGES
from tgls.store.manifest import model_id, read_manifest
from tgls.text.feedback import Feedback, Verdict
from tgls.text.pair import Example

Scorer = Callable[[Path, Sequence[Example], Path, Params], Scores]

REWRITES_CHECKED = 3


def gate_examples(root: Path, params: Params) -> list[Example]:
    """Reads the gate's set, without the rows that hold a forgotten sentence."""
    if params.data.gate is None:
        raise UserError(
            "There is no set of sentences to judge models on: data.gate is null in params.yaml.\n"
            "Put a few hundred sentences in a file under data/, and name it there."
        )
    forgotten, given = read_forgotten(root / FORGOTTEN), read_examples(root / params.data.gate)
    examples = [example for example in given if not is_forgotten(example, forgotten)]
    if not examples:
        raise UserError(f"Every sentence of {params.data.gate} is forgotten.\nAdd new ones.")
    return examples


def repeated_lines(model: Path, root: Path, params: Params) -> list[int]:
    """The lines of the feedback whose bad rewrite is among the model's first few."""
    verdicts = _verdicts(root, params)
    feedback, known = Feedback.of(verdicts), Feedback(bans=read_manifest(model).bans)
    # A model never gives what it was trained to refuse, so it is asked only about the rest.
    if not (bad := [v for v in verdicts if not (v.is_good or known.is_bad(v.source, v.rewrite))]):
        return []
    from tgls.evaluation.outputs import rewrite_all
    from tgls.rewriter import Rewriter

    sources = [verdict.source for verdict in bad]
    results = rewrite_all(Rewriter(model, "cpu"), sources, "feedback", REWRITES_CHECKED)
    return [
        verdict.line
        for verdict, result in zip(bad, results, strict=True)
        if any(feedback.is_bad(verdict.source, rewrite.text) for rewrite in result.rewrites)
    ]


def gate_hash(examples: Sequence[Example], params: Params) -> str:
    """A hash of the gate's set and settings, which tells whether a model has faced this gate."""
    settings = params.model_dump(mode="json", include={"gate", "evaluate", "guards", "wording"})
    return digest([examples, settings])


def score_model(model: Path, examples: Sequence[Example], root: Path, params: Params) -> Scores:
    from tgls.evaluation.outputs import rewrite_all
    from tgls.evaluation.report import build_report
    from tgls.models.device import borrowed_device  # brings in torch
    from tgls.rewriter import Rewriter

    sources, label = [example.source for example in examples], f"rewrite with {model_id(model)}"
    with borrowed_device() as device:
        rewriter = Rewriter(model, "cpu")
        # Every model keeps today's bans, or the one that has learned them would lose by it.
        rewriter.heed(Feedback(bans=Feedback.of(_verdicts(root, params)).bans))
        outputs = [result.text for result in rewrite_all(rewriter, sources, label)]
        del rewriter  # The judges need its memory.
        report = build_report(
            model,
            examples,
            outputs,
            params.evaluate,
            device,
            judges=root / JUDGES,
            guards=params.guards,
            wording=params.wording,
        )
    return Scores(report.sentences, report.quality_name)


def compare(
    root: Path, params: Params, a: Path, b: Path, score: Scorer = score_model
) -> dict[str, Any]:
    """Scores two model folders side by side. The difference is a's quality less b's."""
    examples, tasks = gate_examples(root, params), [read_manifest(m).task for m in (a, b)]
    if tasks[0] != tasks[1]:
        raise UserError(
            f"One model's task is {tasks[0]} and the other's is {tasks[1]}, so they cannot be "
            "compared.\nName two models of one task."
        )
    first, second = (score(model, examples, root, params) for model in (a, b))
    gap, others = difference(first, second, params.evaluate.resamples), second.figures()
    return {
        "model_ids": {"a": model_id(a), "b": model_id(b)},
        "sentences": len(examples),
        "figures": {name: {"a": own, "b": others[name]} for name, own in first.figures().items()},
        "difference": {"name": first.quality_name, **gap.to_json()} if gap else None,
    }


def _verdicts(root: Path, params: Params) -> list[Verdict]:
    file = params.data.feedback
    return remembered_verdicts(root / file, read_forgotten(root / FORGOTTEN)) if file else []
