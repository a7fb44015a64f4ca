"""The paper's Table 3, for a workspace of the `paper` profile. iBLEU needs `data.references`.

    python benchmarks/ablation.py WORKSPACE [--rows ROW ...] [--loss KEY=VALUE ...] [--pairs FILE]

SA+CE+SA+CE learns from the same stage-2 candidates as the max-margin rounds did, so the two
rows differ in their loss alone. `--loss` adds one more such row, with other values for `energy`
or the keys of `train_mm`. `--pairs` adds the same generator trained on human pairs.
method_ablation.py does the like for the other profiles.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from time import process_time
from typing import Any

from tgls.config import Params, load_params
from tgls.corpus.cleaning import load_split
from tgls.evaluation.overlap import overlap_scores
from tgls.models.device import find_device
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.models.training import Run
from tgls.rewriter import Rewriter
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import write_text
from tgls.stages.learn import train_ce, train_mm
from tgls.stages.package import mean_objective
from tgls.stages.search import load_objective, load_search
from tgls.store.layout import CANDIDATES, CRITIC, GENERATORS, LM, MINED, MODEL, PAIRS, VALIDATION
from tgls.store.model_folder import replace_generator
from tgls.store.outcomes import write_outcomes
from tgls.store.prepared import read_validation, write_pairs
from tgls.tasks.choosing import recipe_of
from tgls.text.pair import Example

System = Callable[[Sequence[str]], Sequence[str]]
ROWS = ("copy", "SA", "SA+CE", "SA+CE+SA", "SA+CE+SA+CE", "SA+CE+SA+MM")
CROSS_ENTROPY = {"margin_weight": 0, "cross_entropy_weight": 1}
COLUMNS = (  # The last two need no references.
    ("iBLEU", "ibleu", "{0.value:.2f}"),
    ("BLEU", "bleu", "{0.value:.2f}"),
    ("gain over copy", "gain_over_copy", "{0!s}"),
    ("source BLEU", "source_bleu", "{0.value:.1f}"),
    ("unchanged", "unchanged_share", "{0.value:.0%}"),
)


@dataclass(frozen=True)
class Ablation:
    """The systems of the workspace in the current folder."""

    params: Params
    scratch: Path

    def system(self, row: str) -> System:
        match row:
            case "copy":
                return list
            case "tidying":
                return lambda sources: list(map(self._tidy(), sources))
            case "SA":
                return self.searched(None, None)
            case "SA+CE":
                return self.decoded(GENERATORS / "ce")
            case "SA+CE+SA":
                return self.searched("ablation", GENERATORS / "ce")
            case "SA+CE+SA+CE":
                return self.decoded(self.relearned(CROSS_ENTROPY))
            case "SA+CE+SA+MM":
                return self.decoded(GENERATORS / [*self.params.rounds][-1])
        raise KeyError(row)

    def searched(self, round_name: str | None, generator: Path | None) -> System:
        files = {"lm": LM, "critic": CRITIC, "mined": MINED, "generator": generator}
        search = load_search(round_name, **files, params=self.params, device=find_device())
        tidy, size = self._tidy(), self.params.search_sa.shard_size
        return lambda sources: [
            found.text
            for first in range(0, len(sources), size)
            for found in search(list(map(tidy, sources[first : first + size])))
        ]

    def decoded(self, generator: Path) -> System:
        if not (model := self.scratch / "model").exists():
            shutil.copytree(MODEL, model)
        replace_generator(model, generator, self.params, {})
        rewriter = Rewriter(model)
        return lambda sources: [result.text for result in rewriter.rewrite(sources)]

    def relearned(self, changes: Mapping[str, Any]) -> Path:
        """The last generator of stage 2, had it learned the same candidates by another loss."""
        stored = self.params.model_dump()
        for key, value in changes.items():
            stored["paper" if key == "energy" else "train_mm"][key] = value
        params, before = Params.model_validate(stored), GENERATORS / "ce"
        for name in self.params.rounds:
            train_mm(
                candidates=CANDIDATES / f"{name}.jsonl",
                mined=MINED,
                pairs=PAIRS,
                before=before,
                out=self.scratch / name,
                params=params,
                run=self._run(),
            )
            before = self.scratch / name
        return before

    def supervised(self, pairs_file: Path) -> System:
        """The pairs are read as by `prepare`, which drops those that hold validation text."""
        data = self.params.data.model_copy(update={"pairs": str(pairs_file)})
        write_pairs(self.scratch / "pairs.jsonl", load_split(data).pairs)
        write_outcomes(self.scratch / "none.jsonl", [])
        train_ce(
            references=self.scratch / "none.jsonl",
            mined=MINED,
            pairs=self.scratch / "pairs.jsonl",
            causal=LM / "causal",
            out=self.scratch / "supervised",
            params=self.params,
            run=self._run(),
        )
        return self.decoded(self.scratch / "supervised")

    def _tidy(self) -> Callable[[str], str]:
        return recipe_of(self.params, MINED).tidy

    def _run(self) -> Run:
        return Run("train", None, self.params.precision.training, self.params.seed, find_device())


@contextmanager
def ablation_of(workspace: Path) -> Iterator[Ablation]:
    with chdir(workspace), tempfile.TemporaryDirectory() as scratch:
        if not (params := load_params(Path("params.yaml"))).paper:
            sys.exit(f"error: {workspace} is not of the paper profile.\nUse method_ablation.py.")
        if not params.rounds:
            sys.exit(f"error: {workspace} has no stage 2.\nAdd `rounds`, and run it again.")
        yield Ablation(params, Path(scratch))


def table(
    workspace: Path,
    rows: Sequence[str] = ROWS,
    examples: Sequence[Example] = (),
    loss: Mapping[str, Any] | None = None,
    pairs: Path | None = None,
) -> Iterator[str]:
    """For the validation data, or for `examples`, whose outputs then go to WORKSPACE/outputs."""
    with ablation_of(workspace) as ablation:
        params, device = ablation.params, find_device()
        is_kept, examples = bool(examples), examples or read_validation(VALIDATION)
        sources = [example.source for example in examples]
        objective = load_objective(LM, CRITIC, MINED, params, device)
        judge = params.evaluate.judge and MeaningJudge(locate(params.evaluate.judge), device)
        columns = COLUMNS if examples[0].references else COLUMNS[-2:]
        labels = [label for label, *_ in columns]
        labels += ["words", "meaning kept", "objective", "CPU s each"]
        yield line("", labels)
        yield line("---", ["---"] * len(labels))
        systems = {row: partial(ablation.system, row) for row in rows}
        if loss:
            systems["another loss"] = lambda: ablation.decoded(ablation.relearned(loss))
        if pairs:
            systems["human pairs"] = partial(ablation.supervised, pairs)
        for row, load in systems.items():
            system = load()
            start = process_time()
            outputs = system(sources)
            seconds = (process_time() - start) / len(sources)
            if is_kept:
                write_text(Path("outputs", f"{row}.txt"), "\n".join([*outputs, ""]))
            scores = overlap_scores(examples, outputs, alpha=params.evaluate.alpha, resamples=1000)
            cells = [form.format(scores.figures[key]) for _, key, form in columns]
            changed = [pair for pair in zip(sources, outputs, strict=True) if pair[0] != pair[1]]
            kept = f"{fmean(judge.same_meaning(changed)):.1%}" if judge and changed else ""
            reached = mean_objective(objective, sources, outputs)
            words = fmean(len(text.split()) for text in outputs)
            yield line(row, [*cells, f"{words:.1f}", kept, f"{reached:.3f}", f"{seconds:.3f}"])


def line(name: str, cells: Sequence[str]) -> str:
    """Of a Markdown table."""
    return f"| {name:12} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=ROWS)
    parser.add_argument("--loss", nargs="+", default=[], metavar="KEY=VALUE")
    parser.add_argument("--pairs", type=Path, help="columns source and reference")
    args = parser.parse_args()
    keep_freed_memory()
    loss, pairs = dict(one.split("=") for one in args.loss), args.pairs and args.pairs.resolve()
    for text in table(args.workspace, args.rows, (), loss, pairs):
        print(text, flush=True)


if __name__ == "__main__":
    main()
