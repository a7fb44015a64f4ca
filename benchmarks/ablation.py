"""The paper's Table 3, for a trained workspace of close wording. iBLEU needs `data.references`.

    python benchmarks/ablation.py WORKSPACE [--pairs HUMAN_PAIRS]

SA+CE and the rows after it include what the workspace learned from mined relatives.
SA+CE+SA+CE learns from the same stage-2 candidates as the max-margin rounds did, so the two
rows differ in their loss alone. `--pairs` adds the same generator trained on human pairs.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from statistics import fmean
from time import process_time

from tgls.config import Params, SearchParams, load_params
from tgls.corpus.cleaning import load_split
from tgls.evaluation.overlap import overlap_scores
from tgls.models.device import find_device
from tgls.models.generator import Generator
from tgls.models.judge import MeaningJudge
from tgls.models.pretrained import locate
from tgls.rewriter import Rewriter
from tgls.runtime.allocator import keep_freed_memory
from tgls.runtime.files import write_text
from tgls.method.searcher import Searcher
from tgls.stages.package import mean_objective
from tgls.stages.train_ce import train_ce
from tgls.stages.train_mm import train_mm
from tgls.store.layout import CANDIDATES, GENERATORS, LM, MINED, MODEL, PAIRS, TRAIN, VALIDATION
from tgls.store.model_folder import replace_generator
from tgls.store.outcomes import write_outcomes
from tgls.store.prepared import read_train, read_validation, write_pairs
from tgls.tasks.assembly import build_searcher, load_objective
from tgls.tasks.paraphrase.groups import MOST_TRIED, group_sentences, most_typical_first
from tgls.tasks.protocol import read_recipe
from tgls.text.lexicon import content_stems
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
    device, recipe = find_device(), read_recipe(MINED, params)
    shutil.copytree(MODEL, scratch / "model")

    def searcher(schedule: SearchParams) -> Searcher:
        return build_searcher(
            causal=LM / "causal",
            masked=LM / "masked",
            mined=MINED,
            recipe=recipe,
            params=params,
            schedule=schedule,
            round_name="ablation",
            device=device,
        )

    def decoded(generator: Path) -> System:
        replace_generator(scratch / "model", generator, params, {})
        rewriter = Rewriter(scratch / "model")
        return lambda sources: [result.text for result in rewriter.rewrite(sources)]

    yield "copy the input", lambda sources: sources
    first = searcher(params.search_sa)
    groups = group_sentences(read_train(TRAIN) if params.mine.neighbours else [])

    def from_neighbours(sources: Sequence[str]) -> list[str]:
        """As in stage 1, a chain may start from a corpus sentence with the same content words."""
        keys = {source: frozenset(content_stems(source)) for source in sources}
        near = {s: most_typical_first(groups.get(keys[s], []))[:MOST_TRIED] for s in sources}
        return [outcome.text for outcome in first.from_sources(sources, near, 1)]

    yield "SA", from_neighbours
    yield "SA+CE", decoded(GENERATORS / "ce")

    precision, second = params.precision.inference, searcher(params.search_beam)
    generator = Generator(
        GENERATORS / "ce", device, precision, params.decoding, *recipe.word_limits()
    )

    def from_beams(sources: Sequence[str]) -> list[str]:
        beams = [[draft.text for draft in drafts] for drafts in generator.drafts(sources)]
        return [outcome.text for outcome in second.from_beams(sources, beams)]

    yield "SA+CE+SA", from_beams

    if params.rounds:
        plain = params.train_mm.model_copy(update={"margin_weight": 0, "cross_entropy_weight": 1})
        base = GENERATORS / "ce"
        for name in params.rounds:
            train_mm(
                candidates=CANDIDATES / f"{name}.jsonl",
                mined=MINED,
                pairs=PAIRS,
                base=base,
                out=scratch / "rounds" / name,
                checkpoints=scratch / "checkpoints" / name,
                params=params.model_copy(update={"train_mm": plain}),
                device=device,
            )
            base = scratch / "rounds" / name
        yield "SA+CE+SA+CE", decoded(base)
        yield "SA+CE+SA+MM", decoded(GENERATORS / base.name)

    if pairs:
        write_pairs(scratch / "pairs.jsonl", pairs)
        write_outcomes(scratch / "none.jsonl", [])
        alone = params.train_ce.model_copy(update={"relatives": 0})
        train_ce(
            references=scratch / "none.jsonl",
            mined=MINED,
            pairs=scratch / "pairs.jsonl",
            base=LM / "causal",
            out=scratch / "generator",
            checkpoints=scratch / "checkpoints",
            params=params.model_copy(update={"train_ce": alone}),
            device=device,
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
        pairs: Sequence[Example] = ()
        if pairs_file:  # Read as `prepare` would, which drops those that hold validation text.
            pairs = load_split(params.data.model_copy(update={"pairs": str(pairs_file)})).pairs
        device, recipe = find_device(), read_recipe(MINED, params)
        objective, _ = load_objective(LM / "causal", LM / "masked", recipe, params, device)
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
