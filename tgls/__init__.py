"""Train a small, fast paraphraser from unlabelled sentences.

    rewriter = tgls.load("starter:paraphrase")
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
    threshold: float | None = None,
) -> "Rewriter":
    """Loads "starter:paraphrase", "starter:formality", a folder, or "models:/name@alias".

    `device` is "cpu", which is the default, "cuda" or "cuda:N".
    The default `precision` is int8, but fp32 for a GPT-2 or a Llama, which int8 makes worse.
    `feedback` is a table of reviewers' verdicts, with the columns source, rewrite and verdict.
    `threshold` is the least chance, from 0 to 1, that the critic must give a rewrite of being
    sound. Above the model's own it gives fewer rewrites, and fewer wrong ones.
    """
    from tgls.addresses import find_model
    from tgls.guards.critic import check_threshold
    from tgls.rewriter import Rewriter
    from tgls.text.feedback import Feedback

    check_threshold(threshold)
    verdicts = []
    if feedback:
        from tgls.corpus.feedback import read_verdicts  # brings in the readers of tables

        verdicts = read_verdicts(Path(feedback))
    rewriter = Rewriter(find_model(model), device, precision, threshold)
    rewriter.heed(Feedback.of(verdicts))
    return rewriter
