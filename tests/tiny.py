"""Workspaces whose real stages run in this process, on tiny models, in seconds."""

import json
import shutil
from contextlib import chdir
from copy import deepcopy
from pathlib import Path

from onnx import TensorProto, helper, save
from workspace_params import change_params

from tgls.config import load_params
from tgls.models.critic import INPUTS, NETWORK
from tgls.profiles import profile_text
from tgls.stages.algorithm import ROUND_STAGES, STAGES
from tgls.stages.run import run_stage
from tgls.store.layout import REFERENCES
from tgls.store.outcomes import read_outcomes

CHECKOUT = Path(__file__).parent.parent
EXAMPLES = CHECKOUT / "examples"
GENERATOR = CHECKOUT / "tests" / "tiny_generator"  # See make_tiny_generator.py.
SETTINGS = {
    "evaluate.judge": None,
    "mine.neighbours": 0,
    "data.snapshot": "data/snapshot.txt",
    "data.validation_sentences": 8,
    "finetune_lm.causal": {"sentences": 64, "epochs": 1},
    "finetune_lm.masked": {"sentences": 48, "epochs": 1, "learning_rate": 0.003},
    "train_judges": {"sentences": 32},
    "search_sa": {"sentences": None, "shard_size": 16, "steps": 2},
    "train_ce": {"epochs": 1, "learning_rate": 0.003, "rehearsal": 0},
    "rounds": {"r1": "ce"},
    "search_beam": {"sentences": 8, "steps": 2},
    "train_mm.rehearsal": 0,
}
PAPER = {
    "paper.objective.keyword_layer": 3,
    "paper.rule_trials": 0,
    "paper.beams": 4,
    "search_sa.steps": 6,
    "train_ce.epochs": 3,
}


def save_model(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))


def save_critic(tokenizer, folder):
    """Its logit is 8, less a tenth for each token that differs, so it passes any small change."""
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [1, None]) for n in INPUTS]
    nodes = [
        helper.make_node("Cast", ["marks"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceSum", ["floats"], ["changed"], keepdims=0),
        helper.make_node("Constant", [], ["step"], value_float=0.1),
        helper.make_node("Constant", [], ["most"], value_float=8.0),
        helper.make_node("Mul", ["changed", "step"], ["loss"]),
        helper.make_node("Sub", ["most", "loss"], ["logit"]),
    ]
    logit = helper.make_tensor_value_info("logit", TensorProto.FLOAT, [])
    graph, opset = helper.make_graph(nodes, "critic", inputs, [logit]), helper.make_opsetid("", 17)
    save(helper.make_model(graph, opset_imports=[opset], ir_version=8), folder / NETWORK)
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    return folder


def make_workspace(root, models, task="paraphrase", changes=None, profile="quick", wording=None):
    (root / "data").mkdir(parents=True)
    corpus = EXAMPLES / ("formality/informal.txt" if task == "formality" else "support.txt")
    for name in ("corpus.txt", "snapshot.txt"):
        (root / "data" / name).write_text("".join(corpus.read_text().splitlines(True)[:120]))
    if task == "formality":
        shutil.copyfile(EXAMPLES / "formality/formal.txt", root / "data/formal.txt")
    (root / "params.yaml").write_text(profile_text(profile, task, wording))
    own = {f"models.{r}": {"name": str(models[r]), "revision": None} for r in ("causal", "masked")}
    if profile == "paper":
        own |= PAPER
    else:
        own["models.generator"] = {"name": str(GENERATOR), "revision": None}
        own["guards.critic"] = str(models["critic"])
    edit_params(root, deepcopy(SETTINGS) | own | (changes or {}))
    return root


def edit_params(root, changes):
    change_params(root / "params.yaml", changes)


def train(root, stages=STAGES):
    with chdir(root):
        params = load_params(Path("params.yaml"))
        for stage in stages:
            run_stage(stage, "r1" if stage in ROUND_STAGES else None, params)
    return root


def metrics(root, stage):
    return json.loads((root / "metrics" / f"{stage}.json").read_text())


def positives(root):
    return [(o["source"], o["positives"]) for o in read_outcomes(root / REFERENCES)]
