"""Whether the flips that `tgls robustness` reports are true, beside those of nlpaug's synonyms.

    python benchmarks/router_flips.py find OUT MODEL TRAIN MESSAGES.txt
    python benchmarks/router_flips.py score OUT

`find` fits two routers to TRAIN, which has the columns text and category, as Banking77 has. It
rewrites each message once, and shuffles up to 100 flips of each rewriter and router into
OUT/sheet.tsv. Give only that and yardstick/reading.md to a reader, who writes OUT/verdicts.tsv.
A stopped run resumes.

It needs the packages nlpaug and textblob, and NLTK's wordnet and omw-1.4 data.
"""

import argparse
import json
import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from augment_intents import read_labelled
from blind_reading import read_lines, read_verdicts, share, sheet
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tgls
from tgls.augmentation.labelled import Labelled, wording
from tgls.augmentation.unlabelled import load_encoder
from tgls.jobs.resuming import Job
from tgls.jobs.robustness import measure
from tgls.jobs.targets import Target

FLIPS_READ = 100


def routers(train: Sequence[Labelled]) -> list[Target]:
    features = {
        "TF-IDF": TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        "embedding": FunctionTransformer(load_encoder("cpu")),
    }
    texts, labels = zip(*train, strict=True)
    return [
        Target(name, make_pipeline(own, LogisticRegression(C=30)).fit(texts, labels).predict)
        for name, own in features.items()
    ]


def synonym_swaps(texts: Sequence[str]) -> dict[str, tgls.Result]:
    """nlpaug's `SynonymAug`, with a tagger that needs no download.

    It spares stop words, since by default it turns "I" into "Iodine" and "me" into "Maine".
    """
    from nlpaug.augmenter.word import SynonymAug
    from textblob.en import parser

    spared = [form for word in ENGLISH_STOP_WORDS for form in (word, word.capitalize())]
    augmenter = SynonymAug(aug_src="wordnet", stopwords=spared)
    augmenter.model.pos_tag = parser.find_tags
    results = {}
    for text in texts:
        random.seed(text)
        swaps = [own for own in augmenter.augment(text) if wording(own) != wording(text)]
        results[text] = tgls.Result(text, tuple(tgls.Rewrite(own, 0.0) for own in swaps))
    return results


def find(out: Path, model: str, train: Path, messages: Path) -> None:
    rows = {text: number for number, text in enumerate(read_lines(messages), 1)}
    rewriters = {
        "TGLS": Job(tgls.load(model), out / "rewrites").rewrite(rows, 1),
        "nlpaug": synonym_swaps(list(rows)),
    }
    flips = {}
    for router in routers(read_labelled(train, "category")):
        answers = router.answers(rows)
        for rewriter, results in rewriters.items():
            name, found = (
                f"{rewriter}, {router.name} router",
                measure(rows, answers, results, router),
            )
            texts, tested, flipped = found.overall
            print(
                f"{name}: {tested} of {texts} tested, {flipped} flipped, {share(flipped, tested)}"
            )
            chosen = random.Random(0).sample(found.flips, min(FLIPS_READ, flipped))
            flips[name] = [(case.source, case.rewrite) for case in chosen]
    (out / "flips.json").write_text(json.dumps(flips), encoding="utf-8")
    (out / "sheet.tsv").write_text(sheet(chain(*flips.values())), encoding="utf-8")


def score(out: Path) -> None:
    verdicts = read_verdicts(out / "sheet.tsv", out / "verdicts.tsv")
    for name, pairs in json.loads((out / "flips.json").read_bytes()).items():
        said = [verdicts[source, rewrite] for source, rewrite in pairs]
        same, right = len(said) - said.count("sense"), said.count("ok")
        print(
            f"{name}, {len(said)} flips: {same} mean the same, {share(same, len(said))};",
            f"{right} are also well formed, {share(right, len(said))}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    finding = steps.add_parser("find")
    for name, kind in {"out": Path, "model": str, "train": Path, "messages": Path}.items():
        finding.add_argument(name, type=kind)
    steps.add_parser("score").add_argument("out", type=Path)
    args = parser.parse_args()
    if args.step == "find":
        find(args.out, args.model, args.train, args.messages)
    else:
        score(args.out)


if __name__ == "__main__":
    main()
