"""Scores the packaged model on validation data."""

from pathlib import Path

import torch

from tgls.config import Params
from tgls.evaluation.report import Report, build_report
from tgls.results import Result
from tgls.rewriter import Rewriter, rewrite_all
from tgls.runtime.files import write_records
from tgls.store.forgotten import read_forgotten
from tgls.store.prepared import read_validation


def evaluate(
    *,
    model: Path,
    lm: Path,
    judges: Path,
    validation: Path,
    forgotten: Path,
    out: Path,
    params: Params,
    device: torch.device,
) -> Report:
    examples = read_validation(validation)
    sources = [example.source for example in examples]
    results = rewrite_all(Rewriter(model, str(device)), sources, "evaluate")
    # The model may reword a sentence into one that is forgotten, which no file may hold.
    holds = read_forgotten(forgotten).holds
    results = [Result(r.source, (), "no_safe_rewrite") if holds(r.text) else r for r in results]
    outputs = [result.text for result in results]
    report = build_report(
        model, examples, outputs, params.evaluate, device, judges=judges, causal=lm / "causal"
    )
    records = (
        result.to_json()
        | {"references": example.references}
        | {name: round(values[row], 4) for name, values in report.sentences.items()}
        for row, (example, result) in enumerate(zip(examples, results, strict=True))
    )
    write_records(out, "tgls-rewrites", records)
    return report
