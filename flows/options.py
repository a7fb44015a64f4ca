"""The choices of one retraining. None of them changes what a stage computes from its inputs."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import PositiveInt

from tgls.settings import Section


class Options(Section):
    """The flows' options. Each is also a parameter of its own, which overrules this object.

    Prefect replaces a deployment's parameters one by one, so a run that sets one keeps the rest.
    """

    refresh_snapshot: bool = False
    accept_data: bool = False
    promote: bool = True
    from_clone: bool = False  # The workspace will be deleted, so its commit is pushed.
    workers: PositiveInt | None = None
    scheduler: str | None = None
    gpu_slots: PositiveInt | None = None
    gpu_pool: str | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """From a flow's parameters: its `options`, and over them each that is not None."""
        own = {k: v for k, v in parameters.items() if k in cls.model_fields and v is not None}
        return cls.model_validate(dict(parameters.get("options") or {}) | own)

    def stage_variables(self) -> dict[str, str]:
        """The environment variables that say where to search. Either option overrules both."""
        if self.workers is None and self.scheduler is None:
            return {}
        return {"TGLS_WORKERS": str(self.workers or ""), "TGLS_SCHEDULER": self.scheduler or ""}
