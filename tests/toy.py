"""A workspace whose stages are shell commands, so that the machinery around them runs quickly."""

import subprocess
from pathlib import Path

import yaml

from tgls.ops.intake.counts import ACCEPTED, count, write_counts
from tgls.ops.workspace import git
from tgls.ops.workspace.create import create_workspace
from tgls.profiles import load_profile, profile_text
from tgls.store.manifest import Manifest, write_manifest

QUESTIONS = (Path(__file__).parent.parent / "examples/support.txt").read_text().splitlines()

# Listed out of order on purpose.
GRAPH = """\
vars: [{pipeline_version: 2}]
stages:
  evaluate:
    cmd: . ./evaluate.sh
    deps: [artifacts/generators, evaluate.sh, model]
    outs: [artifacts/model]
    metrics: [{metrics/evaluate.json: {cache: false}}]
  train:
    foreach: ${rounds}
    do:
      cmd: . ./train.sh; train ${key}
      deps: [data]
      params: [train_ce]
      outs: ["artifacts/generators/${key}"]
      metrics: [{"metrics/train-${key}.json": {cache: false}}]
      plots: [{"plots/train-${key}.csv": {cache: false}}]
"""
TRAIN = """\
train() {
    echo "training $1" >&2
    mkdir -p artifacts/generators/$1 metrics plots
    cp data/corpus.txt artifacts/generators/$1
    echo '{"acceptance_rate": 0.25}' > metrics/train-$1.json
    printf 'step,loss\\n1,3.0\\n2,1.5\\n' > plots/train-$1.csv
}
"""
EVALUATE = """\
command -v tgls > /dev/null || exit 9
cp -R model artifacts/model
echo '{"starter": {"h_mean": {"value": 11.5, "low": 10.0, "high": 13.0}, "perplexity": 30.0},
       "h_mean": {"value": 15.25, "low": 14.0, "high": 16.5}, "copy_h_mean": 9.5,
       "signature": "refs:1"}' > metrics/evaluate.json
"""


def make_workspace(folder, remote=None):
    """100 sentences, one round, and a model of quality 50."""
    corpus, gate, root = folder / "corpus.txt", folder / "gate.txt", folder / "100% work?space"
    write_lines(corpus, QUESTIONS[:100])
    write_lines(gate, QUESTIONS[-10:])
    data = {"data/corpus.txt": corpus, "data/snapshot/corpus.txt": corpus, "data/gate.txt": gate}
    profile = profile_text("quick", wording="close")
    write_counts(folder / ACCEPTED, count(corpus, load_profile("quick", wording="close").data))
    create_workspace(root, profile, data, [folder / ACCEPTED], remote)
    set_params(root, data=dict(zip(("corpus", "snapshot", "gate"), data, strict=True)))
    for name, text in {"dvc.yaml": GRAPH, "train.sh": TRAIN, "evaluate.sh": EVALUATE}.items():
        (root / name).write_text(text)
    set_quality(root, 50)
    git.commit(root, ["."], "Use the toy graph")
    return root


def set_params(root, **sections):
    """Updates the keys that are given for each section. `rounds` is replaced."""
    params = yaml.safe_load((root / "params.yaml").read_text())
    for name, values in sections.items():
        params[name] = values if name == "rounds" else (params.get(name) or {}) | values
    (root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))


def set_quality(root, quality):
    """The next model's one file says how good it is."""
    (root / "model").mkdir(exist_ok=True)
    (root / "model/quality").write_text(str(quality))
    write_manifest(root / "model", bare_manifest())


def bare_manifest(**changes):
    attempts = {"close": [{"prompt": "close", "beams": 4}]}
    settings = {"precision": "fp32", "generator": "causal", "attempts": attempts, "likelihood": 4}
    return Manifest(**settings | {"guards": load_profile("quick").guards} | changes)


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git_lines(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True).splitlines()
