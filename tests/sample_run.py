"""The files that a run leaves in a workspace, with model-written contents."""

import yaml
from toy import bare_manifest

from tgls.config import Params
from tgls.profiles import load_profile
from tgls.results import Result, Rewrite
from tgls.runtime.files import write_json, write_records, write_text
from tgls.store.layout import MODEL, REWRITES
from tgls.store.manifest import write_manifest

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
HELD = {
    "promoted": False,
    "reasons": [f"Meaning kept is 0.67, below the floor of 0.70. {SCRIPT}"],
    "challenger": 3,
    "champion": 2,
    "figures": {"meaning_kept": {"challenger": 0.667, "champion": 0.9, "floor": 0.7}},
    "difference": {"name": "quality", "value": -4.5, "low": -7.25, "high": 1.0},
}


def figure(value, margin):
    return {"value": value, "low": value - margin, "high": value + margin}


def row(source, text=None, **scores):
    rewrites = (Rewrite(text, 0.5),) if text else ()
    return Result(source, rewrites, None if text else "no_safe_rewrite").to_json() | scores


ROWS = [
    row("How do I pay?", "How can I pay?", violations=0, meaning_kept=1, quality=80),
    row(
        f"Is {SCRIPT} bad?", f"Is {SCRIPT} so bad?", meaning_kept=1, references=[SCRIPT], quality=9
    ),
    row("Is it safe?", "Is it a safe?", violations=0, meaning_kept=0, quality=50),
    row(f"Where is {'x' * 200}?", f"Where's {'x' * 200}?", violations=1, quality=90),
    row("Why me?", quality=0),
]
EVALUATION = {
    "meaning_kept": figure(0.75, 0.1),
    "perplexity": 21.5,
    "copy_perplexity": 24.25,
    "guard_violations": 1,
    "source_bleu": figure(55.0, 2),
    "copy_source_bleu": figure(100.0, 0),
    "unchanged_share": figure(0.2, 0.05),
    "diversity": figure(0.6, 0.01),
    "source_diversity": figure(0.65, 0.01),
    "rows": 5,
    "signature": "alpha:0.9|tok:words|case:lower|refs:0|set:9f3c1a",
}
METRICS = {
    "prepare": {"read": 1200, "kept": 1100, "dropped_empty": 0, "dropped_duplicate": 100},
    "search_sa": {"improved_share": 0.5, "source_objective": -3.0, "objective": -2.5},
    "train_ce": {"steps": 30, "first_loss": 2.0, "last_loss": 1.0},
    "train_mm-r1": {"steps": 0},
    "package": {"best_round": 1, "objective_ce": -2.75, "objective_r1": -2.5},
}


def write_run(root, *, task="paraphrase", rows=ROWS, evaluation=EVALUATION, **settings):
    raw = load_profile("cpu", task).model_dump(mode="json") | settings
    raw["guards"]["protected_terms"] = [SCRIPT]
    params = Params.model_validate(raw)
    write_text(root / "params.yaml", yaml.safe_dump(raw))
    for stage, metrics in (METRICS | {"evaluate": evaluation}).items():
        write_json(root / "metrics" / f"{stage}.json", metrics)
    write_text(root / "plots" / "train_ce.csv", "step,loss\n0,2.0\n5,nan\n10,1.5\n20,1.0\n")
    write_text(root / "plots" / "train_mm-r1.csv", "step,loss\n")
    write_records(root / REWRITES, "tgls-rewrites", rows)
    write_manifest(root / MODEL, bare_manifest(guards=params.guards))
    return root
