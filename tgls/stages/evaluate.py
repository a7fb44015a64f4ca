"""Scores the packaged model on validation data."""

from pathlib import Path

import torch

from tgls.config import EvaluateParams
from tgls.corpus.prepared import read_validation
from tgls.evaluation.report import Report, build_report
from tgls.files import write_records
from tgls.rewriter import Rewriter


def evaluate(
    *, model: Path, validation: Path, out: Path, params: EvaluateParams, device: torch.device
) -> Report:
    examples = read_validation(validation)
    results = Rewriter(model, str(device)).rewrite(example.source for example in examples)
    write_records(out, "tgls-rewrites", (result.to_json() for result in results))
    return build_report(model, examples, [result.text for result in results], params, device)
