"""params.yaml and a model's tgls.json, from formats 1 and 2 to format 3."""

from copy import deepcopy
from typing import Any

Document = dict[str, Any]

_DEAD_PARAMS = (
    "ranking",
    "mine.min_margin",
    "free.serving",
    "free.objective.min_score",
    "free.objective.pins_rare_words",
    "formality.ranking",
    "formality.already_formal",
)
_LIKELIHOOD = 4.0  # the starter's, when format 3 came


def migrate_params(params: Document) -> Document:
    """Without the keys of the ranking that the critic replaced."""
    if params.get("version") not in (1, 2):
        return params
    params = deepcopy(params)
    for path in _DEAD_PARAMS:
        *sections, key = path.split(".")
        section: Any = params
        for name in sections:
            section = section.get(name) if isinstance(section, dict) else None
        if isinstance(section, dict):
            section.pop(key, None)
    return params | {"version": 3, "guards": _guards(params.get("guards"))}


def migrate_manifest(manifest: Document) -> Document:
    """The generator keeps its prompts and its beams. The starter's critic judges what it writes."""
    if manifest["version"] not in (1, 2):
        return manifest
    beams = manifest["decoding"]["beams"]
    widths = sorted({min(tried, beams) for tried in manifest.get("tries") or [beams]})
    wordings = ["free", "close"] if manifest.get("free") else ["close"]
    kept = ("format", "task", "precision", "bans", "plugins", "files")
    return {key: manifest[key] for key in kept if key in manifest} | {
        "generator": "causal",
        "vocabulary": manifest["decoding"]["vocabulary"],
        "attempts": {w: [{"prompt": w, "beams": width} for width in widths] for w in wordings},
        "likelihood": _LIKELIHOOD,
        "guards": _guards(manifest["guards"]),
    }


def _guards(guards: Any) -> Any:
    """Quotations are kept wherever spans were. The paper's settings check no content or meaning."""
    if not isinstance(guards, dict) or not isinstance(rules := guards.get("rules"), list):
        return guards  # Validation will name the fault.
    is_paper = "content" not in rules and not guards.get("min_entailment")
    added = ["quotations"] if "spans" in rules and "quotations" not in rules else []
    return {"critic": None if is_paper else "starter"} | guards | {"rules": [*rules, *added]}
