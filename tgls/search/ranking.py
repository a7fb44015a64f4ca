"""Which of the generator's beams to offer first."""

import math
from collections.abc import Sequence

from tgls.config import RankingParams
from tgls.models.generator import Draft
from tgls.text.bleu import bleu

SOFTENING = 2.0  # Flattens the beams' probabilities, so that agreement is not one beam's vote.


def ranking_score(
    candidate: Draft, fluency: float, source: str, beams: Sequence[Draft], params: RankingParams
) -> float:
    """Agreement is the BLEU to expect if the other beams were references, each by its weight."""
    others = [beam for beam in beams if beam.text != candidate.text] or [candidate]
    top = max(beam.log_probability for beam in others)
    weights = [math.exp((beam.log_probability - top) / SOFTENING) for beam in others]
    agreement = sum(w * bleu(candidate.text, b.text) for w, b in zip(weights, others, strict=True))
    return (
        params.likelihood * candidate.log_probability
        + params.agreement * agreement / sum(weights)
        - params.difference * bleu(candidate.text, source)
        + params.fluency * fluency
    )
