"""params.yaml, from formats 1 and 2 to format 3.

The paper's settings carry over whole. Any other workspace keeps what its user decides, and loses
the settings of the methods that are gone.
"""

from collections.abc import MutableMapping
from typing import Any

from tgls.migrations.guards import is_papers, migrate_guards

Document = MutableMapping[str, Any]

_PAPERS = {  # the old key, and its place under `paper`
    **{
        f"objective.{key}": f"objective.{key}"
        for key in (
            "fluency",
            "keywords",
            "sentence",
            "difference",
            "keyword_layer",
            "sentence_layer",
            "sentence_vector",
        )
    },
    "formality.weight": "objective.formality",
    "edits": "edits",
    "search_sa.glance": "glance",
    "decoding.beams": "beams",
    "train_mm.energy": "energy",
    "mine.synonym_trials": "rule_trials",
    "models.entailment": "entailment",
}
_GONE = """
    ranking free formality decoding objective edits models.entailment finetune_lm.causal.vocabulary
    mine.neighbours mine.relatives mine.excused mine.synonym_trials mine.min_support mine.min_margin
    search_sa.neighbour_share search_sa.glance search_beam.negatives search_beam.glance
    train_ce.relatives train_ce.max_fluency_loss train_ce.vocabulary
    train_mm.vocabulary train_mm.energy
""".split()  # noqa: SIM905
_OF_OTHER_METHODS = ("train_ce", "train_mm", "search_sa", "search_beam")
# A sentence takes today's search several times as long, so a budget is kept only up to this.
_BUDGETS = {"search_sa.sentences": 1200, "search_beam.sentences": 600}


def migrate_params(params: Document) -> Document:
    """In place, so that a document that knows its comments keeps them."""
    if params.get("version") not in (1, 2):
        return params
    guards, is_free = params.get("guards"), params.get("wording") == "free"
    _copy(params, "finetune_lm.causal.vocabulary", "models.vocabulary")
    if isinstance(guards, MutableMapping) and is_papers(guards) and not is_free:
        _keep_the_papers_method(params)
    else:
        _take_the_default_method(params)
    for path in _GONE:
        section, key = _place(params, path)
        section.pop(key, None)
    migrate_guards(guards)
    if not is_free:  # A teacher was asked only in free wording.
        params.pop("teacher", None)
    for key in [key for key in ("teacher", "train_judges") if params.get(key, True) is None]:
        del params[key]
    section, key = _place(params, "gate.min_reworded")
    section.setdefault(key, 0.0)
    params.update({"version": 3, "wording": params.get("wording", "close")})
    return params


def _keep_the_papers_method(params: Document) -> None:
    params["paper"] = {"objective": {}, "glance": None}
    for old, new in _PAPERS.items():
        _copy(params, old, f"paper.{new}")
    _place(params, "paper.edits.gaps")[0].setdefault("gaps", 1)
    if params["paper"].get("entailment", True) is None:
        del params["paper"]["entailment"]


def _take_the_default_method(params: Document) -> None:
    _copy(params, "free.encoder", "models.encoder")
    section, key = _place(params, "models.encoder")
    if section.get(key) == "tfidf":
        del section[key]
    budgets = {path: _place(params, path)[0].get("sentences") for path in _BUDGETS}
    for name in _OF_OTHER_METHODS:
        params.pop(name, None)
    for path, most in _BUDGETS.items():
        count = budgets[path]
        params[path.partition(".")[0]] = {
            "sentences": min(count, most) if isinstance(count, int) else most
        }


def _place(params: Document, path: str) -> tuple[Document, str]:
    """The section that holds a dotted key, or an empty one if there is none."""
    *names, key = path.split(".")
    section: Any = params
    for name in names:
        section = section.get(name) if isinstance(section, MutableMapping) else None
    return section if isinstance(section, MutableMapping) else {}, key


def _copy(params: Document, old: str, new: str) -> None:
    (source, key), (target, name) = _place(params, old), _place(params, new)
    if key in source:
        target[name] = source[key]
