"""The paper's Table 3, for a workspace of the `paper` profile. iBLEU needs `data.references`.

    python benchmarks/ablation.py WORKSPACE [--pairs HUMAN_PAIRS]

SA+CE+SA+CE learns from the same stage-2 candidates as the max-margin rounds did, so the two
rows differ in their loss alone. `--pairs` adds the same generator trained on human pairs.
method_ablation.py does the like for the other profiles.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from time import process_time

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
Column = Callable[[Sequence[str], Sequence[str]], str]  # a cell, given the sources and outputs
JUDGED = 100  # changed outputs of each system
COLUMNS = (  # The last two need no references.
    ("iBLEU", "ibleu", "{0.value:.2f}"),
    ("BLEU", "bleu", "{0.value:.2f}"),
    ("gain over copy", "gain_over_copy", "{0!s}"),
    ("source BLEU", "source_bleu", "{0.value:.1f}"),
    ("unchanged", "unchanged_share", "{0.value:.0%}"),
)


def systems(
    params: Params, pairs: Sequence[Example], scratch: Path
) -> Iterator[tuple[str, System]]:
    device, recipe = find_device(), recipe_of(params, MINED)
    shutil.copytree(MODEL, scratch / "model")

    def searched(round_name: str | None, generator: Path | None) -> System:
        files = {"lm": LM, "critic": CRITIC, "mined": MINED, "generator": generator}
        search = load_search(round_name, **files, params=params, device=device)
        return lambda sources: [found.text for found in search(list(map(recipe.tidy, sources)))]

    def decoded(generator: Path) -> System:
        replace_generator(scratch / "model", generator, params, {})
        rewriter = Rewriter(scratch / "model")
        return lambda sources: [result.text for result in rewriter.rewrite(sources)]

    def run(label: str, name: str) -> Run:
        checkpoints = scratch / "checkpoints" / label / name
        return Run(label, checkpoints, params.precision.training, params.seed, device)

    yield "copy the input", lambda sources: sources
    yield "SA", searched(None, None)
    yield "SA+CE", decoded(GENERATORS / "ce")
    yield "SA+CE+SA", searched("ablation", GENERATORS / "ce")

    if params.rounds:
        plain = params.train_mm.model_copy(update={"margin_weight": 0, "cross_entropy_weight": 1})
        before = GENERATORS / "ce"
        for name in params.rounds:
            train_mm(
                candidates=CANDIDATES / f"{name}.jsonl",
                mined=MINED,
                pairs=PAIRS,
                before=before,
                out=scratch / "rounds" / name,
                params=params.model_copy(update={"train_mm": plain}),
                run=run("train_mm", name),
            )
            before = scratch / "rounds" / name
        yield "SA+CE+SA+CE", decoded(before)
        yield "SA+CE+SA+MM", decoded(GENERATORS / before.name)

    if pairs:
        write_pairs(scratch / "pairs.jsonl", pairs)
        write_outcomes(scratch / "none.jsonl", [])
        train_ce(
            references=scratch / "none.jsonl",
            mined=MINED,
            pairs=scratch / "pairs.jsonl",
            causal=LM / "causal",
            out=scratch / "generator",
            params=params,
            run=run("train_ce", "pairs"),
        )
        yield f"{len(pairs):,} human pairs", decoded(scratch / "generator")


def table(
    workspace: Path,
    pairs_file: Path | None = None,
    examples: Sequence[Example] = (),
    out: Path | None = None,
) -> Iterator[str]:
    """For the validation data, unless `examples` are given."""
    with chdir(workspace), tempfile.TemporaryDirectory() as scratch:
        params, examples = load_params(Path("params.yaml")), examples or read_validation(VALIDATION)
        if not params.paper:
            sys.exit(f"error: {workspace} is not of the paper profile.\nUse method_ablation.py.")
        pairs: Sequence[Example] = ()
        if pairs_file:  # Read as `prepare` would, which drops those that hold validation text.
            pairs = load_split(params.data.model_copy(update={"pairs": str(pairs_file)})).pairs
        device = find_device()
        objective = load_objective(LM, CRITIC, MINED, params, device)
        judge = params.evaluate.judge and MeaningJudge(locate(params.evaluate.judge), device)

        def meaning_kept(sources: Sequence[str], outputs: Sequence[str]) -> str:
            changed = [p for p in zip(sources, outputs, strict=True) if p[0] != p[1]][:JUDGED]
            return f"{fmean(judge.same_meaning(changed)):.0%}" if judge and changed else ""

        more = {
            "meaning kept": meaning_kept,
            "objective": lambda *texts: f"{mean_objective(objective, *texts):.3f}",
        }
        own = systems(params, pairs, Path(scratch))
        yield from compared(own, examples, out, params.evaluate.alpha, more)


def compared(
    named: Iterable[tuple[str, System]],
    examples: Sequence[Example],
    out: Path | None,
    alpha: float,
    more: Mapping[str, Column],
) -> Iterator[str]:
    """A table with a row for each system. Its outputs go to a file in `out`, one on each line."""
    columns = COLUMNS if examples[0].references else COLUMNS[-2:]
    labels = [*(label for label, *_ in columns), *more, "CPU s each"]
    yield row("", labels)
    yield row("---", ["---"] * len(labels))
    sources = [example.source for example in examples]
    for name, system in named:
        start = process_time()
        outputs = system(sources)
        seconds = (process_time() - start) / len(examples)
        if out:
            write_text(out / f"{name.replace(' ', '_')}.txt", "\n".join([*outputs, ""]))
        scores = overlap_scores(examples, outputs, alpha=alpha, resamples=1000)
        cells = [form.format(scores.figures[key]) for _, key, form in columns]
        cells += [column(sources, outputs) for column in more.values()]
        yield row(name, [*cells, f"{seconds:.3f}"])


def row(name: str, cells: Sequence[str]) -> str:
    """A line of a Markdown table."""
    return f"| {name:22} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--pairs", type=Path, help="columns source and reference")
    args = parser.parse_args()
    keep_freed_memory()
    for line in table(args.workspace, args.pairs and args.pairs.resolve()):
        print(line, flush=True)


if __name__ == "__main__":
    main()
