"""The server's log, which never holds a user's text."""

import logging
import traceback

log = logging.getLogger("tgls.serving")


def log_failure(what: str, error: BaseException) -> None:
    """Names the error and where it arose. Its message is left out, since it may quote the text."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.error("%s: %s\n%s", what, type(error).__name__, frames)
