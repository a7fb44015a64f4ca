"""`tgls serve`: a model behind HTTP."""

import argparse
import logging
import math
import os
import signal
from functools import partial

import tgls
from tgls.cli import options
from tgls.errors import UserError
from tgls.runtime.extras import require_extra


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "serve",
        help="serve a model over HTTP, with a page to try it on",
        epilog="If TGLS_TOKEN is set, clients must send it as a bearer token.",
    )
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="starter:TASK, a folder, models:/name/3, or models:/name@alias to follow",
    )
    parser.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: 8000)")
    parser.add_argument(
        "--deadline",
        type=float,
        metavar="SECONDS",
        help="give up on a request that takes longer, with status 504 (default: no limit)",
    )
    options.add_threshold(parser)
    options.add_feedback(parser)
    options.add_precision(parser)
    options.add_device(parser)


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port <= 65535:
        raise UserError(f"There is no port {args.port}.\nChoose one from 0 to 65535.")
    if args.deadline is not None and not 0 < args.deadline < math.inf:
        raise UserError(
            f"The deadline cannot be {args.deadline:g}.\nGive a number of seconds above 0."
        )
    require_extra("`tgls serve`", "fastapi", "prometheus_client", "uvicorn", extra="serve")
    from tgls.serving.access import read_token
    from tgls.serving.server import Server, bind, listen
    from tgls.serving.source import Source

    token = read_token(os.environ)
    open_source = partial(Source, resolve=None)
    if args.model.startswith("models:/"):
        require_extra("Serving from the registry", "mlflow")
        from tgls.ops.registry.fetch import is_recalled
        from tgls.serving.registry import Resolver

        open_source = partial(Source, resolve=Resolver(), is_recalled=is_recalled)
    _log_to_stderr()
    with bind(args.host, args.port) as listener:
        load = partial(
            tgls.load, device=args.device, precision=args.precision, threshold=args.threshold
        )
        source = open_source(args.model, load, feedback=args.feedback)
        server = Server(source, listener, token, args.deadline)
        listen(listener)
        # Uvicorn raises the signal again after the drain, which would otherwise end the process.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        server.run([listener])
    if not server.join():
        # Nobody awaits that work, and Python aborts if it exits with a thread inside a model.
        os._exit(0)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for name, level in (("tgls.serving", logging.INFO), ("uvicorn.error", logging.WARNING)):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
