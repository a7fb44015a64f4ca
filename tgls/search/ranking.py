"""Which of the generator's beams to offer first."""

import math
from collections.abc import Sequence

from tgls.config import RankingParams
from tgls.models.generator import Draft
from tgls.search.doubt import is_doubtful
from tgls.text.bleu import bleu
from tgls.text.lexicon import Synonyms


def score_drafts(
    source: str,
    beams: Sequence[Draft],
    drafts: Sequence[Draft],
    fluencies: Sequence[float],
    synonyms: Synonyms,
    params: RankingParams,
) -> dict[str, float]:
    """Scores the `drafts` that are fluent enough. `fluencies` has the source's and then theirs."""
    scores = {}
    for draft, fluency in zip(drafts, fluencies[1:], strict=True):
        gain, doubtful = fluency - fluencies[0], is_doubtful(source, draft.text, synonyms)
        allowed = params.max_doubtful_loss if doubtful else params.max_fluency_loss
        if allowed is None or -gain <= allowed:
            scores[draft.text] = (
                params.likelihood * draft.log_probability
                + params.agreement * agreement(draft, beams, params.sharpness)
                - params.difference * bleu(draft.text, source)
                + params.fluency * gain
                - params.doubt * doubtful
            )
    return scores


def heeds_fluency(params: RankingParams) -> bool:
    """If not, no time need be spent on measuring it."""
    limits = (params.max_fluency_loss, params.max_doubtful_loss)
    return bool(params.fluency) or any(limit is not None for limit in limits)


def agreement(draft: Draft, beams: Sequence[Draft], sharpness: float) -> float:
    """The BLEU to expect if the reference were another beam, drawn as probability ** sharpness."""
    others = [beam for beam in beams if beam.text != draft.text] or [draft]
    top = max(beam.log_probability for beam in others)
    weights = [math.exp((beam.log_probability - top) * sharpness) for beam in others]
    bleus = (bleu(draft.text, beam.text) for beam in others)
    return sum(weight * value for weight, value in zip(weights, bleus, strict=True)) / sum(weights)
