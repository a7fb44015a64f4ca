"""Train a small, fast paraphraser from unlabelled sentences.

    rewriter = tgls.load("artifacts/model")
    results = rewriter.rewrite(["How do I reset my password?"], n=3)

Only the names in `__all__` are public.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tgls.errors import UserError
from tgls.plugins import Task
from tgls.results import Result, Rewrite

if TYPE_CHECKING:
    from tgls.rewriter import Rewriter

__all__ = ["Result", "Rewrite", "Task", "UserError", "load"]


def load(
    model: str | os.PathLike[str],
    *,
    device: str | None = None,
    precision: Literal["fp32", "bf16", "int8"] | None = None,
    feedback: str | os.PathLike[str] | None = None,
) -> "Rewriter":
    """Loads a model folder, or a registry address such as "models:/support@champion".

    `device` is "cpu", "cuda" or "cuda:N"; by default, the best found.
    The default `precision` is the one that was fastest where the model was trained.
    `feedback` is a table of reviewers' verdicts, with the columns source, rewrite and verdict.
    """
    from tgls.corpus.feedback import read_verdicts
    from tgls.ops.registry.addresses import find_model
    from tgls.rewriter import Rewriter  # brings in torch
    from tgls.text.feedback import Feedback

    verdicts = read_verdicts(Path(feedback)) if feedback else []
    rewriter = Rewriter(find_model(model), device, precision)
    rewriter.heed(Feedback.of(verdicts))
    return rewriter
