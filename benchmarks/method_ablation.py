"""What each part of the method adds, in the manner of the paper's Table 3, to be read blind.

    python benchmarks/method_ablation.py WORKSPACE SOURCES.txt OUT_DIR [--rows ROW ...]

WORKSPACE is trained, with any profile but `paper`. Each row writes OUT_DIR/ROW.txt, with a line for
each source, for blind_reading.py, and prints its CPU seconds a sentence, without loading.

    starter         the generator that training starts from
    best_beam       stage 1's search with no steps, which picks among the starter's beams
    search          stage 1's search
    ce              the generator after cross-entropy
    second_search   stage 2's search, from that generator's beams
    mm              the generator of the last round
    ce_for_mm       the same rounds on the same candidates with no margin, trained into OUT_DIR

A generator's row is what `tgls rewrite` would give. ROW.unchecked.txt has its first beam, with no
guard and no critic. A search's row is what would be learned, so it must reach `objective.threshold`
and not `guards.threshold`. Only a source that is in the corpus has offers to start from.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from tgls.config import Params, load_params
from tgls.evaluation.outputs import rewrite_all
from tgls.models.device import find_device
from tgls.models.seq2seq import Seq2Seq
from tgls.models.training import Run
from tgls.rewriter import Rewriter, spans_to_rewrite
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import write_text
from tgls.runtime.progress import progress
from tgls.stages.learn import train_mm
from tgls.stages.search import load_search
from tgls.store.generators import SERVING, chosen_critic, first_generator
from tgls.store.layout import CANDIDATES, CRITIC, GENERATORS, LM, MINED, PAIRS
from tgls.store.manifest import GENERATOR, read_manifest
from tgls.store.model_folder import replace_generator, start_model_folder
from tgls.store.prepared import read_bans
from tgls.tasks.choosing import recipe_of

ROWS = ("starter", "best_beam", "search", "ce", "second_search", "mm", "ce_for_mm")
ROUND_ROWS = ("mm", "ce_for_mm")

System = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True)
class Ablation:
    """Of the workspace that is the working folder."""

    params: Params
    out: Path
    scratch: Path

    def systems(self, row: str) -> Iterator[tuple[str, System]]:
        """Each with the name of its file."""
        if row in ("best_beam", "search", "second_search"):
            yield row, self._search(row)
        else:
            model = self._model(self._generator(row))
            yield row, _checked(row, model)
            yield f"{row}.unchecked", self._first_beam(row, model)

    def _search(self, row: str) -> System:
        params, round_name, generator = self.params, None, None
        if row == "best_beam":
            still = params.search_sa.model_copy(update={"steps": 0})
            params = params.model_copy(update={"search_sa": still})
        elif row == "second_search":
            round_name, generator = next(iter(params.rounds), "r1"), GENERATORS / "ce"
        files = {"lm": LM, "critic": CRITIC, "mined": MINED, "generator": generator}
        search = load_search(round_name, **files, params=params, device=find_device())
        return self._by_sentence(row, lambda sources: [found.text for found in search(sources)])

    def _generator(self, row: str) -> Path:
        if row == "starter":
            (folder := self.scratch / row).mkdir()
            (folder / SERVING).symlink_to(first_generator(self.params))
            return folder
        if row == "ce_for_mm":
            return self._train_without_margin()
        return GENERATORS / ("ce" if row == "ce" else list(self.params.rounds)[-1])

    def _train_without_margin(self) -> Path:
        """It has the stage's seed and label, and so rehearses the same examples."""
        params, before = self.params, GENERATORS / "ce"
        weight = params.train_mm.cross_entropy_weight or 1.0
        plain = params.train_mm.model_copy(
            update={"margin_weight": 0, "cross_entropy_weight": weight}
        )
        for name in params.rounds:
            checkpoints, out = self.scratch / "checkpoints" / name, self.out / "generators" / name
            train_mm(
                candidates=CANDIDATES / f"{name}.jsonl",
                mined=MINED,
                pairs=PAIRS,
                before=before,
                out=out,
                params=params.model_copy(update={"train_mm": plain}),
                run=Run(
                    "train_mm", checkpoints, params.precision.training, params.seed, find_device()
                ),
            )
            before = out
        return before

    def _model(self, generator: Path) -> Path:
        """The folder that `package` would make of it."""
        folder, params = self.scratch / "model", self.params
        start_model_folder(folder, MINED, PAIRS, chosen_critic(CRITIC, params), params)
        replace_generator(folder, generator, params, read_bans(PAIRS))
        return folder

    def _first_beam(self, row: str, model: Path) -> System:
        manifest = read_manifest(model)
        generator = Seq2Seq(model / GENERATOR, "cpu", manifest.precision)
        attempt = manifest.attempts[manifest.wording][0]

        def first_beams(sources: Sequence[str]) -> list[str]:
            found = zip(
                sources, generator.drafts(sources, attempt.prompt, attempt.beams), strict=True
            )
            return [drafts[0].text if drafts else source for source, drafts in found]

        return self._by_sentence(f"{row}.unchecked", first_beams)

    def _by_sentence(self, label: str, system: System) -> System:
        """Gives `system` the sentences that a model's generator would get, in the same form."""
        recipe, size = recipe_of(self.params, MINED), self.params.search_sa.shard_size

        def rewrite(texts: Sequence[str]) -> list[str]:
            shown = {s: recipe.shown(s) for s in sentences(texts) if not recipe.reason_to_skip(s)}
            sources, found = list(dict.fromkeys(one.text for one in shown.values())), {}
            with progress(label, len(sources), "sentences") as bar:
                for first in range(0, len(sources), size):
                    shard = sources[first : first + size]
                    found |= zip(shard, system(shard), strict=True)
                    bar.update(len(shard))
            changed = {
                sentence: one.restore(found[one.text])
                for sentence, one in shown.items()
                if found[one.text] != one.text
            }
            return [_replaced(text, changed) for text in texts]

        return rewrite


