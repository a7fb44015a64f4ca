"""params.yaml, from formats 1 and 2 to format 3.

The paper's settings carry over whole. Any other workspace keeps what its user decides, and loses
the settings of the methods that are gone.
"""

from collections.abc import MutableMapping
from typing import Any

from tgls.migrations.guards import checks_no_meaning, migrate_guards

Document = MutableMapping[str, Any]

_PAPERS = {  # the old key, and its place under `paper`
    **{
        f"objective.{key}": f"objective.{key}"
        for key in (
            "fluency",
            "fluency_length",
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

# A sentence now takes several times as long, so a budget is kept only up to its profile's.
_CPU_BUDGETS = {
    "finetune_lm.causal.sentences": 3000,
    "mine.sentences": 20_000,
    "search_sa.sentences": 900,
    "search_beam.sentences": 300,
}
_GPU_BUDGETS = {
    "mine.sentences": 20_000,
    "search_sa.sentences": 20_000,
    "search_beam.sentences": 5000,
}
_GPU_SHARD = 4096  # Only the gpu profiles had shards so large.
# The profiles' floors were for models with no critic, and would hold most of today's.
_OLD_FLOORS = {"gate.min_changed": (0.3, 0.5), "gate.min_reworded": (0.4,)}
_SMOL = "HuggingFaceTB/SmolLM2-"  # The profiles took their generators and teachers from these.
# What a user may have chosen, and yet may change. `tgls upgrade` names each one that does.
RETUNED = (*_CPU_BUDGETS, *_OLD_FLOORS, "rounds", "models.causal.name", "teacher.sentences")


def migrate_params(params: Document) -> Document:
    """In place, so that a document that knows its comments keeps them."""
    if params.get("version") not in (1, 2):
        return params
    is_free = params.get("wording") == "free"
    if _get(params, "gate.min_reworded") is None:
        _set(params, "gate.min_reworded", 0.0)
    _copy(params, "finetune_lm.causal.vocabulary", "models.vocabulary")
    # Only the paper's profiles divided fluency by the candidate's length.
    if _get(params, "objective.fluency_length") == "candidate" and not is_free:
        _keep_the_papers_method(params)
    else:
        _take_the_default_method(params)
    for path in _GONE:
        _drop(params, path)
    migrate_guards(params.get("guards"))
    if _get(params, "teacher.sentences") == 0 and _is_smol(params, "teacher"):
        params["teacher"] = None
    if not is_free:  # A teacher was asked only in free wording.
        _set(params, "teacher.sentences", 0)
    if params.get("train_judges", True) is None:
        del params["train_judges"]
    params.update({"version": 3, "wording": params.get("wording", "close")})
    return params


def _keep_the_papers_method(params: Document) -> None:
    params["paper"] = {"objective": {}, "glance": None}
    for old, new in _PAPERS.items():
        _copy(params, old, f"paper.{new}")
    _copy(params, "search_sa.keep", "search_beam.keep")
    if _get(params, "paper.edits.gaps") is None:
        _set(params, "paper.edits.gaps", 1)
    if _get(params, "paper.entailment") is None:
        _drop(params, "paper.entailment")
    if checks_no_meaning(params.get("guards")):
        _set(params, "guards.critic", None)


def _take_the_default_method(params: Document) -> None:
    if _get(params, "free.encoder") != "tfidf":
        _copy(params, "free.encoder", "models.encoder")
    if _is_smol(params, "models.causal"):  # It only scores fluency now, which a smaller one can.
        _drop(params, "models.causal")
    is_gpu = _get(params, "search_sa.shard_size") == _GPU_SHARD
    for name in ("search_sa", "search_beam"):
        params[name] = {"sentences": _get(params, f"{name}.sentences")}
    for name in ("train_ce", "train_mm"):
        params.pop(name, None)
    for path, most in (_GPU_BUDGETS if is_gpu else _CPU_BUDGETS).items():
        if (count := _get(params, path)) is None or (isinstance(count, int) and count > most):
            _set(params, path, most)
    for path, floors in _OLD_FLOORS.items():
        if _get(params, path) in floors:
            _set(params, path, None)
    if params.get("rounds") == {}:  # Some profiles left out stage 2.
        params["rounds"]["r1"] = "ce"


def _is_smol(params: Document, model: str) -> bool:
    name, url = _get(params, f"{model}.name"), _get(params, f"{model}.url")
    return str(name).startswith(_SMOL) and not url


def _place(params: Document, path: str) -> tuple[Document, str]:
    """The section that holds a dotted key, or an empty one if there is none."""
    *names, key = path.split(".")
    section: Any = params
    for name in names:
        section = section.get(name) if isinstance(section, MutableMapping) else None
    return section if isinstance(section, MutableMapping) else {}, key


def _get(params: Document, path: str) -> Any:
    section, key = _place(params, path)
    return section.get(key)


def _set(params: Document, path: str, value: object) -> None:
    section, key = _place(params, path)
    section[key] = value


def _drop(params: Document, path: str) -> None:
    section, key = _place(params, path)
    section.pop(key, None)


def _copy(params: Document, old: str, new: str) -> None:
    section, key = _place(params, old)
    if key in section:
        _set(params, new, section[key])
