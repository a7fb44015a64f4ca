"""Scores the packaged model on validation data, beside the starter."""

from dataclasses import replace
from pathlib import Path

import torch

from tgls.config import Params
from tgls.evaluation.outputs import rewrite_all
from tgls.evaluation.report import Report, build_report
from tgls.results import Result
from tgls.rewriter import Rewriter
from tgls.runtime.files import write_records
from tgls.store.forgotten import read_forgotten
from tgls.store.model_folder import untrained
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
    examples, holds = read_validation(validation), read_forgotten(forgotten).holds
    sources = [example.source for example in examples]

    def scored(folder: Path, label: str) -> tuple[list[Result], Report]:
        results = rewrite_all(Rewriter(folder, "cpu"), sources, label)
        # A model may reword a sentence into one that is forgotten, which no file may hold.
        results = [Result(r.source, (), "no_safe_rewrite") if holds(r.text) else r for r in results]
        outputs, causal = [result.text for result in results], lm / "causal"
        return results, build_report(
            folder, examples, outputs, params.evaluate, device, judges=judges, causal=causal
        )

    results, report = scored(model, "evaluate")
    records = [
        result.to_json()
        | {"references": example.references}
        | {name: round(values[row], 4) for name, values in report.sentences.items()}
        for row, (example, result) in enumerate(zip(examples, results, strict=True))
    ]
    if not params.paper:
        with untrained(model, params) as folder:
            results, starter = scored(folder, "evaluate the starter")
        records = [one | {"starter": r.text} for one, r in zip(records, results, strict=True)]
        report = replace(report, starter=starter)
    write_records(out, "tgls-rewrites", records)
    return report
