"""Where each stage finds its files in a workspace. dvc.yaml declares the same paths."""

from pathlib import Path

FORGOTTEN = Path("data/forgotten.jsonl")
ARTIFACTS = Path("artifacts")
CORPUS = ARTIFACTS / "corpus"
TRAIN = CORPUS / "train.jsonl"
SNAPSHOT = CORPUS / "snapshot.jsonl"
FORMAL = CORPUS / "formal.jsonl"
VALIDATION = CORPUS / "validation.jsonl"
PAIRS = CORPUS / "pairs.jsonl"
RULES = CORPUS / "rules.jsonl"
LM = ARTIFACTS / "lm"
CRITIC = ARTIFACTS / "critic"
JUDGES = ARTIFACTS / "judges"
PROPOSALS = ARTIFACTS / "proposals.jsonl"
VERDICTS = ARTIFACTS / "verdicts.jsonl"
MINED = ARTIFACTS / "mined"
REFERENCES = ARTIFACTS / "pseudo_references.jsonl"
GENERATORS = ARTIFACTS / "generators"
CANDIDATES = ARTIFACTS / "candidates"
MODEL = ARTIFACTS / "model"
REWRITES = ARTIFACTS / "validation_rewrites.jsonl"
SUMMARY = Path("metrics/summary.json")
SCRATCH = Path(".tgls", "scratch")
LEDGER = SCRATCH / "teach"
CHECKPOINTS = SCRATCH / "checkpoints"
