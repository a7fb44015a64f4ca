"""Both of paraphrasing's language models learn from the one corpus."""

from collections.abc import Sequence

from tgls.config import Params
from tgls.models.adapting import Adapter
from tgls.models.pretrained import locate
from tgls.store.judges import write_judges
from tgls.tasks.protocol import Figures

LEARNS_COPIES = False


def adapt(
    adapter: Adapter, corpus: Sequence[str], formal: Sequence[str], params: Params
) -> dict[str, list[float]]:
    causal, masked = params.finetune_lm.causal, params.finetune_lm.masked
    masked_losses = adapter.masked(locate(params.models.masked), corpus[: masked.sentences], masked)
    base, lessons = locate(params.models.causal), corpus[: causal.sentences]
    causal_losses = adapter.causal(base, lessons, causal, causal.vocabulary, corpus)
    return {"causal": causal_losses, "masked": masked_losses}


def train_judges(
    adapter: Adapter, corpus: Sequence[str], formal: Sequence[str], params: Params
) -> Figures:
    """Its judge of meaning is pretrained, so the folder only says that it holds none."""
    write_judges(adapter.out, trained=False)
    return {}
