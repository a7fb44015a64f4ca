"""Adapts the objective's language models to the corpus (Appendix A)."""

from pathlib import Path

from tgls.config import Params
from tgls.method import style
from tgls.models.adapting import Tuner
from tgls.models.preflight import check_causal, check_models
from tgls.models.pretrained import locate
from tgls.models.training import Run
from tgls.store.prepared import read_train


def finetune_lm(
    *, snapshot: Path, formal: Path, out: Path, params: Params, run: Run
) -> dict[str, list[float]]:
    """Returns each model's losses. Only formality and the paper's scorers have a masked model."""
    check_models(params)
    check_causal(params)
    tuner, corpus, losses = Tuner(out, run), read_train(snapshot), {}
    if params.task == "formality":
        return style.adapt(tuner, corpus, read_train(formal), params)
    causal, masked = params.finetune_lm.causal, params.finetune_lm.masked
    if params.paper:
        texts = corpus[: masked.sentences]
        losses["masked"] = tuner.masked(locate(params.models.masked), texts, masked)
    base, texts = locate(params.models.causal), corpus[: causal.sentences]
    return {"causal": tuner.causal(base, texts, causal, params.models.vocabulary, corpus)} | losses
