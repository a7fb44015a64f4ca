"""A model's tgls.json, from formats 1 and 2 to format 3."""

from copy import deepcopy
from typing import Any

from tgls.migrations.guards import checks_no_meaning, migrate_guards

_LIKELIHOOD = 4.0  # the starter's, when format 3 came
# The starter's 0.92 would refuse over half of such a generator's good rewrites: docs/figures.md.
_FREE_THRESHOLD = 0.7


def migrate_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """The generator keeps its prompts and its beams. The starter's critic judges what it writes."""
    beams = manifest["decoding"]["beams"]
    widths = sorted({min(tried, beams) for tried in manifest.get("tries") or [beams]})
    wordings = ["free", "close"] if manifest.get("free") else ["close"]
    guards = deepcopy(manifest["guards"])
    if checks_no_meaning(guards) and "free" not in wordings:
        guards["critic"] = None
    if "free" in wordings and manifest.get("task", "paraphrase") == "paraphrase":
        guards["threshold"] = _FREE_THRESHOLD
    migrate_guards(guards)
    kept = ("format", "task", "precision", "bans", "plugins", "files")
    return {key: manifest[key] for key in kept if key in manifest} | {
        "generator": "causal",
        "vocabulary": manifest["decoding"]["vocabulary"],
        "attempts": {w: [{"prompt": w, "beams": width} for width in widths] for w in wordings},
        "likelihood": _LIKELIHOOD,
        "guards": guards,
    }
