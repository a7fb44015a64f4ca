"""Paraphrasing adds an edit that swaps phrases as the corpus does, and no scorer."""

from pathlib import Path

from tgls.config import Params
from tgls.models.masked import MaskedModel
from tgls.search.edits import Edit, SwapPhrase
from tgls.search.free.swaps import Reword, learn_swaps
from tgls.search.objective import Scorer
from tgls.search.recipe import Recipe
from tgls.store.mined import read_rules, read_starts

NEEDS_TRAINING = False


def scorers(masked: MaskedModel, folder: Path, params: Params) -> list[Scorer]:
    return []


def edits(recipe: Recipe, mined: Path, params: Params) -> list[tuple[Edit, float]]:
    if params.freedom:
        return [(Reword(learn_swaps(read_starts(mined, params).items())), params.edits.phrase)]
    return [(SwapPhrase(read_rules(mined)), params.edits.phrase)]
