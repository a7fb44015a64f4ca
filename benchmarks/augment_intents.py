"""Whether extra rows help an intent classifier that has ten examples a class, or five.

    python benchmarks/augment_intents.py MODEL TRAIN --cache FOLDER [--test TEST]

TRAIN and TEST have the columns text and category, as Banking77 has. MODEL may have learnt from
TRAIN's text, never from TEST's. Without --test, rows of TRAIN that no seed draws are scored: make
every choice that way. Rewrites are cached by text, so a stopped run resumes.

Every method's rewrites pass the filter of `tgls augment`, and are set against duplicates of the
same parents. Intervals resample the scored rows, each averaged over the seeds; the gain of each
seed is shown too. Times are CPU seconds, without loading.

The method `nearest` adds each row's nearest sentences of TRAIN, whatever their labels.

The nlpaug method needs the packages nlpaug and textblob, and NLTK's wordnet and omw-1.4 data.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from augment_rivals import ChatParaphraser, Generate, nearest_sentences, wordnet_synonyms

import tgls
from tgls.augmentation.benefit import Marks, compare, doubts, mark, mark_training_sets
from tgls.augmentation.classifier import Classifier
from tgls.augmentation.labelled import Labelled, labelled_rows
from tgls.augmentation.selection import OFFERED_PER_ROW, select
from tgls.config import GuardsParams
from tgls.corpus.rows import read_rows
from tgls.evaluation.verification import violations
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import Record, read_records, write_records
from tgls.runtime.progress import progress
from tgls.store.manifest import model_id
from tgls.tasks.recipe import Recipe
from tgls.text.pair import Pair

SEEDS, SHOTS = range(5), (10, 5)
POOL = 15  # rows of each class that the seeds draw from, which bounds the texts to rewrite
VALIDATION = 40  # rows of each class, at most
FACT_GUARDS = ("spans", "numbers")
TEXTS_AT_ONCE = 64
CACHE = "tgls-benchmark-rewrites"


def read_intents(path: Path) -> list[Labelled]:
    return labelled_rows(read_rows(path, ["text", "category"]), "text", "category")


def by_class(rows: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    classes = defaultdict(list)
    for row in rows:
        classes[row.label].append(row)
    return dict(sorted(classes.items()))


def split(rows: Sequence[Labelled]) -> tuple[list[list[Labelled]], list[Labelled]]:
    """The training rows of each seed, and validation rows that are in none of them."""
    pools = [random.Random(label).sample(own, POOL) for label, own in by_class(rows).items()]
    generators = map(random.Random, SEEDS)
    draws = [[row for pool in pools for row in g.sample(pool, max(SHOTS))] for g in generators]
    pooled = {row for pool in pools for row in pool}
    rest = by_class([row for row in rows if row not in pooled]).values()
    samples = (random.Random(0).sample(own, min(VALIDATION, len(own))) for own in rest)
    return draws, [row for sample in samples for row in sample]


def first_of_each_class(rows: Sequence[Labelled], shots: int) -> list[Labelled]:
    return [row for own in by_class(rows).values() for row in own[:shots]]


def model_rewrites(model: Path) -> Generate:
    rewriter = tgls.load(model, device="cpu")
    return lambda texts, n: [[w.text for w in r.rewrites] for r in rewriter.rewrite(texts, n)]


def generated(
    path: Path, texts: set[str], count: int, load: Callable[[], Generate]
) -> dict[str, Record]:
    """For each text, its rewrites and its share of its batch's CPU time."""
    records = {r["text"]: r for r in read_records(path, CACHE)} if path.exists() else {}
    if missing := sorted(texts - records.keys(), key=lambda text: (len(text), text)):
        generate = load()
        with progress(path.stem, len(missing), "texts") as bar:
            for first in range(0, len(missing), TEXTS_AT_ONCE):
                batch, started = missing[first : first + TEXTS_AT_ONCE], time.process_time()
                rewrites = generate(batch, count)
                seconds = (time.process_time() - started) / len(batch)
                for text, own in zip(batch, rewrites, strict=True):
                    records[text] = {"text": text, "rewrites": own, "seconds": seconds}
                write_records(path, CACHE, records.values())
                bar.update(len(batch))
    return {text: records[text] for text in sorted(texts)}


