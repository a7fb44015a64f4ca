"""What a rewriter returns."""

from dataclasses import asdict, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Rewrite:
    text: str
    score: float  # orders the rewrites of one source; higher is better


@dataclass(frozen=True)
class Result:
    source: str
    rewrites: tuple[Rewrite, ...]  # best first; none when there is no safe rewrite
    reason: str | None = None  # why the source, or some sentence of it, was kept as it was
    refused_by: str | None = None  # the check that refused that sentence's best candidate

    @property
    def status(self) -> Literal["rewritten", "unchanged"]:
        return "rewritten" if self.rewrites else "unchanged"

    @property
    def text(self) -> str:
        """The best rewrite, or the source when there is none."""
        return self.rewrites[0].text if self.rewrites else self.source

    def to_json(self) -> dict[str, Any]:
        rewrites = [asdict(rewrite) for rewrite in self.rewrites]
        return {
            "source": self.source,
            "text": self.text,
            "status": self.status,
            "reason": self.reason,
            "refused_by": self.refused_by,
            "rewrites": rewrites,
        }
