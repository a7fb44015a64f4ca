"""What a retraining came to, for the terminal and for Prefect's summary."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["unchanged", "data held", "trained", "published", "promoted", "model held"]


@dataclass(frozen=True)
class RunSummary:
    """How a run ended. `trained` was not published; `published` passed but was not promoted."""

    status: Status
    headline: str
    reasons: Sequence[str] = ()
    run_id: str | None = None
    # The seconds that each stage took, or None if it was up to date.
    stages: Mapping[str, float | None] = field(default_factory=dict)
    figures: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_held(self) -> bool:
        return self.status in ("data held", "model held")

    def to_markdown(self) -> str:
        times = {name: describe_time(seconds) for name, seconds in self.stages.items()}
        parts = [
            f"# {plain(self.headline)}",
            "\n".join(f"- {plain(reason)}" for reason in self.reasons),
            table(("Validation figure", "Value"), self.figures.items()),
            table(("Stage", "Work"), times.items()),
            f"MLflow run `{self.run_id}` has the report." if self.run_id else "",
        ]
        return "\n\n".join(filter(None, parts)) + "\n"


def describe_time(seconds: float | None) -> str:
    return "up to date" if seconds is None else f"done in {seconds:.0f} s"


def table(names: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    heading, *lines = (f"| {' | '.join(map(plain, row))} |" for row in (names, *rows))
    return "\n".join([heading, "|---" * len(names) + "|", *lines]) if lines else ""


def plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|]", r"\\\g<0>", " ".join(text.split()))
