"""Checks that formality's two corpora differ, and are the right way round."""

import re
from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

from tgls.config import DataParams
from tgls.corpus.normal import letters
from tgls.errors import UserError

# Contractions, chat's spellings and excited marks. Case is no sign: many corpora have lost it.
_CASUAL = re.compile(
    r"n['’]t\b|\w['’](?:m|re|ve|ll|d)\b|[!?]{2}|!$|\.\.\.|[:;]-?[()DP](?!\w)"
    r"|\b(?:u|ur|im|ive|dont|cant|didnt|pls|plz|thx|lol|omg|btw|gonna|wanna|gotta|kinda|yeah)\b",
    re.IGNORECASE,
)
_SURE = NormalDist().inv_cdf(0.999)


def check_styles(informal: Sequence[str], formal: Sequence[str], params: DataParams) -> None:
    """Refuses corpora that are mostly the same sentences, or whose formal one is more casual."""
    if not informal or not formal:
        return
    shared = len(set(map(letters, informal)) & set(map(letters, formal)))
    if 2 * shared > min(len(informal), len(formal)):
        raise UserError(
            f"{params.corpus} and {params.formal} share {shared:,} sentences, so they show no "
            "difference of style to learn.\nGive informal sentences to --data (data.corpus), and "
            "other, formal ones to --formal (data.formal)."
        )
    in_informal, in_formal = _casual_share(informal), _casual_share(formal)
    pooled = _casual_share([*informal, *formal])
    standard_error = sqrt(pooled * (1 - pooled) * (1 / len(informal) + 1 / len(formal)))
    if in_formal - in_informal > _SURE * standard_error:
        raise UserError(
            f"The two corpora seem to be swapped: {in_formal:.0%} of the sentences in the formal "
            f"one, {params.formal}, have contractions, chat's spellings or excited marks, against "
            f"{in_informal:.0%} in {params.corpus}.\nGive the informal sentences to --data "
            "(data.corpus), and the formal ones to --formal (data.formal)."
        )


def _casual_share(sentences: Sequence[str]) -> float:
    return sum(bool(_CASUAL.search(text)) for text in sentences) / len(sentences)
