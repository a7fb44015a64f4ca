"""Warnings, and the failures that get a message and an exit code of their own, not a traceback."""

import sys


class UserError(Exception):
    """Bad input or settings. The message names the cause and the remedy."""

    exit_code = 2


class Unavailable(UserError):
    """A service or a download did not answer. The same command may work later."""

    exit_code = 75  # EX_TEMPFAIL


class Held(Exception):
    """A check said no to new data or to a model. The message gives its reasons."""

    exit_code = 3


def first_line(error: BaseException) -> str:
    """Of a UserError, that is its cause without its remedy."""
    return str(error).partition("\n")[0]


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
