"""What a model costs in service, beside others, each on one thread in a process of its own.

    python benchmarks/service_speed.py SOURCES OUT MODEL [MODEL...]

A MODEL is a folder, FOLDER=CODE to run it with the TGLS in the folder CODE, or `t5`. That is
flan-t5-base through transformers' `generate` with 4 beams and no check, as the hub's paraphrasers
are run. It has the starter's adapter, so that it writes whole sentences. The ratios are to the
first. Each one's rewrites go to a numbered file in OUT.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

SINGLES, T5_BATCH = 25, 16
ONE_THREAD = {"OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}
Figures = dict[str, float]
Rewrite = Callable[[Sequence[str]], list[str]]


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def plain_t5() -> Rewrite:
    import torch
    from transformers import AutoTokenizer

    from tgls.models.pretrained import locate
    from tgls.models.prompts import PARAPHRASE, prompted
    from tgls.models.starter.networks import load_adapted
    from tgls.models.starter.settings import HUB_MODELS, adapter

    base = locate(HUB_MODELS["generator"])
    adapted = load_adapted("generator", base, torch.float32, torch.device("cpu"))
    adapted.load(adapter("generator"))
    network, tokenizer = adapted.merged(), AutoTokenizer.from_pretrained(base)

    def rewrite(texts: Sequence[str]) -> list[str]:
        """Texts of like length share a batch."""
        ordered, found = sorted(texts, key=len), []
        for first in range(0, len(texts), T5_BATCH):
            prompts = [prompted(PARAPHRASE, text) for text in ordered[first : first + T5_BATCH]]
            inputs = tokenizer(prompts, padding=True, return_tensors="pt")
            tokens = network.generate(**inputs, num_beams=4, max_new_tokens=128)
            found += tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return list(map(dict(zip(ordered, found, strict=True)).get, texts))

    return rewrite


def loaded(model: str) -> Rewrite:
    import tgls

    rewriter = tgls.load(model)
    return lambda texts: [result.text for result in rewriter.rewrite(texts)]


def probe(model: str, sources: str, out: str) -> None:
    """Runs in the child, with only what every release has. All its times are CPU time."""
    from tgls.cli.main import keep_freed_memory  # Its own module has moved.

    keep_freed_memory()  # as the commands do
    texts, rewrites = Path(sources).read_text(encoding="utf-8").splitlines(), []
    rewrite = plain_t5() if model == "t5" else loaded(model)
    rewrite(["How do I reset my password?"])
    figures = {"seconds to start": time.process_time()}
    figures["texts a second"] = len(texts) / timed(lambda: rewrites.extend(rewrite(texts)))
    singles = [timed(lambda text=text: rewrite([text])) for text in texts[:SINGLES]]
    figures["seconds for one"] = statistics.median(singles)
    figures["MB of memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    Path(out).write_text("\n".join(rewrites) + "\n", encoding="utf-8")
    print(json.dumps(figures))


def measure(model: str, sources: Path, out: Path) -> Figures:
    folder, _, code = model.partition("=")
    environment = os.environ | ONE_THREAD | ({"PYTHONPATH": code} if code else {})
    command = [sys.executable, __file__, "--probe", folder, sources, out]
    return json.loads(subprocess.check_output(command, env=environment))


def show(name: str, figures: Figures, base: Figures) -> None:
    print(name)
    for key, figure in figures.items():
        ratio = f"{figure / base[key]:8.2f} times" if key in base else ""
        print(f"  {key:22}{figure:10.3f}{ratio}", flush=True)


def main(argv: Sequence[str]) -> None:
    if argv[:1] == ["--probe"]:
        probe(*argv[1:])
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("models", nargs="+")
    args = parser.parse_args(argv)
    args.out.mkdir(exist_ok=True)
    rows = []
    for number, model in enumerate(args.models):
        rows.append(measure(model, args.sources, args.out / f"{number}.txt"))
        show(model, rows[-1], rows[0])


if __name__ == "__main__":
    main(sys.argv[1:])
