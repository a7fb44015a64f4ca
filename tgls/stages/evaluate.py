"""Scores the packaged model on validation data."""

from pathlib import Path

import torch

from tgls.config import EvaluateParams
from tgls.corpus.prepared import read_validation
from tgls.evaluation.report import Report, build_report
from tgls.files import write_records
from tgls.rewriter import Rewriter, rewrite_all


def evaluate(
    *,
    model: Path,
    judges: Path,
    validation: Path,
    out: Path,
    params: EvaluateParams,
    device: torch.device,
) -> Report:
    examples = read_validation(validation)
    sources = [example.source for example in examples]
    results = rewrite_all(Rewriter(model, str(device)), sources, "evaluate")
    outputs = [result.text for result in results]
    report = build_report(model, examples, outputs, params, device, judges=judges)
    records = (
        result.to_json()
        | {"references": example.references}
        | {name: round(values[row], 4) for name, values in report.sentences.items()}
        for row, (example, result) in enumerate(zip(examples, results, strict=True))
    )
    write_records(out, "tgls-rewrites", records)
    return report
