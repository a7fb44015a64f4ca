"""What the starter is made of, and how it rewrites. docs/starter.md says how these were chosen."""

from pathlib import Path
from typing import Any, Literal

from tgls.models.prompts import CLOSE, FORMALITY, PARAPHRASE, RECAST
from tgls.settings import Pretrained, Wording

Part = Literal["generator", "critic"]

ADAPTERS = Path(__file__).parent / "adapters"
HUB_MODELS: dict[Part, Pretrained] = {
    "generator": Pretrained(
        name="google/flan-t5-base", revision="7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"
    ),
    "critic": Pretrained(
        name="cross-encoder/nli-deberta-v3-base",
        revision="6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    ),
}

THRESHOLDS = {"paraphrase": 0.92, "formality": 0.8}  # the least chance that a rewrite is sound
LIKELIHOOD = 4.0  # the weight of a beam's mean log-probability beside other scores in log odds
_FORMAL = ({"prompt": FORMALITY, "beams": 1}, {"prompt": FORMALITY, "beams": 4})
ATTEMPTS: dict[str, dict[Wording, tuple[dict[str, Any], ...]]] = {
    "paraphrase": {
        "free": ({"prompt": PARAPHRASE, "beams": 8}, {"prompt": RECAST, "beams": 4}),
        "close": ({"prompt": CLOSE, "beams": 4}, {"prompt": CLOSE, "beams": 16}),
    },
    "formality": {"free": _FORMAL, "close": _FORMAL},
}


def adapter(part: Part) -> Path:
    return ADAPTERS / f"{part}.safetensors"
