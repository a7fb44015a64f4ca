"""`tgls search`: annealing alone, on pretrained models."""

import argparse
import sys
from time import perf_counter

from tgls.cli import options
from tgls.config import Params
from tgls.runtime.extras import require_build
from tgls.runtime.progress import in_batches
from tgls.text.limits import reason_to_skip


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("search", help="rewrite each line by search, with no training")
    parser.add_argument("file", metavar="FILE", help="one sentence a line; - for stdin")
    options.add_settings(parser)
    options.add_precision(parser, "that of --params, or else the fastest on this machine")
    options.add_json(parser, "each line's result and scores")
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    require_build("`tgls search`")
    params = options.settings(args)
    size = params.search_sa.shard_size
    every = [line for lines in options.line_batches(args.file, size) for line in lines]
    from tgls.models.device import find_device
    from tgls.stages.search import untrained_search

    search = untrained_search(_with_precision(params, args), find_device(args.device))
    tally, total, start = options.Tally(), len(every), perf_counter()
    for lines in in_batches("search", every, size, "sentences"):
        skipped = {line: reason_to_skip(line) for line in lines}
        sources = [line for line, reason in skipped.items() if reason is None]
        outcomes = dict(zip(sources, search(sources) if sources else [], strict=True))
        for line in lines:
            found = outcomes.get(line)
            text = found.text if found else line
            reason = skipped[line] or ("nothing_better" if text == line else None)
            tally.add([reason])
            if args.json:
                scores = found and {
                    "source_objective": found.source_score,
                    "objective": [*found.scores, found.source_score][0],
                }
                record = {"source": line, "text": text, "reason": reason}
                options.print_json(record | (scores or {}))
            else:
                print(text)
    tally.report()
    print(f"{(perf_counter() - start) / max(1, total):.4f} s a sentence", file=sys.stderr)


def _with_precision(params: Params, args: argparse.Namespace) -> Params:
    from tgls.models.device import fastest_precision

    if args.params and not args.precision:
        return params
    chosen = args.precision or fastest_precision(args.device)["inference"]
    print(f"precision: {chosen}", file=sys.stderr)
    precision = params.precision.model_copy(update={"inference": chosen})
    return params.model_copy(update={"precision": precision})
