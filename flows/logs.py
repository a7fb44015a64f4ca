"""A run's progress, for the terminal and for Prefect's log of the run."""

import logging
import sys

from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler

# Apart from Prefect's own loggers, which would print each line again in their format.
_logger = logging.Logger("tgls", logging.INFO)
_logger.addHandler(APILogHandler())


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
    log(message)


def log(message: str) -> None:
    if message.strip() and (FlowRunContext.get() or TaskRunContext.get()):
        _logger.info("%s", message)