def as_results(rows: Sequence[Labelled], records: Mapping[str, Record]) -> dict[str, tgls.Result]:
    return {
        text: tgls.Result(text, tuple(tgls.Rewrite(w, 0.0) for w in records[text]["rewrites"]))
        for text, _ in rows
    }


def print_accuracy(seeds: Sequence[Mapping[str, Marks]]) -> None:
    benefit = compare({name: np.mean([s[name] for s in seeds], axis=0) for name in seeds[0]})
    gains = (np.mean(s["augmented"] - s["duplication"]) for s in seeds)
    print(benefit.summary())
    print("Gain over duplication by seed:", *(f"{gain:+.2f}" for gain in gains))


def print_violations(pairs: Sequence[Pair]) -> None:
    """TGLS applies these very guards, so its own count is nil by construction."""
    recipe = Recipe(GuardsParams(rules=FACT_GUARDS))
    found = violations(recipe.guards(), pairs, recipe)
    print(f"Extra rows that change a code or a number: {fmean(map(bool, found)):.1%}")


def report(
    draws: Sequence[Sequence[Labelled]],
    classifiers: Sequence[Classifier],
    records: Mapping[str, Record],
    scored: Sequence[Labelled],
    n: int,
) -> None:
    seeds, pairs, shortfall = [], [], Counter()
    for rows, classifier in zip(draws, classifiers, strict=True):
        selection = select(rows, as_results(rows, records), n, classifier)
        marks = mark_training_sets(rows, selection.extras, scored)
        seeds.append({"none": mark(classifier, scored), **marks})
        pairs += [Pair(rows[parent].text, text) for parent, text in selection.extras]
        shortfall.update(selection.shortfall)
    per_row = len(pairs) / sum(map(len, draws))
    seconds = 1000 * fmean(record["seconds"] for record in records.values())
    print(f"{per_row:.2f} extra rows a row; missing {dict(shortfall.most_common())}")
    print_accuracy(seeds)
    print_violations(pairs)
    print(f"CPU seconds for 1,000 rows: {seconds:.0f} in, {seconds / per_row:.0f} out", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("train", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--test", type=Path)
    parser.add_argument("-n", type=int, default=4, help="extra rows for each row")
    parser.add_argument(
        "--method", action="append", choices=["tgls", "nearest", "nlpaug", "smollm2"]
    )
    args = parser.parse_args()
    keep_freed_memory()
    train = read_intents(args.train)
    draws, scored = split(train)
    if args.test:
        scored = read_intents(args.test)
        print(*(f"Against all of {args.train.name}: {d}" for d in doubts(train, scored)), sep="\n")
    texts, offered = {row.text for rows in draws for row in rows}, OFFERED_PER_ROW * args.n
    methods = {
        "tgls": (f"tgls-{model_id(args.model)}", offered, lambda: model_rewrites(args.model)),
        "nearest": ("nearest", offered, lambda: nearest_sentences([row.text for row in train])),
        "nlpaug": ("nlpaug", offered, wordnet_synonyms),
        "smollm2": ("smollm2", args.n, ChatParaphraser),  # Spares would double its time.
    }
    found = {}
    for name, count, load in (methods[method] for method in args.method or methods):
        found[name] = generated(args.cache / f"{name}-{count}.jsonl", texts, count, load)
    for shots in SHOTS:
        fewer = [first_of_each_class(rows, shots) for rows in draws]
        classifiers = list(map(Classifier, fewer))
        for name, records in found.items():
            print(f"\n{name}, {shots} examples a class")
            report(fewer, classifiers, records, scored, args.n)


if __name__ == "__main__":
    main()
