"""Takes the users' sentences out of a report, for a copy that others may read."""

import re

# The template escapes every text, so no sentence can hold one of these marks.
_QUOTED = re.compile(r"<!--quoted-->.*?<!--/quoted-->", re.DOTALL)
_NOTE = "This copy quotes no sentences. The workspace's report.html has them."


def without_quotes(page: str) -> str:
    return _QUOTED.sub(_NOTE, page)
