"""The process that brings one DVC stage up to date: `python -m tgls.ops.running.reproduce STAGE`.

It does what `dvc repro --single-item STAGE` does, but keeps what that command loses: whether
the stage ran, and its exit status. They go to stdout as JSON, and all else goes to stderr.
"""

import json
import logging
import os
import re
import sqlite3
import sys
from pathlib import Path
from typing import Any

from tgls.errors import UserError
from tgls.ops.workspace.disk import is_full, raising_failed_copies
from tgls.runtime.allocator import collect_seldom


def reproduce(stage: str) -> dict[str, Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.stage.exceptions import StageCmdFailedError

    from tgls.ops.workspace.cache import drop_damaged, link_outputs

    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with raising_failed_copies(), Repo() as repo:
            for one in repo.stage.collect(stage):
                drop_damaged(one)
            ran = repo.reproduce([stage], single_item=True)
            for one in repo.stage.collect(stage):  # anew, for the hashes of its outputs
                link_outputs(one)
            return {"ran": bool(ran)}
    except (DvcException, OSError, sqlite3.Error, UserError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, StageCmdFailedError):
            return {"status": int(re.findall(r"-?\d+", str(cause))[-1])}
        return {"refusal": str(cause), "full": is_full(Path(), error)}


def main() -> None:
    collect_seldom()
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as report:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        json.dump(reproduce(sys.argv[1]), report)


if __name__ == "__main__":
    main()
