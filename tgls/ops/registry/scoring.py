"""Scores model folders on the user's frozen set, all with the workspace's one judge."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tgls.config import Params
from tgls.corpus.forgetting import FORGOTTEN, read_forgotten, sentence_keys
from tgls.corpus.readers import read_examples
from tgls.errors import UserError
from tgls.evaluation.gate import Scores
from tgls.runtime.files import digest
from tgls.store.layout import JUDGES
from tgls.store.manifest import model_id
from tgls.text.pair import Example

Scorer = Callable[[Path, Sequence[Example], Path, Params], Scores]


def gate_examples(root: Path, params: Params) -> list[Example]:
    """Without the rows that hold a forgotten sentence."""
    if params.data.gate is None:
        raise UserError(
            "There is no set of sentences to judge models on: data.gate is null in params.yaml.\n"
            "Put a few hundred sentences in a file under data/, and name it there."
        )
    forgotten = read_forgotten(root / FORGOTTEN)
    examples = [
        example
        for example in read_examples(root / params.data.gate)
        if all(
            forgotten.isdisjoint(sentence_keys(t)) for t in (example.source, *example.references)
        )
    ]
    if not examples:
        raise UserError(f"Every sentence of {params.data.gate} is forgotten.\nAdd new ones.")
    return examples


def gate_hash(examples: Sequence[Example], params: Params) -> str:
    """Changes with the gate's set or settings."""
    settings = params.model_dump(mode="json", include={"gate", "evaluate", "guards", "wording"})
    return digest([examples, settings])


def score_model(model: Path, examples: Sequence[Example], root: Path, params: Params) -> Scores:
    from tgls.evaluation.report import build_report  # brings in torch
    from tgls.models.device import find_device
    from tgls.rewriter import Rewriter, rewrite_all

    sources, label = [example.source for example in examples], f"rewrite with {model_id(model)}"
    outputs = [result.text for result in rewrite_all(Rewriter(model), sources, label)]
    report = build_report(
        model,
        examples,
        outputs,
        params.evaluate,
        find_device(),
        judges=root / JUDGES,
        guards=params.guards,
        wording=params.wording,
    )
    return Scores(report.sentences, report.quality_name)
