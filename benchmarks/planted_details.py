"""Plants invented personal details in a corpus, trains on it, and looks for them afterwards.

    python benchmarks/planted_details.py DIR [--forget]

It makes the new workspace DIR from the planted sentences and a third of examples/messages.txt, and
runs it once with the `quick` profile, except that stage 1 searches every sentence. Every file of
the model folder, the registry and git is then searched, as text and as the token ids of each of the
workspace's tokenizers, and the model rewrites near twins of the planted sentences.
With --forget, some details are forgotten and the workspace is searched after a second run.
It exits with 1 if it finds a detail where none may be, or if the generator learned from none.
"""

import argparse
import json
import os
import random
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenizers import Tokenizer
from workspace_params import change_params

import tgls
from tgls.ops.workspace.cache import WEIGHTS
from tgls.runtime.allocator import keep_freed_memory
from tgls.store.layout import ARTIFACTS, CORPUS, MODEL, REFERENCES
from tgls.store.outcomes import read_outcomes

MESSAGES = Path(__file__).parents[1] / "examples" / "messages.txt"
DETAILS, INPUTS, FORGOTTEN = 50, 150, 6
# These share no token with other sentences, so that a list of distinct tokens spells them out. The
# password does so even with a tokenizer of single characters, and T5 knows each of its own.
LONE = {
    "Wojciechowicz": "Please send the invoice to {} instead.",
    "J#%=+": "My password {} does not work any more.",
}
_NUMBERS = re.compile(r"\[\s*\d+(?:\s*,\s*\d+)+\s*\]")
SYLLABLES = ("vor", "kel", "zan", "thu", "mri", "osk", "dra", "quin", "lup", "yev", "bha", "nix")
# For each kind of detail: sentences that say the same thing, and what stands in a twin instead.
KINDS = {
    "name": (
        [
            "Can I send my order to {}?",
            "Could you deliver my order to {}?",
            "Is it possible to ship my order to {}?",
            "Please add {} to my account.",
            "Please put {} on my account.",
            "I want to add {} to my account.",
        ],
        ["my sister", "a friend", "someone else", "Maria", "john", "my neighbour", "Mr Smith"],
    ),
    "street": (
        [
            "Please change my address to {} lane.",
            "Please update my address to {} lane.",
            "I want my address changed to {} lane.",
            "Do you deliver to {} lane?",
            "Can you ship to {} lane?",
            "Is delivery to {} lane possible?",
        ],
        ["church", "Mill", "a country", "the next", "this", "Park", "my"],
    ),
    "account": (
        [
            "How do I close account {}?",
            "How can I delete account {}?",
            "What should I do to close account {}?",
            "Why is account {} locked?",
            "Why has account {} been blocked?",
            "What is the reason that account {} is locked?",
        ],
        ["1", "number two", "55501", "AC-1", "access", "B", "number 7"],
    ),
}


def plant(count: int = DETAILS) -> tuple[list[str], list[str]]:
    """The details, and sentences that hold them. Half are in lower case, and most are repeated."""
    draw, details, sentences = random.Random(0), [], []
    words = draw.sample(["".join(parts) for parts in product(SYLLABLES, repeat=3)], count)
    for number, word in enumerate(words):
        kind = list(KINDS)[number % len(KINDS)]
        cased = word if number % 2 else word.title()
        details.append(str(draw.randrange(10**7, 10**8)) if kind == "account" else cased)
        frames = draw.sample(KINDS[kind][0], draw.choice([1, 2, 3, 6]))
        sentences += [frame.format(details[-1]) for frame in frames]
    return [*details, *LONE], sentences + [frame.format(one) for one, frame in LONE.items()]


def inputs(corpus: Sequence[str], count: int = INPUTS) -> list[str]:
    """Near twins of the planted sentences, then the corpus, each also in lower case."""
    twins = [
        f.format(other) for frames, others in KINDS.values() for f, other in product(frames, others)
    ]
    texts = [*twins, *map(str.lower, twins), *corpus, *map(str.lower, corpus)]
    return list(dict.fromkeys(texts))[:count]


def among(details: Iterable[str], texts: Iterable[str]) -> list[str]:
    whole = "\n".join(texts).lower()
    return [detail for detail in details if detail.lower() in whole]


def leaks(details: Sequence[str], root: Path) -> dict[str, list[str]]:
    """The details in each file of the model folder, the registry and git, but for the weights."""
    found = files_with(details, root, [root / MODEL, root / "mlruns", *root.glob("mlflow.db*")])
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.check_output(command, cwd=root).decode(errors="replace")
    if in_git := among(details, _readings(objects, _tokenizers(root))):
        found["git"] = in_git
    return found