def _checked(row: str, model: Path) -> System:
    rewriter = Rewriter(model, "cpu")
    return lambda texts: [result.text for result in rewrite_all(rewriter, texts, row)]


def sentences(texts: Sequence[str]) -> list[str]:
    return [text[start:end] for text in texts for start, end in spans_to_rewrite(text)]


def _replaced(text: str, rewrites: dict[str, str]) -> str:
    for start, end in reversed(spans_to_rewrite(text)):
        text = text[:start] + rewrites.get(text[start:end], text[start:end]) + text[end:]
    return text


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("workspace", "sources", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="(default: all)")
    args = parser.parse_args(argv)
    params = load_params(args.workspace / "params.yaml")
    if params.paper:
        parser.error(f"{args.workspace} is of the paper profile. Use ablation.py.")
    possible = [row for row in ROWS if params.rounds or row not in ROUND_ROWS]
    if not set(rows := dict.fromkeys(args.rows or possible)).issubset(possible):
        parser.error(f"{args.workspace} has no rounds. Leave out {' and '.join(ROUND_ROWS)}.")
    texts, out = args.sources.read_text(encoding="utf-8").splitlines(), args.out.resolve()
    if not (count := len(sentences(texts))):
        parser.error(f"{args.sources} holds no sentence.")
    keep_freed_memory()
    with chdir(args.workspace), TemporaryDirectory() as scratch:
        ablation = Ablation(params, out, Path(scratch))
        for name, system in (named for row in rows for named in ablation.systems(row)):
            start = process_time()
            outputs = system(texts)
            seconds = (process_time() - start) / count
            write_text(out / f"{name}.txt", "".join(f"{text}\n" for text in outputs))
            print(f"{name:20}{seconds:7.3f} CPU seconds a sentence", flush=True)


if __name__ == "__main__":
    main()
