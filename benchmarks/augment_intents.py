"""Whether extra rows help a classifier that has ten examples a class, or five.

    python benchmarks/augment_intents.py MODEL TRAIN CACHE [--test TEST | --group COLUMN]

Each seed draws its examples from TRAIN, and the rest of TRAIN's text is the unlabelled corpus.
The scored rows are TEST's, or those of a quarter of the values of COLUMN, such as a ticket's id.
With neither, they are held out from TRAIN: make every choice that way. MODEL must not have learned
from them. Rewrites are kept in the folder CACHE, so a stopped run resumes.

Every method is set against duplicates of the same parents. Intervals resample the scored rows,
each averaged over the seeds.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import tgls
from tgls.augmentation.benefit import RESAMPLES, Marks, mark, mark_training_sets
from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Extra, Labelled, labelled_rows, wording
from tgls.augmentation.neighbours import Encode, nearest_sentences
from tgls.augmentation.selection import OFFERED_PER_ROW, select
from tgls.augmentation.unlabelled import load_encoder, read_unlabelled
from tgls.corpus.rows import read_rows
from tgls.evaluation.intervals import mean_interval
from tgls.jobs.resuming import Job

SEEDS, SHOTS = range(5), (10, 5)
POOL = 15  # rows of each class that the seeds draw from, which bounds the texts to rewrite
VALIDATION = 40  # rows of each class, at most
OURS = "augment --unlabelled"


def read_labelled(path: Path, column: str) -> list[Labelled]:
    return labelled_rows(read_rows(path, ["text", column]), "text", column)


def by_class(rows: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    """A class that is too small to draw from is left out."""
    classes = defaultdict(list)
    for row in rows:
        classes[row.label].append(row)
    return {label: own for label, own in sorted(classes.items()) if len(own) >= 2 * POOL}


def split(rows: Sequence[Labelled]) -> tuple[list[list[list[Labelled]]], list[Labelled]]:
    """Each seed's examples of each class, and validation rows that are in none of them."""
    pools, validation = [], []
    for label, own in by_class(rows).items():
        pools.append(random.Random(label).sample(own, POOL))
        rest = [row for row in own if row not in pools[-1]]
        validation += random.Random(0).sample(rest, min(VALIDATION, len(rest)))
    generators = map(random.Random, SEEDS)
    return [[g.sample(pool, max(SHOTS)) for pool in pools] for g in generators], validation


def split_by_group(
    rows: Sequence[Labelled], groups: Sequence[str]
) -> tuple[list[Labelled], list[Labelled]]:
    """Training rows, and the rows of a quarter of the groups."""
    names = sorted(set(groups))
    held_out = set(random.Random(0).sample(names, len(names) // 4))
    train, test = [], []
    for row, group in zip(rows, groups, strict=True):
        (test if group in held_out else train).append(row)
    return train, test


def encoded_once(texts: Sequence[str]) -> Encode:
    vectors = dict(zip(texts, load_encoder("cpu")(texts), strict=True))
    return lambda own: np.array([vectors[text] for text in own])


def extra_rows(
    rows: Sequence[Labelled],
    classifier: Classifier,
    corpus: Sequence[str],
    results: Mapping[str, tgls.Result],
    encode: Encode,
    n: int,
) -> dict[str, list[Extra]]:
    """What each method adds. Nearest sentences alone are taken whatever class they read as."""
    known = {wording(row.text) for row in rows}
    corpus = [text for text in corpus if wording(text) not in known]
    own = {row.text: results[row.text] for row in rows}
    found = nearest_sentences(rows, corpus, n, encode).extras
    nearest = np.argsort(-encode([row.text for row in rows]) @ encode(corpus).T)[:, :n]
    return {
        OURS: found + select(rows, own, n, classifier, earlier=found).extras,
        "its sentences alone": found,
        "its rewrites alone": select(rows, own, n, classifier).extras,
        "nearest sentences alone": [
            Extra(parent, corpus[at]) for parent, places in enumerate(nearest) for at in places
        ],
    }


def report(plain: Sequence[Marks], methods: Mapping[str, Sequence[Mapping[str, Marks]]]) -> None:
    """`plain` has each seed's marks with no extra rows."""
    print(f"  no extra rows: {np.mean(plain):.1f}")
    ours = np.mean([seed["augmented"] for seed in methods[OURS]], axis=0)
    for name, seeds in methods.items():
        marks = np.mean([seed["augmented"] for seed in seeds], axis=0)
        gains = np.array([seed["augmented"] - seed["duplication"] for seed in seeds])
        print(
            f"  {name}: {marks.mean():.1f};",
            f"over duplication {mean_interval(gains.mean(axis=0).tolist(), RESAMPLES)};",
            f"by seed {gains.mean(axis=1).round(1)};",
            f"{OURS} gains {mean_interval((ours - marks).tolist(), RESAMPLES)} on it",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("model")
    parser.add_argument("train", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--label-column", default="category")
    scoring = parser.add_mutually_exclusive_group()
    scoring.add_argument("--test", type=Path)
    scoring.add_argument("--group", metavar="COLUMN")
    parser.add_argument("-n", type=int, default=4, help="as for `tgls augment`")
    args = parser.parse_args()

    train = read_labelled(args.train, args.label_column)
    test = read_labelled(args.test, args.label_column) if args.test else []
    if args.group:
        groups = [row.label for row in read_labelled(args.train, args.group)]
        train, test = split_by_group(train, groups)
    draws, validation = split(train)
    classes = by_class(train)
    scored = [row for row in test or validation if row.label in classes]
    corpus = read_unlabelled(args.train, "text", scored)
    texts = sorted({row.text for draw in draws for own in draw for row in own})
    job = Job(tgls.load(args.model), args.cache / "rewrites")
    results = job.rewrite(texts, OFFERED_PER_ROW * args.n)
    encode = encoded_once([*texts, *corpus])
    for shots in SHOTS:
        print(f"{shots} examples of each of {len(classes)} classes, {len(scored)} scored rows")
        plain, methods = [], defaultdict(list)
        for draw in draws:
            rows = [row for own in draw for row in own[:shots]]
            classifier = Classifier(rows)
            plain.append(mark(classifier, scored))
            for name, extras in extra_rows(
                rows, classifier, corpus, results, encode, args.n
            ).items():
                methods[name].append(mark_training_sets(rows, extras, scored))
        report(plain, methods)


if __name__ == "__main__":
    main()