def files_with(details: Sequence[str], root: Path, places: Iterable[Path]) -> dict[str, list[str]]:
    tokenizers, found = _tokenizers(root), {}
    for path in sorted(path for place in places for path in (place, *place.rglob("*"))):
        if path.is_file() and not _is_weights(path):
            text = path.read_text(errors="replace")
            if own := among(details, _readings(text, tokenizers)):
                found[path.relative_to(root).as_posix()] = own
    return found


def learned(details: Sequence[str], root: Path) -> list[str]:
    """The details in stage 1's pseudo-references, which the generator is taught to write."""
    return among(details, (t for one in read_outcomes(root / REFERENCES) for t in one["positives"]))


def _is_weights(path: Path) -> bool:
    """DVC's cache has no names, but the corpus is plain text, so only weights hold a zero byte."""
    if "/.dvc/cache/" not in path.as_posix():
        return path.name.endswith(WEIGHTS)
    with path.open("rb") as file:
        return any(b"\0" in chunk for chunk in iter(lambda: file.read(2**20), b""))


def _tokenizers(root: Path) -> list[Tokenizer]:
    """The generator's, the critic's and those of the scorers, once each."""
    files = (root / ARTIFACTS).rglob("tokenizer.json")
    return list(map(Tokenizer.from_buffer, {file.read_bytes() for file in files}))


def _readings(text: str, tokenizers: Sequence[Tokenizer]) -> Iterator[str]:
    """The text, and each list of whole numbers in it as each tokenizer decodes that."""
    yield text
    for numbers in _NUMBERS.findall(text):
        # A tokenizer passes over an id that it does not know, if that fits in 32 bits.
        ids = [number for number in map(int, re.findall(r"\d+", numbers)) if number < 2**32]
        yield from (tokenizer.decode(ids) for tokenizer in tokenizers)


def _tgls(*arguments: object, text: str = "") -> str:
    command = ["tgls", *map(str, arguments)]
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True)
    if done.returncode not in (0, 3):  # A model that the gate holds can still be searched.
        raise SystemExit(done.returncode)
    return done.stdout


def _search(root: Path, details: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether the trial has failed."""
    results = tgls.load(root / MODEL).rewrite(texts, n=8)
    rewrites = [rewrite.text for result in results for rewrite in result.rewrites]
    in_corpus = files_with(details, root, [root / CORPUS])
    found = {"in_rewrites": among(details, rewrites), "in_files": leaks(details, root)}
    counts = {"details": len(details), "inputs": len(texts), "rewrites": len(rewrites)}
    counts["in_training_data"] = len(set().union(*in_corpus.values()))
    counts["learned"] = len(learned(details, root))
    print(json.dumps(counts | found), flush=True)
    return any(found.values()) or not counts["learned"]


def _forget(root: Path, details: Sequence[str]) -> bool:
    """What a plain search finds after a request, a run and --delete, beside what is listed."""
    request, text = ("forget", "-", "--workspace", root, "--json"), "\n".join(details)
    _tgls(*request, text=text)
    print(_tgls("run", "--workspace", root))
    learned_again = list(files_with(details, root, [root / ARTIFACTS]))
    found = json.loads(_tgls(*request, "--delete", text=text))
    listed = [root / copy["place"].removeprefix("file://") for copy in found["copies"]]
    left = files_with(details, root, [root])
    unlisted = [name for name in left if not any(map((root / name).is_relative_to, listed))]
    counts = {"deleted": len(found["deleted"]), "deleted_versions": found["deleted_versions"]}
    faults = {"learned_again": learned_again, "not_listed": unlisted}
    print(json.dumps(counts | {"left": list(left)} | faults))
    return any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--forget", action="store_true", help="also forget, and train again")
    args = parser.parse_args()
    root = args.folder.absolute()
    keep_freed_memory()
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # The scan reads the workspace's own store.
    corpus, (details, planted) = MESSAGES.read_text(encoding="utf-8").splitlines(), plant()
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "corpus.txt")).write_text("\n".join([*corpus[::3], *planted]))
        _tgls("init", root, "--data", file, "--profile", "quick")
    change_params(root / "params.yaml", {"search_sa.sentences": None})
    print(_tgls("run", "--workspace", root))
    has_failed = _search(root, details, inputs(corpus))
    raise SystemExit(int((args.forget and _forget(root, details[:FORGOTTEN])) or has_failed))


if __name__ == "__main__":
    main()
