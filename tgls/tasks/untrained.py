"""The searcher of `tgls search`, which needs no workspace."""

import torch

from tgls.config import Params
from tgls.errors import UserError
from tgls.models.pretrained import locate
from tgls.profiles import load_profile
from tgls.search.searcher import Searcher
from tgls.tasks.assembly import build_searcher
from tgls.tasks.protocol import GUARDING, SEARCHING


def pretrained_searcher(params: Params, device: torch.device) -> Searcher:
    """Stage 1's search with no corpus: base models, close wording and only the word edits."""
    edits = params.edits
    if params.freedom and not (edits.replace or edits.insert or edits.delete):
        edits = load_profile("cpu", wording="close").edits
    if SEARCHING.of(params).NEEDS_TRAINING:
        raise UserError(
            f"Search for {params.task} needs a scorer trained on your corpora.\n"
            "Train with `tgls run`, then use `tgls rewrite`."
        )
    if not (edits.replace or edits.insert or edits.delete):
        raise UserError(
            "Without a corpus there are no phrase rules, and the other edits are off.\n"
            "Raise edits.replace, edits.insert or edits.delete."
        )
    return build_searcher(
        causal=locate(params.models.causal),
        masked=locate(params.models.masked),
        mined=None,
        recipe=GUARDING.of(params).plain_recipe(params),
        params=params.model_copy(update={"edits": edits, "wording": "close"}),
        schedule=params.search_sa,
        round_name="sa",
        device=device,
    )
