"""A GPT-2 generator's beams in each library and precision, on one thread.

    python benchmarks/decode_speed.py WORKSPACE/artifacts/generators/ce SOURCES [--beams N]

WORKSPACE is of the `paper` profile. The reference for exactness is transformers in fp32.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import process_time

import torch

from tgls.corpus.lines import read_lines
from tgls.models.causal_generator import CausalGenerator
from tgls.models.draft import Drafter
from tgls.models.export import export_causal_generator
from tgls.paper.causal import LoadedGenerator
from tgls.runtime.allocator import keep_freed_memory


def generators(folder: Path) -> Iterator[tuple[str, Drafter]]:
    yield "transformers, fp32", LoadedGenerator(folder, torch.device("cpu"), "fp32")
    yield "transformers, our int8 layers", LoadedGenerator(folder, torch.device("cpu"), "int8")
    with TemporaryDirectory() as scratch:
        export_causal_generator(folder, Path(scratch), None)
        for precision in ("fp32", "int8"):
            yield f"CTranslate2, {precision}", CausalGenerator(Path(scratch), "cpu", precision)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", type=Path)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--beams", type=int, default=5)
    args = parser.parse_args()
    keep_freed_memory()
    sources, exact = list(read_lines(args.sources)), []
    print(f"{'':32}{'CPU seconds each':>18}{'same first beam':>18}")
    for name, generator in generators(args.generator):
        start = process_time()
        found = generator.drafts(sources, "close", args.beams)
        seconds = (process_time() - start) / len(sources)
        firsts = [drafts[0].text if drafts else None for drafts in found]
        exact = exact or firsts
        same = fmean(ours == theirs for ours, theirs in zip(firsts, exact, strict=True))
        print(f"{name:32}{seconds:18.2f}{same:18.0%}", flush=True)


if __name__ == "__main__":
    main()
